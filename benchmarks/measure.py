"""Run a command as a user would, start-up included, and measure all of its processes."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Thread

import psutil

SAMPLE_SECONDS = 0.2
_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024


class BenchmarkError(Exception):
    """A run that cannot give an honest figure."""


@dataclass(frozen=True)
class Usage:
    seconds: float
    cpu_seconds: float
    main_cpu_seconds: float
    peak_bytes: int
    """Of the largest single process."""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def measure(command: Sequence[str], folder: Path, stdin: Path | None = None) -> Usage:
    """Run in `folder`, where the command's output is left in `stdout` and `stderr`."""
    cpu: dict[int, float] = {}
    sizes = [0]
    ended = Event()
    # The baselines are modules of this package, which is not installed.
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parent.parent)}
    with open(stdin or os.devnull) as source, open(folder / "stdout", "w") as out, open(folder / "stderr", "w") as err:
        start = time.perf_counter()
        child = subprocess.Popen(command, cwd=folder, env=environment, stdin=source, stdout=out, stderr=err)
    main = psutil.Process(child.pid)

    def watch() -> None:
        # The kernel's totals leave out processes that the main one did not wait for, such as a fork server's.
        while not ended.wait(SAMPLE_SECONDS):
            with suppress(psutil.Error):
                for process in [main, *main.children(recursive=True)]:
                    cpu[process.pid] = sum(process.cpu_times()[:2])
                    sizes.append(process.memory_info().rss)

    watcher = Thread(target=watch, daemon=True)
    watcher.start()
    os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
    seconds = time.perf_counter() - start
    ended.set()
    watcher.join()
    with suppress(psutil.Error):  # Until it is reaped, Linux still tells the main process's own share.
        cpu[child.pid] = sum(main.cpu_times()[:2])
    _, status, totals = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        log = "".join((folder / name).read_text(errors="replace")[-1000:] for name in ("stdout", "stderr"))
        raise BenchmarkError(f"{' '.join(command)} ended with status {child.returncode}:\n{log}")
    return Usage(
        seconds=seconds,
        cpu_seconds=max(totals.ru_utime + totals.ru_stime, sum(cpu.values())),
        main_cpu_seconds=cpu.get(child.pid, 0.0),
        peak_bytes=max(totals.ru_maxrss * _MAXRSS_UNIT, *sizes),
    )
