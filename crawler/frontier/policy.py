"""One worker's view of the frontier, and the rules that hold above either back end."""

import asyncio
import logging
import uuid
from collections import Counter
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from typing import Any, NamedTuple

import orjson

from mainblock.crawler.frontier.backend import FORMAT, NO_HOST, Ask, Backend, Changes, Pass, QueuedWork, Reply, Status
from mainblock.crawler.frontier.fingerprints import fingerprint
from mainblock.crawler.frontier.news import News, line_of
from mainblock.crawler.frontier.schedule import Manners, Schedule
from mainblock.pipelines.outages import Caller, ServiceError

logger = logging.getLogger("mainblock")

LATECOMER_SECONDS = 60
SUSPECT_AFTER_DEATHS = 2
SET_ASIDE_AFTER_DEATHS = 4
MAX_BACKOFF_SECONDS = 600
SUSPECT_WAIT_SECONDS = 0.2


class Entrance(StrEnum):
    """How a worker came into a pass."""

    BEGUN = "begun"
    RESUMED = "resumed"
    JOINED = "joined"
    REOPENED = "reopened"
    LATE = "late"
    """The pass has just ended."""


class Work(NamedTuple):
    """A URL or a part of an archive. What the fields mean is the spider's business."""

    kind: str
    url: str
    depth: int = 0
    source: int = 0
    note: str = ""
    hops: int = 0
    linked_from: str = ""
    link_text: str = ""

    def pack(self) -> str:
        """JSON without the empty fields at the end, since a queue holds millions of these."""
        used = len(self)
        while used > 2 and not self[used - 1]:
            used -= 1
        return orjson.dumps(self[:used]).decode()


@dataclass(slots=True, eq=False)
class Lease:
    work: Work
    entry: QueuedWork
    is_fetching: bool

    @property
    def is_suspect(self) -> bool:
        return self.entry.deaths >= SUSPECT_AFTER_DEATHS

    @property
    def kills_workers(self) -> bool:
        return self.entry.deaths >= SET_ASIDE_AFTER_DEATHS


def backoff(attempts: int, at_least: float = 0, first: float = 1) -> float:
    return float(min(max(first * 2 ** min(attempts, 20), at_least), MAX_BACKOFF_SECONDS))


