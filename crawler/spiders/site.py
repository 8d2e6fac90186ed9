"""`scrapy crawl site`: follows links within the start sites."""

import math
import os
from functools import partial
from typing import ClassVar

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from mainblock.crawler import arguments
from mainblock.crawler.archive import ArchiveError, Recorder
from mainblock.crawler.bodies import MAX_SITEMAP_BYTES
from mainblock.crawler.frontier.news import News
from mainblock.crawler.frontier.policy import Lease, Work
from mainblock.crawler.frontier.schedule import Manners
from mainblock.crawler.passes.source import Haul
from mainblock.crawler.site.discovery import ADDED_AT_ONCE, GUESS, LISTING, PAGE, SKIP, START, Discovery
from mainblock.crawler.site.fetching import Fetcher
from mainblock.crawler.site.robots import Robots
from mainblock.crawler.site.scope import Scope
from mainblock.crawler.site.starts import read_starts
from mainblock.crawler.site.traps import Traps
from mainblock.crawler.site.urls import identity, path_of, site_of
from mainblock.crawler.site.visiting import SITEMAP, History, Visitor
from mainblock.crawler.spiders.base import FrontierSpider, amend, short_hash, slug
from mainblock.pipelines.options import OptionError, number
from mainblock.pipelines.pool.pool import TASKS_IN_PIPE
from mainblock.pipelines.store import SKIPPED, Visit

# The frontier does their work for all workers at once, or the pool does it, or one of our own.
_REPLACED_MIDDLEWARES = (
    "offsite.OffsiteMiddleware",
    "robotstxt.RobotsTxtMiddleware",
    "uriuserinfo.UriUserInfoMiddleware",
    "retry.RetryMiddleware",
    "redirect.MetaRefreshMiddleware",
    "redirect.RedirectMiddleware",
    "httpcompression.HttpCompressionMiddleware",
    "cookies.CookiesMiddleware",
)
_OWN_MIDDLEWARES = {"mainblock.crawler.site.cookies.Cookies": 700, "mainblock.crawler.site.guard.AddressGuard": 800}
_FLAGS = ("follow", "subdomains", "changed_only")


