"""Splits a WARC or ARC stream into records, checks that each is whole, and finds the next one after damage.

warcio parses the headers. Its iterator is not used, because it passes a cut record off as whole, stops for good at
the first bad one, and cannot say where it is in a file that is compressed as a whole.
"""

import base64
import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from typing import IO

from warcio.statusandheaders import StatusAndHeadersParser

from mainblock.crawler.archive.compression import Place
from mainblock.crawler.archive.stream import Stream
from mainblock.crawler.bodies import MAX_BODY_BYTES, ends_whole

MAX_HEAD_BYTES = 2**18
HEAD_END = re.compile(rb"\r?\n\r?\n")

_ARC_LINE_BYTES = 2**13
# Version 2 of ARC has five more fields between the type and the length.
_ARC_LINE = rb"([a-z]{3,8}:[^\n]{1,8000}?) [\w.:-]{1,45} (\d{12,17}) ([^\s]{0,200})[^\n]{0,2000}? (\d{1,15})\r?\n"
_START = re.compile(rb"WARC/[01]\.\d\d?\r?\n|" + _ARC_LINE)
_NEXT_START = re.compile(rb"WARC/[01]\.\d\d?\r?\n[\w-]{1,40}:|(?<![^\n])" + _ARC_LINE)
# A blank line, or the next record if this one is cut inside its headers. A URL may end in /WARC/1.0 and be neither.
_WARC_HEAD_END = re.compile(rb"\n\r?\n|WARC/(?<![/=]WARC/)[01]\.\d\d?\r?\n")
_GAP = re.compile(rb"(?:\xef\xbb\xbf|[\r\n\0]){0,4096}")
_JOINED_BY = {"content-encoding": ", ", "transfer-encoding": ", ", "content-type": ", ", "x-robots-tag": "\n"}
_PARSER = StatusAndHeadersParser([], verify=False)


@dataclass(frozen=True)
class ArchiveRecord:
    place: Place
    headers: dict[str, str]  # WARC's names in lower case, for ARC too
    block: bytes  # only its start, if it is far past MAX_BODY_BYTES
    damage: str | None


@dataclass(frozen=True)
class Gap:
    """Bytes that could not be read as a record, or as a whole one."""

    place: Place
    cause: str


def open_stream(file: IO[bytes], name: str, place: Place) -> Stream:
    return Stream(file, name, _NEXT_START, place)


def at_record(stream: Stream) -> bool:
    """Pass over blank lines and padding, and say if a record starts there."""
    while stream.fill(1) and (blank := _skip_gap(stream, 0)):
        stream.drop(blank)
    return _starts_record(stream, 0)


def read_records(stream: Stream) -> Iterator[ArchiveRecord | Gap]:
    while True:
        found = at_record(stream)
        if stream.buffer:
            place = stream.place
            head = _read_head(stream) if found else None
            record = head and _read_block(stream, place, *head)
            if record:
                yield record
                if not record.damage:
                    continue
            else:
                stream.drop(1)
            stream.drop_until(_NEXT_START, 2 * _ARC_LINE_BYTES)
            cause = record.damage if record else "the record's headers are cut or corrupt" if found else None
            if stream.fault and not stream.buffer:
                cause = stream.fault.cause
                stream.pass_fault()
            yield Gap(place, cause or "no readable WARC or ARC record starts here")
        elif stream.fault:
            yield Gap(stream.fault.place, stream.fault.cause)
            stream.pass_fault()
        else:
            return


def parse_headers(head: bytes) -> dict[str, str]:
    """WARC or HTTP headers by lower-case name. Of most repeats the last counts."""
    headers: dict[str, str] = {}
    for name, value in _PARSER.parse(BytesIO(head)).headers:
        name = name.lower()
        if name in _JOINED_BY and name in headers:
            value = f"{headers[name]}{_JOINED_BY[name]}{value}"
        headers[name] = value
    return headers


def _skip_gap(stream: Stream, at: int) -> int:
    stream.fill(at + 16)
    gap = _GAP.match(stream.buffer, at)
    return gap.end() if gap else at


def _starts_record(stream: Stream, at: int) -> bool:
    stream.fill(at + (16 if stream.buffer.startswith(b"WARC/", at) else _ARC_LINE_BYTES))
    return _START.match(stream.buffer, at) is not None