class Frontier:
    """Collects what the worker has to tell, and tells it all in the next `exchange`."""

    status: Status

    def __init__(self, backend: Backend, manners: Manners, lease_seconds: float, patience: float) -> None:
        self.backend = backend
        self.manners = manners
        self.call = Caller(patience, backend.is_shared)
        self.ask = Ask("", uuid.uuid4().hex[:16], 0, lease_seconds, is_supplying=True)
        self.schedule = Schedule(manners)
        self.away: set[str] = set()
        """Hosts that have stayed away so long that their work alone is not worth waiting for."""
        self.in_hand: dict[str, Lease] = {}
        self.fetching = Counter[str]()
        """How many requests this worker has in flight to each host."""
        self.news: dict[str, None] = {}
        """What any worker has announced in this pass, in order."""
        self.gaps = 0
        """How often the back end has lost track of this worker. What was added before then may be gone."""
        self.has_changes = asyncio.Event()
        self._changes = Changes()
        self._announced: dict[str, None] = {}

    async def join(self, wanted: Pass, restart: bool = False, retry_failed: bool = False) -> Entrance:
        """Enter a pass, and say how."""
        while True:
            found = await self.call(self.backend.status)
            if found and found.current.id == wanted.id:
                how = Entrance.BEGUN
            elif found is None or (how := self._way_in(found, wanted, restart, retry_failed)) == Entrance.BEGUN:
                await self._begin(wanted, found.current.id if found else "")
                # Whoever won the race has begun a pass for this very moment, which must not be restarted in turn.
                restart = False
                continue
            if retry_failed and how != Entrance.BEGUN:
                count = await self.call(self.backend.requeue_failed)
                logger.info("Queued %d failures again", count)
            self.status, self.ask.pass_id = found, found.current.id
            return how

    def add(self, work: Work, identity: str, host: str = NO_HOST, priority: int = 0) -> None:
        """Queue work, unless this pass has seen its identity."""
        self._changes.add.append((fingerprint(identity), host, priority, work.pack()))
        self.has_changes.set()

    def fetched(self, lease: Lease) -> None:
        """The host may have its next request while this page is analysed and stored."""
        if lease.is_fetching:
            self._end_request(lease)
            self._changes.fetched.append(lease.entry.payload)
            self.has_changes.set()

    def vouch(self, lease: Lease) -> None:
        """The work has been through the analysis, so it is not to blame if this worker dies while it waits."""
        self.fetched(lease)
        lease.entry = lease.entry._replace(deaths=0)
        self._changes.vouched.append(lease.entry.payload)

    def acknowledge(self, lease: Lease, amount: int = 0, counts: bool = True) -> None:
        """Call this once the outcome is stored. Work added before it reaches the back end no later than it does."""
        self._changes.done.append((self._end(lease), int(counts), amount))

    def fail(self, lease: Lease, cause: str) -> None:
        self._changes.failed.append((self._end(lease), cause))

    def release(self, lease: Lease, delay: float = 0, is_last: bool = False) -> None:
        """Queue the work again, without counting this as an attempt."""
        self._changes.again.append((self._end(lease), delay, 0, is_last))

    def retry(self, lease: Lease, at_least: float = 0) -> None:
        """Queue the work again, after a delay that grows with each attempt."""
        self._changes.again.append((self._end(lease), backoff(lease.entry.attempts, at_least), 1, False))

    def pace(self, host: str, delay: float = -1, concurrency: int = -1, pause: float = 0) -> None:
        """Give a host a longer delay or a concurrency of its own, or leave it alone for a while."""
        self._changes.paces.append((host, delay, concurrency, pause))

    def announce(self, news: News, text: str = "") -> None:
        """Tell every worker of the pass, also those that come later."""
        if not self.knows(news, text):
            self._announced[line_of(news, text)] = None
            self._changes.news.append(line_of(news, text))

    def knows(self, news: News, text: str = "") -> bool:
        """What this worker has announced counts at once, before it comes back with an exchange."""
        return (line := line_of(news, text)) in self.news or line in self._announced

    def heard(self, news: News) -> list[str]:
        """The texts of all the news of one kind."""
        return [line.partition(" ")[2] for line in self.news if line.startswith(f"{news} ")]

    async def exchange(self, want: int) -> tuple[list[Lease], Reply]:
        changes, self._changes = self._changes, Changes()
        self.has_changes.clear()
        self.ask.serial += 1
        ask = replace(self.ask, want=want, hosts=want + self.schedule.look_ahead + len(self.away))
        plan = partial(self.schedule.plan, want=want, fetching=self.fetching.copy())
        reply = await self.call(lambda: self.backend.exchange(ask, changes, plan))
        if reply is None:
            raise await self._explain_loss()
        if reply.held is not None:
            self._close_gap(reply.held)
        self.ask.news_read += len(reply.news)
        self.news.update(dict.fromkeys(reply.news))
        leases = [lease for entry in reply.leases if (lease := self._accept(entry, reply.is_capped))]
        return leases, reply

    def is_stalled(self, reply: Reply) -> bool:
        """Whether all the work that is left belongs to hosts that are away."""
        if reply.leased or reply.has_later or not 0 < reply.hosts == len(reply.waiting):
            return False
        return all(host.name in self.away for host in reply.waiting)

    def _way_in(self, found: Status, wanted: Pass, restart: bool, retry_failed: bool) -> Entrance:
        if found.format < FORMAT and found.finished is None:
            wanted = _as_before_upgrade(wanted, found.current)
        is_same_job = (found.current.spider, found.current.signature) == (wanted.spider, wanted.signature)
        if found.finished is None and found.workers:
            # Workers that are all started with restart=true mean one new pass, not one each.
            if restart and not (is_same_job and found.now - found.started < LATECOMER_SECONDS):
                return Entrance.BEGUN
            if not is_same_job:
                raise ServiceError(
                    "this crawl is running with other input, options or models; "
                    "use the same ones, another -a crawl=NAME, or -a restart=true"
                )
            return Entrance.JOINED
        if restart or not is_same_job or found.current.terms != wanted.terms:
            return Entrance.BEGUN
        if found.finished is None:
            return Entrance.RESUMED
        if retry_failed:
            return Entrance.REOPENED
        is_late = self.backend.is_shared and found.now - found.finished < LATECOMER_SECONDS
        return Entrance.LATE if is_late else Entrance.BEGUN

    async def _begin(self, wanted: Pass, replacing: str) -> None:
        await self.call(lambda: self.backend.begin(wanted, replacing, self.ask.worker, self.ask.lease_seconds))

    def _accept(self, entry: QueuedWork, is_capped: bool) -> Lease | None:
        if entry.payload in self.in_hand or (self.gaps and entry.payload in self._ending()):
            return None  # leased to us again after a gap, and the outcome that is under way will settle it
        lease = Lease(Work(*orjson.loads(entry.payload)), entry, entry.host != NO_HOST and not is_capped)
        # One suspect at a time, so that a page that kills workers takes no others with it.
        must_wait = lease.is_suspect and any(other.is_suspect for other in self.in_hand.values())
        self.in_hand[entry.payload] = lease
        if lease.is_fetching:
            self.fetching[entry.host] += 1
        if must_wait and not is_capped:
            self.release(lease, delay=SUSPECT_WAIT_SECONDS)
            return None
        return lease

    def _end(self, lease: Lease) -> str:
        del self.in_hand[lease.entry.payload]
        if lease.is_fetching:
            self._end_request(lease)
        self.has_changes.set()
        return lease.entry.payload

    def _end_request(self, lease: Lease) -> None:
        lease.is_fetching = False
        self.fetching[lease.entry.host] -= 1
        if not self.fetching[lease.entry.host]:
            del self.fetching[lease.entry.host]

    def _ending(self) -> set[str]:
        changes = self._changes
        ended: list[tuple[Any, ...]] = [*changes.failed, *changes.done, *changes.again]
        return {payload for payload, *_ in ended}

    def _close_gap(self, held: list[str]) -> None:
        """An answer was lost, the back end went back in time, or it took this worker for dead."""
        self.gaps += 1
        self.ask.news_read = 0
        self.ask.is_supplying = True
        unknown = set(held) - self.in_hand.keys() - self._ending()
        self._changes.again += [(payload, 0, 0, False) for payload in unknown]
        self._changes.news += self._announced
        self.has_changes.set()

    async def _explain_loss(self) -> ServiceError:
        if await self.call(self.backend.status):
            return ServiceError("another worker has restarted this crawl; run the command again to join the new pass")
        return ServiceError(
            f"{self.backend.label} no longer has this crawl: it came back empty, or the crawl was forgotten. "
            "The pass is not finished; what is stored is safe, and the same command starts a new pass"
        )


def _as_before_upgrade(wanted: Pass, found: Pass) -> Pass:
    """An upgrade brings new models and new terms. That alone must not cost the pass that it has interrupted."""
    models, _ = found.signature.split(" ", 1)
    _, input_signature = wanted.signature.split(" ", 1)
    terms = {name: value for name, value in wanted.terms.items() if name in found.terms}
    return replace(wanted, signature=f"{models} {input_signature}", terms=terms)
