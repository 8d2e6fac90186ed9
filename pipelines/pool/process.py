"""What runs inside a pool process: tasks in on standard input, results out, both framed by their length."""

import fcntl
import gc
import importlib
import os
import pickle
import signal
import struct
import sys
import threading
import time
from contextlib import suppress
from typing import Any

from mainblock.models.errors import PageError

FRAME = struct.Struct("!I")


def serve() -> None:
    cpu_seconds, parent = float(sys.argv[1]), int(sys.argv[2])
    threading.Thread(target=_die_with, args=[parent], daemon=True).start()
    tasks, results = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a stray print must not reach the results
    for pipe in (tasks, results):
        with suppress(AttributeError, OSError):  # only Linux can widen a pipe to hold several pages
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 2**20)
    importlib.import_module(sys.argv[3])
    gc.freeze()
    gc.set_threshold(50_000)  # a page makes thousands of objects, and hardly any cycles
    with suppress(BrokenPipeError, struct.error):
        results.write(b"+")
        results.flush()
        while header := tasks.read(FRAME.size):
            task = tasks.read(*FRAME.unpack(header))
            # The signal's default action ends the process, even inside a C library. CPU time ignores a busy machine.
            signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
            result = pickle.dumps(_run(task), pickle.HIGHEST_PROTOCOL)
            signal.setitimer(signal.ITIMER_PROF, 0)
            results.write(FRAME.pack(len(result)) + result)
            results.flush()
    os._exit(0)


def _run(task: bytes) -> Any:
    try:
        function, arguments = pickle.loads(task)
        return function(*arguments)
    except PageError as error:
        return PageError(str(error))
    except Exception as error:
        return PageError(f"the analysis failed ({type(error).__name__}: {error})"[:300])


def _die_with(parent: int) -> None:
    """A parent that gets SIGKILL cannot end its pool, and a long task would not notice the closed pipe."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
