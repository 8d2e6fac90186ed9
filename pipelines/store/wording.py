"""What a version of a page says, and whether two versions differ in a way that a reader would call a change.

Two records of a page can differ although its content does not: another release, other options, a newly learned
template or a new menu may move the edge of the main block. So the whole page's text is kept beside the main text, and
a line is new only if the old page did not show it anywhere.
"""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from html import unescape
from typing import Self
from urllib.parse import unquote_to_bytes

import orjson
from isal import isal_zlib

from mainblock.models.page.urls import resolve
from mainblock.pipelines.record import MainBlock, Record
from mainblock.pipelines.store.rows import hash_body

LONGEST_PAGE_TEXT = 300_000
"""Of a longer page only the main text is kept, since looking for its lines would take too long."""
_SENTENCE_BYTES = 40
_LENGTH_NOISE = 10  # characters by which two releases may measure the same element differently

_MARKDOWN = re.compile(r"(?m)^[\s>]*(?:#+|[-*]|\d+\.) |^(?:```.*|[-:| ]+)$|!\[.*?\]\(.*?\)|\]\(.*?\)|\\(.)|[*`|\[]")
_SENTENCE_END = re.compile(r"[.。!！?？।؟][\"”’)）]?$")
# Parts of a download's URL that are made anew for each visitor.
_TICKET = re.compile(
    r"(?i)[;?&](?:jsessionid|phpsessid|_|t|ts|timestamp|token|expires|signature|auth_key|x-amz-[\w-]+|utm_\w+)=[^&?]*"
)


@dataclass(frozen=True)
class Wording:
    url: str
    is_topic: bool
    title: str
    text: str
    attachments: dict[str, str]
    """The name of each attached URL."""
    page_text: str | None = None
    """All the text of the page, menus too. None for a document, a very long page, or a record of format 1."""
    page_links: list[str] | None = None
    main_block: MainBlock | None = None

    @classmethod
    def of(cls, record: Record, page_text: str | None = None, page_links: list[str] | None = None) -> Self:
        text = record["text"] or _plain_text(record)
        names = dict(zip(record["attachments"], record["attachment_names"], strict=False))
        attachments = {url: names.get(url, "") for url in record["attachments"]}
        if page_text and len(page_text) > LONGEST_PAGE_TEXT:
            page_text = None
        url, title = record["url"] or "", record["title"] or ""
        return cls(url, record["is_topic"], title, text, attachments, page_text, page_links, record["main_block"])

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        return cls(**orjson.loads(isal_zlib.decompress(packed)))

    def pack(self) -> bytes:
        return isal_zlib.compress(orjson.dumps(self), isal_zlib.ISAL_BEST_SPEED)

    def lines(self, unlike: Self) -> list[str]:
        """The lines of the main text, without the counters that differ from the other version's."""
        return _without_counters(self.text.splitlines(), spared=set(unlike.text.splitlines()))

    def shows_elsewhere(self, lines: Sequence[str]) -> bool:
        """Whether the page has all these lines, and its main text none."""
        page_text, text = _squeeze(self.page_text or ""), _squeeze(self.text)
        return all(line in page_text and line not in text for line in map(_squeeze, lines))

    def files(self) -> dict[str, str]:
        """The attached URLs by their addresses."""
        return {address_of(url): url for url in self.attachments}

    def digest(self) -> str:
        """Equal digests prove that nothing has changed. Different ones prove nothing."""
        from mainblock.pipelines.store.counters import EDGE_LINES

        lines = self.text.split("\n")
        start, rest = lines[:EDGE_LINES], lines[EDGE_LINES:]
        # To look for counters in every line would cost too much.
        edges = _without_counters(start + rest[-EDGE_LINES:])
        return hash_body(orjson.dumps([self.title, edges, rest[:-EDGE_LINES], sorted(self.files())]))


def _without_counters(lines: Sequence[str], spared: Container[str] = ()) -> list[str]:
    # This loads NumPy, which a crawl's main process can do without until a page differs.
    from mainblock.pipelines.store.counters import without_counters

    return without_counters(lines, spared)


