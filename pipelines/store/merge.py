"""Reads a crawl whose workers each kept a store of their own as one whole."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from mainblock.pipelines.store.database import StoreError
from mainblock.pipelines.store.rows import Crawl, StoredPage
from mainblock.pipelines.store.store import Store


def latest_crawls(stores: Sequence[Store]) -> dict[str, Crawl]:
    """Each crawl of these stores, as of its latest pass, with every store that any of them knows to be in it."""
    found = sorted(
        (crawl for store in stores for crawl in store.crawls()),
        key=lambda crawl: (crawl.started_at, crawl.finished_at or ""),
    )
    latest = {crawl.name: crawl for crawl in found}
    for crawl in found:
        if crawl.pass_id == latest[crawl.name].pass_id:
            latest[crawl.name].stores.update(crawl.stores)
    return dict(sorted(latest.items()))


def require_whole(stores: Sequence[Store], crawl: Crawl) -> None:
    """Raise StoreError, naming them, if some of the crawl's stores are not among these."""
    given = {store.id for store in stores}
    if missing := [where for store_id, where in crawl.stores.items() if store_id not in given]:
        raise StoreError(f"part of the crawl {crawl.name} is in a store that was not given: {', '.join(missing)}")


def read_records(
    stores: Sequence[Store], crawl: str, where: str = "1 = 1", parameters: Sequence[Any] = ()
) -> Iterator[StoredPage]:
    """Stream a crawl's records that meet an SQL condition: each page once, in its newest version."""
    wanted = (f"is_kept = 1 AND ({where})", parameters)
    if len(stores) == 1:
        yield from stores[0].pages(crawl, *wanted)
        return
    # A version that fails the condition must still displace an older one that meets it.
    analysed = "signature IS NOT NULL OR moved_to IS NOT NULL"
    streams = [
        _marked(store.pages(crawl, analysed, by_key=True), store.pages(crawl, *wanted, by_key=True)) for store in stores
    ]
    for _, versions in groupby(heapq.merge(*streams, key=lambda pair: pair[0].key), lambda pair: pair[0].key):
        page, is_wanted = max(versions, key=lambda pair: _recency(pair[0]))
        if is_wanted:
            yield page


def _marked(pages: Iterator[StoredPage], wanted: Iterator[StoredPage]) -> Iterator[tuple[StoredPage, bool]]:
    """Each page, and whether it is among the wanted ones. Both come in the order of their keys."""
    upcoming = next(wanted, None)
    for page in pages:
        while upcoming is not None and upcoming.key < page.key:
            upcoming = next(wanted, None)
        yield page, upcoming is not None and upcoming.key == page.key


def _recency(page: StoredPage) -> tuple[str, str]:
    return page.visited_at if page.moved_to else page.fetched_at or "", page.visited_at
