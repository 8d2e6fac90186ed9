"""When a page or a post was published."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from models.metadata.dates import date_in_path, find_dates, read_date
from models.metadata.declared import Declared
from models.metadata.places import Places, block_at, elements_in, is_apart, lines_in
from models.metadata.words import any_of
from models.page import Page

PUBLISHED, UNLABELLED, UPDATED, OTHER = range(4)
_DATE_CLASS = re.compile(r"date|time|publish|posted", re.I)
_DATE_ATTRIBUTES = ("datetime", "content", "title", "data-time", "data-timestamp", "data-date")
_SENTENCE_WORDS = 7


class Shown(NamedTuple):
    kind: int
    block: int
    element: int
    iso: str


def read_published(declared: Declared, page: Page, places: Places, locale: str) -> str | None:
    """The date of the last change stands in only where the page gives no other."""
    return next(filter(None, _candidates(declared, page, places, locale)), None)


def _candidates(declared: Declared, page: Page, places: Places, locale: str) -> Iterator[str | None]:
    yield from (read_date(value, locale) for value in declared.published)
    updated = []
    for blocks in (places.below, places.above, None, places.end):
        if blocks is None:
            yield date_in_path(declared.url)
            yield from (read_date(value, locale) for value in declared.dated)
            continue
        for shown in sorted(_shown(page, blocks, locale)):
            if shown.kind != OTHER and not is_apart(page, shown.element, places.anchors):
                if shown.kind == UPDATED:
                    updated.append(shown.iso)
                else:
                    yield shown.iso
    yield from updated
    yield from (read_date(value, locale) for value in declared.modified)


def read_posted(page: Page, around: list[range]) -> str | None:
    """A user's card has dates too, so the last one before the text wins, or else the first one after it."""
    locale = page.document.root.get("lang", "").lower()
    before, after = around
    for blocks, direction in ((before, -1), (after, 1)):
        if found := [shown for shown in _shown(page, blocks, locale) if shown.kind < UPDATED]:
            return min(found, key=lambda shown: (shown.kind, direction * shown.block)).iso
    return None


def _shown(page: Page, blocks: range, locale: str) -> Iterator[Shown]:
    """The dates in these blocks' text and markup."""
    seen = set()
    for block, line in lines_in(page, blocks):
        line, start = line.replace("\t", " "), 0
        for date in find_dates(line, locale):
            label = line[start : date.start]
            if date.start == 0 and block and len(page.texts[block - 1]) < 25:
                label = page.texts[block - 1]
            kind = _kind(label)
            if kind == UNLABELLED and _is_sentence(line, date.end - date.start):
                kind = OTHER
            yield Shown(kind, block, int(page.leaf[block]), date.iso)
            seen.add(block)
            start = date.end
    for index in elements_in(page, blocks):
        element = page.tree.elements[index]
        if element.tag in ("time", "abbr", "relative-time") or _DATE_CLASS.search(page.classes[index]):
            values = (read_date(value, locale) for name in _DATE_ATTRIBUTES if (value := element.get(name)))
            if (iso := next(filter(None, values), None)) and (block := block_at(page, index)) not in seen:
                yield Shown(_kind(f"{element.get('itemprop')} {page.texts[block][:25]}"), block, index, iso)


def _is_sentence(line: str, date_length: int) -> bool:
    if "，" in line or "。" in line:
        return True
    return sum(word.islower() for word in line.split()) >= _SENTENCE_WORDS


def _kind(label: str) -> int:
    """What the last telling word before a date says of it."""
    matches = list(_labels().finditer(label[-40:].lower()))
    return (PUBLISHED, UPDATED, OTHER)[(matches[-1].lastindex or 1) - 1] if matches else UNLABELLED


@cache
def _labels() -> re.Pattern[str]:
    return re.compile("|".join(f"({any_of(key)})" for key in ("published", "updated", "not published")))
