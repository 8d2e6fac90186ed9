"""`scrapy crawl warc`: replays archives. A piece of work is a part of a file, so workers share even a single one."""

import logging
import os
from functools import partial
from pathlib import Path
from urllib.parse import unquote_to_bytes

from mainblock.crawler.archive import ArchiveError, Damage, find_archives
from mainblock.crawler.archive.shelves import PART_CAPTURES, SHELF_BYTES, Found, Shelved, read_part, size_of, take_body
from mainblock.crawler.frontier.news import News
from mainblock.crawler.frontier.policy import Lease, Work
from mainblock.crawler.passes.source import Haul
from mainblock.crawler.spiders.offline import ADDED_AT_ONCE, OfflineSpider
from mainblock.models.errors import PageError
from mainblock.pipelines.items import FetchedPage
from mainblock.pipelines.options import OptionError
from mainblock.pipelines.pool.children import shared_file
from mainblock.pipelines.pool.pool import Pool
from mainblock.pipelines.pool.protocol import NO_LIMITS
from mainblock.pipelines.store import FAILED, SKIPPED, Visit

logger = logging.getLogger("mainblock")

# A file that has been begun goes before the others, so that few are open at a time.
BEGUN, NEW = 0, 1


class WarcSpider(OfflineSpider):
    name = "warc"
    is_trouble_lasting = True

    def configure(self) -> str:
        name = super().configure()
        try:
            self._files = find_archives(self.given["path"])
        except ArchiveError as error:
            raise OptionError(str(error)) from None
        self._reader: Pool | None = None
        self._shelves: dict[Lease, int] = {}
        self._size = sum(map(size_of, self._files))
        self._unread = 0
        self._rests: dict[Lease, Work] = {}
        self._last_part_size = PART_CAPTURES
        return name

    def adopt(self, terms: dict[str, str]) -> None:
        self._reader = Pool(1, NO_LIMITS, read_part.__module__)

    def room(self) -> int:
        if self._unread or self.delivery.backlog >= self.analysis.pool.appetite:
            return 0
        return max(1, 16 // max(1, self._last_part_size))

    async def supply(self) -> None:
        for count, file in enumerate(self._files, 1):
            self._add(Work("part", _portable(file)), NEW)
            if count % ADDED_AT_ONCE == 0:
                await self.worker.next_turn()

    async def fetch(self, lease: Lease) -> Haul:
        assert self._reader
        work, file = lease.work, shared_file()
        shelf = self._shelves[lease] = min(set(range(len(self._shelves) + 1)) - set(self._shelves.values()))
        self._unread += 1
        try:
            part = await self._reader.run(read_part, _local(work.url), work.note, file, shelf * SHELF_BYTES)
        except PageError as error:
            return Haul([self.visit_of(work, FAILED, f"cannot be read: {error}")])
        finally:
            self._unread -= 1
            self.frontier.has_changes.set()
        self._last_part_size = len(part.found)
        if part.rest:
            # At once, so that any worker can read the next part while this one is analysed.
            self._rests[lease] = work._replace(note=part.rest)
            self._add(self._rests[lease], BEGUN)
        return self.haul([self._page_or_visit(work, *each) for each in part.found], part.size)

    def let_go(self, lease: Lease) -> None:
        del self._shelves[lease]
        if rest := self._rests.pop(lease, None):
            self._add(rest, BEGUN)  # again, in case the frontier has lost it since

    async def wind_down(self) -> None:
        await super().wind_down()
        if self._reader:
            await self._reader.close()

    def visit_of(self, work: Work, outcome: str, cause: str) -> Visit:
        if outcome == FAILED:
            self.frontier.announce(News.DAMAGE, f"{work.url}: {cause}")
        return Visit(f"part {work.url} {work.note}", work.url, outcome, cause, f"from position {work.note or 0}")

    def left(self) -> str:
        return f"{max(0, self._size - self.worker.reply.amount) / 1e6:,.0f} MB"

    def trouble(self) -> str | None:
        damage = self.frontier.heard(News.DAMAGE)
        more = f" (and {len(damage) - 1} more; the store lists them as failures)" * (len(damage) > 1)
        return f"not everything could be read: {damage[0]}{more}" if damage else None

    def _add(self, part: Work, priority: int) -> None:
        self.frontier.add(part, f"{part.url} {part.note}", priority=priority)

    def _page_or_visit(self, part: Work, found: Found, body: Shelved) -> FetchedPage | Visit:
        if isinstance(found, Damage):
            return self._report(part, found)
        if found.skip or found.failure:
            return Visit(found.capture_id, found.url, SKIPPED if found.skip else FAILED, found.skip or found.failure)
        decode = partial(take_body, body, found.content_encoding, found.chunked)
        return FetchedPage(
            found.url, b"", found.content_type, found.date, found.capture_id, decode=decode, size=body.length
        )

    def _report(self, part: Work, damage: Damage) -> Visit:
        where = f"{part.url} at offset {damage.offset}: {damage.cause}"
        logger.warning("Damage in %s", where)
        self.frontier.announce(News.DAMAGE, where)
        return Visit(f"damage {part.url} {damage.position} {damage.offset}", part.url, FAILED, "damaged file", where)


def _portable(file: Path) -> str:
    """A name that is not UTF-8 cannot go into JSON, so it travels as a file: URL."""
    return str(file) if str(file).isprintable() else file.as_uri()


def _local(name: str) -> Path:
    return Path(os.fsdecode(unquote_to_bytes(name.removeprefix("file://"))) if name.startswith("file://") else name)
