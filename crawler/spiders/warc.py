"""`scrapy crawl warc`: replays archives. A piece of work is a part of a file, so workers share even a single one."""

import asyncio
import logging
import math
import os
from functools import partial
from pathlib import Path
from typing import ClassVar
from urllib.parse import unquote_to_bytes

from scrapy.settings import BaseSettings

from mainblock.crawler.archive import ArchiveError, Capture, Damage, find_archives
from mainblock.crawler.frontier.policy import Lease, Work
from mainblock.crawler.parts import PART_CAPTURES, SHELF_BYTES, Found, Shelved, read_part, size_of, take_body
from mainblock.crawler.spiders.base import FrontierSpider, short_hash, slug
from mainblock.models.errors import PageError
from mainblock.pipelines.components import close_soon, number
from mainblock.pipelines.options import OptionError
from mainblock.pipelines.page import Page
from mainblock.pipelines.pool import TASKS_IN_PIPE, Pool
from mainblock.pipelines.store import FAILED, SKIPPED, Visit

logger = logging.getLogger("mainblock")

# A file that has been begun goes before the others, so that few are open at a time.
BEGUN, NEW = 0, 1


class WarcSpider(FrontierSpider):
    name = "warc"
    defaults: ClassVar[dict[str, str]] = {**FrontierSpider.defaults, "path": ""}

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        # Nothing is downloaded, and these are slow to load.
        for name in ("DOWNLOADER_MIDDLEWARES_BASE", "DOWNLOAD_HANDLERS_BASE", "SPIDER_MIDDLEWARES_BASE"):
            settings.set(name, {}, "spider")

    def configure(self) -> str:
        if not self.given["path"]:
            raise OptionError("warc needs -a path=FILE, FOLDER or GLOB")
        try:
            self._files = find_archives(self.given["path"])
        except ArchiveError as error:
            raise OptionError(str(error)) from None
        self._reader: Pool | None = None
        self._shelves_in_use: set[int] = set()
        self._size = sum(map(size_of, self._files))
        self._pages_allowed = int(number(self.settings, "CLOSESPIDER_PAGECOUNT")) or math.inf
        self._unread = 0
        self._unstored = 0
        self._last_part_size = PART_CAPTURES
        path = os.path.abspath(os.path.expanduser(self.given["path"]))
        self.input_signature = short_hash(path, 16)
        return f"warc-{slug(os.path.basename(path))}-{short_hash(path)}"

    def adopt(self, terms: dict[str, str]) -> None:
        self._reader = Pool(1, 0, "mainblock.crawler.parts", self.analysis.pool.shared_file)
        # Beyond the pool's own tasks, some pages are waiting for their commit.
        self._window = self.analysis.pool.size * TASKS_IN_PIPE * 3
        self._in_pipelines = asyncio.Semaphore(self._window)

    def room(self) -> int:
        if self._unread or self._unstored >= self._window:
            return 0
        return max(1, 16 // max(1, self._last_part_size))

    async def supply(self) -> None:
        for count, file in enumerate(self._files, 1):
            self._add(Work("part", _portable(file)), NEW)
            if count % 1000 == 0:
                await self.worker.next_turn()

    async def handle(self, lease: Lease) -> None:
        shelf = min(set(range(len(self._shelves_in_use) + 1)) - self._shelves_in_use)
        self._shelves_in_use.add(shelf)
        try:
            await self._replay(lease, shelf * SHELF_BYTES)
        except PageError as error:
            await self.set_aside(lease, f"cannot be read: {error}")
        finally:
            self._shelves_in_use.remove(shelf)

    async def wind_down(self) -> None:
        await super().wind_down()
        if self._reader:
            await self._reader.close()

    async def set_aside(self, lease: Lease, cause: str) -> None:
        self.frontier.announce(f"damage {lease.work.url}: {cause}")
        await super().set_aside(lease, cause)

    def visit_of(self, work: Work, outcome: str, cause: str) -> Visit:
        return Visit(f"part {work.url} {work.note}", work.url, outcome, cause, f"from position {work.note or 0}")

    def left(self) -> str:
        return f"{max(0, self._size - self.worker.reply.amount) / 1e6:,.0f} MB"

    def trouble(self) -> str | None:
        damage = [news.removeprefix("damage ") for news in self.frontier.news if news.startswith("damage ")]
        more = f" (and {len(damage) - 1} more; the store lists them as failures)" * (len(damage) > 1)
        return f"not everything could be read: {damage[0]}{more}" if damage else None

    def _add(self, part: Work, priority: int) -> None:
        self.frontier.add(part, f"{part.url} {part.note}", priority=priority)

    async def _replay(self, lease: Lease, offset: int) -> None:
        assert self._reader
        work, file = lease.work, self._reader.shared_file.fileno()
        self._unread += 1
        try:
            part = await self._reader.run(read_part, _local(work.url), work.note, file, offset)
        finally:
            self._unread -= 1
        self._last_part_size = len(part.found)
        self._unstored += len(part.found)
        self.frontier.has_changes.set()
        # At once, so that the next part can be read, by any worker, while this one is analysed.
        if part.rest:
            self._add(work._replace(note=part.rest), BEGUN)
        # An error must wait for the other pages, since their shelf is used again as soon as we return.
        stored = await asyncio.gather(*(self._store(work, *each) for each in part.found), return_exceptions=True)
        if errors := [each for each in stored if isinstance(each, BaseException)]:
            raise errors[0]
        if all(stored):
            if part.rest:  # again, in case the frontier has lost it since
                self._add(work._replace(note=part.rest), BEGUN)
            self.frontier.acknowledge(lease, amount=part.size)

    async def _store(self, part: Work, found: Found, body: Shelved) -> bool:
        try:
            if isinstance(found, Damage):
                await self.storage.save(self._report(part, found))
            elif found.skip or found.failure:
                outcome = SKIPPED if found.skip else FAILED
                await self.storage.save(Visit(found.capture_id, found.url, outcome, found.skip or found.failure))
            else:
                async with self._in_pipelines:
                    return self._may_go_on() and await self.process(_page(found, body))
            return True
        finally:
            self._unstored -= 1
            if self._unstored == self._window - 1:
                self.frontier.has_changes.set()

    def _may_go_on(self) -> bool:
        """Scrapy counts responses for CLOSESPIDER_PAGECOUNT, and a replay has none."""
        self._pages_allowed -= 1
        if self._pages_allowed == -1:
            close_soon(self.crawler, "closespider_pagecount")
        return self._pages_allowed >= 0 and not self.is_stopping()

    def _report(self, part: Work, damage: Damage) -> Visit:
        where = f"{part.url} at offset {damage.offset}: {damage.cause}"
        logger.warning("Damage in %s", where)
        self.frontier.announce(f"damage {where}")
        return Visit(f"damage {part.url} {damage.position} {damage.offset}", part.url, FAILED, "damaged file", where)


def _page(capture: Capture, body: Shelved) -> Page:
    decode = partial(take_body, body, capture.content_encoding, capture.chunked)
    return Page(capture.url, b"", capture.content_type, capture.date, capture.capture_id, decode=decode)


def _portable(file: Path) -> str:
    """A name that is not UTF-8 cannot go into JSON, so it travels as a file: URL."""
    return str(file) if str(file).isprintable() else file.as_uri()


def _local(name: str) -> Path:
    return Path(os.fsdecode(unquote_to_bytes(name.removeprefix("file://"))) if name.startswith("file://") else name)
