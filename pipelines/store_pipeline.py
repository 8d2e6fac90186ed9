"""The second item pipeline: an AnalysedPage is stored, and leaves as its record."""

import uuid
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, DropItem

from mainblock.pipelines.batches import Batcher
from mainblock.pipelines.items import AnalysedPage
from mainblock.pipelines.options import number, patience
from mainblock.pipelines.outages import Caller, ServiceError
from mainblock.pipelines.record import Record
from mainblock.pipelines.stopping import abort
from mainblock.pipelines.store import Crawl, Known, Store, StoredPage, Visit
from mainblock.pipelines.store.database import IDLE_SECONDS, connect
from mainblock.pipelines.store.rows import now, read_record

DEFAULT_STORE_URL = "sqlite:///mainblock.db"


class StorePipeline:
    """A spider with `runs_passes` names the pass by calling `note`. For any other, each run is a pass."""

    crawl: Crawl

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.share = ""
        self.changed_only = False
        self.on_stored: Callable[[AnalysedPage], None] = lambda item: None
        # Redis would outlive a power cut here, so what it hears of as stored must be on the disk.
        is_shared = bool(crawler.settings.get("REDIS_URL"))
        url = crawler.settings.get("STORE_URL") or DEFAULT_STORE_URL
        # Once a frozen worker's leases have passed to another, its locks must go too.
        idle_seconds = max(number(crawler.settings, "LEASE_SECONDS", IDLE_SECONDS), 1)
        database = connect(url, create=True, sync_commits=is_shared, idle_seconds=idle_seconds)
        self.store = Store(database)
        self.call = Caller(patience(crawler.settings), database.is_remote or is_shared)
        self.save = Batcher(self._save_all, linger=0.02)
        self.recall = Batcher(self._recall_all, linger=0)
        self._owns_pass = not getattr(crawler.spider, "runs_passes", False)
        crawler.signals.connect(self._finish, signals.spider_closed)
        crawler.signals.connect(self._close, signals.engine_stopped)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def open_spider(self) -> None:
        spider = self.crawler.spider
        assert spider
        try:
            await self.call(lambda: self.store.prepare(create=True))
            if self._owns_pass:
                name = getattr(spider, "crawl", spider.name)
                await self.note(Crawl(name, spider.name, uuid.uuid4().hex, now("microseconds")))
        except ServiceError as error:
            self._owns_pass = False
            abort(self.crawler, error)
            raise CloseSpider("error", error=True) from None

    async def note(self, crawl: Crawl) -> None:
        self.crawl = crawl
        await self.call(lambda: self.store.note_crawl(crawl))
        if self.changed_only:
            await self.call(lambda: self.store.watch(crawl))

    async def settle(self) -> list[Record]:
        """Call this when a pass has no more pages to come. Gives the records that have still to be emitted."""
        moment = now("microseconds")
        due = await self.call(lambda: self.store.settle(self.crawl, moment, self.share, self.changed_only))
        return list(map(read_record, due))

    async def emitted_after(self, after: int) -> list[StoredPage]:
        """The next few pages that belong in this worker's feeds, behind the page with this id."""
        return await self.call(lambda: self._emitted_after(after))

    def emitted(self) -> Iterator[Record]:
        """All their records, as they are now. This blocks."""
        after = 0
        while pages := self._emitted_after(after):
            yield from (page.record for page in pages)
            after = pages[-1].id

    async def note_delivery(self, of_this_pass: bool = True) -> None:
        if self.changed_only:
            await self.call(lambda: self.store.note_delivery(self.crawl, of_this_pass))

    async def process_item(self, item: Any) -> Any:
        if not isinstance(item, AnalysedPage):
            return item
        try:
            record = await self.save(item.visit)
        except ServiceError as error:
            abort(self.crawler, error)
            raise DropItem("not stored", log_level="DEBUG") from None
        self.on_stored(item)
        if record is None:
            raise DropItem(f"stored as {item.visit.outcome}, with nothing new to emit", log_level="DEBUG")
        return read_record(record)

    def _emitted_after(self, after: int) -> list[StoredPage]:
        share = self.share if self.crawl.is_shared else None
        return self.store.emitted_after(self.crawl, after, share, self.changed_only)

    async def _save_all(self, visits: list[Visit]) -> list[str | None]:
        records = await self.call(lambda: self.store.save(self.crawl, visits, self.share, self.changed_only))
        for visit in visits:
            self.crawler.stats.inc_value(f"outcomes/{visit.outcome}")
        return records

    async def _recall_all(self, keys: list[str]) -> list[Known | None]:
        return await self.call(lambda: self.store.recall(self.crawl.name, keys))

    async def _finish(self, reason: str) -> None:
        if self._owns_pass and reason not in ("shutdown", "error"):
            await self.note(replace(self.crawl, finished_at=now()))

    def _close(self) -> None:
        self.store.close()
