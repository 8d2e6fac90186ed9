"""What a pool process and its parent have agreed on."""

import pickle
import signal
import struct
from collections.abc import Callable
from typing import Any, NamedTuple

from mainblock.models.errors import PageError

FRAME = struct.Struct("!I")
"""Goes before each message, and gives its length."""
OUT_OF_MEMORY = 77
"""The exit status of a process whose task met the memory limit."""


class Limits(NamedTuple):
    """What one task may use. 0 is no limit."""

    seconds: float = 10
    megabytes: float = 900

    def broken_by(self, status: int) -> PageError | None:
        """The limit that ended a process with this exit status, if one did."""
        if status == -signal.SIGPROF:
            return PageError(f"the analysis took more than {self.seconds:g} s (PAGE_SECONDS)")
        if status == OUT_OF_MEMORY:
            return PageError(f"the analysis needs more than {self.megabytes:g} MB of memory (PAGE_MEGABYTES)")
        return None


NO_LIMITS = Limits(0, 0)


def frame(message: object) -> bytes:
    pickled = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return FRAME.pack(len(pickled)) + pickled


def apply_each(calls: list[tuple[Callable[..., Any], tuple[Any, ...]]]) -> list[Any]:
    """Lets a task of one plain call travel like a batch."""
    return [function(*arguments) for function, arguments in calls]
