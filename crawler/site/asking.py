"""Asks a site for one page as a browser would: with its referrer and cookies, and through any bounce that sets them."""

import asyncio
import time
from dataclasses import dataclass, field
from functools import lru_cache, partial

from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.spidermiddlewares.referer import RefererMiddleware

from mainblock.crawler.archive import ArchiveError, Recorder
from mainblock.crawler.frontier.news import News
from mainblock.crawler.frontier.policy import Frontier, Work
from mainblock.crawler.site.cookies import OWNERS, Cookies
from mainblock.crawler.site.discovery import Discovery
from mainblock.crawler.site.fetching import LONGEST_DETAIL, Failure, Fetcher, Skip, Stopped
from mainblock.crawler.site.headers import location
from mainblock.crawler.site.reading import FETCHED_AT, is_wanted
from mainblock.crawler.site.robots import Robots
from mainblock.crawler.site.sessions import without_session
from mainblock.crawler.site.urls import clean_url, identity, origin_of, path_of, route_of, site_of, without_route
from mainblock.crawler.site.work import GUESS, LISTING, REDIRECTED, START, chain_start, linking_page, shorten
from mainblock.pipelines.items import FetchedPage
from mainblock.pipelines.outages import ServiceError, redact
from mainblock.pipelines.store import SKIPPED, Known, Visit
from mainblock.pipelines.store.rows import now

MAX_BOUNCES = 4
NOT_MODIFIED = 304
_NEEDS_COOKIE = (401, 403)
_STOP_WITHIN_SECONDS = 0.1
_HEAD_START_SECONDS = 1


class Redirect(Exception):
    """The URL leads on to another page."""

    def __init__(self, url: str, status: int | None) -> None:
        self.url, self.status = url, status


@dataclass(slots=True)
class Errand:
    """The requests for one lease."""

    work: Work
    """It becomes the page that a gate sends us back to."""
    known: Known | None = None
    """The stored page, if it may stand for an answer that is the same."""
    tries_gate: bool = False
    """Whether to follow a redirect at once, to see if it comes back."""
    gates: list[Visit] = field(default_factory=list)
    unrecorded: list[tuple[str, Response]] = field(default_factory=list)
    """By URL. They wait until it is known whether the last one is only a shell."""


