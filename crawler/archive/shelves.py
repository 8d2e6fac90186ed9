"""Runs in a process of its own: reads an archive part by part.

Bodies go straight to the analysis processes through a file that all of them share. So the main process neither
unpacks nor copies them, and stays free for the queue and the store however many cores analyse.
"""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from mainblock.crawler.archive import MAX_BODY_BYTES, Capture, Damage, decode_body, read_archive
from mainblock.models.errors import PageError

PART_CAPTURES = 64
PART_BYTES = 4 * 2**20
SHELF_BYTES = PART_BYTES + 2 * MAX_BODY_BYTES
"""The room for one part in the shared file. What is never written takes no memory."""
OPEN_READERS = 4

Found = Capture | Damage


class Shelved(NamedTuple):
    """Where a body lies in the shared file."""

    file: int
    offset: int
    length: int


class ArchivePart(NamedTuple):
    found: list[tuple[Found, Shelved]]
    rest: str | None
    """The position of the next part."""
    size: int
    """About how many of the file's bytes it stands for. A file's parts add up to its size."""


class _Reader(NamedTuple):
    first: list[Found]
    others: Iterator[Found]
    seek_seconds: float
    """What it cost to open the file at a position. That is much for a file that is compressed as a whole."""


_readers: dict[tuple[Path, bool], _Reader] = {}
"""By file, and by whether they keep the bodies of documents."""


def read_part(path: Path, position: str, file: int, offset: int) -> ArchivePart:
    """The same position always gives the same part. The reader stays open for the next one."""
    reader = _reader_at(path, position, documents=False)
    found: list[tuple[Found, Shelved]] = []
    size = 0
    for each in chain(reader.first, reader.others):
        is_full = len(found) >= PART_CAPTURES or size >= PART_BYTES
        if is_full and each.position not in ("", position, found[-1][0].position) and isinstance(each, Capture):
            _keep_open((path, False), reader._replace(first=[each]))
            return ArchivePart(found, each.position, _offset(path, each.position) - _offset(path, position))
        found.append(_shelve(each, file, offset + size))
        size += len(each.body) if isinstance(each, Capture) else 0
    return ArchivePart(found, None, size_of(path) - _offset(path, position))


def read_document(path: Path, place: str, file: int, offset: int) -> ArchivePart:
    """The one document with this position and id, which are joined by a space."""
    position, capture_id = place.split(" ")
    reader = _reader_at(path, position, documents=True)
    for each in chain(reader.first, reader.others):
        if isinstance(each, Capture) and each.capture_id == capture_id:
            _keep_open((path, True), reader._replace(first=[]))
            return ArchivePart([_shelve(each, file, offset)], None, 0)
        if each.position != position:
            break
    raise PageError("the file has changed since the pass began")


def take_body(shelved: Shelved, content_encoding: str | None, chunked: bool, body: bytes) -> bytes:
    """A `FetchedPage.decode` for a page whose body is in the shared file."""
    return decode_body(body or os.pread(shelved.file, shelved.length, shelved.offset), content_encoding, chunked)


def size_of(path: Path) -> int:
    with suppress(OSError):
        return path.stat().st_size
    return 0


def _shelve(found: Found, file: int, offset: int) -> tuple[Found, Shelved]:
    """A body that finds no room, as under a limit on the size of files, stays in its capture."""
    with suppress(OSError):
        if isinstance(found, Capture) and 0 < os.pwrite(file, found.body, offset) == len(found.body):
            return replace(found, body=b""), Shelved(file, offset, len(found.body))
    return found, Shelved(file, offset, 0)


def _keep_open(name: tuple[Path, bool], reader: _Reader) -> None:
    _readers[name] = reader
    if len(_readers) > OPEN_READERS:
        del _readers[next(iter(_readers))]


def _reader_at(path: Path, position: str, documents: bool) -> _Reader:
    """Other workers may have taken the parts in between. Reading past those is worth as long as a seek would take."""
    started = time.monotonic()
    if position and (reader := _readers.pop((path, documents), None)):
        for each in chain(reader.first, reader.others):
            if each.position == position and isinstance(each, Capture):
                return reader._replace(first=[each])
            if time.monotonic() - started > reader.seek_seconds:
                break
    started, others = time.monotonic(), read_archive(path, position, documents)
    return _Reader(list(islice(others, 1)), others, time.monotonic() - started)


def _offset(path: Path, position: str) -> int:
    _, member, inner = map(int, (position or "0:0:0").split(":"))
    return min(member or inner, size_of(path))
