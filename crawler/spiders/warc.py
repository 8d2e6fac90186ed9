"""`scrapy crawl warc`: replays archives. A piece of work is a part of a file, so workers share even a single one."""

import logging
import os
from functools import partial
from pathlib import Path
from urllib.parse import unquote_to_bytes

from mainblock.crawler.archive import ArchiveError, Damage, find_archives
from mainblock.crawler.archive.shelves import (
    PART_CAPTURES,
    SHELF_BYTES,
    ArchivePart,
    Found,
    Shelved,
    read_document,
    read_part,
    size_of,
    take_body,
)
from mainblock.crawler.frontier.news import News
from mainblock.crawler.frontier.policy import Lease, Work
from mainblock.crawler.passes.source import Haul
from mainblock.crawler.spiders.offline import ADDED_AT_ONCE, OfflineSpider
from mainblock.models.errors import PageError
from mainblock.pipelines.documents.kinds import DOCUMENT
from mainblock.pipelines.items import FetchedPage
from mainblock.pipelines.options import OptionError
from mainblock.pipelines.pool.children import shared_file
from mainblock.pipelines.pool.pool import Pool
from mainblock.pipelines.pool.protocol import NO_LIMITS
from mainblock.pipelines.store import FAILED, SKIPPED, Visit

logger = logging.getLogger("mainblock")

# A file that has been begun goes before the others, so that few are open at a time.
BEGUN, NEW = 0, 1
PART, DOCUMENT_CAPTURE = "part", "document"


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
        if self._unread or self.free_room() <= 0:
            return 0
        return max(1, 16 // max(1, self._last_part_size))

    async def supply_input(self) -> None:
        for count, file in enumerate(self._files, 1):
            self._add(Work(PART, _portable(file)), NEW)
            if count % ADDED_AT_ONCE == 0:
                await self.worker.next_turn()

    def add_document(self, key: str, place: str, linked_from: str, link_text: str) -> None:
        position, file = place.split(" ", 1)
        self._add(
            Work(DOCUMENT_CAPTURE, file, note=f"{position} {key}", linked_from=linked_from, link_text=link_text), NEW
        )

    async def fetch(self, lease: Lease) -> Haul:
        work = lease.work
        try:
            status = _local(work.url).stat()
            part = await self._read(lease)
        except (OSError, PageError) as error:
            return Haul([self.visit_of(work, FAILED, f"cannot be read: {getattr(error, 'strerror', error)}")])
        if part.rest:
            # At once, so that any worker can read the next part while this one is analysed.
            self._rests[lease] = work._replace(note=part.rest)
            self._add(self._rests[lease], BEGUN)
        return await self.haul([self._page_or_visit(work, status, *each) for each in part.found], part.size)

    def let_go(self, lease: Lease) -> None:
        self._shelves.pop(lease, None)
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

    async def _read(self, lease: Lease) -> ArchivePart:
        assert self._reader
        shelf = self._shelves[lease] = min(set(range(len(self._shelves) + 1)) - set(self._shelves.values()))
        work = lease.work
        read = read_part if work.kind == PART else read_document
        self._unread += 1
        try:
            part = await self._reader.run(read, _local(work.url), work.note, shared_file(), shelf * SHELF_BYTES)
        finally:
            self._unread -= 1
            self.frontier.has_changes.set()
        self._last_part_size = len(part.found)
        return part

    def _page_or_visit(self, part: Work, status: os.stat_result, found: Found, body: Shelved) -> FetchedPage | Visit:
        if isinstance(found, Damage):
            return self._report(part, found)
        if found.skip or found.failure:
            place = f"{found.position} {part.url}" if found.skip == DOCUMENT else None
            outcome = SKIPPED if found.skip else FAILED
            return Visit(found.capture_id, found.url, outcome, found.skip or found.failure, place)
        return self.page(
            *(found.url, status, part),
            key=found.capture_id,
            body=found.body,
            content_type=found.content_type,
            fetched_at=found.date,
            decode=partial(take_body, body, found.content_encoding, found.chunked),
            size=body.length,
            is_capture=True,
            robots_headers=found.robots_headers,
            is_document=part.kind == DOCUMENT_CAPTURE,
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
