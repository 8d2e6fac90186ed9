"""Runs in a process of its own: reads an archive part by part.

Bodies go straight to the analysis processes through a file that all of them share. So the main process neither
unpacks nor copies them, and stays free for the queue and the store however many cores analyse.
"""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from crawler.archive import MAX_BODY_BYTES, Capture, Damage, decode_body, read_archive

PART_CAPTURES = 64
PART_BYTES = 4 * 2**20
SHELF_BYTES = PART_BYTES + 2 * MAX_BODY_BYTES
"""The room for one part in the shared file. What is never written takes no memory."""
OPEN_READERS = 4

Found = Capture | Damage
_readers: dict[tuple[Path, str], tuple[list[Found], Iterator[Found]]] = {}


class Shelved(NamedTuple):
    """Where a body lies in the shared file."""

    file: int
    offset: int
    length: int


class Part(NamedTuple):
    found: list[tuple[Found, Shelved]]
    rest: str | None
    """The position of the next part."""


def read_part(path: Path, position: str, file: int, offset: int) -> Part:
    """The same position always gives the same part. The reader stays open for the next one."""
    read_ahead, reader = _readers.pop((path, position), ([], read_archive(path, position)))
    found: list[tuple[Found, Shelved]] = []
    size = 0
    for each in chain(read_ahead, reader):
        is_full = len(found) >= PART_CAPTURES or size >= PART_BYTES
        if is_full and each.position not in ("", position, found[-1][0].position) and isinstance(each, Capture):
            _readers[path, each.position] = [each], reader
            if len(_readers) > OPEN_READERS:
                del _readers[next(iter(_readers))]
            return Part(found, each.position)
        body = each.body if isinstance(each, Capture) else b""
        if os.pwrite(file, body, offset + size) < len(body):
            raise OSError("no room for the pages in hand")
        bodiless = replace(each, body=b"") if isinstance(each, Capture) else each
        found.append((bodiless, Shelved(file, offset + size, len(body))))
        size += len(body)
    return Part(found, None)


def take_body(shelved: Shelved, content_encoding: str | None, chunked: bool, _: bytes) -> bytes:
    """A `Page.decode` for a page whose body is in the shared file."""
    return decode_body(os.pread(shelved.file, shelved.length, shelved.offset), content_encoding, chunked)
