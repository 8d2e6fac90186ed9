"""Finds out whether a parameter such as `sid` names a visitor's session, or chooses the content.

A URL that has one is fetched with it and without it. If both give the same page, the parameter is idle there.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from mainblock.crawler.site.marks import say_the_same
from mainblock.crawler.site.urls import site_of
from mainblock.models.page.document import parse
from mainblock.pipelines.items import FetchedPage

SESSION_URL = "the same page without its session parameter"
PROOFS_FOR_SITE = 3
PROOFS_FOR_PATH = 2
MOST_KEPT = 100_000

# A short number after these names is rather a story's, or a parliament's session.
_CANDIDATE = re.compile(
    r"(?<=[?&])(?:(?:session_?id|sess_?id)=(?!\d{1,9}(?:&|$))|(?:sid|session)=(?=[^&]*[a-z])(?=[^&]*\d)(?=[\w-]{16})"
    r"|s=(?=[0-9a-f]{32}(?:&|$)))[^&]*",
    re.IGNORECASE,
)


class Candidate(NamedTuple):
    bare: str
    """The URL without the parameter."""
    name: str
    value: str

    @property
    def on_site(self) -> str:
        return f"{site_of(self.bare)} {self.name}"

    @property
    def on_path(self) -> str:
        return f"{self.bare.partition('?')[0]} {self.name}"


def candidate_in(url: str) -> Candidate | None:
    if "?" not in url or (pair := _CANDIDATE.search(url, url.index("?"))) is None:
        return None
    name, _, value = pair[0].partition("=")
    return Candidate((url[: pair.start()] + url[pair.end() + 1 :]).rstrip("?&"), name, value)


def without_session(url: str) -> str:
    return candidate.bare if (candidate := candidate_in(url)) else url


def are_the_same(one: FetchedPage, other: FetchedPage) -> bool:
    """Runs in the pool."""
    return say_the_same(*(parse(page.content(), page.url, page.content_type) for page in (one, other)))


class Sessions:
    """What one worker has found out."""

    def __init__(self) -> None:
        self._proofs: defaultdict[str, set[Candidate]] = defaultdict(set)
        """That a parameter is idle: by site, and by path."""
        self._idle_values: set[str] = set()
        self._choosing: set[str] = set()
        """The paths on which a parameter has chosen the content."""

    def is_open(self, candidate: Candidate) -> bool:
        return candidate.on_path not in self._choosing

    def is_idle(self, candidate: Candidate) -> bool:
        """One proof is not enough: without its parameter, a script may give the newest story."""
        if not self._is_proven(candidate):
            return False
        values = {proof.value for proof in self._proofs.get(candidate.on_path, ())}
        return candidate.value in self._idle_values or len(values) >= PROOFS_FOR_PATH

    def learn(self, candidate: Candidate, is_idle: bool) -> None:
        if len(self._proofs) + len(self._idle_values) + len(self._choosing) > MOST_KEPT:
            self._proofs.clear()
            self._idle_values.clear()
            self._choosing.clear()
        if not is_idle:
            self._choosing.add(candidate.on_path)
            return
        self._idle_values.add(candidate.value)
        for proofs in (self._proofs[candidate.on_site], self._proofs[candidate.on_path]):
            if len(proofs) < 2 * PROOFS_FOR_SITE:
                proofs.add(candidate)

    def strip(self, links: Sequence[str]) -> Sequence[str]:
        """One page's links without their idle parameters. A session's value is the same in links to different pages."""
        if not self._proofs:
            return links
        candidates = {link: candidate for link in links if (candidate := candidate_in(link))}
        uses = Counter(candidate.value for candidate in set(candidates.values()))
        stripped = {
            link: candidate.bare
            for link, candidate in candidates.items()
            if self.is_idle(candidate) or (uses[candidate.value] > 1 and self._is_proven(candidate))
        }
        return [stripped.get(link, link) for link in links]

    def _is_proven(self, candidate: Candidate) -> bool:
        return self.is_open(candidate) and len(self._proofs.get(candidate.on_site, ())) >= PROOFS_FOR_SITE
