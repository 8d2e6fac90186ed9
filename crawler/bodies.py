"""Undoes an HTTP body's chunking and compression.

Many archiving tools store a decoded body under its old headers, or the reverse, so the bytes decide and the headers
only say whether undecodable bytes are an error.
"""

import re
from collections.abc import Callable
from compression import zstd
from functools import partial
from typing import Any, cast

import brotli
from isal import isal_zlib

from mainblock.models.errors import PageError

MAX_BODY_BYTES = 32 * 2**20
MAX_SITEMAP_BYTES = 50 * 2**20  # what the sitemap protocol allows
GZIP_MAGIC = b"\x1f\x8b\x08"
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"

_MAX_LAYERS = 4
_HTML_TYPE = re.compile(r"(?:^|,)\W*(?:text/html|application/xhtml\+xml)\b", re.IGNORECASE)
_LISTED_VALUE = re.compile(r'(?:[^,"]|"[^"]*"?)+')
_MEDIA_TYPE = re.compile(r"\s*([\w.+*-]+/[\w.+*-]+)\s*(?:;|$)")
_CHARSET = re.compile(r";\s*charset=[^;]+", re.IGNORECASE)
_NO_TYPES = ("", "*/*", "no-type", "unknown", "unknown/unknown", "application/unknown")
_HTML_TAG = re.compile(rb"<(?:!doctype\s+html|html|head|body|title|meta|div|p|h1|table)[\s>]", re.IGNORECASE)
_MARKUP = re.compile(rb"\xef\xbb\xbf|\xff\xfe|\xfe\xff|[\s\0]*<")
_BINARY = re.compile(rb"[\x01-\x08\x0e-\x1a\x1c-\x1f]")
_OTHER_FORMATS = (b"%PDF-", b"WARC/", b"filedesc://", b"From: <Saved by", b"MIME-Version:")
_CHUNK_SIZE = re.compile(rb"([0-9A-Fa-f]{1,16})[ \t]*(?:;[^\r\n]{0,256})?\r?\n")
_LINE_END = re.compile(rb"\r?\n")
_ERRORS = (cast(type[Exception], isal_zlib.error), zstd.ZstdError, brotli.error)


def media_type(content_types: str) -> str | None:
    """The one type that several `Content-Type` values mean, by the Fetch Standard's "extract a MIME type"."""
    if "," not in content_types:
        return content_types or None
    found, charset = "", None
    for value in _LISTED_VALUE.findall(content_types):
        if (kind := _MEDIA_TYPE.match(value)) and kind[1] != "*/*":
            own_charset = _CHARSET.search(value)
            charset = own_charset or (charset if kind[1].lower() == found else None)
            found = kind[1].lower()
    return found + (charset[0] if charset else "") or None


def is_html(content_type: str | None, body: bytes) -> bool:
    """Go by the declared type, and by the decoded body's first bytes only when there is none."""
    if declares_type(content_type):
        return bool(_HTML_TYPE.search(content_type or ""))
    return bool(_MARKUP.match(body) and _HTML_TAG.search(body, 0, 2048))


def could_be_html(body: bytes) -> bool:
    """For a body that a user calls a page. It need not begin like one, but must not be plainly something else."""
    return bool(_MARKUP.match(body)) or not (body.startswith(_OTHER_FORMATS) or _BINARY.search(body, 0, 1024))


def too_large(limit: int = MAX_BODY_BYTES) -> str:
    return f"body larger than {limit / 2**20:g} MB"


def declares_type(content_type: str | None) -> bool:
    return (content_type or "").partition(";")[0].strip().lower() not in _NO_TYPES


def ends_whole(html: bytes) -> bool:
    """Whether a page that its framing calls short reached its end all the same."""
    return html[-256:].rstrip().lower().endswith(b"</html>")


def decode_body(
    body: bytes, content_encoding: str | None = None, chunked: bool = False, limit: int = MAX_BODY_BYTES
) -> bytes:
    """Return the page's own bytes, or raise PageError if they are cut, corrupt or past the limit."""
    if len(body) > limit:
        raise PageError(too_large(limit))
    whole = True
    if _CHUNK_SIZE.match(body):
        joined, complete = _join_chunks(body)
        if complete or chunked:
            body, whole = joined, complete
    declared = (content_encoding or "").strip().lower()
    for _ in range(_MAX_LAYERS):
        if (unpacked := _unpack(body, declared, limit)) is None:
            break
        (body, whole), declared = unpacked, ""
    else:
        raise PageError(f"body compressed {_MAX_LAYERS} or more times over")
    if not whole and not ends_whole(body):
        raise PageError("body cut short")
    return body


def _join_chunks(body: bytes) -> tuple[bytes, bool]:
    joined, at = bytearray(), 0
    while size := _CHUNK_SIZE.match(body, at):
        stop = size.end() + int(size[1], 16)
        if stop == size.end():
            return bytes(joined), True
        joined += body[size.end() : stop]
        if stop > len(body) or not (line_end := _LINE_END.match(body, stop)):
            break
        at = line_end.end()
    return bytes(joined), False


def _unpack(body: bytes, declared: str, limit: int) -> tuple[bytes, bool] | None:
    """Take off one layer of compression and say if it reached its end. None means that there is no layer."""
    try:
        if body.startswith(GZIP_MAGIC):
            return _unpack_members(body, GZIP_MAGIC, partial(isal_zlib.decompressobj, 31), limit)
        if body.startswith(ZSTD_MAGIC):
            return _unpack_members(body, ZSTD_MAGIC, zstd.ZstdDecompressor, limit)
    except _ERRORS as error:
        raise PageError("compressed body is corrupt") from error
    if _MARKUP.match(body):
        return None
    # These three have no magic number: only decoding to the very end proves one of them.
    for unpack in (partial(_inflate, 15), _unbrotli, partial(_inflate, -15)):
        try:
            if (unpacked := unpack(body, limit)) is not None:
                return unpacked, True
        except _ERRORS:
            continue
    if declared not in ("", "identity") and _BINARY.search(body, 0, 1024):
        raise PageError(f"compressed body ({declared[:20]}) is cut, corrupt or of an unknown kind")
    return None


def _unpack_members(body: bytes, magic: bytes, new_decoder: Callable[[], Any], limit: int) -> tuple[bytes, bool]:
    unpacked, at = bytearray(), 0
    while body.startswith(magic, at):
        decoder = new_decoder()
        # Fed in slices, so that a body of many members is not copied once for each of them.
        while not decoder.eof and (piece := body[at : at + 16384]):
            unpacked += decoder.decompress(piece, limit + 1 - len(unpacked))
            _check_size(len(unpacked), limit)
            at += len(piece) - len(decoder.unused_data)
        if not decoder.eof:
            return bytes(unpacked), False
    return bytes(unpacked), True


def _inflate(window_bits: int, body: bytes, limit: int) -> bytes | None:
    decoder = isal_zlib.decompressobj(window_bits)
    unpacked = decoder.decompress(body, limit + 1)
    _check_size(len(unpacked), limit)
    return unpacked if decoder.eof and not decoder.unused_data.strip() else None


def _unbrotli(body: bytes, limit: int) -> bytes | None:
    decoder = brotli.Decompressor()
    unpacked: bytes = decoder.process(body, output_buffer_limit=limit + 1)
    _check_size(len(unpacked), limit)
    return unpacked if decoder.is_finished() else None


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise PageError(f"{too_large(limit)} after decompression")
