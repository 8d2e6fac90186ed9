"""The stores and crawls that an export or a report reads."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

from mainblock.pipelines.export.errors import ExportError
from mainblock.pipelines.record import Record
from mainblock.pipelines.store import Crawl, Store, latest_crawls, open_store, read_records, require_whole


@dataclass(frozen=True)
class StoredCrawls:
    stores: list[Store]
    crawls: list[Crawl]

    def records(self) -> Iterator[tuple[str, Record]]:
        """Each record once, with its crawl's name."""
        for crawl in self.crawls:
            for page in read_records(self.stores, crawl.name):
                yield crawl.name, page.record


@contextmanager
def open_crawls(store_urls: Sequence[str], names: Sequence[str] = ()) -> Iterator[StoredCrawls]:
    """Every crawl unless some are named. A crawl with a part in a store that is not among these is an error."""
    with ExitStack() as stack:
        opened = [stack.enter_context(closing(open_store(url))) for url in store_urls]
        stores = list({store.label: store for store in opened}.values())
        known = latest_crawls(stores)
        if unknown := [name for name in names if name not in known]:
            raise ExportError(f"no crawl is named {unknown[0]}; the store has: {', '.join(known) or 'none'}")
        crawls = [crawl for name, crawl in known.items() if not names or name in names]
        for crawl in crawls:
            require_whole(stores, crawl)
        yield StoredCrawls(stores, crawls)
