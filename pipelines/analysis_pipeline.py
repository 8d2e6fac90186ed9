"""The first item pipeline: a FetchedPage goes to the pool, and leaves as an AnalysedPage."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from mainblock.models.errors import PageError
from mainblock.pipelines.items import AnalysedPage, FetchedPage
from mainblock.pipelines.options import Options, number, read_limits, read_options
from mainblock.pipelines.outages import ServiceError
from mainblock.pipelines.pool.children import ANALYSIS, usable_cores
from mainblock.pipelines.pool.pool import Pool
from mainblock.pipelines.results import analyse_pages, visit_without_content
from mainblock.pipelines.stopping import abort
from mainblock.pipelines.store import Visit

Review = Callable[[int, Visit], Awaitable[Visit | None]]
"""Given a page's ticket and its first result, gives the visit to store, or None to store nothing."""


class AnalysisPipeline:
    """Items of other types pass through untouched."""

    pool: Pool

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        settings = crawler.settings
        arguments = {name: getattr(crawler.spider, name, None) for name in ("keep", "formats")}
        self.options: Options = read_options(settings, **{k: v for k, v in arguments.items() if v is not None})
        self.signature = self.options.signature
        self.review: Review | None = None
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

    async def process_item(self, item: Any) -> Any:
        if not isinstance(item, FetchedPage):
            return item
        try:
            first = await self.analyse(item)
            visit = await self.review(item.ticket, first) if self.review else first
        except ServiceError as error:
            abort(self.crawler, error)
            raise DropItem("not analysed", log_level="DEBUG") from None
        if visit is None:
            raise DropItem("put back by its source", log_level="DEBUG")
        if visit.content:
            self.crawler.stats.inc_value(f"pages/stage{visit.content.stage}/{visit.outcome}")
        return AnalysedPage(item.url, visit, item.ticket)

    async def analyse(self, page: FetchedPage) -> Visit:
        try:
            return await self.pool.run_batched(self._analyse_pages, page)
        except PageError as error:
            return visit_without_content(page, error)
