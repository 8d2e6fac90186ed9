"""Calls to the store and to Redis: waiting while they are away, and keeping their passwords out of messages."""

import asyncio
import logging
import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import unquote

from mainblock.models.errors import MainblockError

logger = logging.getLogger("mainblock")

# A wrong address and an outage look alike, so a service that has never answered gets less time.
FIRST_CONTACT_SECONDS = 15.0
STOPPING_SECONDS = 5.0
_RETRY_SECONDS = 0.25
_PASSWORD = re.compile(r"^(?:[^/@]*://)?[^:/]*:(?!//)(.*)@|password=([^&\s]*)", re.DOTALL)


class ServiceError(MainblockError):
    """The store or the queue cannot be used. The message is written for users."""


class Unavailable(ServiceError):
    """The store or the queue does not answer now, but may later."""


def redact(url: str, within: str | None = None) -> str:
    """The URL without its password, or the text `within` without that password."""
    if within is None:
        return _PASSWORD.sub(_starred, url)
    for match in _PASSWORD.finditer(url):
        # A password with a stray `@` or `/` is split by the libraries, which then quote the pieces as a host.
        password = match[1] or match[2] or ""
        for piece in filter(None, (password, unquote(password), *re.split(r"[@/?#:]", password))):
            within = re.sub(rf"(?<!\w){re.escape(piece)}(?!\w)", "***", within)
    return within


def _starred(match: re.Match[str]) -> str:
    start, end = match.span(match.lastindex or 0)
    return f"{match.string[match.start() : start]}***{match.string[end : match.end()]}"


class Caller:
    """Makes one service's blocking calls from the event loop, one at a time, and repeats them through an outage."""

    def __init__(self, patience: float, is_remote: bool) -> None:
        self.patience = patience
        self._has_answered = False
        # A local file answers faster than a thread can be woken; a server must not stall the downloads.
        self._thread = ThreadPoolExecutor(1) if is_remote else None
        self._failure: ServiceError | None = None

    async def __call__[T](self, function: Callable[[], T]) -> T:
        failing_since: float | None = None
        while self._failure is None:
            try:
                result = await self._once(function)
            except Unavailable as error:
                limit = self.patience if self._has_answered else min(self.patience, FIRST_CONTACT_SECONDS)
                if failing_since is None:
                    # From the error on, not from the call: a worker that was frozen meanwhile has waited for nothing.
                    failing_since = time.monotonic()
                    if limit:
                        logger.warning("Waiting up to %g s for %s", limit, error)
                if (waited := time.monotonic() - failing_since) >= limit:
                    self._failure = ServiceError(f"gave up after {waited:.0f} s on {error}")
                    break
                await asyncio.sleep(_RETRY_SECONDS)
            else:
                if failing_since is not None:
                    logger.info("Going on after an outage of %.0f s", time.monotonic() - failing_since)
                self._has_answered = True
                return result
        raise self._failure

    def hurry(self) -> None:
        """The user wants to stop, so an outage is no longer worth waiting out."""
        self.patience = min(self.patience, STOPPING_SECONDS)

    async def _once[T](self, function: Callable[[], T]) -> T:
        if self._thread is None:
            return function()
        return await asyncio.get_running_loop().run_in_executor(self._thread, function)
