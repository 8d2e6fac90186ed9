"""What the workers of a pass tell each other through the frontier."""

from enum import StrEnum


class News(StrEnum):
    """The queue keeps each piece of news as a line: one of these words, then its text."""

    STORE = "store"
    """A store takes part in the pass: its id, and where it is."""
    TEMPLATE = "template"
    """A site has a new template: its hash, and the site."""
    DAMAGE = "damage"
    """Some of the input cannot be read: where, and why."""
    SITE = "site"
    """A start URL has redirected to another site: that site, and the start's root."""
    GATE = "gate"
    """This URL only sets a cookie, and sends the visitor back."""
    AWAY = "away"
    """A host has been down or blocking us for too long: which, when that was found, and why."""
    BACK = "back"
    """It answers again: which, and when."""
    SCRIPTED = "scripted"
    """The browser has filled in a page of this layout: the site, and the layout's hash."""
    STATIC = "static"
    """It has left several as they were."""
    REACHED = "reached"
    """A start URL has led to a page."""
    UNREACHED = "unreached"
    """A start URL has not: which, and why."""


def line_of(news: News, text: str) -> str:
    return f"{news} {text}" if text else f"{news}"


def read_line(line: str) -> tuple[News, str]:
    word, _, text = line.partition(" ")
    return News(word), text
