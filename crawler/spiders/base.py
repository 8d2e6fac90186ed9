"""What the spiders share: a pass over the frontier, from joining it to the closing summary."""

import asyncio
import hashlib
import logging
import re
import socket
import uuid
from collections.abc import AsyncIterator
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, ClassVar, Self

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from mainblock.crawler import arguments
from mainblock.crawler.frontier.backend import Pass
from mainblock.crawler.frontier.location import open_backend
from mainblock.crawler.frontier.news import News
from mainblock.crawler.frontier.policy import Entrance, Frontier, Lease, Work
from mainblock.crawler.frontier.schedule import Manners
from mainblock.crawler.passes.colleagues import FrontierColleagues, site_in_news
from mainblock.crawler.passes.delivery import Delivery
from mainblock.crawler.passes.feeds import Feeds
from mainblock.crawler.passes.item_processor import ItemProcessor, item_processor, send_item
from mainblock.crawler.passes.progress import Progress, Tally, summarise
from mainblock.crawler.passes.source import Haul
from mainblock.crawler.passes.worker import Worker
from mainblock.models.errors import MainblockError
from mainblock.pipelines.analysis_pipeline import AnalysisPipeline
from mainblock.pipelines.documents.kinds import NEEDS_EXTRA, can_read_documents
from mainblock.pipelines.items import FetchedPage
from mainblock.pipelines.options import OptionError, number, patience
from mainblock.pipelines.outages import ServiceError
from mainblock.pipelines.stopping import abort, abort_cause
from mainblock.pipelines.store import TOPIC, Crawl, Visit
from mainblock.pipelines.store_pipeline import StorePipeline

logger = logging.getLogger("mainblock")

# Ours take their place, and the frontier keeps the state that JOBDIR would.
_UNUSED_EXTENSIONS = ("feedexport.FeedExporter", "logstats.LogStats", "spiderstate.SpiderState")


