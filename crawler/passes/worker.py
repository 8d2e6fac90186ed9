"""A worker's loop: lease what there is room for, handle each lease in a task of its own, and report back."""

import asyncio
import logging
import time
from collections.abc import Coroutine
from contextlib import suppress
from itertools import islice
from typing import Any

from mainblock.crawler.frontier.backend import Reply
from mainblock.crawler.frontier.news import read_line
from mainblock.crawler.frontier.policy import Frontier, Lease
from mainblock.crawler.passes.delivery import Delivery
from mainblock.crawler.passes.source import Source
from mainblock.pipelines.outages import ServiceError

logger = logging.getLogger("mainblock")

POLL_SECONDS = 0.05
"""How soon a worker with room asks again whether other workers have queued or freed something."""
UNVISITED_AT_ONCE = 500
GRACE_SECONDS = 3
"""How long pages wait for a template when only other workers could still find more."""


class Worker:
    reply: Reply

    def __init__(self, frontier: Frontier, source: Source, delivery: Delivery) -> None:
        self.frontier = frontier
        self._source = source
        self._delivery = delivery
        self._tasks: set[asyncio.Task[None]] = set()
        self._supplier: asyncio.Task[None] | None = None
        self._turn_ended = asyncio.Event()
        self._failure: BaseException | None = None
        self._heard = 0
        self._busy_at = 0.0

    async def introduce(self) -> None:
        """A first turn that takes no work."""
        await self._take_turn(0)

    async def run(self) -> None:
        """Work until the pass is finished, or until the source stops and the leases in hand are done."""
        gaps = -1
        try:
            while not (self.reply.is_finished or self._is_stopping()) or self._tasks:
                if gaps != self.frontier.gaps:
                    gaps = self.frontier.gaps
                    self._start_supplying()
                await self._take_turn(self._want())
                await self._rest()
        finally:
            unfinished = {*self._tasks, *filter(None, [self._supplier])}
            for task in unfinished:
                task.cancel()
            await asyncio.gather(*unfinished, return_exceptions=True)
        if self._failure:
            raise self._failure

    async def cap(self) -> None:
        """End the pass for all workers, and record what is left as not visited."""
        self.frontier.ask.is_capping = True
        await self.run()

    async def leave(self) -> None:
        """Tell the last outcomes, and give back whatever is still leased."""
        if not self.reply.is_finished:
            self.frontier.ask.is_leaving = True
            _, self.reply = await self.frontier.exchange(0)

    async def next_turn(self) -> None:
        """Have an exchange soon. Whoever adds much work calls this now and then, to keep each exchange small."""
        self.frontier.has_changes.set()  # or a caller whose URLs were all out of scope would wait for a timer
        await self._turn_ended.wait()

    async def run_dry(self) -> None:
        """Wait until no worker has anything left to do, but on hosts that are away."""
        await self.next_turn()  # this one may have begun before our latest additions
        await self.next_turn()
        while (self.reply.queued or self.reply.leased) and not self.frontier.is_stalled(self.reply):
            await self._turn_ended.wait()

    def _is_stopping(self) -> bool:
        return self._failure is not None or (self._source.is_stopping() and not self.frontier.ask.is_capping)

    def _want(self) -> int:
        if self._is_stopping():
            self.frontier.call.hurry()
            return 0
        if self.reply.is_capped or self.frontier.ask.is_capping:
            return 0 if len(self.frontier.in_hand) >= UNVISITED_AT_ONCE else UNVISITED_AT_ONCE
        return max(0, self._source.room())

    async def _take_turn(self, want: int) -> None:
        was_idle = self._delivery.is_idle
        leases, self.reply = await self.frontier.exchange(want)
        if not (was_idle and self._delivery.is_idle):
            self._busy_at = time.monotonic()
        elif self._expects_no_work():
            self._delivery.flush()
        if len(self.frontier.news) > self._heard:
            for line in list(islice(self.frontier.news, self._heard, None)):
                self._heard += 1
                await self._source.hear(*read_line(line))
        if self.reply.is_capped and leases:
            self._spawn(self._delivery.leave_unvisited(leases), leases)
        else:
            for lease in leases:
                self._spawn(self._handle(lease), [lease])
        ended, self._turn_ended = self._turn_ended, asyncio.Event()
        ended.set()

    def _expects_no_work(self) -> bool:
        """For a worker whose pages all wait for more pages, and which has just told the frontier all their links."""
        reply, cap = self.reply, self.frontier.ask.cap
        if self._is_stopping() or reply.is_capped or self.frontier.away:
            return True
        if reply.queued and not 0 < cap <= reply.amount + reply.leased:
            return False
        return reply.leased <= len(self.frontier.in_hand) or time.monotonic() - self._busy_at > GRACE_SECONDS

    async def _rest(self) -> None:
        """Sleep until there is something to tell or to ask, or the leases are due for renewal."""
        seconds = min(self.frontier.ask.lease_seconds / 4, 0.5)
        if self.reply.is_finished and not self._tasks:
            return
        if self._want():
            must_poll = self.reply.workers > 1 or self.reply.is_capped or not self._tasks
            seconds = min(seconds, POLL_SECONDS if must_poll else seconds)
            seconds = min(seconds, self.reply.wait) if self.reply.wait > 0 else min(seconds, POLL_SECONDS)
        timer = asyncio.get_running_loop().call_later(seconds, self.frontier.has_changes.set)
        await self.frontier.has_changes.wait()
        timer.cancel()
        await asyncio.sleep(self._source.linger())

    async def _handle(self, lease: Lease) -> None:
        if lease.kills_workers:
            await self._delivery.set_aside(lease, f"set aside after {lease.entry.deaths} workers died on it")
            return
        if lease.is_suspect:
            # The other suspects must be known to be out of our hands before this one can end the process.
            await self.next_turn()
        try:
            await self._delivery.settle(lease)
        except ServiceError:
            raise
        except Exception as error:
            logger.debug("Could not handle %s", lease.work.url, exc_info=True)
            await self._delivery.set_aside(lease, f"internal error ({type(error).__name__}: {error})"[:300])

    def _start_supplying(self) -> None:
        if self._supplier:
            self._supplier.cancel()
        self._supplier = asyncio.create_task(self._guard(self._supply(), []))

    async def _supply(self) -> None:
        if not self.frontier.ask.is_capping:
            await self._source.supply()
        self.frontier.ask.is_supplying = False

    def _spawn(self, coroutine: Coroutine[Any, Any, None], leases: list[Lease]) -> None:
        self._tasks.add(task := asyncio.create_task(self._guard(coroutine, leases)))
        task.add_done_callback(self._tasks.discard)

    async def _guard(self, coroutine: Coroutine[Any, Any, None], leases: list[Lease]) -> None:
        with suppress(asyncio.CancelledError):
            try:
                await coroutine
            except Exception as error:
                self._failure = self._failure or error
        for lease in leases:
            if self.frontier.in_hand.get(lease.entry.payload) is lease:
                self.frontier.release(lease)
        self.frontier.has_changes.set()
