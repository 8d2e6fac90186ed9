"""The first item pipeline: a FetchedPage goes to the pool, and leaves as an AnalysedPage."""

import asyncio
from dataclasses import replace
from functools import partial
from typing import Any, Protocol, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from mainblock.models.errors import PageError
from mainblock.models.site import site_of
from mainblock.pipelines.items import AnalysedPage, FetchedPage
from mainblock.pipelines.options import Options, number, read_limits, read_options
from mainblock.pipelines.outages import ServiceError
from mainblock.pipelines.pool.children import ANALYSIS, usable_cores
from mainblock.pipelines.pool.pool import Pool
from mainblock.pipelines.results import Question, Result, analyse_pages, visit_without_content
from mainblock.pipelines.stopping import abort
from mainblock.pipelines.store import Visit
from mainblock.pipelines.store_pipeline import StorePipeline
from mainblock.pipelines.templates.keeper import Colleagues, TemplateKeeper
from mainblock.pipelines.templates.waiting import Call, Guest, WaitingRoom

QUIET_SECONDS = 60
"""How long a site's waiting pages wait for the next one, in a live crawl."""
OWN_SPIDER_QUIET_SECONDS = 2
"""A user's own spider does not tell us when it has no more pages."""


class Sender(Protocol):
    """Whoever sends the pages. A ticket names the page."""

    async def review(self, ticket: int, visit: Visit) -> Visit | None:
        """Given a page's first result, gives the visit to store, or None to store nothing."""

    def note_waiting(self, ticket: int, is_waiting: bool) -> None:
        """The page begins or ends its wait for a template."""


class AnalysisPipeline:
    """Items of other types pass through untouched."""

    pool: Pool

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        settings = crawler.settings
        arguments = {name: getattr(crawler.spider, name, None) for name in ("keep", "formats")}
        self.options: Options = read_options(settings, **{k: v for k, v in arguments.items() if v is not None})
        self.signature = self.options.signature
        self._sender: Sender | None = None
        self._room: WaitingRoom | None = None
        self._opening: asyncio.Task[None] | None = None
        # scrapyd runs several jobs on each core, so there a job does not take them all.
        cores = 1 if hasattr(crawler.spider, "_job") else usable_cores()
        self._size = int(number(settings, "POOL_SIZE")) or cores
        self._limits = read_limits(settings)
        self._analyse_pages = partial(analyse_pages, self.options, self.signature)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def open_spider(self) -> None:
        self.pool = Pool(self._size, self._limits, ANALYSIS)

    async def close_spider(self) -> None:
        await self.pool.close()

    async def serve(self, sender: Sender, has_fixed_order: bool, colleagues: Colleagues | None) -> None:
        """For a spider that runs passes, once the store pipeline knows the crawl."""
        self._sender = sender
        await self._open_templates(None if has_fixed_order else QUIET_SECONDS, colleagues)

    def flush(self) -> None:
        """No more pages will come soon, so none need wait for them."""
        if self._room:
            self._room.flush()

    async def catch_up(self, site: str) -> None:
        """Another worker has learned something of this site."""
        if self._room:
            await self._room.keeper.catch_up(site)

    async def analyse(self, page: FetchedPage) -> Visit:
        """A page's own result, at once."""
        return (await self._ask(Question(page))).visit

    async def process_item(self, item: Any) -> Any:
        if not isinstance(item, FetchedPage):
            return item
        try:
            visit = await self._final_visit(item)
        except ServiceError as error:
            abort(self.crawler, error)
            raise DropItem("not analysed", log_level="DEBUG") from None
        if visit is None:
            raise DropItem("put back by its source", log_level="DEBUG")
        if visit.content:
            self.crawler.stats.inc_value(f"pages/stage{visit.content.stage}/{visit.outcome}")
        return AnalysedPage(item.url, visit, item.ticket)

    async def _open_templates(self, patience: float | None, colleagues: Colleagues | None = None) -> None:
        storage = self.crawler.get_item_pipeline(StorePipeline)
        if self.options.site_templates and isinstance(storage, StorePipeline):
            keeper = TemplateKeeper(self.pool, storage, self.signature, colleagues)
            await keeper.open()
            self._room = WaitingRoom(keeper, patience)

    async def _final_visit(self, page: FetchedPage) -> Visit | None:
        if not self._sender:
            self._opening = self._opening or asyncio.create_task(self._open_templates(OWN_SPIDER_QUIET_SECONDS))
            await self._opening
        if (room := self._room) is None or page.is_document:
            return await self._review(page, await self.analyse(page))
        guest = Guest(site_of(page.url), page.size, partial(self._note_waiting, page.ticket))
        try:
            await room.enter(guest)
            return await self._fit(page, guest, room)
        finally:
            room.leave(guest)

    async def _fit(self, page: FetchedPage, guest: Guest, room: WaitingRoom) -> Visit | None:
        """Analyse a page with its site's template. If it fits no layout, it waits for one, and is analysed again."""
        keeper = room.keeper
        revision = keeper.revision(guest.site)
        result = await self._ask(Question(page, await keeper.template(guest.site), may_wait=True))
        visit = await self._review(page, result.visit)
        while visit and visit.content and visit.content is result.visit.content and result.observation is not None:
            call = Call.AGAIN
            if revision == keeper.revision(guest.site):
                call = await room.wait(guest, result.observation, len(page.body) + len(visit.content.record))
            if call is Call.ALONE:
                break
            revision = keeper.revision(guest.site)
            result = await self._ask(Question(page, await keeper.template(guest.site), call is Call.AGAIN))
            if again := result.visit.content:  # otherwise the first result is better than a failure
                visit = replace(visit, outcome=result.visit.outcome, detail=result.visit.detail, content=again)
        return visit

    async def _ask(self, question: Question) -> Result:
        try:
            return await self.pool.run_batched(self._analyse_pages, question)
        except PageError as error:
            return Result(visit_without_content(question.page, error))

    async def _review(self, page: FetchedPage, visit: Visit) -> Visit | None:
        return await self._sender.review(page.ticket, visit) if self._sender else visit

    def _note_waiting(self, ticket: int, is_waiting: bool) -> None:
        if self._sender:
            self._sender.note_waiting(ticket, is_waiting)
