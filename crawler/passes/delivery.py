"""The one place where what a source has fetched is analysed, stored and acknowledged."""

import asyncio
import itertools
from dataclasses import dataclass, replace

from scrapy.crawler import Crawler

from mainblock.crawler.frontier.policy import Frontier, Lease
from mainblock.crawler.passes.item_processor import send_item
from mainblock.crawler.passes.source import Haul, Source
from mainblock.pipelines.analysis_pipeline import AnalysisPipeline
from mainblock.pipelines.items import AnalysedPage, FetchedPage
from mainblock.pipelines.stopping import abort_cause
from mainblock.pipelines.store import FAILED, NON_TOPIC, SKIPPED, TOPIC, Visit
from mainblock.pipelines.store_pipeline import StorePipeline

UNVISITED = "not visited: the pass reached its cap"
DROPPED = "dropped by an item pipeline"
BYTES_PER_PAGE = 2**20
"""A large page counts as several in the backlog, so that few of them are in memory at once."""


@dataclass(slots=True)
class _Load:
    """How many of a lease's pages and outcomes are under way, and how many wait for a template."""

    busy: int
    waiting: int = 0


@dataclass(slots=True)
class _Passage:
    """What has become of a page on its way down the item pipelines."""

    lease: Lease
    weight: int
    stored: Visit | None = None
    is_refused: bool = False
    """By its source's review."""
    instead: FetchedPage | None = None
    """What the review has given in its place."""
    error: Exception | None = None


