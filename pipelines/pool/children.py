"""Starts pool processes. It imports little, so that they can start before Scrapy is loaded."""

import math
import os
import pickle
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from mainblock.models.errors import PageError
from mainblock.pipelines.pool.protocol import FRAME, Limits, frame

Child = subprocess.Popen[bytes]

ANALYSIS = "mainblock.pipelines.pool.warm_up"
"""The module that the analysis processes import ahead of their first task."""

_START = (
    "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); "
    "from mainblock.pipelines.pool.process import serve; serve()"
)
_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# glibc would merge the small blocks of each freed tree anew at the next large request, which costs 3% of the time.
_NO_FAST_BINS = {"GLIBC_TUNABLES": "glibc.malloc.mxfast=0"}
_started_early = defaultdict[str, list[Child]](list)


def usable_cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """The cores that this process may run on, within its container's CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):
            quota, period = map(int, " ".join((cgroup / name).read_text() for name in names).split())
            if quota > 0:
                return min(cores, math.ceil(quota / period))
    return cores


@cache
def shared_file() -> int:
    """A file that all pool processes have open under this number. It has no name, so not even SIGKILL leaves it."""
    if hasattr(os, "memfd_create"):
        return os.memfd_create("mainblock")
    with tempfile.TemporaryFile() as file:
        return os.dup(file.fileno())


def python_environment() -> dict[str, str]:
    """For a Python that must import what this one does, also from inside a scrapyd egg. Start it with `-P`."""
    return {**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}


def start_early(module: str, count: int) -> None:
    """Start processes for a pool that is still to come, so that they load while this process does."""
    with suppress(OSError):
        _started_early[module] += [_start(module) for _ in range(count)]


def start_child(module: str) -> Child:
    """A process that imports `module`, says that it is ready, and then takes tasks."""
    return _started_early[module].pop() if _started_early[module] else _start(module)


def run_in_child[T](limits: Limits, function: Callable[..., T], *arguments: Any) -> T:
    """Run one task in a process of its own, and wait for it. Raises PageError if it fails or meets a limit."""
    with _start(ANALYSIS) as child:
        try:
            output, _ = child.communicate(frame((limits, function, arguments)))
        finally:
            child.kill()
    if child.returncode:
        raise limits.broken_by(child.returncode) or PageError(f"the analysis died (status {child.returncode})")
    result: T = pickle.loads(memoryview(output)[len(frame(None)) + FRAME.size :])
    if isinstance(result, PageError):
        raise result
    return result


def _start(module: str) -> Child:
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _START, str(os.getpid()), module],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=_NO_FAST_BINS | python_environment() | _ONE_THREAD,
        pass_fds=[shared_file()],
    )
