"""Gets one page by a crawl that follows no link, so that all of a crawl's manners and limits hold."""

from tempfile import TemporaryDirectory

from scrapy.crawler import AsyncCrawlerProcess
from scrapy.settings import Settings

from mainblock.crawler.cli.failures import CommandError
from mainblock.crawler.cli.launch import is_log_level_chosen, run_spider
from mainblock.crawler.frontier.policy import Lease
from mainblock.crawler.passes.source import Haul
from mainblock.crawler.spiders.site import SiteSpider
from mainblock.pipelines.items import FetchedPage
from mainblock.pipelines.stopping import abort_cause
from mainblock.pipelines.store import TOPIC, Visit

# Nothing of the user's crawls is read or written.
_APART: dict[str, object] = {"REDIS_URL": None, "FEEDS": {}, "ITEM_PIPELINES": {}, "POOL_SIZE": 1}


class _Keeper(SiteSpider):
    kept: FetchedPage | None = None
    _fetched: FetchedPage | None = None
    _has_topic = False

    async def fetch(self, lease: Lease) -> Haul | None:
        haul = await super().fetch(lease)
        if haul and haul.found and isinstance(haul.found[-1], FetchedPage):
            self._fetched = haul.found[-1]
        return haul

    async def review(self, lease: Lease, visit: Visit) -> Visit | None:
        """A meta refresh is followed like a redirect, but what it leads to does not replace a topic page."""
        if visit.content and not self._has_topic:
            self.kept, self._has_topic = self._fetched, visit.outcome == TOPIC
        return await super().review(lease, visit)


def fetch_page(url: str, settings: Settings) -> FetchedPage:
    settings = settings.copy()
    if not is_log_level_chosen(settings) and not settings.get("LOG_FILE"):
        settings.set("LOG_ENABLED", False, "cmdline")
    with TemporaryDirectory(prefix="mainblock-") as folder:
        settings.setdict({**_APART, "STORE_URL": f"sqlite:///{folder}/queue.db"}, "cmdline")
        crawler = run_spider(AsyncCrawlerProcess(settings), _Keeper, {"url": url, "follow": "false"})
    if isinstance(crawler.spider, _Keeper) and crawler.spider.kept:
        return crawler.spider.kept
    raise CommandError(abort_cause(crawler) or "interrupted")
