"""`crawl` and `replay`: a job runs in a process of its own, and sends its records back.

Scrapy needs a main thread and an event loop to itself, and can start only once in a process.
"""

import os
import socket
import subprocess
import sys
from collections.abc import Generator, Mapping
from contextlib import suppress
from typing import Any

import orjson

from mainblock.models.errors import MainblockError
from mainblock.pipelines.pool.children import python_environment
from mainblock.pipelines.record import Record

_START = "import mainblock.crawler.api.job_process as job; job.main()"


def crawl(url: str | None = None, settings: Mapping[str, Any] | None = None, **arguments: Any) -> Generator[Record]:
    """Crawl a site, and yield its records as they come. `arguments` and `settings` are those of `-a` and `-s`.

    Leaving the loop stops the job, and the same call resumes it. A job that cannot be done raises MainblockError.
    """
    return _run_job("site", settings, {"url": url, **arguments})


def replay(
    path: str | os.PathLike[str], settings: Mapping[str, Any] | None = None, **arguments: Any
) -> Generator[Record]:
    """Like `crawl`, for the archives at a path. With `base_url`, or if it has no archive, for its saved pages."""
    return _run_job(None, settings, {"path": path, **arguments})


def _run_job(spider: str | None, settings: Mapping[str, Any] | None, arguments: dict[str, Any]) -> Generator[Record]:
    texts = {name: _as_argument(value) for name, value in arguments.items() if value is not None}
    order = orjson.dumps([spider, _as_setting(settings or {}), texts])
    ours, theirs = socket.socketpair()
    with theirs:
        # In a session of its own, so that Ctrl-C stops it once, through us.
        command = [sys.executable, "-P", "-c", _START, str(theirs.fileno())]
        job = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            env=python_environment(),
            pass_fds=[theirs.fileno()],
            start_new_session=True,
        )
    with ours, ours.makefile("rb") as lines:
        try:
            with suppress(ConnectionError):
                ours.sendall(order + b"\n")  # not as arguments, where any user could read a password
                for line in lines:
                    if not line.endswith(b"\n"):
                        break
                    if isinstance(message := orjson.loads(line), str):
                        if message:
                            raise MainblockError(message)
                        return
                    yield message
            raise MainblockError(f"the job's process died (status {job.wait()}); the same call resumes it")
        finally:
            with suppress(OSError):
                ours.shutdown(socket.SHUT_RDWR)
            job.wait()


def _as_argument(value: Any) -> str:
    return ",".join(map(str, value)) if isinstance(value, list | tuple | set) else str(value)


def _as_setting(value: Any) -> Any:
    """As JSON can carry it. A class travels as its import path."""
    if isinstance(value, Mapping):
        return {str(_as_setting(key)): _as_setting(each) for key, each in value.items()}
    if isinstance(value, list | tuple | set):
        return [_as_setting(each) for each in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if value is None or isinstance(value, str | int | float):
        return value
    path = f"{getattr(value, '__module__', '')}.{getattr(value, '__qualname__', '<unnamed>')}"
    if path.startswith("__main__.") or "<" in path:
        raise MainblockError(f"settings: the job's process cannot import {value!r}; define it in a module of its own")
    return path
