"""Runs in the pool: finds a page's links, and the marks by which traps are told."""

import hashlib
import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, Self
from urllib.parse import parse_qsl

import orjson
from isal import isal_zlib
from lxml import etree

from mainblock.crawler.site.urls import path_of, resolve
from mainblock.models.errors import PageError
from mainblock.models.page.document import Document
from mainblock.pipelines.record import Record

MAX_LINKS = 100_000
REDIRECT_WITHIN_SECONDS = 10

_REFRESH = re.compile(r"""\s*(\d{1,9})[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)
_ANCHORS = etree.XPath("//a/@href", smart_strings=False)
# Numbers, dates and hexadecimal tokens are what an endless site varies.
_COUNTING = b"0123456789abcdefABCDEF"
_NUMBER = re.compile(r"\d[\d.,:]*")
_YEAR = re.compile(r"[12]\d{3}")


class Findings(NamedTuple):
    """Stored with the page, so that a later pass can go on behind it after a 304."""

    links: list[str]
    feeds: list[str]
    refresh: str | None
    """Where the page sends a browser at once."""
    text: int
    """A hash of the page's text."""
    words: int
    """A hash of its own words: without anchor text, numbers or what it repeats from its URL."""
    figures: Sequence[int] = ()
    """Two hashes that share out the numbers in its data tables, so that a lone counter changes only one of them."""

    def pack(self) -> bytes:
        return isal_zlib.compress(orjson.dumps(tuple(self)), 1)

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        return cls(*orjson.loads(isal_zlib.decompress(packed)))


def survey(document: Document, analyse: Callable[[], Record]) -> tuple[Record, bytes]:
    links, feeds, refresh = find_links(document)
    record = analyse()
    text, words = _marks(document, record)
    return record, Findings(links, feeds, refresh, text, words, _figures(record)).pack()


def find_links(document: Document) -> tuple[list[str], list[str], str | None]:
    """The distinct HTTP(S) URLs that a page leads to, its feeds, and where it refreshes to."""
    hrefs: list[str] = _ANCHORS(document.root)
    feeds: list[str] = []
    refreshes: list[str] = []
    for element in document.root.iter("area", "frame", "iframe", "link", "meta"):
        if element.tag == "meta":
            if element.get("http-equiv", "").lower() == "refresh" and (
                to := _REFRESH.match(element.get("content", ""))
            ):
                is_at_once = int(to[1]) <= REDIRECT_WITHIN_SECONDS and next(element.iterancestors("noscript"), 0) == 0
                (refreshes if is_at_once else hrefs).append(to[2])
        elif element.tag != "link":
            hrefs.append(element.get("href") or element.get("src") or "")
        elif element.get("type", "").lower().startswith(("application/rss", "application/atom")):
            feeds.append(element.get("href", ""))
        elif element.get("rel", "").lower() in ("next", "prev"):
            hrefs.append(element.get("href", ""))
    if len(hrefs) > MAX_LINKS:
        raise PageError(f"the page has more than {MAX_LINKS:,} links")
    refresh = next(iter(_resolve_all(document, refreshes)), None)
    return _resolve_all(document, hrefs), _resolve_all(document, feeds), refresh


def _resolve_all(document: Document, hrefs: Iterable[str]) -> list[str]:
    base, encoding = document.base_url or "", document.encoding
    # A link is looked up under as little of the base as it depends on, so a site's menus are resolved only once.
    root = resolve(base, "/") or base
    folder = resolve(base, "./") or base
    urls = []
    for href in dict.fromkeys([href.partition("#")[0].strip() for href in hrefs]):
        if href:
            needed = root if href.startswith(("/", "http://", "https://")) else base if href[0] in "?;" else folder
            urls.append((_cached_resolve if len(href) < 500 else resolve)(needed, href, encoding))
    return [url for url in dict.fromkeys(urls) if url]


_cached_resolve = lru_cache(maxsize=20_000)(resolve)


def _marks(document: Document, record: Record) -> tuple[int, int]:
    if main_text := record["is_topic"] and (record["text"] or record["markdown"] or record["xhtml"]):
        text = words = main_text.encode()
    else:
        etree.strip_elements(document.root, "script", "style", with_tail=False)
        text = etree.tostring(document.root, method="text", encoding="utf-8")
        etree.strip_elements(document.root, "a", with_tail=False)
        words = etree.tostring(document.root, method="text", encoding="utf-8")
    path, _, query = path_of(document.url or "").partition("?")
    echoes = {path, query, *(part for pair in parse_qsl(query)[:20] for part in pair)}
    for echo in sorted(echoes, key=lambda echo: (-len(echo), echo)):
        words = words.replace(echo.encode(), b"") if len(echo) > 2 else words
    return _hash(text), _hash(words.translate(None, _COUNTING))


def _figures(record: Record) -> list[int]:
    """Without its year, a calendar's grid soon repeats itself, but a price table does not."""
    cells = " ".join([" ".join(row) for table in record["tables"] for row in table["rows"]])
    numbers = _NUMBER.findall(_YEAR.sub("", cells))
    return [_hash(" ".join(numbers[start::2]).encode()) for start in (0, 1)] if numbers else []


def _hash(text: bytes) -> int:
    return int.from_bytes(hashlib.sha1(text, usedforsecurity=False).digest()[:7])