class Delivery:
    def __init__(
        self, crawler: Crawler, frontier: Frontier, source: Source, analysis: AnalysisPipeline, storage: StorePipeline
    ) -> None:
        self._crawler = crawler
        self._frontier = frontier
        self._source = source
        self._analysis = analysis
        self._storage = storage
        self._tickets = itertools.count(1)
        self._passages: dict[int, _Passage] = {}
        self._loads: dict[Lease, _Load] = {}
        self._idle: set[Lease] = set()
        self.backlog = 0
        """How many pages are in the pool or on their way to the store. A source takes no more work while it is high."""
        self.waiting = 0
        """How many pages wait for a template. They are no backlog, since they wait for more work."""
        storage.on_stored = self._note_stored

    @property
    def is_idle(self) -> bool:
        """Whether all that the leases in hand still do is wait for templates."""
        return 0 < len(self._idle) == len(self._frontier.in_hand)

    def flush(self) -> None:
        """No more pages will come soon, so none need wait for them."""
        self._analysis.flush()

    async def settle(self, lease: Lease) -> None:
        """Fetch the lease's pages, store each, and only then acknowledge it. So a kill costs a refetch, and no page."""
        try:
            if (haul := await self._source.fetch(lease)) is None:
                return
            visits = await self._deliver_all(lease, haul)
            if haul.is_whole and len(visits) == len(haul.found):
                self._acknowledge(lease, haul, visits)
        finally:
            self._loads.pop(lease, None)
            self._idle.discard(lease)
            self._source.let_go(lease)

    async def set_aside(self, lease: Lease, cause: str) -> None:
        if visit := self._source.visit_of(lease.work, FAILED, cause):
            await self._storage.save(visit)
        self._frontier.fail(lease, cause)

    async def leave_unvisited(self, leases: list[Lease]) -> None:
        visits = filter(None, (self._source.visit_of(lease.work, SKIPPED, UNVISITED) for lease in leases))
        await asyncio.gather(*(self._storage.save(replace(visit, is_tentative=True)) for visit in visits))
        for lease in leases:
            self._frontier.acknowledge(lease)

    async def _deliver_all(self, lease: Lease, haul: Haul) -> list[Visit]:
        """The visits that were stored."""
        self._loads[lease] = _Load(len(haul.found))
        self.backlog += sum(map(_weight, haul.found))
        if haul.size is None and len(haul.found) == 1:  # spares a task
            return [visit] if (visit := await self._deliver(lease, haul.found[0])) else []
        # An error waits for the other pages, since the source may free their bodies once the lease has ended.
        results = await asyncio.gather(*(self._deliver(lease, each) for each in haul.found), return_exceptions=True)
        if errors := [each for each in results if isinstance(each, BaseException)]:
            raise errors[0]
        return [each for each in results if isinstance(each, Visit)]

    async def _deliver(self, lease: Lease, found: FetchedPage | Visit) -> Visit | None:
        """The visit that was stored, if one was."""
        try:
            if isinstance(found, FetchedPage):
                dropped = (found.key or found.url, found.url, SKIPPED, DROPPED, None, found.depth)
                return await self._send(lease, replace(found, ticket=next(self._tickets)), Visit(*dropped))
            if found.outcome in (TOPIC, NON_TOPIC):  # its stored record has still to reach the feeds
                item = AnalysedPage(found.url, found, next(self._tickets))
                return await self._send(lease, item, replace(found, outcome=SKIPPED, cause=DROPPED, detail=None))
            await self._storage.save(found)
            return found
        finally:
            self.backlog -= _weight(found)
            self._shift(lease, busy=-1)

    async def _send(self, lease: Lease, item: FetchedPage | AnalysedPage, if_dropped: Visit) -> Visit | None:
        """Send an item through the item pipelines and the feeds."""
        passage = self._passages[item.ticket] = _Passage(lease, _weight(item))
        try:
            await send_item(self._crawler, item)
        finally:
            del self._passages[item.ticket]
        if passage.error:
            raise passage.error
        if passage.instead:
            return await self._send(lease, replace(passage.instead, ticket=next(self._tickets)), if_dropped)
        # After an abort the feeds may lack the page. Left unacknowledged, it keeps the pass open for a resume.
        if passage.is_refused or abort_cause(self._crawler):
            return None
        if passage.stored is None:
            await self._storage.save(if_dropped)
        return passage.stored or if_dropped

    async def review(self, ticket: int, visit: Visit) -> Visit | None:
        if (passage := self._passages.get(ticket)) is None:
            return visit  # a page that a user's pipeline has made
        reviewed = None
        try:
            reviewed = await self._source.review(passage.lease, visit)
        except Exception as error:  # Scrapy would only log it
            passage.error = error
        if isinstance(reviewed, FetchedPage):
            passage.instead, reviewed = reviewed, None
        passage.is_refused = reviewed is None
        return reviewed

    def note_waiting(self, ticket: int, is_waiting: bool) -> None:
        if passage := self._passages.get(ticket):
            step = 1 if is_waiting else -1
            self.waiting += step
            self.backlog -= step * passage.weight
            self._shift(passage.lease, busy=-step, waiting=step)

    def _shift(self, lease: Lease, busy: int, waiting: int = 0) -> None:
        load = self._loads[lease]
        load.busy += busy
        load.waiting += waiting
        if load.busy or not load.waiting:
            self._idle.discard(lease)
        elif lease not in self._idle:
            self._idle.add(lease)
            self._frontier.vouch(lease)
        self._frontier.has_changes.set()

    def _note_stored(self, item: AnalysedPage) -> None:
        if passage := self._passages.get(item.ticket):
            passage.stored = item.visit

    def _acknowledge(self, lease: Lease, haul: Haul, visits: list[Visit]) -> None:
        if haul.size is not None:
            self._frontier.acknowledge(lease, amount=haul.size)
        elif not visits:
            self._frontier.acknowledge(lease, counts=False)
        elif visits[-1].outcome == FAILED:
            self._frontier.fail(lease, visits[-1].cause or "")
        else:
            self._frontier.acknowledge(lease, amount=int(visits[-1].outcome != SKIPPED))


def _weight(found: FetchedPage | AnalysedPage | Visit) -> int:
    return 1 + (found.size + len(found.body)) // BYTES_PER_PAGE if isinstance(found, FetchedPage) else 1
