"""Scrapy's feeds, made whole again from the store when a pass is resumed."""

import csv
import fcntl
import hashlib
import os
import tempfile
import warnings
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, Any

import orjson
from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import ScrapyDeprecationWarning
from scrapy.extensions.feedexport import BlockingFeedStorage, FeedExporter, FeedSlot, FileFeedStorage, ItemFilter

from mainblock.crawler.passes.item_processor import send_item
from mainblock.pipelines.options import OptionError
from mainblock.pipelines.outages import redact
from mainblock.pipelines.stopping import abort
from mainblock.pipelines.store import NON_TOPIC, TOPIC
from mainblock.pipelines.store_pipeline import StorePipeline

_LINE_FORMATS = ("jsonlines", "jsonl", "jl")
_CLOSED_FORMATS = ("json", "xml", "parquet", "xlsx")


class Feeds(FeedExporter):
    def __init__(self, crawler: Crawler) -> None:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The default value of the FEED_MODE", ScrapyDeprecationWarning)
            super().__init__(crawler)
        self.has_result: Callable[[str], bool] = lambda reason: False
        """Whether a run that ends for this reason has done its job. If not, a feed without items is left as it was."""
        self._locks: list[IO[bytes]] = []
        self._catching_up: str | None = None
        self._is_broken = False
        for uri, own_filter in self.filters.items():
            self.filters[uri] = _Turnstile(own_filter, partial(self._is_open, uri))

    def places(self) -> list[str]:
        return sorted(uri if ":" in uri else os.path.abspath(uri) for uri in self.feeds)

    def written(self, reason: str) -> list[str]:
        touched = [slot for slot in self.slots if slot.itemcount or slot.batch_id > 1 or self.has_result(reason)]
        return [
            f"{_path(slot) or redact(slot.uri)} ({slot.itemcount:,} written)"
            + f", the last of {slot.batch_id} batches" * (slot.batch_id > 1)
            for slot in touched
        ]

    def claim(self) -> None:
        """Fail before any work if a file cannot be written, or if another worker is overwriting it."""
        for slot in self.slots:
            if (path := _path(slot)) is None:
                continue
            nearest = next(place for place in (path, *path.parents) if place.exists())
            if (nearest == path) == nearest.is_dir() or not os.access(nearest, os.W_OK):
                raise OptionError(f"the feed {path} cannot be written")
            if slot.format in _CLOSED_FORMATS and not _overwrites(slot) and path.is_file() and path.stat().st_size:
                raise OptionError(f"the feed {path} cannot be appended to, since its format has an ending; use -O")
            if _overwrites(slot) and (path.is_file() or not path.exists()) and not self._lock(path):
                raise OptionError(f"another process is writing {path}; give each worker a file of its own")

    async def catch_up(self, storage: StorePipeline, keep_alive: Callable[[], Awaitable[None]]) -> None:
        """Emit again what earlier runs of this pass stored, to each feed that would otherwise lack it."""
        for slot in list(self.slots):
            present = Counter[int]() if _overwrites(slot) else await self._read_back(slot, keep_alive)
            if present is None:
                continue
            self._catching_up = slot.uri_template
            where, parameters = _share_of_pass(storage, is_whole=_overwrites(slot) and not storage.crawl.is_shared)
            read = partial(storage.store.pages_after, storage.crawl.name, where=where, parameters=parameters)
            after = 0
            while pages := await storage.call(partial(read, after)):
                for page in pages:
                    if present[mark := hash((page.url, page.fetched_at or None))]:
                        present[mark] -= 1
                    else:
                        await send_item(self.crawler, page.record)
                after = pages[-1].id
                await keep_alive()
        self._catching_up = None

    async def item_scraped(self, item: Any, spider: Spider) -> None:
        if self._is_broken:
            return
        try:
            await super().item_scraped(item, spider)
            for slot in self.slots:
                # A kill must leave whole lines, and whoever follows the file sees each page as it comes.
                if slot.file and "postprocessing" not in slot.feed_options:
                    slot.file.flush()
        except Exception as error:
            self._is_broken = True
            abort(self.crawler, f"cannot write the feed {', '.join(map(redact, self.feeds))}: {error}")

    async def close_spider(self, spider: Spider, reason: str = "") -> None:
        for slot in self.slots:
            slot.store_empty = slot.store_empty and self.has_result(reason)
        if self._is_broken:
            self.slots = []
        await super().close_spider(spider)
        if any(name.startswith("feedexport/failed_count") for name in self.crawler.stats.get_stats()):
            abort(self.crawler, "a feed could not be stored; `export` can write it from the store")

    def _is_open(self, uri: str) -> bool:
        return self._catching_up in (None, uri)

    def _lock(self, path: Path) -> bool:
        # Locking the file itself would create it, in a run that may yet do nothing.
        lock = Path(tempfile.gettempdir(), f"mainblock-feeds-{os.getuid()}.lock")
        place = int.from_bytes(hashlib.sha256(bytes(path.resolve())).digest()[:6])
        try:
            self._locks.append(lock.open("ab"))
            fcntl.lockf(self._locks[-1], fcntl.LOCK_EX | fcntl.LOCK_NB, 1, place)
        except OSError as error:
            return not isinstance(error, BlockingIOError)
        return True

    async def _read_back(self, slot: FeedSlot, keep_alive: Callable[[], Awaitable[None]]) -> Counter[int] | None:
        """The pages in a feed that is appended to, or None if there is no telling, and so no catching up."""
        path, options = _path(slot), slot.feed_options
        if not path or slot.uri != slot.uri_template or options["fields"] or "postprocessing" in options:
            return None
        # Of several workers that append to one file, only the first may mend it.
        if slot.format not in (*_LINE_FORMATS, "csv") or not self._lock(path):
            return None
        present = Counter[int]()
        if path.is_file():
            for number, record in enumerate(_read_csv(path) if slot.format == "csv" else _read_lines(path), 1):
                present[hash((record.get("url"), record.get("fetched_at") or None))] += 1
                if number % 2000 == 0:
                    await keep_alive()
        return present