class FrontierSpider(Spider):
    """Each subclass is a `crawler.passes.source.Source`, and checks its input in `configure`."""

    runs_passes = True
    defaults: ClassVar[dict[str, str]] = {
        "crawl": "",
        "keep": "topic",
        "formats": "text,markdown",
        "documents": "false",
        "restart": "false",
        "retry_failed": "false",
    }
    """The arguments that the spider knows."""

    crawl: str
    given: dict[str, str]
    reads_documents: bool
    has_fixed_order = False
    """Whether the same input always gives the same pages in the same order."""
    manners = Manners()
    input_signature = ""
    is_trouble_lasting = False
    """Whether another try would meet the same `trouble`. Then the pages that were got are the job's result."""
    terms: dict[str, str]
    """The arguments and settings that belong to the pass, and so hold for every worker."""
    frontier: Frontier
    worker: Worker
    delivery: Delivery
    analysis: AnalysisPipeline
    storage: StorePipeline
    _working: asyncio.Task[None] | None = None

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        settings.set("ITEM_PROCESSOR", ItemProcessor, "spider")
        unused = [f"scrapy.extensions.{name}" for name in _UNUSED_EXTENSIONS]
        if not arguments.flag("REMOTE_CONTROL_ENABLED", settings["REMOTE_CONTROL_ENABLED"]):
            # Scrapy would import it only to find it off, which is a sixth of our start-up.
            unused.append("scrapy.extensions.remote_control.RemoteControl")
        settings.set("SPIDER_MIDDLEWARES_BASE", {}, "spider")  # no response goes to a callback
        arguments.place_http_cache(settings)
        amend(settings, "EXTENSIONS_BASE", {**dict.fromkeys(unused), "mainblock.crawler.passes.feeds.Feeds": 0})

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        feed_names = " ".join(map(str, crawler.settings.getdict("FEEDS")))
        for name in kwargs.keys() - cls.defaults.keys():
            if not name.startswith("_") and f"%({name})" not in feed_names:
                raise OptionError(f"unknown argument {name!r}; {cls.name} takes {', '.join(sorted(cls.defaults))}")
        spider = super().from_crawler(crawler, *args, **kwargs)
        spider._prepare({**cls.defaults, **{name: str(value) for name, value in kwargs.items()}})
        return spider

    def configure(self) -> str:
        """Check `given`, set `terms`, and return the name that the crawl has by default."""
        raise NotImplementedError

    def adopt(self, terms: dict[str, str]) -> None:
        """Get ready to work on these terms, which are the pass's own."""

    def visit_of(self, work: Work, outcome: str, cause: str) -> Visit | None:
        raise NotImplementedError

    def trouble(self) -> str | None:
        """Why a finished pass has not done its job."""
        raise NotImplementedError

    def left(self) -> str:
        """How much there is still to do, with its unit."""
        raise NotImplementedError

    def advice(self, tally: Tally) -> list[str]:
        """Further lines for the closing summary."""
        return []

    def room(self) -> int:
        raise NotImplementedError

    def linger(self) -> float:
        return 0

    async def supply(self) -> None:
        raise NotImplementedError

    async def fetch(self, lease: Lease) -> Haul | None:
        raise NotImplementedError

    async def review(self, lease: Lease, visit: Visit) -> Visit | FetchedPage | None:
        return visit

    def let_go(self, lease: Lease) -> None:
        pass

    async def start(self) -> AsyncIterator[Any]:
        # The engine cancels this when it closes. The work must outlive that, to finish the pages in hand.
        item_processor(self.crawler).wind_down = self.wind_down
        self._working = asyncio.create_task(self._work())
        await asyncio.shield(self._working)
        return
        yield

    def is_stopping(self) -> bool:
        if self.crawler.engine.running:
            return False
        self.storage.call.hurry()
        return True

    async def hear(self, news: News, text: str) -> None:
        if news is News.TEMPLATE:
            await self.analysis.catch_up(site_in_news(text))
        elif news is News.STORE:
            store_id, whereabouts = text.split(" ", 1)
            self.storage.crawl.stores[store_id] = whereabouts
            if not self.worker.reply.is_finished:
                await self.storage.note(self.storage.crawl)

    async def wind_down(self) -> None:
        if self._working:
            await self._working

    async def closed(self, reason: str) -> None:
        try:
            if self._is_member:
                await self._close_pass(reason)
        except ServiceError as error:
            abort(self.crawler, error)
        finally:
            await self._close_feeds(is_done=False)
            self.frontier.backend.close()
        if abort_cause(self.crawler):
            self.crawler.stats.set_value("finish_reason_error", True)

    def _prepare(self, given: dict[str, str]) -> None:
        self.given = given
        arguments.check_scrapys_settings(self.settings)
        arguments.warn_of_idle_settings(self.settings)
        self._restart = arguments.flag("restart", given["restart"])
        self._retry_failed = arguments.flag("retry_failed", given["retry_failed"])
        self.reads_documents = arguments.flag("documents", given["documents"])
        self.terms = {}
        default_name = self.configure()
        if self.reads_documents:
            if not can_read_documents():
                raise OptionError(NEEDS_EXTRA)
            self.terms["documents"] = "True"
        self.crawl = given["crawl"].strip() or default_name
        if not self.crawl.isprintable() or len(self.crawl) > 200:
            raise OptionError(f"crawl: {self.crawl[:200]!r} is no name; use up to 200 printable characters")
        lease_seconds = number(self.settings, "LEASE_SECONDS", 30, least=0.1)
        backend = open_backend(self.settings, self.crawl)
        self.frontier = Frontier(backend, self.manners, lease_seconds, patience(self.settings))
        self._feeds: Feeds | None = None
        self._is_member = False

    async def _work(self) -> None:
        try:
            self._find_components()
            if await self._join():
                with Progress(self.crawler, self.worker, self.delivery, self.left):
                    await self.worker.run()
                if self.worker.reply.is_finished:
                    for record in await self.storage.settle():
                        await send_item(self.crawler, record)
        except MainblockError as error:
            abort(self.crawler, error)
        except Exception as error:
            logger.exception("The crawl broke down")
            abort(self.crawler, f"internal error ({type(error).__name__}: {error})")

    def _find_components(self) -> None:
        analysis, storage = map(self.crawler.get_item_pipeline, (AnalysisPipeline, StorePipeline))
        if not isinstance(analysis, AnalysisPipeline) or not isinstance(storage, StorePipeline):
            raise OptionError("ITEM_PIPELINES must keep mainblock.AnalysisPipeline and mainblock.StorePipeline")
        self.analysis, self.storage = analysis, storage
        self.delivery = Delivery(self.crawler, self.frontier, self, analysis, storage)
        self.worker = Worker(self.frontier, self, self.delivery)
        self._feeds = self.crawler.get_extension(Feeds)
        if self._feeds:
            self._feeds.claim()
        elif self.settings.getdict("FEEDS"):
            raise OptionError("FEEDS: the feeds cannot be written, for the reason logged above")

    async def _join(self) -> bool:
        wanted = Pass(uuid.uuid4().hex, self.name, f"{self.analysis.signature} {self.input_signature}", self.terms)
        is_stale = await self._check_queue()
        how = await self.frontier.join(wanted, self._restart or is_stale, self._retry_failed)
        status = self.frontier.status
        if how is Entrance.LATE:
            logger.info(
                "The crawl %s finished %.0f s ago, so there is nothing to do; -a restart=true starts a new pass",
                *(self.crawl, status.now - (status.finished or 0)),
            )
            return False
        if how is not Entrance.BEGUN:
            logger.info("%s the crawl %s: %d done, %d to do", how.title(), self.crawl, status.done, status.queued)
        if status.current.terms != self.terms:
            logger.warning("The running pass has its own scope and limits, which hold: %s", status.current.terms)
        self.reads_documents = "documents" in status.current.terms
        self.adopt(status.current.terms)
        is_shared = self.frontier.backend.is_shared
        started = datetime.fromtimestamp(status.started, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        self.storage.crawl = Crawl(self.crawl, self.name, status.current.id, started, is_shared=is_shared)
        self.storage.share = self._share()
        colleagues = FrontierColleagues(self.frontier) if is_shared else None
        await self.analysis.serve(self.delivery, self.has_fixed_order, colleagues)
        self.frontier.announce(News.STORE, f"{self.storage.store.id} {self.storage.store.whereabouts}")
        await self.worker.introduce()
        if self.worker.reply.is_finished:
            logger.info("The crawl %s has just finished, so there is nothing to do", self.crawl)
            return False
        self._is_member = True
        if self._feeds and (how is not Entrance.BEGUN or self.storage.changed_only):
            await self._feeds.catch_up(self.storage, self.worker.introduce)
        return True

    async def _check_queue(self) -> bool:
        """Hold the queue against the store, and say whether the store has seen a later pass than an embedded one."""
        backend, call = self.frontier.backend, self.frontier.call
        for risk in await call(backend.prepare):
            logger.warning("%s", risk)
        crawls = await self.storage.call(self.storage.store.crawls)
        if (stored := next((crawl for crawl in crawls if crawl.name == self.crawl), None)) is None:
            return False
        if backend.is_shared and stored.is_shared and not stored.finished_at and not await call(backend.status):
            logger.warning("%s has lost the unfinished pass of %s; starting a new pass", backend.label, self.crawl)
        return stored.is_shared and not backend.is_shared

    def _share(self) -> str:
        """A worker that starts again on the same machine with the same feeds is the same writer."""
        machine = socket.gethostname() if self.frontier.backend.is_shared else ""
        return short_hash(f"{machine} {self._feeds.places() if self._feeds else ''}", 12)

    async def _close_pass(self, reason: str) -> None:
        has_failed = abort_cause(self.crawler)
        if _is_cap(reason) and not has_failed:
            await self.worker.cap()
        await self.worker.leave()
        if has_failed:
            return
        is_finished = self.worker.reply.is_finished
        if is_finished:
            await self.storage.note(replace(self.storage.crawl, finished_at=f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"))
        trouble = self.trouble() if is_finished else None
        tally = await self.storage.call(lambda: self.storage.store.tally(self.storage.crawl))
        is_done = is_finished and self._has_result(trouble, any(outcome == TOPIC for outcome, *_ in tally))
        feeds = await self._close_feeds(is_done)
        if abort_cause(self.crawler):
            return
        if is_done:
            await self.storage.note_delivery()
        # When the one thing that was tried has failed, the error says it all.
        if not trouble or sum(count for *_, count in tally) > 1:
            state = "finished at its cap" if self.worker.reply.is_capped else "finished"
            state = state if is_finished else f"stopped with {self.left()} left; the same command resumes it"
            summarise(self.crawler, self.storage, state, tally, self.advice(tally), feeds)
        if trouble:
            abort(self.crawler, trouble)

    def _has_result(self, trouble: str | None, has_topic_pages: bool) -> bool:
        if trouble:
            return self.is_trouble_lasting and has_topic_pages
        return self.worker.reply.amount > 0 or not self.worker.reply.is_capped

    async def _close_feeds(self, is_done: bool) -> list[str]:
        feeds, self._feeds = self._feeds, None
        return await feeds.close(is_done) if feeds else []


def _is_cap(reason: str) -> bool:
    return reason.startswith("closespider_") and reason != "closespider_errorcount"


def amend(settings: BaseSettings, name: str, changes: dict[str, Any]) -> None:
    """Change one of Scrapy's base dictionaries, which leaves the user's own additions alone."""
    settings.set(name, {**settings.getdict(name), **changes}, "spider")


def short_hash(text: str, length: int = 6) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:length]


def slug(text: str) -> str:
    return re.sub(r"[^\w.]+", "-", text).strip("-.")[:60]
