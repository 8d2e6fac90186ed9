"""The error that an export can end in."""


class ExportError(ValueError):
    """An export that cannot be done as asked. The message is written for users."""
