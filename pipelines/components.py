"""The two Scrapy item pipelines: a Page is analysed in the pool, then stored, and leaves as its record.

Items of other types pass through untouched.
"""

import asyncio
import logging
import uuid
from dataclasses import replace
from typing import Any, Self

import orjson
from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, DropItem
from scrapy.settings import BaseSettings

from mainblock.models.errors import PageError
from mainblock.pipelines.batches import Batcher
from mainblock.pipelines.options import OptionError, Options, read_options
from mainblock.pipelines.outages import Caller, ServiceError
from mainblock.pipelines.page import Page, analyse_page
from mainblock.pipelines.pool import Pool, open_shared_file, usable_cores
from mainblock.pipelines.store import FAILED, NON_TOPIC, TOPIC, Crawl, Known, Store, Visit
from mainblock.pipelines.store.database import connect
from mainblock.pipelines.store.rows import now

logger = logging.getLogger("mainblock")

DEFAULT_STORE_URL = "sqlite:///mainblock.db"
ERROR_STAT = "mainblock/error"
_closings: set[asyncio.Task[None]] = set()


def number(settings: BaseSettings, name: str, default: float = 0, least: float = 0) -> float:
    value = settings.get(name)
    try:
        if (result := float(default if value is None else value)) >= least:
            return result
    except (TypeError, ValueError):
        pass
    raise OptionError(f"{name}: {value!r} is not a number of {least:g} or more")


def patience(settings: BaseSettings) -> float:
    return number(settings, "OUTAGE_SECONDS", 60)


def abort(crawler: Crawler, cause: object) -> None:
    """End the crawl with a non-zero status. Only the first cause is told, since the rest follow from it."""
    if crawler.stats.get_value(ERROR_STAT) is None:
        crawler.stats.set_value(ERROR_STAT, str(cause))
        logger.error("%s", cause)
        close_soon(crawler, "error")


def close_soon(crawler: Crawler, reason: str) -> None:
    """Closing waits for the pages in hand, so none of them can wait for it."""
    closing = crawler.engine.close_spider_async(reason=reason, error=reason == "error")
    _closings.add(task := asyncio.create_task(closing))
    task.add_done_callback(_closings.discard)


class AnalysisPipeline:
    pool: Pool

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        settings = crawler.settings
        arguments = {name: getattr(crawler.spider, name, None) for name in ("keep", "formats")}
        self.options: Options = read_options(settings, **{k: v for k, v in arguments.items() if v is not None})
        self.signature = self.options.signature
        # scrapyd runs several jobs on each core, so there a job does not take them all.
        cores = 1 if hasattr(crawler.spider, "_job") else usable_cores()
        self._size = int(number(settings, "POOL_SIZE")) or cores
        self._cpu_seconds = number(settings, "PAGE_SECONDS", 10)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def open_spider(self) -> None:
        self.pool = Pool(self._size, self._cpu_seconds, "mainblock.pipelines.analysis", open_shared_file())

    async def close_spider(self) -> None:
        await self.pool.close()
        self.pool.shared_file.close()

    async def process_item(self, item: Any) -> Any:
        if isinstance(item, Page) and item.visit is None:
            try:
                item.visit = await self._analyse(item)
            except ServiceError as error:
                abort(self.crawler, error)
                raise DropItem("not analysed", log_level="DEBUG") from None
            item.body = b""
        return item

    async def _analyse(self, page: Page) -> Visit:
        key = page.key or page.url
        try:
            reason, content = await self.pool.run(analyse_page, page, self.options, self.signature)
        except PageError as error:
            return Visit(key, page.url, FAILED, str(error), depth=page.depth)
        outcome = TOPIC if content.is_topic else NON_TOPIC
        self.crawler.stats.inc_value(f"pages/stage{content.stage}/{outcome}")
        return Visit(key, page.url, outcome, None, reason, page.depth, content, page.etag, page.last_modified)


class StorePipeline:
    """A spider with `runs_passes` names the pass by calling `note`. For any other, each run is a pass."""

    crawl: Crawl

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.share = ""
        self.changed_only = False
        # Redis would outlive a power cut here, so what it hears of as stored must be on the disk.
        is_shared = bool(crawler.settings.get("REDIS_URL"))
        database = connect(crawler.settings.get("STORE_URL") or DEFAULT_STORE_URL, True, sync_commits=is_shared)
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
                await self.note(Crawl(getattr(spider, "crawl", spider.name), spider.name, uuid.uuid4().hex, now()))
        except ServiceError as error:
            self._owns_pass = False
            abort(self.crawler, error)
            raise CloseSpider("error", error=True) from None

    async def note(self, crawl: Crawl) -> None:
        self.crawl = crawl
        await self.call(lambda: self.store.note_crawl(crawl))

    async def process_item(self, item: Any) -> Any:
        if not isinstance(item, Page) or item.visit is None:
            return item
        try:
            record = await self.save(item.visit)
        except ServiceError as error:
            abort(self.crawler, error)
            raise DropItem("not stored", log_level="DEBUG") from None
        item.is_stored = True
        if record is None:
            raise DropItem(f"stored as {item.visit.outcome}, with nothing new to emit", log_level="DEBUG")
        return orjson.loads(record)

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
