"""The root of all errors that are no bug of ours, and those that analysing a page can end in."""


class MainblockError(Exception):
    """A job cannot be done. The message names the cause, and is written for users."""


class PageError(MainblockError, ValueError):
    """A page that cannot be analysed, such as one past a limit."""


class NoContent(PageError):
    """A file with nothing in it for us, though nothing is wrong with it. It is stored as a skip."""


class ModelError(MainblockError, ValueError):
    """Models or training data that cannot be used."""