class Asker:
    def __init__(
        self,
        crawler: Crawler,
        frontier: Frontier,
        fetcher: Fetcher,
        robots: Robots,
        discovery: Discovery,
        recorder: Recorder | None,
    ) -> None:
        settings = crawler.settings
        self._crawler = crawler
        self._frontier = frontier
        self._fetcher = fetcher
        self._robots = robots
        self._discovery = discovery
        self._recorder = recorder
        self._cookies = crawler.get_downloader_middleware(Cookies)
        self._left_alone_until: dict[str, float] = {}
        self._follows_redirects = settings.getbool("REDIRECT_ENABLED")
        self._is_throttled = settings.getbool("AUTOTHROTTLE_ENABLED")
        # An archive and a cache must get each page whole.
        self._asks_conditionally = not (recorder or settings.getbool("HTTPCACHE_ENABLED"))
        policy = RefererMiddleware(settings).default_policy()
        self._referrer = lru_cache(maxsize=256)(policy.referrer) if settings.getbool("REFERER_ENABLED") else None

    async def ask(self, errand: Errand) -> Response:
        """The page's response, with any status but a redirect's."""
        work = errand.work
        response = await self._request(errand, work.url, errand.known)
        if response.status == NOT_MODIFIED and "cached" in response.flags:
            response = await self._request(errand, work.url, skips_cache=True)
        owners = [chain_start(work), linking_page(work) or ""]
        if response.status in _NEEDS_COOKIE and self._cookies and self._cookies.has_any(owners):
            await self.wait_turn(work.url)
            response = await self._request(errand, work.url, lender=owners[1])
        elif location(response):
            response = await self._bounce(errand, response)
            owners = [chain_start(work)]
        else:
            return response
        if response.status == 200 and self._cookies:
            self._cookies.share(owners)
        return response

    def record(self, errand: Errand, is_shell: bool = False, rendered: FetchedPage | None = None) -> None:
        """Write an errand's responses to the archive, and after a shell the page that its scripts have made."""
        fetches, errand.unrecorded = errand.unrecorded, []
        if not (self._recorder and fetches):
            return
        try:
            for url, response in fetches:
                _record(self._recorder, url, response, is_shell and response is fetches[-1][1])
            if rendered:
                self._recorder.write_rendered(rendered)
        except ArchiveError as error:
            raise ServiceError(str(error)) from None

    async def wait_turn(self, url: str) -> None:
        """Before a request that no lease has made room for."""
        if left := self.seconds_left_alone(site_of(url)):
            # Else a leased request would start at the same moment, before this one's answer can ask for more time.
            self._frontier.pace(site_of(url), pause=left + _HEAD_START_SECONDS)
        while self.seconds_left_alone(site_of(url)):
            if not self._crawler.engine.running:
                raise Stopped
            await asyncio.sleep(_STOP_WITHIN_SECONDS)
        if delay := self.delay_of(url):
            self._frontier.pace(site_of(url), pause=2 * delay)
            self._frontier.has_changes.set()
            await asyncio.sleep(delay)

    def leave_alone(self, site: str, seconds: float) -> None:
        """The server has asked for this."""
        self._frontier.pace(site, pause=seconds)
        self._left_alone_until[site] = time.monotonic() + max(seconds, self.seconds_left_alone(site))

    def seconds_left_alone(self, site: str) -> float:
        return max(0, self._left_alone_until.get(site, 0) - time.monotonic())

    def delay_of(self, url: str) -> float:
        return max(self._frontier.manners.delay, self._robots.at_hand(url).delay)

    def root_of(self, work: Work) -> str:
        """The start that has led here, by whatever way, so that a public one cannot borrow a private one's trust."""
        root_of, linked_from = self._discovery.scope.root_of, linking_page(work)
        root = root_of(chain_start(work)) or root_of(work.url) or (linked_from and root_of(linked_from))
        return root or origin_of(linked_from or chain_start(work))

    async def _bounce(self, errand: Errand, response: Response) -> Response:
        """Ends in a Redirect, unless the site only sends us back to the page with a cookie or a session."""
        first = errand.work
        moved: Redirect | None = None
        for _ in range(MAX_BOUNCES):
            if (target := location(response)) is None:
                return response
            if (url := clean_url(target)) is None:
                raise Skip("redirected to no HTTP(S) URL", redact(target)[:LONGEST_DETAIL])
            if "#" not in target:  # as in a browser, the route stays
                url += route_of(first.url)
            if not self._follows_redirects:
                raise Redirect(url, response.status)
            if first.note and _is_same_page(url, first.note) and errand.work is first:
                # Back to where the chain began. Other pages will pass this gate too, though it is now seen.
                self._frontier.announce(News.GATE, _gate(first.url))
                errand.gates.append(Visit(identity(first.url), first.url, SKIPPED, REDIRECTED, url))
                errand.work = first._replace(url=first.note, linked_from=shorten(linking_page(first), first.note))
            elif not _is_same_page(url, errand.work.url):
                moved = moved or Redirect(url, response.status)
                if not self._may_be_gate(errand, url):
                    raise moved
            await self.wait_turn(url)
            # Cleaning may have taken off the very parameter that the server insists on.
            response = await self._request(errand, origin_of(url) + path_of(target))
            if moved and not (_is_same_page(url, errand.work.url) or location(response)):
                raise moved
        raise moved if moved and errand.tries_gate else Failure("redirect loop", errand.work.url)

    def _may_be_gate(self, errand: Errand, url: str) -> bool:
        is_worth_trying = errand.tries_gate and self._discovery.scope.holds(url)
        is_gate = is_worth_trying or self._frontier.knows(News.GATE, _gate(url))
        return is_gate and self._robots.at_hand(url).allows(url)

    async def _request(
        self, errand: Errand, url: str, known: Known | None = None, lender: str = "", skips_cache: bool = False
    ) -> Response:
        work, url = errand.work, without_route(url)
        headers = {}
        if known and self._asks_conditionally:
            validators = {"If-None-Match": known.etag, "If-Modified-Since": known.last_modified}
            headers = {name: value for name, value in validators.items() if value}
        linked_from = linking_page(work)
        if linked_from and self._referrer and (referrer := self._referrer(linked_from, origin_of(url))):
            headers["Referer"] = referrer
        owners = () if work.kind == START else (chain_start(work), lender)
        wants = None if work.kind in (LISTING, GUESS) else partial(is_wanted, work, self._discovery.reach)
        meta = {OWNERS: owners, "dont_cache": skips_cache}
        response = await self._fetcher.get(url, self.root_of(work), wants, headers, meta)
        if self._is_throttled and (slot := self._crawler.engine.downloader.slots.get(self._fetcher.slot_of(url))):
            self._frontier.pace(site_of(url), pause=slot.delay)  # so that AutoThrottle's delay holds for all workers
        if response.url != url and (final := clean_url(response.url)) and not _is_same_page(final, url):
            raise Redirect(final, None)  # the download handler has followed it
        if self._recorder and work.kind != GUESS and "download_stopped" not in response.flags:
            response.meta[FETCHED_AT] = now()
            errand.unrecorded.append((url, response))
        return response


def _record(recorder: Recorder, url: str, response: Response, is_shell: bool) -> None:
    assert response.request
    date = response.meta[FETCHED_AT]
    headers, request_headers = (
        [(name, value) for name, values in each.items() for value in values]
        for each in (response.headers, response.request.headers)
    )
    recorder.write(clean_url(url) or url, date, response.status, headers, response.body, request_headers, is_shell)


def _is_same_page(target: str, url: str) -> bool:
    """Also if the server has added a session to the URL."""
    return identity(url) in (identity(target), identity(without_session(target)))


def _gate(url: str) -> str:
    return url.partition("?")[0]