class _Turnstile(ItemFilter):
    def __init__(self, own_filter: ItemFilter, is_open: Callable[[], bool]) -> None:
        self._own_filter = own_filter
        self._is_open = is_open

    def accepts(self, item: Any) -> bool:
        return self._is_open() and self._own_filter.accepts(item)


def _path(slot: FeedSlot) -> Path | None:
    return Path(slot.storage.path).absolute() if isinstance(slot.storage, FileFeedStorage) else None


def _overwrites(slot: FeedSlot) -> bool:
    mode = slot.feed_options.get("mode")
    return mode in ("overwrite", "create") or (mode is None and isinstance(slot.storage, BlockingFeedStorage))


def _share_of_pass(storage: StorePipeline, is_whole: bool) -> tuple[str, list[str]]:
    where = f"pass_id = ? AND outcome IN ('{TOPIC}', '{NON_TOPIC}') AND is_kept = 1"
    where += " AND changed_in = pass_id" if storage.changed_only else ""
    if is_whole:
        return where, [storage.crawl.pass_id]
    return f"{where} AND share = ?", [storage.crawl.pass_id, storage.share]


def _read_lines(path: Path) -> Iterator[dict[str, Any]]:
    """A last line that a kill left unfinished is cut off, since the next record would be glued to it."""
    with path.open("r+b") as file:
        for line in file:
            if not line.endswith(b"\n") and line.startswith(b'{"url"'[: len(line)]):
                file.truncate(file.tell() - len(line))
                return
            with suppress(orjson.JSONDecodeError):
                if isinstance(record := orjson.loads(line), dict):
                    yield record


def _read_csv(path: Path) -> Iterator[dict[str, Any]]:
    csv.field_size_limit(2**31 - 1)
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        yield from csv.DictReader(file)