def _plain_text(record: Record) -> str:
    """Roughly the `text` of a record that format 1 stored without it."""
    if record["markdown"]:
        return _MARKDOWN.sub(r"\1", record["markdown"])
    return unescape(re.sub("<[^>]*>", "", (record["xhtml"] or "").partition("<body")[2].partition(">")[2]))


def address_of(url: str) -> str:
    """What stays the same in all spellings of a file's URL."""
    path, _, query = _TICKET.sub("&", url.partition("#")[0]).replace("?", "&").partition("&")
    return unquote_to_bytes(" ".join([path, *sorted(filter(None, query.split("&")))])).decode("latin-1")


def is_same(old: Wording, new: Wording, is_redated: bool = False) -> bool:
    """`is_redated` says that the server's validators have changed, which helps where the old page's text is lacking."""
    if old.page_text is None and new.page_text is not None:
        return _seems_same(old, new, is_redated)
    old_page, new_page = _squeeze(old.page_text or ""), _squeeze(new.page_text or "")
    old_lines, new_lines = old.lines(unlike=new), new.lines(unlike=old)
    if not _has_same_title(old.title, new.title, old_page, new_page):
        return False
    if not (_has_links(new, old) and _has_links(old, new)):
        return False
    if old_lines == new_lines or (old_page and old_page == new_page):
        return True
    return _shows(new_page, old_lines, new_lines) and _shows(old_page, new_lines, old_lines)


def _seems_same(old: Wording, new: Wording, is_redated: bool) -> bool:
    """Of the old page we have only its record. That shows what has gone, while additions must be inferred."""
    new_page, old_lines, new_lines = _squeeze(new.page_text or ""), old.lines(unlike=new), new.lines(unlike=old)
    # Format 1 resolved other links than these differently.
    plain_links = {url: "" for url in old.attachments if url.isascii() and "\\" not in url}
    if not _shows(new_page, old_lines, new_lines) or not _has_links(new, replace(old, attachments=plain_links)):
        return False
    if is_redated and old.title != new.title and _squeeze(old.title) not in new_page:
        return False
    old_text = "".join(map(_squeeze, old_lines))
    added = [line for line in new_lines if _squeeze(line) not in old_text]
    before, after = old.main_block, new.main_block
    if not (added and before and after):
        return True
    if before["xpath"] == after["xpath"]:
        return after["length"] - before["length"] <= (0 if is_redated else _LENGTH_NOISE)
    # A main block of one paragraph becomes another element when a second is added.
    may_have_grown = is_redated or len(old_lines) == 1
    has_new_sentence = any(len(line.encode()) >= _SENTENCE_BYTES and _SENTENCE_END.search(line) for line in added)
    return not (may_have_grown and has_new_sentence)


def _has_same_title(old: str, new: str, old_page: str, new_page: str) -> bool:
    """Another choice among headings that both pages show is no new title."""
    if _without_counters([old]) == _without_counters([new]):
        return True
    shown = [(_squeeze(title) in old_page, _squeeze(title) in new_page) for title in (old, new)]
    return (True, True) in shown and all(before == after for before, after in shown) and bool(old_page)


def _has_links(page: Wording, other: Wording) -> bool:
    """Whether this page links all the other's attachments, be it outside its main block."""
    if not (missing := other.files().keys() - page.files().keys()):
        return True
    return missing <= {address_of(resolve(page.url, href) or "") for href in page.page_links or ()}


def _shows(page_text: str, lines: list[str], own_lines: list[str]) -> bool:
    """Whether a page shows all these lines in this order. `own_lines` are its main text."""
    own, position = set(own_lines), 0
    if not page_text:
        return False
    for line in lines:
        squeezed = _squeeze(line)
        if (found := page_text.find(squeezed, position)) >= 0:
            position = found + len(squeezed)
        elif line not in own or squeezed in page_text:
            return False
        # Otherwise the page has the line in another form than our text, as with merged cells or a formula.
    return True


def _squeeze(text: str) -> str:
    """Without what our text and the page's write differently: white space, and the marks of raised and lowered text."""
    return "".join(text.split()).replace("^", "").replace("_", "")
