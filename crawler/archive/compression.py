"""Unpacks an archive file piece by piece, and finds the next good gzip member or zstd frame after a bad one."""

import re
from collections.abc import Callable, Generator, Iterator
from compression import zstd
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import IO, Any, NamedTuple, cast

from isal import igzip_lib

from mainblock.crawler.bodies import GZIP_MAGIC, MAX_BODY_BYTES, ZSTD_MAGIC

_READ_BYTES = 2**16
_PIECE_BYTES = 2**20
_TRIAL_BYTES = 2**18  # zstd gives nothing until it has a whole block, of up to 128 KB
_SKIPPABLE_FRAME = re.compile(rb"[\x50-\x5f]\x2a\x4d\x18")
_DICTIONARY_FRAME = b"\x5d\x2a\x4d\x18"
_ERRORS = (cast(type[Exception], igzip_lib.IsalError), zstd.ZstdError)


class Place(NamedTuple):
    """Where a byte is: its member's offset in the file, and its own in what that unpacks to. Plain files have 0."""

    member: int = 0
    inner: int = 0


class Unpacked(NamedTuple):
    place: Place
    data: bytes
    is_checked: bool = False  # it ends a member, and the member's checksum was right


class Fault(NamedTuple):
    """The place at which a member stopped giving data."""

    place: Place
    cause: str
    corrupt: bool


@dataclass(frozen=True)
class Codec:
    name: str
    magic: bytes
    new_decoder: Callable[[], Any]


def find_codec(file: IO[bytes], name: str) -> Codec | None:
    """The first bytes decide. The name counts only where they are neither compressed nor an archive's."""
    file.seek(0)
    start = file.read(8)
    suffix = "" if start.lstrip().startswith((b"WARC", b"filed", b"http")) else name.lower().rpartition(".")[2]
    is_zstd = start.startswith(ZSTD_MAGIC) or _SKIPPABLE_FRAME.match(start)
    if start.startswith(GZIP_MAGIC) or (suffix == "gz" and not is_zstd):
        return Codec("gzip", GZIP_MAGIC, partial(igzip_lib.IgzipDecompressor, igzip_lib.DECOMP_GZIP))
    if is_zstd or suffix in ("zst", "zstd"):
        options: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}
        return Codec("zstd", ZSTD_MAGIC, partial(zstd.ZstdDecompressor, _read_dictionary(file, start), options))
    return None


def _read_dictionary(file: IO[bytes], start: bytes) -> zstd.ZstdDict | None:
    """A .warc.zst may open with a skippable frame that holds the dictionary of all the others, compressed or not."""
    if not start.startswith(_DICTIONARY_FRAME):
        return None
    content = file.read(min(int.from_bytes(start[4:], "little"), MAX_BODY_BYTES))
    try:
        if content.startswith(ZSTD_MAGIC):
            content = zstd.ZstdDecompressor().decompress(content, MAX_BODY_BYTES)
        return zstd.ZstdDict(content)
    except zstd.ZstdError, ValueError:
        return None  # the frames that need it are then reported as corrupt


def read_plain(file: IO[bytes], offset: int) -> Iterator[Unpacked]:
    file.seek(offset)
    while data := file.read(_READ_BYTES):
        yield Unpacked(Place(0, offset), data)
        offset += len(data)


def read_members(file: IO[bytes], codec: Codec, offset: int, wanted: re.Pattern[bytes]) -> Iterator[Unpacked | Fault]:
    """Unpack from the member at `offset`. After a fault, go on at the next member in which `wanted` is found."""
    file.seek(offset)
    data = b""
    while True:
        if len(data) < 4096:
            data += file.read(_READ_BYTES)
        if not data:
            return
        if data[0] == 0:  # padding
            offset += len(data) - len(data := data.lstrip(b"\0"))
            continue
        outcome = yield from _read_member(file, codec, offset, data)
        if isinstance(outcome, Fault):
            yield outcome
            offset, data = _find_member(file, codec, offset + 1, wanted), b""
            file.seek(offset)
        else:
            offset, data = outcome


def _read_member(
    file: IO[bytes], codec: Codec, member: int, data: bytes
) -> Generator[Unpacked, None, Fault | tuple[int, bytes]]:
    """Yield one member's pieces. Return the offset behind it with the bytes already read from there, or a fault."""
    decoder, fed, inner = codec.new_decoder(), len(data), 0
    has_checksum = codec.magic == GZIP_MAGIC or any(flags & 4 for flags in data[4:5])  # optional in a zstd frame
    while True:
        try:
            unpacked = decoder.decompress(data, _PIECE_BYTES)
        except _ERRORS:
            for unpacked in _salvage(file, codec, member, fed, inner):
                yield Unpacked(Place(member, inner), unpacked)
                inner += len(unpacked)
            return Fault(Place(member, inner), f"corrupt {codec.name} data", corrupt=True)
        yield Unpacked(Place(member, inner), unpacked, decoder.eof and has_checksum)
        inner += len(unpacked)
        if decoder.eof:
            return member + fed - len(decoder.unused_data), decoder.unused_data
        data = file.read(_READ_BYTES) if decoder.needs_input else b""
        if not data and not unpacked and decoder.needs_input:
            return Fault(Place(member, inner), f"the file ends in the middle of {codec.name} data", corrupt=False)
        fed += len(data)


def _salvage(file: IO[bytes], codec: Codec, member: int, fed: int, given: int) -> Iterator[bytes]:
    """A decoder that fails keeps that call's output, good records included. Get it by closing in with small steps."""
    file.seek(member)
    decoder, inner = codec.new_decoder(), 0
    with suppress(*_ERRORS, EOFError):
        while data := file.read(min(fed, _READ_BYTES if fed > 3 * _READ_BYTES else 64 if fed > 128 else 1)):
            fed -= len(data)
            while unpacked := decoder.decompress(data, _PIECE_BYTES):
                if inner + len(unpacked) > given:
                    yield unpacked[max(given - inner, 0) :]
                inner, data = inner + len(unpacked), b""


def _find_member(file: IO[bytes], codec: Codec, offset: int, wanted: re.Pattern[bytes]) -> int:
    """The magic number alone proves nothing: compressed HTTP bodies show through the archive's own compression."""
    file.seek(offset)
    window = file.read(_TRIAL_BYTES)
    while window := window + file.read(_TRIAL_BYTES):
        at = -1
        while 0 <= (at := window.find(codec.magic, at + 1)) < _TRIAL_BYTES:
            if _holds(codec, memoryview(window)[at:], wanted):
                return offset + at
        offset += min(len(window), _TRIAL_BYTES)
        window = window[_TRIAL_BYTES:]
    return offset


def _holds(codec: Codec, data: memoryview, wanted: re.Pattern[bytes]) -> bool:
    # The short trial finds a member that is itself damaged further on, so that it is reported too.
    for size in (512, _TRIAL_BYTES):
        with suppress(*_ERRORS):
            if wanted.search(codec.new_decoder().decompress(data[:size], _READ_BYTES)):
                return True
    return False
