"""One lease of a site crawl, from robots.txt to the links of its page."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from urllib.parse import urlsplit

from scrapy.crawler import Crawler
from scrapy.http import Response

from mainblock.crawler.archive import ArchiveError, Recorder
from mainblock.crawler.bodies import declares_type, decode_body, is_html
from mainblock.crawler.frontier.news import News
from mainblock.crawler.frontier.policy import Frontier, Lease, Work, backoff
from mainblock.crawler.passes.source import Haul
from mainblock.crawler.site.discovery import DENIED, GUESS, LISTING, NOT_HTML, PAGE, SKIP, START, Discovery
from mainblock.crawler.site.fetching import Failure, Fetcher, Skip, Stopped, header, location
from mainblock.crawler.site.links import Findings, survey
from mainblock.crawler.site.robots import Robots
from mainblock.crawler.site.sitemaps import read_listing
from mainblock.crawler.site.urls import clean_url, identity, origin_of, path_of, site_of
from mainblock.models.errors import PageError
from mainblock.pipelines.items import FetchedPage
from mainblock.pipelines.outages import ServiceError, redact
from mainblock.pipelines.pool.pool import Pool
from mainblock.pipelines.store import FAILED, NON_TOPIC, SKIPPED, TOPIC, Known, Visit
from mainblock.pipelines.store.rows import now
from mainblock.pipelines.store_pipeline import StorePipeline

logger = logging.getLogger("mainblock")

MAX_BOUNCES = 4
SITEMAP = "a sitemap or feed"


@dataclass
class History:
    """What the store knows of this crawl's pages."""

    storage: StorePipeline
    signature: str
    """Of the records that this run makes."""
    is_empty: bool = False
    """A first run need not ask the store before each fetch."""


