"""`scrapy crawl site`: follows links within the start sites."""

import math
import os
from typing import ClassVar
from urllib.parse import quote

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from mainblock.crawler import arguments
from mainblock.crawler.archive import ArchiveError, Recorder
from mainblock.crawler.bodies import MAX_SITEMAP_BYTES
from mainblock.crawler.frontier.news import News
from mainblock.crawler.frontier.policy import Lease, Work
from mainblock.crawler.frontier.schedule import Manners
from mainblock.crawler.passes.progress import Tally
from mainblock.crawler.passes.source import Haul
from mainblock.crawler.site.absences import Absences
from mainblock.crawler.site.answers import BLOCK_PAGE
from mainblock.crawler.site.asking import Asker
from mainblock.crawler.site.discovery import ADDED_AT_ONCE, Discovery, Reach
from mainblock.crawler.site.fetching import Fetcher
from mainblock.crawler.site.findings import Findings
from mainblock.crawler.site.history import History
from mainblock.crawler.site.onward import Onward
from mainblock.crawler.site.robots import Robots
from mainblock.crawler.site.scope import Scope
from mainblock.crawler.site.scripts import NEEDS_BROWSER, Scripts
from mainblock.crawler.site.sessions import without_session
from mainblock.crawler.site.starts import read_starts
from mainblock.crawler.site.traps import Traps
from mainblock.crawler.site.urls import identity, origin_of, path_of, site_of
from mainblock.crawler.site.visiting import Visitor, visit_of
from mainblock.crawler.site.witnesses import Hosts
from mainblock.crawler.site.work import AUTO, GUESS, LISTING, PAGE, RENDER_MODES, SITEMAP, SKIP, START
from mainblock.crawler.spiders.base import FrontierSpider, amend, short_hash, slug
from mainblock.pipelines.items import FetchedPage
from mainblock.pipelines.options import OptionError, choice, number, patience
from mainblock.pipelines.pool.pool import BATCH
from mainblock.pipelines.stopping import abort, abort_cause
from mainblock.pipelines.store import FAILED, SKIPPED, StoredPage, Visit

