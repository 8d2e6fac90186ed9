"""A process pool in which a crash or a time-out costs one task.

Each process has pipes of its own and answers in order. The stock pools share one locked channel, which a process that
is killed in mid-answer leaves blocked for all the others.
"""

import asyncio
import math
import os
import pickle
import signal
import sys
import tempfile
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, TypeVar

from mainblock.models.errors import PageError
from mainblock.pipelines.outages import ServiceError
from mainblock.pipelines.pool.process import FRAME

T = TypeVar("T")

TASKS_IN_PIPE = 8
"""Tasks sent ahead to each process, so that it never waits for the main one."""
_START = (
    "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); "
    "from mainblock.pipelines.pool.process import serve; serve()"
)
_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def usable_cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """The cores that this process may run on, within its container's CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):
            quota, period = map(int, " ".join((cgroup / name).read_text() for name in names).split())
            if quota > 0:
                return min(cores, math.ceil(quota / period))
    return cores


@dataclass(slots=True)
class _Task:
    message: bytes
    future: asyncio.Future[Any]
    has_crashed: bool = False


def open_shared_file() -> IO[bytes]:
    """A file without a name, so that not even SIGKILL leaves it behind; in memory where the system can do that."""
    return open(os.memfd_create("mainblock"), "r+b") if hasattr(os, "memfd_create") else tempfile.TemporaryFile()


class Pool:
    """Each process imports `module` ahead of its first task, and has `shared_file` open under the same number."""

    def __init__(self, size: int, cpu_seconds: float, module: str, shared_file: IO[bytes]) -> None:
        self.size = size
        self.shared_file = shared_file
        self._room = asyncio.Semaphore(size * TASKS_IN_PIPE)
        self._lanes = [_Lane(cpu_seconds, module, shared_file.fileno()) for _ in range(size)]

    async def run(self, function: Callable[..., T], *arguments: Any) -> T:
        """Raises PageError if the task fails, crashes or runs out of time, and ServiceError if no process starts."""
        async with self._room:
            lane = min(self._lanes, key=lambda lane: len(lane.tasks))
            result: T = await lane.submit(pickle.dumps((function, arguments), pickle.HIGHEST_PROTOCOL))
            return result

    async def close(self) -> None:
        await asyncio.gather(*(lane.close() for lane in self._lanes))


class _Lane:
    """One process, started again whenever it dies, and the tasks that it owes."""

    def __init__(self, cpu_seconds: float, module: str, shared_file: int) -> None:
        self._module, self._shared_file = module, shared_file
        self.tasks: deque[_Task] = deque()
        self._cpu_seconds = cpu_seconds
        self._process: asyncio.subprocess.Process | None = None
        self._failure: ServiceError | None = None
        self._keeper = asyncio.create_task(self._keep_running())

    def submit(self, message: bytes) -> asyncio.Future[Any]:
        if self._failure:
            raise self._failure
        task = _Task(FRAME.pack(len(message)) + message, asyncio.get_running_loop().create_future())
        self.tasks.append(task)
        self._send(task)
        return task.future

    async def close(self) -> None:
        self._keeper.cancel()
        await asyncio.wait([self._keeper])
        if self._process:
            with suppress(ProcessLookupError):
                self._process.kill()
            await self._process.communicate()

    def _send(self, task: _Task) -> None:
        if self._process and self._process.stdin and not self._process.stdin.is_closing():
            self._process.stdin.write(task.message)

    async def _keep_running(self) -> None:
        false_starts = 0
        while false_starts < 3:
            try:
                was_ready = await self._serve()
            except OSError:
                was_ready = False
            false_starts = 0 if was_ready else false_starts + 1
        self._failure = ServiceError("the analysis processes do not start")
        while self.tasks:
            self._settle(self._failure)

    async def _serve(self) -> bool:
        """Run one process until it dies, and say whether it got as far as taking tasks."""
        # Our own import path reaches the code inside a scrapyd egg too.
        environment = {**os.environ, **_ONE_THREAD, "PYTHONPATH": os.pathsep.join(sys.path)}
        process = self._process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-c", _START, str(self._cpu_seconds), str(os.getpid()), self._module),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            env=environment,
            pass_fds=[self._shared_file],
            limit=2**20,
        )
        assert process.stdout
        for task in self.tasks:
            self._send(task)
        is_ready = False
        with suppress(asyncio.IncompleteReadError):
            is_ready = bool(await process.stdout.readexactly(1))
            while True:
                (length,) = FRAME.unpack(await process.stdout.readexactly(FRAME.size))
                self._settle(pickle.loads(await process.stdout.readexactly(length)))
        is_to_blame = is_ready and bool(self.tasks)
        status = await process.wait()
        self._process = None
        if is_to_blame:
            self._blame(status)
        return is_ready

    def _blame(self, status: int) -> None:
        """A crash may have come from outside, so the task in hand gets a second try. A time-out is its own doing."""
        if status == -signal.SIGPROF:
            self._settle(PageError(f"the analysis took more than {self._cpu_seconds:g} s"))
        elif self.tasks[0].has_crashed:
            self._settle(PageError(f"the analysis process died twice on this page (status {status})"))
        else:
            self.tasks[0].has_crashed = True

    def _settle(self, result: Any) -> None:
        future = self.tasks.popleft().future
        if not future.cancelled():
            (future.set_exception if isinstance(result, Exception) else future.set_result)(result)
