"""The errors that analysing a page can end in. Their messages are written for users."""


class PageError(ValueError):
    """A page that cannot be analysed, such as one past a limit."""


class NoContent(PageError):
    """A file with nothing in it for us, though nothing is wrong with it. It is stored as a skip."""


class ModelError(ValueError):
    """Models or training data that cannot be used."""
