"""Scrapy's feeds, which end up whole or untouched, and get from the store what a killed run has kept from them."""

import fcntl
import hashlib
import os
import shutil
import tempfile
import warnings
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from itemadapter import ItemAdapter
from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import ScrapyDeprecationWarning
from scrapy.extensions.feedexport import BlockingFeedStorage, FeedExporter, FeedSlot, FileFeedStorage, ItemFilter

from mainblock.crawler.passes.item_processor import item_processor, send_item
from mainblock.pipelines.export.output import naming_errors, put_in_place
from mainblock.pipelines.export.tails import LINE_FORMATS, mend_tail, read_rows
from mainblock.pipelines.options import OptionError
from mainblock.pipelines.outages import redact
from mainblock.pipelines.stopping import abort
from mainblock.pipelines.store_pipeline import StorePipeline

_CLOSED_FORMATS = ("json", "xml", "parquet", "xlsx")
_ROWS_BETWEEN_RENEWALS = 2000


class Feeds(FeedExporter):
    """The spider calls `claim`, `catch_up` and `close`, in this order."""

    def __init__(self, crawler: Crawler) -> None:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The default value of the FEED_MODE", ScrapyDeprecationWarning)
            super().__init__(crawler)
        self._locks: list[IO[bytes]] = []
        self._own_files: list[FeedSlot] = []
        """The files that no other process writes."""
        self._is_broken = False

    def places(self) -> list[str]:
        return sorted(uri if ":" in uri else os.path.abspath(uri) for uri in self.feeds)

    def claim(self) -> None:
        """Fail before any work if a file cannot be written, or if another worker is overwriting it."""
        for slot in self.slots:
            if (path := _path(slot)) is None:
                continue
            nearest = next(place for place in (path, *path.parents) if place.exists())
            if (nearest == path) == nearest.is_dir() or not os.access(nearest, os.W_OK):
                raise OptionError(f"the feed {path} cannot be written")
            if slot.format in _CLOSED_FORMATS and not _overwrites(slot) and _has_content(path):
                raise OptionError(f"the feed {path} cannot be appended to, since its format has an ending; use -O")
            if path.exists() and not path.is_file():  # a pipe or a device
                continue
            if self._lock(path):
                self._own_files.append(slot)
                with naming_errors(str(path)):
                    self._prepare(slot, path.resolve())
            elif _overwrites(slot):
                raise OptionError(f"another process is writing {path}; give each worker a file of its own")

    async def catch_up(self, storage: StorePipeline, renew_leases: Callable[[], Awaitable[None]]) -> None:
        """Emit again what earlier runs have stored for these feeds. Each feed takes only what it lacks.

        The records take the usual way, since a user's pipelines may change or drop them.
        """
        if not (pages := await storage.emitted_after(0)):
            return
        own_filters = dict(self.filters)
        for slot in self.slots:
            lacking = _Lacking(slot.filter, await self._read_back(slot, renew_leases))
            slot.filter = self.filters[slot.uri_template] = lacking
        while pages:
            for page in pages:
                await send_item(self.crawler, page.record)
            await renew_leases()
            pages = await storage.emitted_after(pages[-1].id)
        self.filters = own_filters
        for slot in self.slots:
            slot.filter = own_filters[slot.uri_template]
        if not self._is_broken and not any(map(_overwrites, self.slots)):
            await storage.note_delivery(of_this_pass=False)

    async def item_scraped(self, item: Any, spider: Spider) -> None:
        if self._is_broken:
            return
        try:
            await super().item_scraped(item, spider)
            for slot in self.slots:
                # A page is acknowledged next, and whoever follows the file sees each as it comes.
                if slot.file and "postprocessing" not in slot.feed_options:
                    slot.file.flush()
        except Exception as error:
            self._break(error)

    async def close_spider(self, spider: Spider) -> None:
        """Too early: the spider has yet to tell whether the job is done."""

    async def close(self, is_done: bool) -> list[str]:
        """If the job is not done, no file is emptied or replaced. Gives a line for each feed that was written."""
        assert self.crawler.spider
        for slot in self.slots:
            slot.store_empty = slot.store_empty and is_done
            if isinstance(slot.storage, _Successor):
                slot.storage.is_wanted = is_done or not _has_content(slot.storage.place)
        try:
            if not self._is_broken:
                await self._finish(self.crawler.spider)
            if is_done and not self._is_broken:
                self._export_again()
        except Exception as error:
            self._break(error)
        self._clean_up()
        written = [slot for slot in self.slots if slot.itemcount or slot.batch_id > 1 or slot.store_empty]
        self.slots = []
        return list(map(_describe, written))

    def _prepare(self, slot: FeedSlot, path: Path) -> None:
        """Lines go straight to an empty place. An old file stays until its successor is whole."""
        if not _overwrites(slot):
            _mend(slot)
        elif slot.feed_options.get("mode") == "overwrite" and not slot.feed_options["batch_item_count"]:
            has_room_beside = os.access(path.parent, os.W_OK) or not path.parent.exists()
            is_scrapys_own = type(slot.storage) is FileFeedStorage
            if (_has_content(path) or not _is_in_lines(slot)) and has_room_beside and is_scrapys_own:
                slot.storage = _Successor(path, self._break)

    async def _finish(self, spider: Spider) -> None:
        for slot in self.slots:  # Scrapy would do this in tasks whose errors nobody hears.
            await slot.finish_exporting()
        await super().close_spider(spider)
        if any(name.startswith("feedexport/failed_count") for name in self.crawler.stats.get_stats()):
            raise OSError("it could not be stored; `export` can write it from the store")

    def _export_again(self) -> None:
        """Records that a list has dated after they were written are put right, where `export` gives the same file."""
        storage = self.crawler.get_item_pipeline(StorePipeline)
        pipelines = item_processor(self.crawler).middlewares
        if not storage or not storage.store.completed_late or pipelines[-1] is not storage:
            return
        from mainblock.pipelines.export.job import write_records

        given = self.settings.getdict("FEEDS")
        for slot in filter(_overwrites, self._own_files):
            is_plain = slot.uri_template in given and given[slot.uri_template].keys() <= {"format", "mode", "overwrite"}
            if is_plain and not slot.feed_options["batch_item_count"]:
                write_records(storage.emitted(), f"{_path(slot)}:{slot.format}", False, self.settings)

    def _break(self, error: Exception) -> None:
        self._is_broken = True
        abort(self.crawler, f"cannot write the feed {', '.join(map(redact, self.feeds))}: {error}")

    def _clean_up(self) -> None:
        for slot in self.slots:
            if self._is_broken and slot.file and _path(slot):
                with suppress(OSError):
                    slot.file.close()
        for slot in self._own_files:
            with suppress(OSError):
                if isinstance(slot.storage, _Successor):
                    slot.storage.draft.unlink()
                elif self._is_broken and slot.file:
                    _mend(slot)

    def _lock(self, path: Path) -> bool:
        # Locking the file itself would create it, in a run that may yet do nothing.
        lock = Path(tempfile.gettempdir(), f"mainblock-feeds-{os.getuid()}.lock")
        try:
            self._locks.append(lock.open("ab"))
            fcntl.lockf(self._locks[-1], fcntl.LOCK_EX | fcntl.LOCK_NB, 1, _number_of(path))
        except OSError as error:
            return not isinstance(error, BlockingIOError)
        return True

    async def _read_back(self, slot: FeedSlot, renew_leases: Callable[[], Awaitable[None]]) -> Counter[int] | None:
        """The marks of the pages that a feed has already, or None if there is no telling."""
        present = Counter[int]()
        if _overwrites(slot):
            return present
        path, fields = _path(slot), slot.feed_options["fields"]
        is_readable = _is_in_lines(slot) and (not fields or (isinstance(fields, list) and "url" in fields))
        if not path or not is_readable or slot not in self._own_files or slot.uri != slot.uri_template:
            return None
        for number, row in enumerate(read_rows(path, slot.format, _delimiter(slot)), 1):
            present[hash((row.get("url"), row.get("fetched_at") or None))] += 1
            if number % _ROWS_BETWEEN_RENEWALS == 0:
                await renew_leases()
        return present