FEWEST_FAILURES = 2
FAILURES_FOR_EACH_PAGE = 4
"""With more than these, nearly every page has failed."""
UNLIMITED_REQUESTS = 1000
LINGER_SECONDS = 0.005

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
        "render": AUTO,
    }
    _recorder: Recorder | None = None
    _absences: Absences | None = None
    _scripts: Scripts | None = None
    _mass_failure: str | None = None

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
        self.input_signature = short_hash(" ".join(sorted(set(map(_name_of, self._starts.urls)))), 16)
        for name in ("allow", "deny"):
            arguments.pattern(name, given[name])
        self.terms = {
            **{name: str(arguments.flag(name, given[name])) for name in _FLAGS},
            **{name: given[name] for name in ("allow", "deny")},
            "max_pages": str(arguments.count("max_pages", given["max_pages"])),
            "render": choice("render", given["render"], RENDER_MODES),
            "DEPTH_LIMIT": str(int(number(self.settings, "DEPTH_LIMIT"))),
        }
        self._trap_pages = int(number(self.settings, "TRAP_PAGES", 200))
        self.manners = self._take_over_manners()
        if given["urls"]:
            path = os.path.abspath(os.path.expanduser(given["urls"]))
            return f"site-{slug(os.path.basename(path))}-{short_hash(path + given['url'])}"
        [url] = map(_name_of, self._starts.urls)
        return f"site-{slug(site_of(url))}" + (f"-{short_hash(path_of(url))}" if path_of(url) != "/" else "")

    def adopt(self, terms: dict[str, str]) -> None:
        settings, frontier, starts = self.settings, self.frontier, self._starts
        follows, subdomains, self.storage.changed_only = (terms[name] == "True" for name in _FLAGS)
        frontier.ask.cap = int(terms["max_pages"])
        try:
            self._recorder = Recorder(self.given["record"], self.crawl) if self.given["record"] else None
        except ArchiveError as error:
            raise OptionError(str(error)) from None
        agent = settings.get("ROBOTSTXT_USER_AGENT") or settings.get("USER_AGENT") or "mainblock"
        scope = Scope(starts.urls, subdomains, *(arguments.pattern(name, terms[name]) for name in ("allow", "deny")))
        reach = Reach(follows, self.reads_documents, int(terms["DEPTH_LIMIT"]), settings.getint("URLLENGTH_LIMIT"))
        fetcher = Fetcher(self.crawler, starts.logins)
        robots = Robots(fetcher, frontier, agent if settings.getbool("ROBOTSTXT_OBEY") else None)
        self._history = history = History(self.storage)
        self._discovery = discovery = Discovery(self.worker, scope, Traps(self._trap_pages), robots, reach)
        asker = Asker(self.crawler, frontier, fetcher, robots, discovery, self._recorder)
        self._scripts = scripts = Scripts(self.crawler, frontier, asker, terms.get("render", AUTO))
        hosts = Hosts(
            self.worker, asker, scripts, robots, history, self.analysis.analyse, starts.urls, reach, patience(settings)
        )
        onward = Onward(settings, frontier, discovery, asker)
        self._visitor = Visitor(
            self.crawler, frontier, self.analysis, fetcher, robots, asker, scripts, discovery, onward, hosts, history
        )
        self._absences = Absences(frontier, asker, has_one_site=len(set(map(site_of, starts.urls))) == 1)
        self._most_waiting = self.analysis.pool.size * 2 * BATCH

    def room(self) -> int:
        slots, reply = self.manners.slots, self.worker.reply
        if reply.workers > 1:
            # Without a fair share, the worker that frees a host's slot would always be the one to take it again.
            hosts = max(reply.hosts, len(self.frontier.fetching), 1)
            slots = min(slots, math.ceil(self.manners.concurrency * hosts / reply.workers))
        return slots - self.frontier.fetching.total() if self._waiting() < self._most_waiting else 0

    def linger(self) -> float:
        return LINGER_SECONDS if self._waiting() >= self._most_waiting * 0.75 else 0

    def is_stopping(self) -> bool:
        return super().is_stopping() or (self._absences is not None and self._absences.must_stop(self.worker.reply))

    async def supply(self) -> None:
        """The start URLs first. Last, the pages of earlier passes that no link has led to this time."""
        await self._history.open()
        self._discovery.traps.remember(await self._history.cut_urls())
        for name, own in self.settings.getdict("DOWNLOAD_SLOTS").items():
            self.frontier.pace(name.removeprefix("www."), own.get("delay", -1), own.get("concurrency", -1))
        for count, url in enumerate(self._starts.urls, 1):
            self._discovery.add(Work(START, url))
            if count % ADDED_AT_ONCE == 0:
                await self.worker.next_turn()
        if not self._discovery.reach.follows or not await anext(self._history.unvisited(), None):
            return
        await self.worker.run_dry()
        async for pages in self._history.unvisited():
            if self.worker.reply.is_capped:
                break
            for page in pages:
                await self._revisit(page)
            await self.worker.next_turn()

    async def fetch(self, lease: Lease) -> Haul | None:
        return await self._visitor.fetch(lease)

    async def review(self, lease: Lease, visit: Visit) -> Visit | FetchedPage | None:
        return await self._visitor.review(lease, visit)

    def let_go(self, lease: Lease) -> None:
        self._visitor.let_go(lease)

    async def hear(self, news: News, text: str) -> None:
        if news is News.SITE:
            self._discovery.widen(*text.split(" "))
        elif news in (News.AWAY, News.BACK) and self._absences:
            self._absences.hear(news, text)
        await super().hear(news, text)

    def visit_of(self, work: Work, outcome: str, cause: str) -> Visit | None:
        if work.kind == GUESS:
            return None
        if outcome == SKIPPED and work.kind == SKIP:
            return visit_of(work, SKIPPED, work.note)
        if outcome == SKIPPED and self._absences and (absence := self._absences.cause_of(site_of(work.url))):
            return visit_of(work, FAILED, absence)
        return visit_of(work, outcome, cause)

    def left(self) -> str:
        return f"{self.worker.reply.queued + self.worker.reply.leased:,} URLs"

    def trouble(self) -> str | None:
        if self._absences and self._absences.complaint:
            return self._absences.complaint
        if self.frontier.knows(News.REACHED):
            return self._mass_failure
        causes = self.frontier.heard(News.UNREACHED)
        if causes:
            return f"could not get the start page {causes[0]}" + f", nor {len(causes) - 1} more" * (len(causes) > 1)
        reply = self.worker.reply
        return None if reply.amount or reply.is_capped else "no start URL led to a page"

    def advice(self, tally: Tally) -> list[str]:
        pages = sum(count for _, cause, count in tally if cause == NEEDS_BROWSER)
        if not (pages and self._scripts):
            return []
        return [f"{pages:,} {'page needs' if pages == 1 else 'pages need'} a browser: {self._scripts.advice()}"]

    async def closed(self, reason: str) -> None:
        if self._scripts:
            await self._scripts.close()
        await super().closed(reason)
        if self._recorder:
            self._recorder.close()

    async def _close_pass(self, reason: str) -> None:
        if self.worker.reply.is_finished and not abort_cause(self.crawler):
            self._mass_failure = await self._find_mass_failure()
        await super()._close_pass(reason)
        if self._absences and self._absences.complaint:
            abort(self.crawler, self._absences.complaint)

    async def _find_mass_failure(self) -> str | None:
        """A pass in which nearly all pages fail, or most are block pages, must not pass for the site's content."""
        got, failed, cause = await self._history.failures()
        if failed >= FEWEST_FAILURES and failed > got * (1 if cause == BLOCK_PAGE else FAILURES_FOR_EACH_PAGE):
            return f"{failed:,} of {got + failed:,} pages failed, mostly with: {cause}"
        return None

    async def _revisit(self, page: StoredPage) -> None:
        traps = self._discovery.traps
        known = await self._history.recall(identity(page.url)) if traps.is_known(page.url) else None
        if known is None or traps.is_worth_a_visit(page.url, Findings.unpack(known.findings)):
            kind = LISTING if page.cause == SITEMAP else PAGE
            await self._discovery.add_all(Work(kind, "", page.depth, linked_from=page.linked_from or ""), [page.url])

    def _waiting(self) -> int:
        """How many pages wait for the pool, the browser or the store."""
        return self.delivery.backlog - self._visitor.in_review + self._visitor.scripts.busy

    def _take_over_manners(self) -> Manners:
        settings = self.settings
        jitter = number(settings, "DOWNLOAD_DELAY_JITTER")
        if (settings.getpriority("RANDOMIZE_DOWNLOAD_DELAY") or 0) > SETTINGS_PRIORITIES["project"]:
            jitter = 0.5 * settings.getbool("RANDOMIZE_DOWNLOAD_DELAY")
        concurrency = int(number(settings, "CONCURRENT_REQUESTS_PER_DOMAIN", least=1))
        slots = int(number(settings, "CONCURRENT_REQUESTS")) or UNLIMITED_REQUESTS
        manners = Manners(number(settings, "DOWNLOAD_DELAY"), jitter, concurrency, slots)
        if not settings.getbool("AUTOTHROTTLE_ENABLED"):
            # The frontier keeps the delay. If the downloader kept it too, requests would start at other times.
            settings.set("DOWNLOAD_DELAY", 0, settings.getpriority("DOWNLOAD_DELAY") or 0)
        return manners


def _name_of(url: str) -> str:
    """A start URL stands for the same crawl however it is escaped, and whichever session it was copied from."""
    return origin_of(url) + quote(path_of(without_session(url)), safe="!#$%&'()*+,/:;=?@")
