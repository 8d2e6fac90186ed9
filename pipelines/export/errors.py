"""The error that an export can end in."""

from mainblock.models.errors import MainblockError


class ExportError(MainblockError):
    """An export that cannot be done as asked. The message is written for users."""
