"""Turns an archive's records into captures: pages, or the reasons why they are none."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from mainblock.crawler.archive import wacz
from mainblock.crawler.archive.compression import Place
from mainblock.crawler.archive.records import (
    HEAD_END,
    MAX_HEAD_BYTES,
    ArchiveRecord,
    open_stream,
    parse_headers,
    read_records,
)
from mainblock.crawler.bodies import (
    MAX_BODY_BYTES,
    declares_type,
    decode_body,
    ends_whole,
    is_html,
    media_type,
    too_large,
)
from mainblock.models.errors import PageError
from mainblock.models.page.urls import escape_controls
from mainblock.pipelines.documents.kinds import DOCUMENT, SNIFFED_BYTES, is_document

WET = "a WET file holds extracted text and no HTML: replay the WARC file that it was made from"
WAT = "a WAT file holds metadata and no HTML: replay the WARC file that it was made from"
SHELL_FIELD = "Mainblock-Shell"
"""Marks a response of our own recording that was given to a browser. What that showed is the next page."""

_WITH_CONTENT = (200, 203)
_DOWNLOAD_TYPE = re.compile("octet-stream|download|binary", re.IGNORECASE)
_STATUS_LINE = re.compile(rb"\s{0,8}(HTTP/[\d.]+ +(\d{3}))", re.IGNORECASE)


@dataclass(frozen=True)
class Capture:
    """One fetch of one URL. The body is still encoded, and empty when there is a `skip` or a `failure`."""

    url: str
    date: str | None
    capture_id: str
    status: int
    content_type: str | None
    content_encoding: str | None
    chunked: bool
    body: bytes
    skip: str | None
    failure: str | None
    position: str
    robots_headers: tuple[str, ...] = ()


@dataclass(frozen=True)
class Damage:
    offset: int
    cause: str
    position: str


@dataclass(frozen=True)
class _Response:
    status: int
    headers: dict[str, str]
    body: bytes

    @property
    def chunked(self) -> bool:
        return "chunked" in self.headers.get("transfer-encoding", "").lower()

    @property
    def content_type(self) -> str | None:
        return media_type(self.headers.get("content-type", ""))

    @property
    def encoding(self) -> str | None:
        return self.headers.get("content-encoding")


def read_archive(path: Path, position: str = "", documents: bool = False) -> Iterator[Capture | Damage]:
    """Read from the start, or from the capture or damage that has `position`. Nothing in the file makes this raise.

    A document is a skip, unless `documents` asks for it.
    """
    first, member, inner = map(int, (position or "0:0:0").split(":"))
    place = Place(member, inner)
    try:
        with path.open("rb") as file:
            if not (start := file.read(4)):
                yield Damage(0, "the file is empty", position)
            elif start == wacz.ZIP_MAGIC:
                yield from _read_wacz(file, path.name, first, place, documents)
            else:
                yield from _read_file(file, path.name, 0, place, documents)
    except OSError as error:
        yield Damage(0, f"cannot be read: {error.strerror or error}", position)


def _read_wacz(file: IO[bytes], name: str, first: int, place: Place, documents: bool) -> Iterator[Capture | Damage]:
    members, intact = wacz.list_members(file)
    for index, member in enumerate(members[first:], first):
        try:
            inside = wacz.open_member(file, member)
            start = place if index == first else Place()
            for found in _read_file(inside, f"{name}/{member.name}", index, start, documents):
                if isinstance(found, Damage):
                    found = Damage(found.offset, f"in {member.name}: {found.cause}", found.position)
                yield found
        except OSError as error:
            yield Damage(member.offset, f"in {member.name}: {error}", f"{index}:0:0")
    if not intact:
        yield Damage(
            file.seek(0, 2), "the ZIP directory at the end of the file is cut or corrupt", f"{len(members)}:0:0"
        )
    elif not members:
        yield Damage(0, "a ZIP file with no WARC file inside", "")


def _read_file(file: IO[bytes], name: str, index: int, place: Place, documents: bool) -> Iterator[Capture | Damage]:
    stream = open_stream(file, name, place)
    for record in read_records(stream):
        member, inner = record.place
        position = f"{index}:{member}:{inner}"
        if isinstance(record, ArchiveRecord):
            if capture := _make_capture(record, name, position, documents):
                yield capture
        elif stream.codec and inner and member:
            yield Damage(member, f"{record.cause} ({inner} bytes into what is unpacked from there)", position)
        elif stream.codec and inner:
            yield Damage(inner, f"{record.cause} (the offset counts unpacked bytes)", position)
        else:
            yield Damage(member + inner, record.cause, position)


def _make_capture(record: ArchiveRecord, name: str, position: str, documents: bool) -> Capture | None:
    """None for an archive's own bookkeeping: requests, logs, DNS look-ups, screenshots."""
    headers = record.headers
    skip = _why_no_content(record)
    if not skip and headers["warc-type"].lower() not in ("response", "resource"):
        return None
    url = headers.get("warc-target-uri", "")
    if url.startswith("<") and url.endswith(">"):  # as the grammar of WARC 1.0 had it, and wget writes it
        url = url[1:-1]
    response = _read_response(record)
    content_type = response.content_type
    if not url.lower().startswith(("http:", "https:")) and not (url and is_html(content_type, b"")):
        return None
    failure = None
    if not skip:
        skip = None if record.damage and not response.body else _why_no_page(response, url)
        skip = None if documents and skip == DOCUMENT else skip
        failure = None if skip else _why_not_whole(record, response)
    date = headers.get("warc-date")
    # Record IDs alone will not do: ARC has none, and some tools repeat them.
    identity = f"{name}\n{position}\n{headers.get('warc-record-id')}\n{url}\n{date}\n{headers['content-length']}"
    return Capture(
        url=escape_controls(url),
        date=date,
        capture_id=hashlib.blake2b(identity.encode(errors="replace"), digest_size=12).hexdigest(),
        status=response.status,
        content_type=content_type,
        content_encoding=response.encoding,
        chunked=response.chunked,
        body=b"" if skip or failure else response.body,
        skip=skip,
        failure=failure,
        position=position,
        robots_headers=tuple(response.headers.get("x-robots-tag", "").splitlines()),
    )


