"""Makes one record of an article or thread that is split over several pages."""

import re
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import takewhile, zip_longest
from operator import eq

import orjson
from lxml import etree
from w3lib.url import canonicalize_url

from mainblock.models.content.fingerprint import fingerprint
from mainblock.pipelines.export.scratch import scratch_database
from mainblock.pipelines.record import Record

_PAGE_NUMBER = re.compile(
    r"\b(?:page|seite|p[aá]gina|strona|sayfa|страница|стр\.?)\s*\d+(?:\s*(?:/|\w{2,3}\s)\s*\d+)?"
    r"|第\s*[\d一二三四五六七八九十]+\s*[页頁]|\d+\s*ページ目?"
    r"|[(（\[【]\s*(?:\d{1,3}(?:\s*/\s*\d+)?|[一二三四五六七八九十])\s*[)）\]】]|(?:_|\s[-–|]\s)\d{1,3}$"
)
_SCHEMA = """
    CREATE TABLE targets (crawl TEXT, url TEXT, PRIMARY KEY (crawl, url)) WITHOUT ROWID;
    CREATE TABLE pages (id INTEGER PRIMARY KEY, crawl TEXT, url TEXT, next TEXT, time REAL, subject TEXT);
    CREATE INDEX by_url ON pages (crawl, url, time);
    CREATE TABLE records (id INTEGER PRIMARY KEY, record BLOB);
    CREATE TABLE links (id INTEGER PRIMARY KEY, next INTEGER);
    CREATE TABLE written (id INTEGER PRIMARY KEY);
"""
# An archive may hold many captures of the next page: these are the nearest before and after in time.
_NEAREST = """
    SELECT * FROM (SELECT ?3 - time, id, subject FROM pages WHERE crawl = ?1 AND url = ?2 AND time < ?3
                   ORDER BY time DESC LIMIT 1)
    UNION ALL
    SELECT * FROM (SELECT time - ?3, id, subject FROM pages WHERE crawl = ?1 AND url = ?2 AND time >= ?3
                   ORDER BY time LIMIT 1)
    ORDER BY 1, 2 LIMIT 1
"""


def join_pages(
    read: Callable[[], Iterable[tuple[str, Record]]], counts: Counter[str], identify: Callable[[str], str | None] = str
) -> Iterator[Record]:
    """`read` gives each record with its crawl, and is called twice. `identify` is how the crawl tells URLs apart."""
    with scratch_database(_SCHEMA) as database:
        targets = ((crawl, _key(record["next_page"], identify)) for crawl, record in read() if record["next_page"])
        database.executemany("INSERT OR IGNORE INTO targets VALUES (?, ?)", targets)
        for crawl, record in read():
            url, following = _key(record["url"], identify), _key(record["next_page"], identify)
            is_target = database.execute("SELECT 1 FROM targets WHERE crawl = ? AND url = ?", (crawl, url)).fetchone()
            if following or is_target:
                row = (crawl, url, following, record["fetched_at"], _subject(record["title"]))
                database.execute("INSERT INTO pages VALUES (NULL, ?, ?, ?, coalesce(julianday(?), 0), ?)", row)
                database.execute("INSERT INTO records VALUES (NULL, ?)", (orjson.dumps(record),))
            else:
                yield record
        _link(database)
        # First the first pages, then whatever they did not lead to, which can only be a loop.
        for (first,) in database.execute("SELECT id FROM pages ORDER BY id IN (SELECT next FROM links), id"):
            if not database.execute("SELECT 1 FROM written WHERE id = ?", (first,)).fetchone():
                pages = _follow(database, first)
                counts["joined"] += len(pages) - 1
                yield _merge(pages) if len(pages) > 1 else pages[0]


def _key(url: str | None, identify: Callable[[str], str | None]) -> str:
    with suppress(ValueError):
        url = url and canonicalize_url(identify(url) or url)
    return re.sub(r"^https?://(?:www\.)?", "", url or "")


def _subject(title: str | None) -> str:
    """A title without its page number and the page's own subheading behind that."""
    pieces = (re.sub(r"[\W_]+", " ", piece).strip() for piece in _PAGE_NUMBER.split((title or "").casefold()))
    return next(filter(None, pieces), "")


