"""Finds a URL in the stores, or the URLs nearest to it. Every query is served by an index."""

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import takewhile
from operator import eq

from mainblock.pipelines.export.crawls import StoredCrawls
from mainblock.pipelines.report.addresses import readable_url
from mainblock.pipelines.store import StoredPage

_NEAREST = 5
_NEIGHBOURS = 10  # on each side, in the order of the alphabet
_LONGEST_TRAIL = 20
_COMPARED = 300  # characters of a URL


def find_pages(stored: StoredCrawls, spellings: Iterable[str]) -> list[StoredPage]:
    """The rows of the first spelling that has any: one for each crawl, or for each capture. The newest is first."""
    names = {crawl.name for crawl in stored.crawls}
    for url in spellings:
        if pages := [page for store in stored.stores for page in store.find(url) if page.crawl in names]:
            return sorted(pages, key=lambda page: page.fetched_at or page.visited_at, reverse=True)
    return []


def trail_to(stored: StoredCrawls, page: StoredPage) -> list[str]:
    """The page that led to this one, the page that led to that, and so on."""
    trail: list[str] = []
    step: StoredPage | None = page
    while step and step.linked_from and step.linked_from not in (page.url, *trail) and len(trail) < _LONGEST_TRAIL:
        trail.append(step.linked_from)
        step = next((found for found in find_pages(stored, trail[-1:]) if found.crawl == page.crawl), None)
    return trail


def nearest_urls(stored: StoredCrawls, spellings: Sequence[str]) -> list[str]:
    def neighbours(url: str) -> set[str]:
        return {found for store in stored.stores for found in store.urls_near(url, _NEIGHBOURS)}

    # The alphabet finds a slip at the end of a URL. For an earlier one, borrow that part from a neighbour.
    near = {(url, other) for url in spellings for other in neighbours(url)}
    mended = {_borrow_part(url, other) for url, other in near}
    urls = {other for _, other in near}.union(*map(neighbours, mended))
    matcher = SequenceMatcher(b=_essence(spellings[0]), autojunk=False)

    def likeness(url: str) -> float:
        matcher.set_seq1(_essence(url))
        return matcher.ratio()

    return sorted(sorted(urls), key=likeness, reverse=True)[:_NEAREST]


def _borrow_part(url: str, other: str) -> str:
    """The URL, with the other's scheme, host or folder in the first place where the two differ."""
    parts, others = url.split("/"), other.split("/")
    borrowed = sum(takewhile(bool, map(eq, parts, others, strict=False))) + 1
    return "/".join(others[:borrowed] + parts[borrowed:]) if borrowed < len(parts) else url


def _essence(url: str) -> str:
    return readable_url(url).split("://", 1)[-1].removeprefix("www.").lower()[:_COMPARED]