class Visitor:
    def __init__(
        self,
        crawler: Crawler,
        pool: Pool,
        frontier: Frontier,
        fetcher: Fetcher,
        robots: Robots | None,
        discovery: Discovery,
        recorder: Recorder | None,
        history: History,
        follows: bool,
    ) -> None:
        self._crawler = crawler
        self._pool = pool
        self._frontier = frontier
        self._history = history
        self._follows = follows
        self._is_throttled = crawler.settings.getbool("AUTOTHROTTLE_ENABLED")
        self._fetcher = fetcher
        self._robots = robots
        self._discovery = discovery
        self._recorder = recorder
        self._max_redirects = crawler.settings.getint("REDIRECT_MAX_TIMES")
        self._follows_redirects = crawler.settings.getbool("REDIRECT_ENABLED")

    async def fetch(self, lease: Lease) -> Haul | None:
        work = lease.work
        gates: list[Visit] = []
        try:
            if work.kind == SKIP:
                raise Skip(work.note)
            found = await self._visit(lease, gates)
            return Haul([*gates, found]) if found else None
        except Stopped:
            self._frontier.release(lease)
            return None
        except Skip as skip:
            return Haul([*gates, *self._without_page(lease, SKIPPED, skip.cause, skip.detail)])
        except Failure as failure:
            retries = 0 if work.kind == GUESS else failure.retries
            if failure.wait is not None:
                self._frontier.pace(lease.entry.host, pause=backoff(lease.entry.attempts, failure.wait))
            if lease.entry.attempts < retries:
                self._frontier.retry(lease, failure.wait or 0)
                return None
            return Haul([*gates, *self._without_page(lease, FAILED, failure.cause, failure.detail)])

    async def review(self, lease: Lease, visit: Visit) -> Visit | None:
        if visit.content:
            await self._go_on(lease.work, bool(visit.content.is_topic), visit.content.findings)
        else:
            self._note_no_page(lease.work, visit)
        return visit

    async def _visit(self, lease: Lease, gates: list[Visit]) -> FetchedPage | Visit | None:
        work, key = lease.work, identity(lease.work.url)
        if cause := self._discovery.traps.cut(work.url, work.source):
            raise Skip(cause)
        if self._robots:
            rules, has_asked = await self._robots.load(work.url, self._root(work))
            if not rules.allows(work.url):
                raise Skip(DENIED)
            if has_asked and (delay := max(rules.delay, self._frontier.manners.delay)):
                # The request for robots.txt has used this lease's turn with the host.
                self._frontier.pace(lease.entry.host, pause=delay)
                self._frontier.release(lease)
                return None
        known = await self._recall(lease, key)
        if known and known.pass_id == self._frontier.ask.pass_id and known.outcome in (TOPIC, NON_TOPIC):
            # Stored by a worker that died before it could acknowledge.
            return await self._unchanged(work, known)
        if known and (known.signature != self._history.signature or self._recorder):
            known = None
        response = await self._fetch(work, work.url, known)
        if location(response):
            work, response = await self._redirect(work, response, gates)
        self._frontier.fetched(lease)
        if response.status == 304 and known:
            return await self._unchanged(work, known)
        if response.status != 200:
            raise self._fetcher.refusal(response)
        return await self._read(work, response)

    async def _unchanged(self, work: Work, known: Known) -> Visit:
        await self._go_on(work, bool(known.is_topic), known.findings)
        outcome = TOPIC if known.is_topic else NON_TOPIC
        return Visit(identity(work.url), work.url, outcome, None, "not modified", work.depth)

    async def _recall(self, lease: Lease, key: str) -> Known | None:
        may_be_known = not self._history.is_empty or lease.entry.deaths or self._frontier.gaps
        return await self._history.storage.recall(key) if may_be_known else None

    async def _fetch(self, work: Work, url: str, known: Known | None = None) -> Response:
        validators = {"If-None-Match": known.etag, "If-Modified-Since": known.last_modified} if known else {}
        conditions = {name: value for name, value in validators.items() if value}
        wants = None if work.kind in (LISTING, GUESS) else partial(self._may_be_wanted, work)
        response = await self._fetcher.get(url, self._root(work), wants, conditions)
        self._share_throttle(url)
        if self._recorder and work.kind != GUESS and "download_stopped" not in response.flags:
            self._record(self._recorder, url, response)
        return response

    def _share_throttle(self, url: str) -> None:
        """Let the delay that AutoThrottle has found for a host hold for all workers."""
        if self._is_throttled and (slot := self._crawler.engine.downloader.slots.get(self._fetcher.slot_of(url))):
            self._frontier.pace(site_of(url), pause=slot.delay)

    def _record(self, recorder: Recorder, url: str, response: Response) -> None:
        assert response.request
        date = response.meta["fetched_at"] = now()
        headers, request_headers = (
            [(name, value) for name, values in each.items() for value in values]
            for each in (response.headers, response.request.headers)
        )
        try:
            recorder.write(clean_url(url) or url, date, response.status, headers, response.body, request_headers)
        except ArchiveError as error:
            raise ServiceError(str(error)) from None

    async def _redirect(self, work: Work, response: Response, gates: list[Visit]) -> tuple[Work, Response]:
        """Queue the target and end in a Skip, unless the site only bounces us back to the page with a cookie."""
        page = work
        for _ in range(MAX_BOUNCES):
            if (target := location(response)) is None:
                return page, response
            if (url := clean_url(target)) is None:
                raise Skip("redirected to no HTTP(S) URL", redact(target)[:300])
            if work.note and identity(url) == identity(work.note) and page is work:
                # Back to where the chain began. Other pages will pass this gate too, though it is now seen.
                self._frontier.announce(News.GATE, _gate(work.url))
                gates.append(Visit(identity(work.url), work.url, SKIPPED, "redirected", url))
                page = work._replace(url=work.note)
            elif identity(url) != identity(page.url) and not self._is_gate(url):
                raise self._pass_on(page, url)
            if not self._follows_redirects:
                raise Skip("redirected", url)
            await asyncio.sleep(self._frontier.manners.delay)
            response = await self._fetch(page, _with_session(url, target))
            if identity(url) != identity(page.url) and not location(response):
                raise self._pass_on(page, url)
        raise Failure("redirect loop", page.url)

    def _is_gate(self, url: str) -> bool:
        rules = self._robots and self._robots.at_hand(url)
        return self._frontier.knows(News.GATE, _gate(url)) and (not rules or rules.allows(url))

    def _pass_on(self, work: Work, url: str) -> Skip | Failure:
        if work.hops >= self._max_redirects:
            return Failure("too many redirects", url)
        scope = self._discovery.scope
        if not self._follows_redirects or (work.kind == GUESS and "sitemap" not in url.lower()):
            return Skip("redirected", url)
        if work.kind == START and scope.root_of(url) is None:
            self._frontier.announce(News.SITE, f"{site_of(url)} {self._root(work)}")
        elif work.kind != START and not scope.holds(url, is_listing=work.kind != PAGE):
            return Skip("redirected out of scope", url)
        self._discovery.add(work._replace(url=url, note=work.note or work.url, hops=work.hops + 1))
        return Skip("redirected", url)

    async def _read(self, work: Work, response: Response) -> FetchedPage:
        """The page in a response. A sitemap or a feed is followed here, and ends in a Skip like any other body."""
        content_type, encoding = header(response.headers, "Content-Type"), header(response.headers, "Content-Encoding")
        body = response.body
        if work.kind in (LISTING, GUESS) or self._may_be_listing(work, content_type or ""):
            await self._follow_listing(work, body, encoding)
        if len(body) < 64 or not declares_type(content_type):
            with suppress(PageError):
                body, encoding = decode_body(body, encoding), None
        if work.kind == GUESS or not is_html(content_type, body):
            raise Skip(NOT_HTML, content_type)
        if not body or body.isspace():
            raise Skip("empty")
        return FetchedPage(
            work.url,
            body,
            content_type,
            response.meta.get("fetched_at") or now(),
            identity(work.url),
            work.depth,
            etag=header(response.headers, "ETag"),
            last_modified=header(response.headers, "Last-Modified"),
            decode=partial(decode_body, content_encoding=encoding),
            survey=survey,
        )

    async def _follow_listing(self, work: Work, body: bytes, encoding: str | None) -> None:
        try:
            listing = await self._pool.run(read_listing, body, encoding, work.url)
        except PageError as error:
            raise Failure(str(error)) from None
        if listing is not None:
            await self._discovery.add_all(LISTING, listing.sitemaps, work.depth)
            await self._discovery.add_all(PAGE, listing.pages, work.depth + 1)
            raise Skip(SITEMAP, f"{len(listing.pages):,} pages and {len(listing.sitemaps):,} sitemaps")

    async def _go_on(self, work: Work, is_topic: bool, packed: bytes | None) -> None:
        """Queue what a page leads to."""
        findings = Findings.unpack(packed) if packed else Findings([], [], None, 0, 0)
        if work.kind == START:
            self._frontier.announce(News.REACHED)
        if findings.refresh and (work.kind == START or self._follows):
            self._pass_on(work._replace(kind=START if work.kind == START else PAGE), findings.refresh)
        if self._follows:
            await self._discovery.follow(work, is_topic, findings)
            if work.kind == START:
                rules = self._robots and self._robots.at_hand(work.url)
                named = rules.sitemaps(work.url) if rules else []
                guessed = [f"{origin_of(work.url)}/sitemap.xml"]
                await self._discovery.add_all(LISTING if named else GUESS, named or guessed, 1)

    def _without_page(self, lease: Lease, outcome: str, cause: str, detail: str | None) -> list[Visit]:
        """The row to store. A sitemap that was only guessed at leaves none, unless it exists."""
        self._frontier.fetched(lease)
        work = lease.work
        if work.kind == GUESS and cause != SITEMAP:
            return []
        visit = Visit(identity(work.url), work.url, outcome, cause, detail, work.depth, is_tentative=work.kind == SKIP)
        self._note_no_page(work, visit)
        return [visit]

    def _note_no_page(self, work: Work, visit: Visit) -> None:
        logger.debug("%s %s: %s", visit.outcome.title(), visit.url, visit.cause)
        if work.kind == START and visit.cause == SITEMAP:
            self._frontier.announce(News.REACHED)
        elif work.kind == START and visit.cause != "redirected" and not self._frontier.knows(News.REACHED):
            self._frontier.announce(News.UNREACHED, f"{visit.url}: {visit.cause}")

    def _root(self, work: Work) -> str:
        """Where the chain of redirects began counts, so that a public start cannot borrow a private one's trust."""
        scope = self._discovery.scope
        return scope.root_of(work.note or work.url) or scope.root_of(work.url) or origin_of(work.url)

    def _may_be_wanted(self, work: Work, content_type: str) -> bool:
        return not declares_type(content_type) or is_html(content_type, b"") or self._may_be_listing(work, content_type)

    def _may_be_listing(self, work: Work, content_type: str) -> bool:
        kind = content_type.partition(";")[0].strip().lower()
        is_xml = kind.endswith(("/xml", "rss+xml", "atom+xml", "rdf+xml"))
        is_named = work.kind == START and "sitemap" in path_of(work.url).lower() and "html" not in kind
        return self._follows and (is_xml or is_named)


def _gate(url: str) -> str:
    return url.partition("?")[0]


def _with_session(url: str, target: str) -> str:
    """A redirect may add the very parameter that cleaning takes off, and the server may insist on it."""
    return urlsplit(target)._replace(netloc=urlsplit(url).netloc, path=urlsplit(target).path or "/").geturl()