def _read_response(record: ArchiveRecord) -> _Response:
    block, at = record.block, 0
    while line := _STATUS_LINE.match(block, at):
        end = HEAD_END.search(block, line.end(), MAX_HEAD_BYTES)
        at = end.end() if end else len(block)
        if (status := int(line[2])) >= 200 or not _STATUS_LINE.match(block, at):
            return _Response(status, parse_headers(block[line.start(1) : min(at, MAX_HEAD_BYTES)]), block[at:])
    # A resource record, or a server that sent no headers.
    content_type = record.headers.get("content-type", "application/http")
    headers = {} if content_type.startswith("application/http") else {"content-type": content_type}
    return _Response(200, headers | {"x-robots-tag": record.headers.get("x-robots-tag", "")}, block)


def _why_no_content(record: ArchiveRecord) -> str | None:
    kind, content_type = record.headers["warc-type"].lower(), record.headers.get("content-type", "")
    if kind == "revisit":
        return "revisit"
    if SHELL_FIELD.lower() in record.headers:
        return "a shell that was rendered"
    if kind == "conversion":
        return WET if content_type.startswith("text/plain") else "a converted copy"
    if kind == "metadata" and content_type.startswith("application/json") and b'"Envelope"' in record.block:
        return WAT
    return None


def _why_no_page(response: _Response, url: str) -> str | None:
    if response.status not in _WITH_CONTENT:
        return f"status {response.status}"
    content_type, body = response.content_type, response.body
    # Decoding is the pool's work. It is done here only for the rare body that may be empty or has no type.
    if len(body) < 64 or not declares_type(content_type):
        with suppress(PageError):
            body = decode_body(body, response.encoding, response.chunked)
    if not body or body.isspace():
        return "empty"
    name = f"{url} {response.headers.get('content-disposition', '')}"
    if is_document(content_type, name, _first_bytes(response, body, content_type)):
        return DOCUMENT
    return None if is_html(content_type, body) else "not HTML"


def _first_bytes(response: _Response, body: bytes, content_type: str | None) -> bytes:
    """A download script often sends a document as octet-stream, which the server may have packed."""
    if (response.chunked or response.encoding) and _DOWNLOAD_TYPE.search(content_type or ""):
        with suppress(PageError):
            body = decode_body(response.body, response.encoding, response.chunked)
    return body[:SNIFFED_BYTES]


def _why_not_whole(record: ArchiveRecord, response: _Response) -> str | None:
    if record.damage:
        return f"damaged in the archive: {record.damage}"
    if len(response.body) > MAX_BODY_BYTES or len(record.block) < int(record.headers["content-length"]):
        return too_large()
    if "warc-truncated" in record.headers:
        return f"cut short when it was archived ({record.headers['warc-truncated'][:20]})"
    if "warc-segment-number" in record.headers:
        return "split over several records, which are not joined"
    # A chunked or compressed body shows its own end when it is decoded.
    promised = response.headers.get("content-length", "")
    is_short = re.fullmatch("[0-9]{1,15}", promised) and int(promised) > len(response.body)
    is_plain = not response.chunked and (response.encoding or "identity").lower() == "identity"
    if is_short and is_plain and not ends_whole(response.body):
        return "cut short when it was archived (shorter than its Content-Length)"
    return None
