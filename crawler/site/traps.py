"""Ends crawler traps. A trap is a family of URLs that goes on and on without saying anything new.

URLs are grouped in families by their shape. Each barren page, one with no new facts, uses up some of its family's
credit. A page with new words restores the credit, and one with new numbers gives back a page's worth, both for its own
family and for the one that linked to it. When the credit is gone, links from barren pages into that family are cut.
"""

import re
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import IntEnum, auto

from mainblock.crawler.site.findings import Findings
from mainblock.crawler.site.scope import PAGINATED
from mainblock.crawler.site.urls import path_of, site_of

CUT = "trap: {} has gone on without new content"
MAX_REPEATS = 3
MAX_REPEATS_OF_NUMBER = 9  # numbers repeat in honest paths too, as in /1/1/1/1
MAX_PARAMETERS = 30
MAX_MARKS = 200_000
# How many times TRAP_PAGES a family may run to, where its pages look like a list or differ in their numbers.
NUMBERED, DISTINCT = 6, 50
WEARING_OUT = 1 / 10
"""From this share of TRAP_PAGES on, a family's links wait behind others."""
RECHECK = 1 / 20
"""The share of TRAP_PAGES that a known trap gets, to show that it has come to have content."""
_FAMILIES = 999_999_937
_LONGEST_NAME = 40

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
        repeats = Counter(path.split("/")[1:]).items()
        if any(count > (MAX_REPEATS_OF_NUMBER if segment.isdigit() else MAX_REPEATS) for segment, count in repeats):
            return "trap: repeating path segments"
    if query.count("&") >= MAX_PARAMETERS:
        return "trap: ever more parameters"
    return None


class _New(IntEnum):
    """The most that a page has which no earlier one had."""

    NOTHING = auto()
    TEXT = auto()
    """Such as a counter, a date or other anchor text."""
    NUMBERS = auto()
    WORDS = auto()
    """Or a table's figures."""


class _Memory:
    """The marks of the pages seen so far."""

    def __init__(self) -> None:
        self._marks: set[int] = set()
        self._last_numbers: dict[int, Sequence[int]] = {}
        """By the hash of the words that they stood among."""

    def add(self, findings: Findings) -> _New:
        last_numbers = self._last_numbers.get(findings.words)
        all_numbers = hash((findings.words, *findings.numbers))
        if last_numbers is None or (findings.figures and self._marks.isdisjoint(findings.figures)):
            new = _New.WORDS
        elif all_numbers not in self._marks and len(set(findings.numbers).difference(last_numbers)) > 1:
            new = _New.NUMBERS
        else:
            new = _New.NOTHING if findings.text in self._marks else _New.TEXT
        if len(self._marks) > MAX_MARKS:
            self._marks.clear()
            self._last_numbers.clear()
        self._marks.update((all_numbers, findings.text, *findings.figures))
        self._last_numbers[findings.words] = findings.numbers
        return new


class Traps:
    """One worker's account of the families. A `source` is the linking page's family, negative if it may be a trap."""

    def __init__(self, pages: int) -> None:
        self._pages = pages
        self._memory, self._memory_of_stored = _Memory(), _Memory()
        self._used: dict[int, float] = {}
        self._with_new_numbers = Counter[int]()
        self._known: dict[str, int] = {}
        """The patterns that were cut before, and how many barren pages each has had since that the store lacks."""
        self._revisits = Counter[str]()

    def remember(self, cut_urls: Iterable[str]) -> None:
        if self._pages:
            self._known = dict.fromkeys(map(pattern_of, cut_urls), 0) | self._known

    def is_known(self, url: str) -> bool:
        return bool(self._known) and pattern_of(url) in self._known

    def learn(self, url: str, source: int, is_topic: bool, findings: Findings, is_stored: bool = False) -> int:
        """Take account of a page, and return the `source` for its links."""
        family, path = _family(url), path_of(url)
        new = self._memory.add(findings)
        if new is _New.WORDS or not self._pages:
            self._with_new_numbers.pop(family, None)
            for each in (family, abs(source)) if is_topic else (family,):
                self._used.pop(each, None)
            return family
        is_dated = bool(_DATED.search(path))
        # An endless list's "items 21 to 40" are no facts, and neither are a footer's numbers in the long run.
        do_numbers_count = self._with_new_numbers[family] < self._pages * DISTINCT and not PAGINATED.search(path)
        if new is _New.NUMBERS and do_numbers_count:
            self._with_new_numbers[family] += 1
            for each in {family, abs(source)} & self._used.keys():
                self._used[each] = max(0, self._used[each] - 1)
            return family
        has_new_text = new > _New.NOTHING
        if is_topic and has_new_text and not is_dated and abs(source) != family:
            self._used.pop(abs(source), None)
        if is_dated or _REPEATING.search(path):
            allowance = 1
        elif has_new_text and "?" not in path:
            allowance = DISTINCT
        else:
            allowance = NUMBERED if PAGINATED.search(path) or (has_new_text and (is_topic or findings.numbers)) else 1
        self._used[family] = self._used.get(family, 0) + 1 / allowance
        if is_known := self.is_known(url):
            self._known[pattern_of(url)] += not is_stored
        return -family if is_known or self._is_exhausted(family) else family

    def cut(self, url: str, source: int, is_stored: bool = False) -> str | None:
        """The cause, if a link from `source` to this URL is not to be followed."""
        if source < 0 and (self._is_exhausted(_family(url)) or (not is_stored and self._has_failed_recheck(url))):
            return CUT.format(_shape(url))
        return None

    def is_worth_a_visit(self, url: str, stored: Findings) -> bool:
        """For a stored page of a known trap that no link has led to. Only the first few barren ones are."""
        if self._memory_of_stored.add(stored) >= _New.NUMBERS:
            return True
        self._revisits[pattern_of(url)] += 1
        return self._revisits[pattern_of(url)] + self._used.get(_family(url), 0) <= self._pages

    def is_wearing_out(self, source: int) -> bool:
        return self._used.get(abs(source), 0) > self._pages * WEARING_OUT

    def _is_exhausted(self, family: int) -> bool:
        return self._used.get(family, 0) >= self._pages

    def _has_failed_recheck(self, url: str) -> bool:
        return self.is_known(url) and self._known[pattern_of(url)] >= self._pages * RECHECK


def pattern_of(url: str) -> str:
    """Finer than a family, so that a known trap does not take the real pages beside it along."""
    path, _, query = path_of(url).partition("?")
    segments = ["9" if _HAS_DIGIT.search(segment) else segment for segment in path.split("/")[1:4]]
    names = sorted({pair.partition("=")[0] for pair in query.split("&")})
    return f"{site_of(url)}/{'/'.join(segments)}?{'&'.join(names)}"


def _shape(url: str) -> str:
    """Coarse on purpose: a trap must not escape by varying its URLs, and any good page keeps its family alive."""
    path, mark, _ = path_of(url).partition("?")
    first, slash, _ = path[1:].partition("/")
    first = "*" if _HAS_DIGIT.search(first) or not (slash or mark) else first[:_LONGEST_NAME]
    return f"{site_of(url)}/{first}{'/*' * bool(slash)}{'?*' * bool(mark)}"


def _family(url: str) -> int:
    return zlib.crc32(_shape(url).encode()) % _FAMILIES + 1
