"""What a site crawl learns from a page besides its record. It is stored too, so a later pass can go on after a 304."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import orjson
from isal import isal_zlib

from mainblock.models.stages.hollow import Hollow

ODD_WORDS = 2
"""In how many words two pages may differ and still be one and the same, as by a counter or a request's number."""
MOST_WORDS = 0.8
"""The share of their words that two short pages have in common if they resemble each other."""
LEAST_SHARE_KEPT = 1 / 3
"""A page that keeps less of its words, or a list that keeps less of its links, has been replaced and not edited."""


class PageLook(NamedTuple):
    """What a page looks like, apart from its URL and from ids and times."""

    frame: int
    """A hash of what must be equal: its title and its links."""
    words: Sequence[int] = ()
    is_short: bool = True
    """Whether it says as little as a block page does."""

    def is_like(self, other: PageLook) -> bool:
        if self.frame != other.frame:
            return False
        shared = len(set(self.words).intersection(other.words))
        return max(len(self.words), len(other.words)) - shared <= ODD_WORDS

    def resembles(self, other: PageLook) -> bool:
        """Enough for two pages that used to be different."""
        shared = len(set(self.words).intersection(other.words))
        return self.is_short and other.is_short and shared > MOST_WORDS * max(len(self.words), len(other.words))


class Findings(NamedTuple):
    """New fields go last and have defaults, since stores hold findings without them."""

    links: Sequence[str] = ()
    feeds: Sequence[str] = ()
    refresh: str | None = None
    """Where the page sends a browser."""
    text: int = 0
    """A hash of the page's text."""
    words: int = 0
    """A hash of its own words: without anchor text, numbers or what it repeats from its URL."""
    figures: Sequence[int] = ()
    """Two hashes that share out the numbers in its data tables, so that a lone counter changes only one of them."""
    refresh_seconds: int = 0
    numbers: Sequence[int] = ()
    """Hashes that share out all its numbers but for dates and times."""
    sample: Sequence[int] = ()
    """The least hashes of its first words. Two versions of a text have most of them in common."""
    look: PageLook | None = None
    asks_password: bool = False
    entries: Sequence[tuple[str, str | None, str]] = ()
    """A list's rows: URL, date and title."""
    link_texts: dict[str, str] | None = None
    """By URL, if the crawl reads documents."""
    headers: str = ""
    """Those of the response that bear on the record or on these findings."""
    hollow: Hollow | None = None
    """Set if it seems that scripts have still to fill the page in."""
    is_rendered: bool = False

    def pack(self) -> bytes:
        return isal_zlib.compress(orjson.dumps(self, default=tuple), 1)

    @classmethod
    def unpack(cls, packed: bytes | None) -> Self:
        findings = cls(*orjson.loads(isal_zlib.decompress(packed))) if packed else cls()
        if findings.hollow:
            findings = findings._replace(hollow=Hollow(*findings.hollow))
        return findings._replace(look=PageLook(*findings.look)) if findings.look else findings

    def replaces(self, old: Findings, is_topic: bool, was_topic: bool) -> bool:
        """Whether little is left of what the page was."""
        if self.look and old.look and self.look.is_like(old.look):
            return False
        if was_topic:
            return bool(old.sample) and _share_kept(old.sample, self.sample) < LEAST_SHARE_KEPT
        if not (self.look and self.look.is_short):
            return False
        has_lost_links = 2 * len(self.links) < len(old.links) and _share_kept(old.links, self.links) < LEAST_SHARE_KEPT
        return has_lost_links or (is_topic and old.look is not None and not self.look.resembles(old.look))


def _share_kept(old: Sequence[object], new: Sequence[object]) -> float:
    return len(set(old).intersection(new)) / len(old)
