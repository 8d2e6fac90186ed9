"""Cuts a record along its headings into rows for a search index or a language model."""

import hashlib
import re
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import NamedTuple, TypedDict
from urllib.parse import quote

from mainblock.pipelines.export.cutting import FENCED_CODE, cut_markdown
from mainblock.pipelines.export.markdown import markdown_of
from mainblock.pipelines.record import Heading, Record

_ID_DIGITS = 32
# Code is matched only to be passed over. A heading inside a list or a quote starts no section.
_HEADING = re.compile(rf"\n(?:{FENCED_CODE}|(?P<nested>[->\d. ]*)(?P<marks>#{{1,6}}) (?P<text>.*))", re.MULTILINE)
_INLINE_MARKUP = re.compile(r"\\(.)|`+ ?(.*?) ?`+|\]\([^\s)]*\)|</?su[bp]>|~~|[*\[]")
_NOT_LETTERS = re.compile(r"[\W_]+")
_KEPT_IN_ANCHOR = "!$%&'()*+,/:;=?@"


class Chunk(TypedDict):
    id: str
    url: str | None
    title: str | None
    headings: list[str]
    markdown: str


class _Section(NamedTuple):
    headings: list[str]  # from the outermost one down to its own
    url: str | None
    markdown: str = ""
    level: int = 0


def cut_record(record: Record, size: int) -> list[Chunk]:
    """A heading with nothing under it but subsections opens the first of those, if there is room."""
    copies: dict[str, int] = {}
    chunks: list[Chunk] = []
    bare: list[str] = []  # the headings of the section before, if that was only a heading
    for headings, url, markdown, _ in _sections(record):
        # The id says nothing of a piece's place in the page, so edits elsewhere leave it alone.
        place = "\0".join([record["url"] or "", *headings, ""])
        for piece in cut_markdown(markdown, size):
            id_ = _hash(place + piece)
            copies[id_] = copy = copies.get(id_, 0) + 1
            id_ = id_ if copy == 1 else _hash(f"{copy} {id_}")
            if bare and bare == headings[:-1] and len(chunks[-1]["markdown"]) + len(piece) + 2 <= size:
                piece = f"{chunks.pop()['markdown']}\n\n{piece}"
            bare = headings if "\n" not in markdown and len(markdown) <= size else []
            chunks.append({"id": id_, "url": url, "title": record["title"], "headings": headings, "markdown": piece})
    return chunks


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:_ID_DIGITS]


def _sections(record: Record) -> Iterator[_Section]:
    markdown = f"\n{markdown_of(record)}"  # A pattern that starts with a line end is found far sooner than `^`.
    known = _Headings(record.get("headings") or [])
    around = [_Section([], record["url"])]  # the sections that are open, from the whole page inwards
    start = 0
    for match in _HEADING.finditer(markdown):
        nested, marks, text = match.group("nested", "marks", "text")
        if not marks:
            continue
        heading = known.take(text, len(marks))
        if nested:
            continue
        if before := markdown[start : match.start()].strip("\n"):
            yield _Section(around[-1].headings, around[-1].url, before)
        while around[-1].level >= heading["level"]:
            around.pop()
        # A section without an anchor takes that of the one around it.
        url = _with_anchor(record["url"], heading["anchor"]) if heading["anchor"] else around[-1].url
        around.append(_Section([*around[-1].headings, heading["text"]], url, level=heading["level"]))
        start = match.start()
    if last := markdown[start:].strip("\n"):
        yield _Section(around[-1].headings, around[-1].url, last)


class _Headings:
    """Pairs Markdown's headings with the record's by their text, which holds for joined pages and older records too."""

    def __init__(self, headings: list[Heading]) -> None:
        self._letters = {heading["text"]: _NOT_LETTERS.sub("", heading["text"]) for heading in headings}
        self._unused: dict[str, deque[Heading]] = defaultdict(deque)
        for heading in headings:
            self._unused[self._letters[heading["text"]]].append(heading)

    def take(self, text: str, level: int) -> Heading:
        if (letters := self._letters.get(text)) is None:
            text = _INLINE_MARKUP.sub(lambda markup: markup[1] or markup[2] or "", text)
            letters = _NOT_LETTERS.sub("", text)
        alike = self._unused.get(letters)
        return alike.popleft() if alike else Heading(level=level, text=text, anchor=None)


def _with_anchor(url: str | None, anchor: str) -> str | None:
    """A route behind `#` is part of the address."""
    return f"{url}#{quote(anchor, _KEPT_IN_ANCHOR)}" if url and "#" not in url else url