def _read_head(stream: Stream) -> tuple[dict[str, str], int] | None:
    """The headers of the record that starts the buffer, and their size."""
    if (line := _START.match(stream.buffer)) and line[1]:
        url, date, content_type, length = map(_PARSER.decode_header, map(bytes, line.groups()))
        date = "{}-{}-{}T{}:{}:{}Z".format(date[:4], *re.findall("..", date[4:14].ljust(10, "0")))
        headers = {"warc-target-uri": url, "warc-date": date, "content-type": content_type, "content-length": length}
        return {"warc-type": "response", **headers}, line.end()
    while not (end := _WARC_HEAD_END.search(stream.buffer, 1, MAX_HEAD_BYTES)):
        if len(stream.buffer) >= MAX_HEAD_BYTES or not stream.fill(len(stream.buffer) + 1):
            return None
    if end[0].startswith(b"WARC"):
        return None
    headers = parse_headers(stream.slice(0, end.end()))
    if "warc-type" not in headers or not re.fullmatch("[0-9]{1,15}", headers.get("content-length", "")):
        return None
    return headers, end.end()


def _read_block(stream: Stream, place: Place, headers: dict[str, str], start: int) -> ArchiveRecord:
    """Move past the record if it is whole, else just past its headers: its length may have swallowed good records."""
    length = int(headers["content-length"])
    kept = length if length <= MAX_BODY_BYTES + MAX_HEAD_BYTES else MAX_HEAD_BYTES
    stream.fill(start + kept)
    block = stream.slice(start, start + kept)
    if len(block) < kept and not stream.fault and _holds_whole_page(block):
        kept = length = len(block)
        headers["content-length"] = str(length)
    if kept == length:
        damage = _find_damage(stream, start, start + length)
        if not damage and not stream.is_checked(start + length) and _fails_digests(headers, block):
            damage = "the record does not match its digest"
        stream.drop(start if damage else start + length)
    else:
        damage = _find_damage(stream, 0, 0) if stream.drop(start + length) else "the record is cut short"
        if damage:
            stream.seek(place)
            stream.drop(start)
    return ArchiveRecord(place, headers, block, damage)


def _holds_whole_page(block: bytes) -> bool:
    """Tells a last record whose length is overstated from one that is cut: its body is just as long as HTTP says."""
    end = HEAD_END.search(block, 0, MAX_HEAD_BYTES)
    if not end or not block.startswith(b"HTTP/") or not ends_whole(block):
        return False
    size = len(block) - end.end()
    return parse_headers(block[: end.end()]).get("content-length") in [str(size - spare) for spare in range(5)]


def _find_damage(stream: Stream, start: int, stop: int) -> str | None:
    """Judge the block between `start` and `stop` by what follows it."""
    if len(stream.buffer) < stop:
        return "the record is cut short"
    following = _skip_gap(stream, stop)
    if _starts_record(stream, following):
        return None
    # A checksum fails only at its member's end, which garbage may have pushed far behind the record's.
    stream.fill(following + 4 * MAX_HEAD_BYTES)
    if stream.fault and stream.fault.corrupt and not stream.is_checked(stop):
        return stream.fault.cause
    if following == len(stream.buffer):
        return None
    ending = b"\r\n\r\n" if stream.buffer.startswith(b"WARC/") or not start else b"\n"
    if stream.buffer.startswith(ending, stop) and not _NEXT_START.search(stream.buffer, start, stop):
        return None  # it is the next record that is damaged
    return "the record is not as long as its header says"


def _fails_digests(headers: dict[str, str], block: bytes) -> bool:
    """Tools disagree on what each digest covers, so a page fails only if none of its digests is right."""
    if headers["warc-type"] not in ("response", "resource"):
        return False
    if of_block := _matches(headers.get("warc-block-digest"), block):
        return False
    end = HEAD_END.search(block, 0, MAX_HEAD_BYTES) if block.startswith(b"HTTP/") else None
    start = end.end() if end else 0
    if of_block is None and b"-encoding:" in block[:start].lower():
        return False  # the payload's digest may be that of the decoded body
    of_payload = _matches(headers.get("warc-payload-digest"), block[start:])
    return not of_payload and False in (of_block, of_payload)


def _matches(digest: str | None, data: bytes) -> bool | None:
    """None for a digest that is missing, or of a kind that we do not know."""
    algorithm, _, expected = (digest or "").partition(":")
    if (algorithm := algorithm.lower().replace("-", "")) not in ("md5", "sha1", "sha256", "sha512"):
        return None
    found = hashlib.new(algorithm, data, usedforsecurity=False).digest()
    spellings = (base64.b32encode, base64.b16encode, base64.b64encode, base64.urlsafe_b64encode)
    return any(spell(found).decode().rstrip("=").lower() == expected.rstrip("=").lower() for spell in spellings)
