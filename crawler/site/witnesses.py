"""Keeps each host's state, and fetches the witnesses that it calls for."""

import random
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from http import HTTPStatus
from zlib import crc32

from mainblock.crawler.frontier.policy import Work, backoff
from mainblock.crawler.passes.worker import Worker
from mainblock.crawler.site.answers import BLOCK_PAGE, Answer, Witness
from mainblock.crawler.site.asking import Asker, Errand, Redirect
from mainblock.crawler.site.discovery import Reach
from mainblock.crawler.site.fetching import SLOW_DOWN, Failure, Skip
from mainblock.crawler.site.findings import Findings, PageLook
from mainblock.crawler.site.headers import retry_after
from mainblock.crawler.site.history import History
from mainblock.crawler.site.hosts import Host
from mainblock.crawler.site.reading import EMPTY, read_page
from mainblock.crawler.site.robots import Robots
from mainblock.crawler.site.scripts import Scripts
from mainblock.crawler.site.urls import site_of
from mainblock.crawler.site.work import PAGE
from mainblock.pipelines.items import FetchedPage
from mainblock.pipelines.store import Visit

GONE = (404, 410)
QUIET_SECONDS = 0.2
"""How long a worker may take to come to its next request, beyond the host's delay."""


class Hosts:
    """The `Court` of all of a crawl's hosts."""

    def __init__(
        self,
        worker: Worker,
        asker: Asker,
        scripts: Scripts,
        robots: Robots,
        history: History,
        analyse: Callable[[FetchedPage], Awaitable[Visit]],
        starts: Iterable[str],
        reach: Reach,
        patience: float,
    ) -> None:
        self.frontier = worker.frontier
        self.patience = patience
        self._worker = worker
        self._asker = asker
        self._scripts = scripts
        self._robots = robots
        self._history = history
        self._analyse = analyse
        self._reach = reach
        self._hosts: dict[str, Host] = {}
        self._starts: dict[str, list[str]] = {}
        for url in starts:
            self._starts.setdefault(site_of(url), []).append(url)

    def __getitem__(self, name: str) -> Host:
        if name not in self._hosts:
            self._hosts[name] = Host(name, self)
        return self._hosts[name]

    def turn_seconds(self, url: str) -> float:
        reply = self._worker.reply
        is_at_cap = 0 < self.frontier.ask.cap <= reply.amount + reply.leased
        if (is_at_cap or not reply.queued) and not self.frontier.has_changes.is_set():
            return 0
        return 2 * reply.workers * self._asker.delay_of(url) + QUIET_SECONDS

    async def witnesses(self, host: Host, url: str, wants_article: bool) -> AsyncIterator[Witness]:
        starts = self._starts.get(host.name, [])
        others = [host.first_page] if host.first_page else []
        others += [Witness(start, None, is_proven=False) for start in random.sample(starts, min(len(starts), 3))]
        if host.last_article:
            yield host.last_article
        for witness in () if wants_article else others:
            yield witness
        for witness in await self._history.articles(url, least_depth=int(self._reach.follows)):
            yield witness
        for witness in others:
            yield witness

    async def ask(self, witness: Witness) -> Answer:
        """Fetch and analyse a page only to see what it looks like now."""
        work = Work(PAGE, witness.url)
        try:
            rules, _ = await self._robots.load(work.url, self._asker.root_of(work))
            if not rules.allows(work.url):
                return Answer(work.url, 0)
            await self._asker.wait_turn(work.url)
            response = await self._asker.ask(Errand(work))
            if wait := response.status in SLOW_DOWN and retry_after(response.headers):
                self._asker.leave_alone(site_of(work.url), backoff(0, wait))
            if response.status >= HTTPStatus.MULTIPLE_CHOICES:
                return Answer(work.url, 0, f"status {response.status}", is_gone=response.status in GONE)
            visit = await self._analyse(page := read_page(work, self._reach, response))
            if self._scripts.are_wanted(work.url, plain := _findings_of(visit), is_notice(visit)):
                rendered = await self._scripts.run(work, response, page, plain)
                visit = await self._analyse(rendered.page) if rendered else visit
        except Redirect as redirect:
            return Answer(work.url, 0, look=look_of_redirect(work.url, redirect.url))
        except Failure as failure:
            return Answer(work.url, 0, failure.cause)
        except Skip as skip:
            return Answer(work.url, 0, EMPTY if skip.cause == EMPTY else None)
        return Answer(work.url, 0, BLOCK_PAGE if is_notice(visit) else None, _findings_of(visit).look)


def _findings_of(visit: Visit) -> Findings:
    return Findings.unpack(visit.content.findings if visit.content else None)


def is_notice(visit: Visit) -> bool:
    """Whether the analysis takes a page for a bot wall, a refusal or an outage notice. "Not found" is believed."""
    if visit.wall is None:
        return False
    from mainblock.models.stages.walls import MISSING  # it loads the analysis, which few crawls need in this process

    return visit.wall != MISSING


def look_of_redirect(url: str, target: str) -> PageLook | None:
    """Redirects to one place look alike. One that keeps the page's name, as a move or a new scheme does, is plain."""
    place, own = (each.partition("?")[0].split("/", 3)[3].rstrip("/") for each in (target, url))
    if place.rpartition("/")[2] == own.rpartition("/")[2]:
        return None
    return PageLook(crc32(target.partition("?")[0].encode()))
