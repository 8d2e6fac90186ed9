"""What runs in the process of a job that Python has called for.

One socket brings the order. It takes back a JSON line for each record, and last a JSON string: the cause of the
job's failure, or an empty one. When the caller closes the socket, the job stops as after Ctrl-C.
"""

import asyncio
import io
import os
import socket
import sys
from contextlib import suppress
from typing import IO, Any, Self

import orjson
from scrapy import Spider, signals
from scrapy.crawler import AsyncCrawlerProcess, Crawler
from scrapy.settings import Settings

from mainblock.crawler.archive import ArchiveError, find_archives
from mainblock.crawler.cli.launch import is_log_level_chosen, run_spider
from mainblock.crawler.folder.reading import HTML_NAME
from mainblock.models.errors import MainblockError
from mainblock.pipelines.stopping import abort_cause, close_soon

_FEED = "caller:"


def main() -> None:
    caller = socket.socket(fileno=int(sys.argv[1]))
    with caller.makefile("rb") as lines:
        spider, chosen, arguments = orjson.loads(lines.readline())
    CallerFeed.caller = caller
    caller.setblocking(False)
    try:
        process = AsyncCrawlerProcess(_settings(chosen))
        crawler = run_spider(process, spider or _spider_for(arguments), arguments)
        cause = _failure_of(crawler, process)
    except MainblockError as error:
        cause = str(error)
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
    caller.setblocking(True)
    with suppress(OSError):
        caller.sendall(CallerFeed.unsent.getvalue() + orjson.dumps(cause.encode(errors="replace").decode()) + b"\n")


def _failure_of(crawler: Crawler, process: AsyncCrawlerProcess) -> str:
    has_failed = process.bootstrap_failed or crawler.stats.get_value("finish_reason_error")
    ending = f"the job ended by {crawler.stats.get_value('finish_reason')}"
    return abort_cause(crawler) or (ending if has_failed else "")


def _settings(chosen: dict[str, Any]) -> Settings:
    settings = Settings()
    settings.setmodule("mainblock.crawler.settings", "project")
    settings.setdict(chosen, "cmdline")
    if not is_log_level_chosen(settings) and not settings.get("LOG_FILE"):
        settings.set("LOG_ENABLED", False, "project")
    # As a feed that is overwritten, the caller gets the whole of a resumed pass.
    feed = {"format": "jsonlines", "mode": "overwrite", "encoding": "utf-8", "batch_item_count": 0}
    settings.set("FEEDS", {**settings.getdict("FEEDS"), _FEED: feed}, "cmdline")
    settings["FEED_STORAGES_BASE"][_FEED.removesuffix(":")] = CallerFeed
    settings["EXTENSIONS_BASE"][CallerLink] = 0
    return settings


def _spider_for(arguments: dict[str, str]) -> str:
    path = arguments["path"]
    if "base_url" in arguments or HTML_NAME.search(path):
        return "files"
    with suppress(ArchiveError):
        find_archives(path)
        return "warc"
    return "files" if os.path.isdir(os.path.expanduser(path)) else "warc"


class CallerFeed:
    """A feed storage that leaves its lines for `CallerLink` to send."""

    supported_modes = frozenset(["overwrite"])
    caller: socket.socket
    unsent = io.BytesIO()

    def __init__(self, uri: str, *, feed_options: dict[str, Any] | None = None) -> None:
        pass

    def open(self, spider: Spider) -> IO[bytes]:
        return self.unsent

    def store(self, file: IO[bytes]) -> None:
        pass


class CallerLink:
    """Holds each page back until the caller has room for its record, and stops the job when the caller leaves."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._sending = asyncio.Lock()
        crawler.signals.connect(self._open, signals.spider_opened)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _open(self) -> None:
        # Only now, so that this comes after the feeds' own handler.
        self._crawler.signals.connect(self._send, signals.item_scraped)
        asyncio.get_running_loop().add_reader(CallerFeed.caller, self._stop)

    async def _send(self) -> None:
        async with self._sending:
            lines = CallerFeed.unsent.getvalue()
            CallerFeed.unsent.seek(0)
            CallerFeed.unsent.truncate()
            with suppress(OSError):
                await asyncio.get_running_loop().sock_sendall(CallerFeed.caller, lines)

    def _stop(self) -> None:
        asyncio.get_running_loop().remove_reader(CallerFeed.caller)
        close_soon(self._crawler, "shutdown")
