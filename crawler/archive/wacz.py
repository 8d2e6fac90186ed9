"""Finds the WARC files in a WACZ, which is a ZIP file, also when its directory is cut off. A WACZ may hold others."""

import io
import mmap
import re
import struct
import zipfile
import zlib
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import IO, Any, cast

ZIP_MAGIC = b"PK\x03\x04"

_LOCAL_HEADER = struct.Struct("<8xH16xHH")  # the method, and the lengths of the name and of the extra field
_WACZ_HEADER = re.compile(rb"PK\x03\x04.{26}(?:archive/|indexes/|pages/|logs/|datapackage)", re.DOTALL)
_WACZ_NAME = re.compile(r"(?!__MACOSX/).*\.wacz", re.IGNORECASE)
_ARCHIVE_NAME = re.compile(r"(?!__MACOSX/).*\.w?arc(\.gz|\.zst)?", re.IGNORECASE)


@dataclass(frozen=True)
class Member:
    name: str
    offset: int
    size: int
    method: int
    outer: Member | None = None
    """The WACZ inside the file that holds it."""


def list_members(file: IO[bytes]) -> tuple[list[Member], bool]:
    """The archives inside, and whether the ZIP directories were there to list them."""
    try:
        members = [inner for member in _read_directory(file) for inner in _unfold(file, member)]
        intact = True
    except zipfile.BadZipFile, struct.error, ValueError, OSError, NotImplementedError:
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            starts = [*(match.start() for match in _WACZ_HEADER.finditer(content)), len(content)]
        members = [_read_member(file, start, stop=stop) for start, stop in pairwise(starts)]
        intact = False
    return [member for member in members if _ARCHIVE_NAME.fullmatch(member.name)], intact


def _read_directory(file: IO[bytes]) -> list[Member]:
    with zipfile.ZipFile(file) as archive:
        if min((info.header_offset for info in archive.infolist()), default=0):
            raise zipfile.BadZipFile  # the file is cut, and this is the directory of one inside it
        return [_read_member(file, info.header_offset, size=info.compress_size) for info in archive.infolist()]


def _unfold(file: IO[bytes], member: Member) -> list[Member]:
    if not _WACZ_NAME.fullmatch(member.name):
        return [member]
    inside = _read_directory(open_member(file, member))
    return [replace(inner, name=f"{member.name}/{inner.name}", outer=member) for inner in inside]


def _read_member(file: IO[bytes], header_offset: int, size: int = 0, stop: int = 0) -> Member:
    file.seek(header_offset)
    method, name_size, extra_size = _LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))
    offset = header_offset + _LOCAL_HEADER.size + name_size + extra_size
    return Member(file.read(name_size).decode(errors="replace"), offset, max(stop - offset, size), method)


def open_member(file: IO[bytes], member: Member) -> IO[bytes]:
    """Unlike ZipFile.open, this needs no directory, and seeks in a stored member without reading all before."""
    file = open_member(file, member.outer) if member.outer else file
    if member.method == zipfile.ZIP_STORED:
        return cast(IO[bytes], _Stored(file, member))
    if member.method == zipfile.ZIP_DEFLATED:
        return io.BufferedReader(_Deflated(_Stored(file, member)))
    raise OSError(f"ZIP compression method {member.method} is not one that WACZ allows")


class _Stored:
    def __init__(self, file: IO[bytes], member: Member) -> None:
        self._file, self._member = file, member
        self.seek(0)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        start = {io.SEEK_SET: 0, io.SEEK_CUR: self.tell(), io.SEEK_END: self._member.size}[whence]
        self._file.seek(self._member.offset + max(start + offset, 0))
        return self.tell()

    def tell(self) -> int:
        return self._file.tell() - self._member.offset

    def read(self, size: int = -1) -> bytes:
        left = max(self._member.size - self.tell(), 0)
        return self._file.read(left if size < 0 else min(size, left))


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

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        while whence == io.SEEK_END and self.read(2**20):
            pass
        if whence != io.SEEK_SET:
            offset = max(self._offset + offset, 0)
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
