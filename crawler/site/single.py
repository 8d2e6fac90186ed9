"""Gets one page by a crawl that follows no link, so that all of a crawl's manners and limits hold."""

from dataclasses import replace
from tempfile import TemporaryDirectory

from scrapy.crawler import AsyncCrawlerProcess
from scrapy.settings import Settings

from mainblock.crawler.failures import CommandError
from mainblock.crawler.running import is_log_level_chosen, run_spider
from mainblock.crawler.spiders.site import SiteSpider
from mainblock.pipelines.components import ERROR_STAT
from mainblock.pipelines.page import Page
from mainblock.pipelines.store import NON_TOPIC, TOPIC

# Nothing of the user's crawls is read or written.
_APART: dict[str, object] = {"REDIS_URL": None, "FEEDS": {}, "ITEM_PIPELINES": {}, "POOL_SIZE": 1}


class _Keeper(SiteSpider):
    kept: Page | None = None
    _has_topic = False

    async def process(self, page: Page) -> bool:
        """A meta refresh is followed like a redirect, but what it leads to does not replace a topic page."""
        with_body = replace(page)
        is_stored = await super().process(page)
        if page.visit and page.visit.outcome in (TOPIC, NON_TOPIC) and not self._has_topic:
            self.kept, self._has_topic = with_body, page.visit.outcome == TOPIC
        return is_stored


def fetch_page(url: str, settings: Settings) -> Page:
    settings = settings.copy()
    if not is_log_level_chosen(settings) and not settings.get("LOG_FILE"):
        settings.set("LOG_ENABLED", False, "cmdline")
    with TemporaryDirectory(prefix="mainblock-") as folder:
        settings.setdict({**_APART, "STORE_URL": f"sqlite:///{folder}/queue.db"}, "cmdline")
        crawler = run_spider(AsyncCrawlerProcess(settings), _Keeper, {"url": url, "follow": "false"})
    if isinstance(crawler.spider, _Keeper) and crawler.spider.kept:
        return crawler.spider.kept
    raise CommandError(crawler.stats.get_value(ERROR_STAT) or "interrupted")
