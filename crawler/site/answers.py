"""A host's answers, as far as they tell whether it is well."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from mainblock.crawler.site.findings import PageLook

BLOCK_PAGE = "a block page"


class Ruling(Enum):
    BELIEVE = auto()
    AGAIN = auto()
    """Fetch it once more."""
    LATER = auto()
    """Fetch it once more, after all other pages."""
    RETRY = auto()
    """It is a block page that comes and goes."""
    BLOCKED = auto()


class Answer(NamedTuple):
    """One with neither an error nor a look, such as a 304, is plainly good."""

    url: str
    asked_at: float
    error: str | None = None
    look: PageLook | None = None
    is_loss: bool = False
    """Believing it would replace the stored page by something else."""
    is_notice: bool = False
    """The analysis takes it for a bot wall or a maintenance notice."""
    is_article: bool = False
    """A topic page other than the start page, which is often spared by a block."""
    is_home: bool = False
    """A new start page that leads into its site is no block page, though it is short and has twins like /index.html."""
    is_gone: bool = False
    """The error is a 404 or a 410."""
    has_tries_left: bool = False
    was_alive: bool = False
    """The page was good in its last visit."""


class Witness(NamedTuple):
    url: str
    look: PageLook | None
    is_proven: bool = True
    """If not, it can speak for its host, but not against it."""


@dataclass(eq=False)
class Sign:
    """What several answers have in common: an error, or a look."""

    error: str | None
    look: PageLook | None
    urls: set[str] = field(default_factory=set)
    is_grave: bool = False
    """It has taken the place of a stored page, or is a notice."""
    is_honest: bool = False
    """A page has shown it twice, with good answers in between."""
    hides_known_page: bool = False
    """A page has shown it whose real content is known."""
    successors: list[Sign] = field(default_factory=list)
    """What pages that had shown it showed next."""

    @property
    def is_wall(self) -> bool:
        """A page has shown it that has other content. What many pages show next may be the wall instead."""
        return self.hides_known_page or any(not successor.is_shared for successor in self.successors)

    @property
    def is_shared(self) -> bool:
        return len(self.urls) > 1

    def fits(self, error: str | None, look: PageLook | None, has_changed: bool = False) -> bool:
        if self.look and look:
            return self.look.is_like(look) or (has_changed and self.is_grave and self.look.resembles(look))
        return error is not None and self.error == error

    def unmask(self, successor: Sign | None = None) -> None:
        """A page that has shown this sign now has its stored content again, or else the successor."""
        if self.look is None or not self.is_shared:
            return
        if successor is None:
            self.hides_known_page = True
        elif not self.is_wall:
            self.successors.append(successor)
