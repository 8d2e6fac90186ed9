"""Finds the WARC files in a WACZ, which is a ZIP file, also when its directory is cut off."""

import io
import mmap
import re
import struct
import zipfile
import zlib
from dataclasses import dataclass
from itertools import pairwise
from typing import IO, Any, cast

ZIP_MAGIC = b"PK\x03\x04"

_LOCAL_HEADER = struct.Struct("<8xH16xHH")  # the method, and the lengths of the name and of the extra field
_WACZ_HEADER = re.compile(rb"PK\x03\x04.{26}(?:archive/|indexes/|pages/|logs/|datapackage)", re.DOTALL)
_ARCHIVE_NAME = re.compile(r"(?!__MACOSX/).*\.w?arc(\.gz|\.zst)?", re.IGNORECASE)


@dataclass(frozen=True)
class Entry:
    name: str
    offset: int
    size: int
    method: int


def list_entries(file: IO[bytes]) -> tuple[list[Entry], bool]:
    """The archives inside, and whether the ZIP directory was there to list them."""
    try:
        with zipfile.ZipFile(file) as archive:
            entries = [_read_entry(file, info.header_offset, size=info.compress_size) for info in archive.infolist()]
        intact = True
    except (zipfile.BadZipFile, struct.error, ValueError, OSError, NotImplementedError):
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            starts = [*(match.start() for match in _WACZ_HEADER.finditer(content)), len(content)]
        entries = [_read_entry(file, start, stop=stop) for start, stop in pairwise(starts)]
        intact = False
    return [entry for entry in entries if _ARCHIVE_NAME.fullmatch(entry.name)], intact


def _read_entry(file: IO[bytes], header_offset: int, size: int = 0, stop: int = 0) -> Entry:
    file.seek(header_offset)
    method, name_size, extra_size = _LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))
    offset = header_offset + _LOCAL_HEADER.size + name_size + extra_size
    return Entry(file.read(name_size).decode(errors="replace"), offset, max(stop - offset, size), method)


def open_entry(file: IO[bytes], entry: Entry) -> IO[bytes]:
    """Unlike ZipFile.open, this needs no directory, and seeks in a stored entry without reading all before."""
    if entry.method == zipfile.ZIP_STORED:
        return cast(IO[bytes], _Stored(file, entry))
    if entry.method == zipfile.ZIP_DEFLATED:
        return io.BufferedReader(_Deflated(_Stored(file, entry)))
    raise OSError(f"ZIP compression method {entry.method} is not one that WACZ allows")


class _Stored:
    def __init__(self, file: IO[bytes], entry: Entry) -> None:
        self._file, self._entry = file, entry
        self.seek(0)

    def seek(self, offset: int) -> None:
        self._file.seek(self._entry.offset + offset)

    def read(self, size: int) -> bytes:
        left = self._entry.offset + self._entry.size - self._file.tell()
        return self._file.read(max(min(size, left), 0))


class _Deflated(io.RawIOBase):
    def __init__(self, stored: _Stored) -> None:
        self._stored = stored
        self._decoder = zlib.decompressobj(-15)
        self._offset = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._offset

    def seek(self, offset: int, whence: int = 0) -> int:
        if offset < self._offset:
            self._stored.seek(0)
            self._decoder, self._offset = zlib.decompressobj(-15), 0
        while self._offset < offset and self.read(min(offset - self._offset, 2**20)):
            pass
        return self._offset

    def readinto(self, target: Any) -> int:
        data = b""
        while not data and not self._decoder.eof:
            packed = self._decoder.unconsumed_tail or self._stored.read(2**14)
            try:
                data = self._decoder.decompress(packed, len(target))
            except zlib.error as error:
                raise OSError("corrupt ZIP data") from error
            if not packed:
                break
        target[: len(data)] = data
        self._offset += len(data)
        return len(data)