class _Successor(FileFeedStorage):
    """Is written beside its place, and takes that place when it is whole."""

    def __init__(self, place: Path, on_error: Callable[[Exception], None]) -> None:
        super().__init__(str(place))
        self.place, self._on_error = place, on_error
        # Always the same name, so that killed runs leave one draft and not many.
        self.draft = place.with_name(f".{place.name[:50]}.{_number_of(place):x}.part")
        self.is_wanted = False

    def open(self, spider: Spider) -> IO[bytes]:
        self.place.parent.mkdir(parents=True, exist_ok=True)
        self.draft.unlink(missing_ok=True)
        file = self.draft.open("xb")
        if self.place.exists():
            shutil.copymode(self.place, self.draft)
        return file

    def store(self, file: IO[bytes]) -> None:
        try:
            file.close()
            if self.is_wanted:
                put_in_place(self.draft, self.place)
        except OSError as error:
            self._on_error(error)


class _Lacking(ItemFilter):
    """Lets through the records that a feed lacks. Where there is no telling, a repeat is worse than a gap."""

    def __init__(self, own_filter: ItemFilter, present: Counter[int] | None) -> None:
        self._own_filter = own_filter
        self._present = present

    def accepts(self, item: Any) -> bool:
        if self._present is None:
            return False
        record = ItemAdapter(item)
        for mark in (hash((record.get("url"), time)) for time in (record.get("fetched_at"), None)):
            if self._present[mark]:
                self._present[mark] -= 1
                return False
        return self._own_filter.accepts(item)


def _describe(slot: FeedSlot) -> str:
    if isinstance(slot.storage, _Successor) and not slot.storage.is_wanted:
        return f"{slot.storage.place} (left as it was, since the job is not done)"
    batches = f", the last of {slot.batch_id} batches" if slot.batch_id > 1 else ""
    return f"{_path(slot) or redact(slot.uri)} ({slot.itemcount:,} written){batches}"


def _path(slot: FeedSlot) -> Path | None:
    return Path(slot.storage.path).absolute() if isinstance(slot.storage, FileFeedStorage) else None


def _number_of(path: Path) -> int:
    return int.from_bytes(hashlib.sha256(bytes(path.resolve())).digest()[:6])


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def _overwrites(slot: FeedSlot) -> bool:
    mode = slot.feed_options.get("mode")
    return mode in ("overwrite", "create") or (mode is None and isinstance(slot.storage, BlockingFeedStorage))


def _is_in_lines(slot: FeedSlot) -> bool:
    return slot.format in LINE_FORMATS and "postprocessing" not in slot.feed_options


def _delimiter(slot: FeedSlot) -> str:
    return str(slot.feed_options["item_export_kwargs"].get("delimiter", ","))


def _mend(slot: FeedSlot) -> None:
    if (path := _path(slot)) and _is_in_lines(slot):
        mend_tail(path, slot.format, _delimiter(slot))
