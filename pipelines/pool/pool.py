"""A process pool in which a crash, a time-out or too much memory costs one page.

Each process has pipes of its own and answers in order. The stock pools share one locked channel, which a process that
is killed in mid-answer leaves blocked for all the others.
"""

import asyncio
import math
import pickle
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from mainblock.models.errors import PageError
from mainblock.pipelines.outages import ServiceError
from mainblock.pipelines.pool.children import Child, start_child
from mainblock.pipelines.pool.protocol import FRAME, Limits, apply_each, frame

TASKS_IN_PIPE = 8
"""Questions sent ahead to each process, so that it never waits for the main one."""
BATCH = 16
"""The most questions in one task."""
_FALSE_STARTS = 3
_READ_AHEAD_BYTES = 2**22


class _Call(NamedTuple):
    """One question for a function that answers a list of them."""

    function: Callable[[list[Any]], Sequence[Any]]
    question: Any
    answer: asyncio.Future[Any]


@dataclass(slots=True)
class _Task:
    calls: list[_Call]
    has_crashed: bool = False


class Pool:
    """Each process imports `module` ahead of its first task.

    An answer raises PageError if the task fails, crashes or meets a limit, and ServiceError if no process starts.
    """

    def __init__(self, size: int, limits: Limits, module: str) -> None:
        self.size = size
        self._unsent: deque[_Call] = deque()
        self._lanes = [_Lane(limits, module, self._send_batches) for _ in range(size)]

    @property
    def appetite(self) -> int:
        """How many pages keep all processes busy with full batches, while others are being stored."""
        return self.size * BATCH * 4

    def run[T](self, function: Callable[..., T], *arguments: Any) -> asyncio.Future[T]:
        """Run one task, ahead of the batches that are still to be sent."""
        call = _Call(apply_each, (function, arguments), asyncio.get_running_loop().create_future())
        min(self._lanes, key=lambda lane: lane.load).submit(_Task([call]))
        return call.answer

    def run_batched[Question, T](
        self, function: Callable[[list[Question]], Sequence[T]], question: Question
    ) -> asyncio.Future[T]:
        """Have `function` answer a question in one call with others that wait for the very same function."""
        loop = asyncio.get_running_loop()
        if not self._unsent:
            loop.call_soon(self._send_batches)
        self._unsent.append(call := _Call(function, question, loop.create_future()))
        return call.answer

    async def close(self) -> None:
        await asyncio.gather(*(lane.close() for lane in self._lanes))

    def _send_batches(self) -> None:
        """Nothing waits for a batch to fill. Batches form only while all processes are busy."""
        unsent = self._unsent
        most = min(BATCH, math.ceil(len(unsent) / self.size))
        while unsent and (hungry := [lane for lane in self._lanes if lane.is_hungry]):
            calls = [unsent.popleft()]
            while unsent and len(calls) < most and unsent[0].function is calls[0].function:
                calls.append(unsent.popleft())
            min(hungry, key=lambda lane: lane.load).submit(_Task(calls))


class _Lane:
    """One process, started again whenever it dies, and the tasks that it owes."""

    def __init__(self, limits: Limits, module: str, on_room: Callable[[], None]) -> None:
        self._limits = limits
        self._module = module
        self._on_room = on_room
        self._tasks: deque[_Task] = deque()
        self._pipe: asyncio.WriteTransport | None = None
        self._failure: ServiceError | None = None
        self._keeper = asyncio.create_task(self._keep_running())

    @property
    def load(self) -> int:
        return sum(len(task.calls) for task in self._tasks)

    @property
    def is_hungry(self) -> bool:
        return len(self._tasks) < 2 or self.load < TASKS_IN_PIPE

    def submit(self, task: _Task) -> None:
        if self._failure:
            _settle(task, self._failure)
        else:
            self._tasks.append(task)
            self._send(task)

    async def close(self) -> None:
        self._keeper.cancel()
        await asyncio.wait([self._keeper])

    def _send(self, task: _Task) -> None:
        if self._pipe and not self._pipe.is_closing():
            questions = [call.question for call in task.calls]
            self._pipe.write(frame((self._limits, task.calls[0].function, [questions])))

    async def _keep_running(self) -> None:
        false_starts = 0
        while false_starts < _FALSE_STARTS:
            false_starts += 1
            with suppress(OSError):
                if await self._serve(start_child(self._module)):
                    false_starts = 0
        self._failure = ServiceError("the analysis processes do not start")
        while self._tasks:
            _settle(self._tasks.popleft(), self._failure)
        self._on_room()

    async def _serve(self, child: Child) -> bool:
        """Use one process until it dies, and say whether it got as far as taking tasks."""
        assert child.stdin and child.stdout
        loop, results = asyncio.get_running_loop(), asyncio.StreamReader(_READ_AHEAD_BYTES)
        is_ready = False
        try:
            await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(results), child.stdout)
            self._pipe, _ = await loop.connect_write_pipe(asyncio.Protocol, child.stdin)
            for task in self._tasks:
                self._send(task)
            await _receive(results)
            is_ready = True
            while True:
                result = await _receive(results)
                self._finish(self._tasks.popleft(), result)
        except asyncio.IncompleteReadError:
            pass
        finally:
            if self._pipe and not self._pipe.is_closing():
                self._pipe.abort()
            self._pipe = None
            child.kill()  # one that is already exiting keeps its own status
            status = child.wait()
        if is_ready and self._tasks:
            self._blame(self._tasks.popleft(), status)
        return is_ready

    def _finish(self, task: _Task, result: Sequence[Any] | PageError) -> None:
        """If a batch fails, its questions are asked again one by one, so that only the guilty one fails."""
        if isinstance(result, PageError) and len(task.calls) > 1:
            for call in task.calls:
                self.submit(_Task([call]))
        else:
            _settle(task, result)
            self._on_room()

    def _blame(self, task: _Task, status: int) -> None:
        """A crash may have come from outside, so the task gets a second try. Meeting a limit is its own doing."""
        error = self._limits.broken_by(status)
        if error or task.has_crashed or len(task.calls) > 1:
            self._finish(task, error or PageError(f"the analysis process died twice on this page (status {status})"))
        else:
            self._tasks.appendleft(_Task(task.calls, has_crashed=True))


async def _receive(results: asyncio.StreamReader) -> Any:
    (length,) = FRAME.unpack(await results.readexactly(FRAME.size))
    return pickle.loads(await results.readexactly(length))


def _settle(task: _Task, result: Sequence[Any] | Exception) -> None:
    for index, call in enumerate(task.calls):
        if call.answer.cancelled():
            continue
        if isinstance(result, Exception):
            call.answer.set_exception(result)
        else:
            call.answer.set_result(result[index])
