"""Cuts a record along its headings into rows for a search index or a language model."""

import hashlib
import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from typing import NamedTuple, TypedDict
from urllib.parse import quote

from mainblock.pipelines.export.cutting import FENCED_CODE, cut_markdown
from mainblock.pipelines.export.markdown import markdown_of
from mainblock.pipelines.record import Heading, Record

_ID_BYTES = 16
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
    path: list[Heading]  # from the outermost heading down to its own
    markdown: str


def cut_record(record: Record, size: int) -> list[Chunk]:
    """A heading with nothing under it but subsections opens the first of those, if there is room."""
    copies: Counter[str] = Counter()
    chunks: list[Chunk] = []
    bare_path: list[Heading] = []  # of the section before, if that was only a heading
    for path, markdown in _sections(record):
        headings = [heading["text"] for heading in path]
        url = _with_anchor(record["url"], path)
        for piece in cut_markdown(markdown, size):
            # The id says nothing of the piece's place in the page, so edits elsewhere leave it alone.
            identity = "\0".join([record["url"] or "", *headings, piece])
            copies[identity] += 1
            digest = hashlib.sha256(f"{copies[identity]} {identity}".encode()).digest()[:_ID_BYTES]
            if bare_path and bare_path == path[:-1] and len(chunks[-1]["markdown"]) + len(piece) + 2 <= size:
                piece = f"{chunks.pop()['markdown']}\n\n{piece}"
            bare_path = path if "\n" not in markdown and len(markdown) <= size else []
            chunks.append(Chunk(id=digest.hex(), url=url, title=record["title"], headings=headings, markdown=piece))
    return chunks


def _sections(record: Record) -> Iterator[_Section]:
    markdown = f"\n{markdown_of(record)}"  # A pattern that starts with a line end is found far sooner than `^`.
    known: dict[str, deque[Heading]] = defaultdict(deque)
    for heading in record.get("headings") or ():
        known[_NOT_LETTERS.sub("", heading["text"])].append(heading)
    path: list[Heading] = []
    start = 0
    for match in _HEADING.finditer(markdown):
        if not match["marks"]:
            continue
        # Pairing by text, not by place, holds for joined pages too, and for records from before `headings`.
        text = _INLINE_MARKUP.sub(lambda markup: markup[1] or markup[2] or "", match["text"])
        alike = known[_NOT_LETTERS.sub("", text)]
        heading = alike.popleft() if alike else Heading(level=len(match["marks"]), text=text, anchor=None)
        if not match["nested"]:
            if before := markdown[start : match.start()].strip("\n"):
                yield _Section(path, before)
            path = [*(outer for outer in path if outer["level"] < heading["level"]), heading]
            start = match.start()
    if last := markdown[start:].strip("\n"):
        yield _Section(path, last)


def _with_anchor(url: str | None, path: list[Heading]) -> str | None:
    """A section without an anchor takes that of the one around it. A route behind `#` is part of the address."""
    anchor = next((heading["anchor"] for heading in reversed(path) if heading["anchor"]), None)
    return f"{url}#{quote(anchor, _KEPT_IN_ANCHOR)}" if url and anchor and "#" not in url else url
