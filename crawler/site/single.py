"""Gets one page by a crawl that follows no link, so that all of a crawl's manners and limits hold."""

import sys
from tempfile import TemporaryDirectory

from scrapy.crawler import AsyncCrawlerProcess
from scrapy.settings import Settings

from mainblock.crawler.cli.failures import CommandError
from mainblock.crawler.cli.launch import is_log_level_chosen, run_spider
from mainblock.crawler.frontier.policy import Lease
from mainblock.crawler.passes.source import Haul
from mainblock.crawler.site.fetching import IN_BROWSER
from mainblock.crawler.site.scripts import NEEDS_BROWSER
from mainblock.crawler.site.work import ALWAYS, REDIRECTED
from mainblock.crawler.spiders.site import SiteSpider
from mainblock.pipelines.items import FetchedPage
from mainblock.pipelines.stopping import abort_cause
from mainblock.pipelines.store import TOPIC, Visit

# Nothing of the user's crawls is read or written.
_APART: dict[str, object] = {"REDIS_URL": None, "FEEDS": {}, "ITEM_PIPELINES": {}, "POOL_SIZE": 1}


class _Keeper(SiteSpider):
    kept: FetchedPage | None = None
    _fetched: FetchedPage | None = None
    _has_topic = _needs_browser = False

    async def fetch(self, lease: Lease) -> Haul | None:
        haul = await super().fetch(lease)
        if haul and haul.found and isinstance(haul.found[-1], FetchedPage):
            self._fetched = haul.found[-1]
        return haul

    async def review(self, lease: Lease, visit: Visit) -> Visit | FetchedPage | None:
        """A meta refresh is followed like a redirect, but what it leads to does not replace a topic page."""
        page, reviewed = self._fetched, await super().review(lease, visit)
        cause = (reviewed.cause or "") if isinstance(reviewed, Visit) else ""
        if isinstance(reviewed, FetchedPage):
            self._fetched = reviewed
        elif cause.startswith(IN_BROWSER):
            self.kept = self.kept if self._has_topic else None
        elif visit.content and cause != REDIRECTED and not self._has_topic:
            self.kept, self._has_topic = page, visit.outcome == TOPIC
            self._needs_browser = cause == NEEDS_BROWSER
        return reviewed

    def check_browser(self) -> None:
        scripts = self._visitor.scripts
        if scripts.mode == ALWAYS and scripts.absence:
            raise CommandError(f"--render needs a browser: {scripts.advice()}")
        if scripts.absence and self._needs_browser:
            print(f"This page needs a browser: {scripts.advice()}", file=sys.stderr)


def fetch_page(url: str, settings: Settings, render: str) -> FetchedPage:
    settings = settings.copy()
    if not is_log_level_chosen(settings) and not settings.get("LOG_FILE"):
        settings.set("LOG_ENABLED", False, "cmdline")
    with TemporaryDirectory(prefix="mainblock-") as folder:
        settings.setdict({**_APART, "STORE_URL": f"sqlite:///{folder}/queue.db"}, "cmdline")
        crawler = run_spider(AsyncCrawlerProcess(settings), _Keeper, {"url": url, "follow": "false", "render": render})
    if isinstance(crawler.spider, _Keeper) and crawler.spider.kept:
        crawler.spider.check_browser()
        return crawler.spider.kept
    raise CommandError(abort_cause(crawler) or "interrupted")