def _link(database: sqlite3.Connection) -> None:
    """`next_page` rests on one page's links. Here both pages are known, so the titles can confirm it."""
    for page, crawl, following, time, subject in database.execute("SELECT id, crawl, next, time, subject FROM pages"):
        if following and (nearest := database.execute(_NEAREST, (crawl, following, time)).fetchone()):
            shorter, longer = sorted((subject, nearest[2]), key=len)
            if not shorter or f" {shorter} " in f" {longer} ":
                database.execute("INSERT INTO links VALUES (?, ?)", (page, nearest[1]))


def _follow(database: sqlite3.Connection, page: int | None) -> list[Record]:
    chain: dict[int, Record] = {}
    while page is not None and page not in chain:
        database.execute("INSERT OR IGNORE INTO written VALUES (?)", (page,))
        query = "SELECT record, next FROM records LEFT JOIN links USING (id) WHERE id = ?"
        record, following = database.execute(query, (page,)).fetchone()
        chain[page], page = orjson.loads(record), following
    return list(chain.values())


def _merge(pages: list[Record]) -> Record:
    """The verdict, the metadata and `main_block` are the first page's."""
    joined = pages[0].copy()
    for name in ("title", "author", "published", "language"):
        joined[name] = next((page[name] for page in pages if page[name]), None)
    joined["text"] = _join_texts([page["text"] for page in pages], "\n")
    joined["markdown"] = _join_texts([page["markdown"] for page in pages], "\n\n")
    joined["xhtml"] = _join_xhtml([page["xhtml"] for page in pages if page["xhtml"]])
    joined["posts"] = _join_pieces([page["posts"] for page in pages])
    joined["tables"] = _join_pieces([page["tables"] for page in pages])
    joined["images"] = list(dict.fromkeys(url for page in pages for url in page["images"]))
    names = {url: name for page in pages for url, name in zip_longest(page["attachments"], page["attachment_names"])}
    joined["attachments"], joined["attachment_names"] = list(names), [name or "" for name in names.values()]
    # The record has the first page's URL, where a later page's anchors lead nowhere.
    later = [[heading | {"anchor": None} for heading in page["headings"]] for page in pages]
    joined["headings"] = pages[0]["headings"] + _join_pieces(later)[len(later[0]) :]
    joined["robots"] = list(dict.fromkeys(mark for page in pages for mark in page["robots"]))
    joined["next_page"] = pages[-1]["next_page"]
    joined["fingerprint"] = fingerprint(joined["text"] or joined["markdown"] or "")
    return joined


def _join_pieces[Piece](pages: list[list[Piece]]) -> list[Piece]:
    """Sites repeat the abstract, the opening post or the comments at the top of every page. They are kept once."""
    joined = pages[0].copy()
    for pieces in pages[1:]:
        joined += pieces[_count_repeated(pages[0], pieces) :]
    return joined


def _count_repeated[Piece](first: list[Piece], later: list[Piece]) -> int:
    return sum(takewhile(bool, map(eq, first, later, strict=False)))


def _join_texts(texts: list[str | None], separator: str) -> str | None:
    pages = [list(_paragraphs(text, separator)) for text in texts if text]
    return separator.join(_join_pieces(pages)) if pages else texts[0]


def _paragraphs(text: str, separator: str) -> Iterator[str]:
    """All from the first fence of code onward is one piece, so that half a fence is never dropped as a repeat."""
    before, fence, rest = text.partition("```")
    *whole, last = before.split(separator)
    yield from whole
    yield last + fence + rest


def _join_xhtml(documents: list[str]) -> str | None:
    if not documents:
        return None
    parser = etree.XMLParser(huge_tree=True)
    roots = [etree.fromstring(document, parser) for document in documents]
    body = roots[0][-1]
    pieces = [[etree.tostring(child) for child in root[-1]] for root in roots]
    for root, theirs in zip(roots[1:], pieces[1:], strict=True):
        body.extend(root[-1][_count_repeated(pieces[0], theirs) :])
    return etree.tostring(roots[0], encoding="unicode")
