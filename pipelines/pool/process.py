"""What runs inside a pool process: tasks in on standard input, results out, both framed by their length."""

import fcntl
import gc
import importlib
import os
import pickle
import resource
import signal
import sys
import threading
import time
from contextlib import suppress

from mainblock.models.errors import PageError
from mainblock.pipelines.pool.protocol import FRAME, OUT_OF_MEMORY, Limits, frame

_PIPE_BYTES = 2**20
_LONGEST_CAUSE = 300
_LXML_NO_MEMORY = 2  # lxml reports that as a syntax error with this code


def serve() -> None:
    parent, module = int(sys.argv[1]), sys.argv[2]
    threading.Thread(target=_die_with, args=[parent], daemon=True).start()
    tasks, results = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a stray print must not reach the results
    for pipe in (tasks, results):
        with suppress(AttributeError, OSError):  # only Linux can widen a pipe to hold several pages
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    gc.disable()
    importlib.import_module(module)
    gc.freeze()
    gc.set_threshold(50_000)  # a page makes thousands of objects, and hardly any cycles
    gc.enable()
    with suppress(BrokenPipeError):
        results.write(frame(None))  # says that we are ready
        results.flush()
        while len(header := tasks.read(FRAME.size)) == FRAME.size:
            results.write(_answer(tasks.read(*FRAME.unpack(header))))
            results.flush()
    os._exit(0)


def _answer(task: bytes) -> bytes:
    try:
        limits, function, arguments = pickle.loads(task)
        _impose(limits)
        return frame(function(*arguments))
    except PageError as error:
        return frame(error)
    except Exception as error:
        if isinstance(error, MemoryError) or getattr(error, "code", None) == _LXML_NO_MEMORY:
            os._exit(OUT_OF_MEMORY)  # a new process is the surest way to get all the memory back
        return frame(PageError(f"the analysis failed ({type(error).__name__}: {error})"[:_LONGEST_CAUSE]))
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def _impose(limits: Limits) -> None:
    # The signal's default action ends the process, even inside a C library. CPU time ignores a busy machine.
    signal.setitimer(signal.ITIMER_PROF, limits.seconds)
    if limits.megabytes:
        with suppress(ValueError, OSError):  # the system's own limit is lower already
            _, ceiling = resource.getrlimit(resource.RLIMIT_DATA)
            resource.setrlimit(resource.RLIMIT_DATA, (int(limits.megabytes * 10**6), ceiling))


def _die_with(parent: int) -> None:
    """A parent that gets SIGKILL cannot end its pool, and a long task would not notice the closed pipe."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