class SiteSpider(FrontierSpider):
    name = "site"
    defaults: ClassVar[dict[str, str]] = {
        **FrontierSpider.defaults,
        **dict.fromkeys(("url", "urls", "allow", "deny", "record"), ""),
        "follow": "true",
        "subdomains": "false",
        "changed_only": "false",
        "max_pages": "0",
    }
    follows = True
    _recorder: Recorder | None = None

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        replaced = {f"scrapy.downloadermiddlewares.{name}": None for name in _REPLACED_MIDDLEWARES}
        amend(settings, "DOWNLOADER_MIDDLEWARES_BASE", {**replaced, **_OWN_MIDDLEWARES})
        # The leases bound the responses in memory, so Scrapy need not.
        settings.set("RESPONSE_MAX_ACTIVE_SIZE", 0, "addon")
        # Any URL may turn out to be a sitemap. A page meets its own, lower limit when it is decoded.
        settings.setdict({"DOWNLOAD_MAXSIZE": MAX_SITEMAP_BYTES, "DOWNLOAD_WARNSIZE": 0}, "addon")

    def configure(self) -> str:
        given = self.given
        self._starts = read_starts(given["url"], given["urls"])
        self.input_signature = short_hash(" ".join(sorted(set(self._starts.urls))), 16)
        for name in ("allow", "deny"):
            arguments.pattern(name, given[name])
        self.terms = {
            **{name: str(arguments.flag(name, given[name])) for name in _FLAGS},
            **{name: given[name] for name in ("allow", "deny")},
            "max_pages": str(arguments.count("max_pages", given["max_pages"])),
            "DEPTH_LIMIT": str(int(number(self.settings, "DEPTH_LIMIT"))),
        }
        self._slots = int(number(self.settings, "CONCURRENT_REQUESTS")) or 1000
        self._trap_pages = int(number(self.settings, "TRAP_PAGES", 200))
        self._is_throttled = self.settings.getbool("AUTOTHROTTLE_ENABLED")
        self.manners = self._take_over_manners()
        if given["urls"]:
            path = os.path.abspath(os.path.expanduser(given["urls"]))
            return f"site-{slug(os.path.basename(path))}-{short_hash(path + given['url'])}"
        [url] = self._starts.urls
        return f"site-{slug(site_of(url))}" + (f"-{short_hash(path_of(url))}" if path_of(url) != "/" else "")

    def adopt(self, terms: dict[str, str]) -> None:
        self.follows, subdomains, self.storage.changed_only = (terms[name] == "True" for name in _FLAGS)
        self.frontier.ask.cap = int(terms["max_pages"])
        self._fetcher = Fetcher(self.crawler, self._starts.logins)
        agent = self.settings.get("ROBOTSTXT_USER_AGENT") or self.settings.get("USER_AGENT") or "mainblock"
        robots = Robots(self._fetcher, self.frontier, agent) if self.settings.getbool("ROBOTSTXT_OBEY") else None
        scope = Scope(self._starts.urls, subdomains, *(arguments.pattern(n, terms[n]) for n in ("allow", "deny")))
        limits = int(terms["DEPTH_LIMIT"]), self.settings.getint("URLLENGTH_LIMIT")
        self._discovery = Discovery(self.worker, scope, Traps(self._trap_pages), robots, *limits)
        try:
            self._recorder = Recorder(self.given["record"], self.crawl) if self.given["record"] else None
        except ArchiveError as error:
            raise OptionError(str(error)) from None
        self._history = History(self.storage, self.analysis.signature)
        self._visitor = Visitor(
            self.crawler,
            self.analysis.pool,
            self.frontier,
            self._fetcher,
            robots,
            self._discovery,
            self._recorder,
            self._history,
            self.follows,
        )
        self._backlog = self.analysis.pool.size * (TASKS_IN_PIPE + 4)

    def room(self) -> int:
        fetching, waiting = self._load()
        slots, reply = self._slots, self.worker.reply
        if reply.workers > 1:
            # Without a fair share, the worker that frees a host's slot would always be the one to take it again.
            slots = min(slots, math.ceil(self.manners.concurrency * max(reply.hosts, 1) / reply.workers))
        return slots - fetching if waiting < self._backlog else 0

    def linger(self) -> float:
        return 0.005 if self._load()[1] >= self._backlog * 0.75 else 0

    async def supply(self) -> None:
        """The start URLs first. Last, the pages of earlier passes that no link has led to this time."""
        store, crawl = self.storage.store, self.storage.crawl
        any_row = "SELECT 1 FROM pages WHERE crawl = ? LIMIT 1"
        self._history.is_empty = not (await self.storage.call(lambda: store.query(any_row, [crawl.name])))
        for name, own in self.settings.getdict("DOWNLOAD_SLOTS").items():
            self.frontier.pace(name.removeprefix("www."), own.get("delay", -1), own.get("concurrency", -1))
        for count, url in enumerate(self._starts.urls, 1):
            self._discovery.add(Work(START, url))
            if count % ADDED_AT_ONCE == 0:
                await self.worker.next_turn()
        unvisited = "pass_id <> ? AND (signature IS NOT NULL OR cause NOT LIKE ?)"
        read = partial(store.pages_after, crawl.name, where=unvisited, parameters=[crawl.pass_id, "trap:%"])
        if not self.follows or self._history.is_empty or not await self.storage.call(partial(read, 0)):
            return
        await self.worker.run_dry()
        after = 0
        while not self.worker.reply.is_capped and (pages := await self.storage.call(partial(read, after))):
            for page in pages:
                await self._discovery.add_all(LISTING if page.cause == SITEMAP else PAGE, [page.url], page.depth)
            after = pages[-1].id
            await self.worker.next_turn()

    async def fetch(self, lease: Lease) -> Haul | None:
        return await self._visitor.fetch(lease)

    async def review(self, lease: Lease, visit: Visit) -> Visit | None:
        return await self._visitor.review(lease, visit)

    async def hear(self, news: News, text: str) -> None:
        if news is News.SITE:
            self._discovery.widen(*text.split(" "))
        await super().hear(news, text)

    def visit_of(self, work: Work, outcome: str, cause: str) -> Visit | None:
        if work.kind == GUESS:
            return None
        is_skip = work.kind == SKIP and outcome == SKIPPED
        return Visit(identity(work.url), work.url, outcome, work.note if is_skip else cause, depth=work.depth)

    def left(self) -> str:
        return f"{self.worker.reply.queued + self.worker.reply.leased:,} URLs"

    def trouble(self) -> str | None:
        if self.frontier.knows(News.REACHED):
            return None
        causes = self.frontier.heard(News.UNREACHED)
        if causes:
            return f"could not get the start page {causes[0]}" + f", nor {len(causes) - 1} more" * (len(causes) > 1)
        reply = self.worker.reply
        return None if reply.amount or reply.is_capped else "no start URL led to a page"

    async def closed(self, reason: str) -> None:
        await super().closed(reason)
        if self._recorder:
            self._recorder.close()

    def _load(self) -> tuple[int, int]:
        """How many leases are being fetched, and how many pages wait for the pool or the store."""
        return self.frontier.fetching.total(), self.delivery.backlog

    def _take_over_manners(self) -> Manners:
        settings = self.settings
        jitter = number(settings, "DOWNLOAD_DELAY_JITTER")
        if (settings.getpriority("RANDOMIZE_DOWNLOAD_DELAY") or 0) > SETTINGS_PRIORITIES["project"]:
            jitter = 0.5 * settings.getbool("RANDOMIZE_DOWNLOAD_DELAY")
        concurrency = int(number(settings, "CONCURRENT_REQUESTS_PER_DOMAIN", least=1))
        manners = Manners(number(settings, "DOWNLOAD_DELAY"), jitter, concurrency)
        if not self._is_throttled:
            # The frontier keeps the delay. If the downloader kept it too, requests would start at other times.
            settings.set("DOWNLOAD_DELAY", 0, settings.getpriority("DOWNLOAD_DELAY") or 0)
        return manners
