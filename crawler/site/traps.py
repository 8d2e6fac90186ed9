"""Ends crawler traps. A trap is a family of URLs that goes on and on without saying anything new.

URLs are grouped in families by their shape. Each page with no new words uses up some of its family's credit, and one
with new words restores it, for its own family and for the one that linked to it. When the credit is gone, links from
such barren pages into such families are cut. So a list is followed for as long as it leads to articles.
A table's new figures count as new words.
"""

import re
import zlib
from collections import Counter

from mainblock.crawler.site.links import Findings
from mainblock.crawler.site.scope import PAGINATED
from mainblock.crawler.site.urls import path_of, site_of

MAX_REPEATS = 3
MAX_PARAMETERS = 30
MAX_MARKS = 200_000
# How many times TRAP_PAGES a family may run to, where its pages look like a list or differ in their numbers.
NUMBERED, DISTINCT = 6, 50

_DATED = re.compile(
    r"calendar|[?&](?:year|month|week|date|day)=|[/=](?:\d{4}[/_-]\d\d?(?:[/_-]\d\d?)?|[12]\d{3}[01]\d[0-3]\d)"
    r"(?:/?$|\.\w+$|&)",
    re.IGNORECASE,
)
_REPEATING = re.compile(r"(/[^/\d?]+)(?=/)[^?]*\1(?:/|$)")
_HAS_DIGIT = re.compile(r"\d")


def inherent_trap(url: str, longest: int) -> str | None:
    """The cause, if the URL alone shows it to be a trap."""
    if longest and len(url) > longest:
        return f"trap: a URL longer than {longest:,} characters"
    path, _, query = path_of(url).partition("?")
    if path.count("/") > MAX_REPEATS:
        # Numbers repeat in honest paths too, as in /1/1/1/1.
        repeats = Counter(path.split("/")[1:]).items()
        if any(count > MAX_REPEATS * (3 if segment.isdigit() else 1) for segment, count in repeats):
            return "trap: repeating path segments"
    if query.count("&") >= MAX_PARAMETERS:
        return "trap: ever more parameters"
    return None


class Traps:
    """One worker's account of the families. A `source` is the linking page's family, negative if that is exhausted."""

    def __init__(self, pages: int) -> None:
        self._pages = pages
        self._used: dict[int, float] = {}
        self._marks: set[int] = set()

    def learn(self, url: str, source: int, is_topic: bool, findings: Findings) -> int:
        """Take account of a page, and return the `source` for its links."""
        family, path = _family(url), path_of(url)
        has_new_figures = bool(findings.figures) and self._marks.isdisjoint(findings.figures)
        has_new_words = has_new_figures or findings.words not in self._marks
        has_new_text = findings.text not in self._marks
        if len(self._marks) > MAX_MARKS:
            self._marks.clear()
        self._marks.update((findings.words, findings.text, *findings.figures))
        is_dated = bool(_DATED.search(path))
        if is_topic and (has_new_words or (has_new_text and not is_dated and abs(source) != family)):
            self._used.pop(abs(source), None)
        if has_new_words or not self._pages:
            self._used.pop(family, None)
            return family
        if is_dated or _REPEATING.search(path):
            allowance = 1
        elif has_new_text and "?" not in path:
            allowance = DISTINCT
        else:
            allowance = NUMBERED if PAGINATED.search(path) or (is_topic and has_new_text) else 1
        self._used[family] = self._used.get(family, 0) + 1 / allowance
        return -family if self._is_exhausted(family) else family

    def cut(self, url: str, source: int) -> str | None:
        """The cause, if a link from `source` to this URL is not to be followed."""
        if source < 0 and self._is_exhausted(_family(url)):
            return f"trap: {_shape(url)} has gone on without new content"
        return None

    def is_wearing_out(self, source: int) -> bool:
        return self._used.get(abs(source), 0) > self._pages / 10

    def _is_exhausted(self, family: int) -> bool:
        return self._used.get(family, 0) >= self._pages


def _shape(url: str) -> str:
    """Coarse on purpose: a trap must not escape by varying its URLs, and any good page keeps its family alive."""
    path, mark, _ = path_of(url).partition("?")
    first, slash, _ = path[1:].partition("/")
    first = "*" if _HAS_DIGIT.search(first) or not (slash or mark) else first[:40]
    return f"{site_of(url)}/{first}{'/*' * bool(slash)}{'?*' * bool(mark)}"


def _family(url: str) -> int:
    return zlib.crc32(_shape(url).encode()) % 999_999_937 + 1
