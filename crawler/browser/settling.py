"""Tells when a page's content has settled: its text has stopped growing, and nothing is under way that could add any.

A clock, a poll or an open socket is always under way. So each is waited for only so long after the text last grew, and
longer while the page has gained little.
"""

import math
from typing import NamedTuple

QUIET_SECONDS = 0.15
"""For a script to show what it has just been given."""
FULL_GAIN = 200
"""Characters outside menus and footers."""


class _Patience(NamedTuple):
    """In seconds since the text last grew."""

    request: float
    timer: float


_WHILE_THIN, _ONCE_FULL = _Patience(request=15, timer=5), _Patience(request=5, timer=2)


class Progress(NamedTuple):
    """What `watch.js` reports."""

    size: int
    """Characters of text, but for digits, and links."""
    gain: int
    """How many of those scripts have added outside menus and footers."""
    is_waiting: bool
    """The page is blank, or says that it is loading."""
    next_timer: float | None
    """In how many seconds the next one is due."""


class Settling:
    def __init__(self, now: float) -> None:
        self._largest = -1
        self._grown_at = self._stirred_at = now

    def note_answer(self, now: float) -> None:
        self._stirred_at = now

    def is_over(self, now: float, progress: Progress, has_requests: bool, has_socket: bool) -> bool:
        if progress.size > self._largest:
            self._largest, self._grown_at, self._stirred_at = progress.size, now, now
        is_full = progress.gain >= FULL_GAIN and not progress.is_waiting
        patience = _ONCE_FULL if is_full else _WHILE_THIN
        waited = now - self._grown_at
        if has_requests or now - self._stirred_at < QUIET_SECONDS:
            return waited > patience.request
        if progress.is_waiting or has_socket:
            return waited > patience.timer
        return waited + (math.inf if progress.next_timer is None else progress.next_timer) > patience.timer
