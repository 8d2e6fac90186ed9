"""When a page or a post was published."""

import re
from collections.abc import Iterator
from datetime import date
from enum import IntEnum
from functools import cache
from typing import NamedTuple

import numpy as np

from models.characters import Character
from models.metadata.dates import date_in_path, find_dates, read_date
from models.metadata.declared import Declared
from models.metadata.places import MAX_LINE, Places, Stretch, block_at, is_own
from models.metadata.words import any_of
from models.page import Page
from models.tree import TAG_CODES, tag_set

_DATE_WORDS = ("date", "datum", "time", "publish", "posted")
_DATE_ATTRIBUTES = (b"datetime", b"content", b"title", b"data-time", b"data-timestamp", b"data-date")
_IS_TIME = tag_set("time abbr other")  # Custom elements, such as <relative-time>, are "other".
_DATELINE_END = re.compile(r"\)?\s?[-–—|:.)/]\s")
_MAX_FAR_BLOCKS = 60


class Kind(IntEnum):
    PUBLISHED = 0
    UNLABELLED = 1
    UPDATED = 2
    OTHER = 3


class Shown(NamedTuple):
    kind: Kind
    block: int
    element: int
    iso: str


def read_published(declared: Declared, page: Page, places: Places, locale: str) -> str | None:
    """The date of the last change stands in only where the page gives no other."""
    return next(filter(None, _candidates(declared, page, places, locale)), None)


def read_posted(before: Stretch, after: Stretch) -> str | None:
    """A user's card has dates too, so the last one before a post's text wins, or else the first one after it."""
    locale = before.page.document.root.get("lang", "").lower()
    for stretch, direction in ((before, -1), (after, 1)):
        if found := [shown for shown in _shown(stretch, locale) if shown.kind < Kind.UPDATED]:
            return min(found, key=lambda shown: (shown.kind, direction * shown.block)).iso
    return None


def _candidates(declared: Declared, page: Page, places: Places, locale: str) -> Iterator[str | None]:
    updated: list[str] = []

    def own(found: Iterator[Shown]) -> Iterator[str]:
        for kind, block, _, iso in sorted(found, key=lambda shown: shown[:2]):
            if kind == Kind.OTHER or not is_own(page, places, block):
                continue
            if kind == Kind.UPDATED:
                updated.append(iso)
            else:
                yield iso

    def read(values: list[str]) -> Iterator[str]:
        return filter(None, (read_date(value, locale) for value in values))

    if stated := next(read(declared.published), None):
        # Machines get the day in UTC, or the day on which the site was last built. Readers get the real one.
        near = Stretch(page, places.below.blocks[:6])
        found = list(_in_text(near, locale))
        if stated not in (shown.iso for shown in found):
            changed = set(read(declared.modified))
            yield from (iso for iso in own(iter(found)) if iso not in changed or _days(stated, iso) <= 1)
        yield stated
    yield from own(_shown(places.below, locale))
    yield from own(one for one in _shown(places.above, locale) if _is_with_headline(page, one, places))
    yield date_in_path(declared.url)
    yield from read(declared.dated)
    yield from own(_datelines(places.below, locale))
    yield from own(_shown(places.end, locale))
    yield from own(_far(page, places, locale))
    yield from updated
    yield from read(declared.modified)


def _shown(stretch: Stretch, locale: str) -> Iterator[Shown]:
    """The dates in some blocks' text and markup. Markup counts where the text is vague, as in "2 days ago"."""
    page = stretch.page
    found = list(_in_text(stretch, locale))
    yield from found
    dated = {shown.block for shown in found}
    for index in sorted({*stretch.with_tag(_IS_TIME), *stretch.with_class(_DATE_WORDS)}):
        element = page.tree.elements[index]
        values = (read_date(value, locale) for name in _DATE_ATTRIBUTES if (value := element.get(name)))
        if (block := block_at(page, index)) not in dated and (iso := next(filter(None, values), None)):
            yield Shown(_kind(f"{element.get('itemprop')} {page.texts[block][:25]}"), block, index, iso)


def _in_text(stretch: Stretch, locale: str) -> Iterator[Shown]:
    page = stretch.page
    for block, line in stretch.lines:
        if page.characters[block, Character.DIGIT] < 4 and "年" not in line:
            continue
        line, start = line.replace("\t", " "), 0
        for found in find_dates(line, locale):
            label = line[start : found.start]
            if not found.start and block and _is_label(page, block - 1):
                label = page.texts[block - 1]
            kind = _kind(label)
            if kind == Kind.UNLABELLED and _is_sentence(line):
                kind = Kind.OTHER
            yield Shown(kind, block, int(page.leaf[block]), found.iso)
            start = found.end


def _datelines(below: Stretch, locale: str) -> Iterator[Shown]:
    """A date that opens the headline or the text and is set off from it: "Berlin, 18 March 2025 – The ..."."""
    page = below.page
    for block in range(max(0, below.blocks.start - 1), below.blocks.stop)[:6]:
        text = page.texts[block][:60]
        for found in find_dates(text, locale):
            opening = text[: found.start].rstrip()
            is_set_off = _DATELINE_END.match(text, found.end) or (block < below.blocks.start and not opening)
            if (
                is_set_off
                and len(opening) < 25
                and (not opening or opening[-1] in ",(/|" or "|" in text[found.end :][:2])
            ):
                yield Shown(Kind.UNLABELLED, block, int(page.leaf[block]), found.iso)


def _far(page: Page, places: Places, locale: str) -> Iterator[Shown]:
    """Anywhere after the headline, a date counts if it is said or marked to be one, and is the only such."""
    is_line = (page.characters[:, Character.DIGIT] >= 5) & (page.length < MAX_LINE) & (page.link_share < 1)
    is_line[: places.below.blocks.stop] = False
    found = []
    for block in np.flatnonzero(is_line)[:_MAX_FAR_BLOCKS].tolist() if places.anchors else []:
        if next(find_dates(page.texts[block], locale), None):
            for shown in _in_text(Stretch(page, range(block, block + 1)), locale):
                is_marked = page.tree.tags[shown.element] == TAG_CODES["time"] or _names_date(
                    page.classes[shown.element]
                )
                if shown.kind != Kind.UNLABELLED or is_marked:
                    found.append(shown)
    for kind in (Kind.PUBLISHED, Kind.UNLABELLED, Kind.UPDATED):
        if len({shown.iso for shown in found if shown.kind == kind}) == 1:
            yield from (shown for shown in found if shown.kind == kind)


def _is_with_headline(page: Page, shown: Shown, places: Places) -> bool:
    """Above the headline, a bare date may be today's, in the site's masthead."""
    if shown.kind != Kind.UNLABELLED:
        return True
    shared = page.tree.common_ancestor(shown.element, places.anchors[0])
    is_whole_page = page.first_block[shared] == 0 and page.stop_block[shared] == len(page.texts)
    has_menu_between = page.links[shown.block + 1 : places.above.blocks.stop].sum() > 2
    return not has_menu_between and (not is_whole_page or page.tree.tags[shared] == TAG_CODES["article"])


def _days(start: str, end: str) -> int:
    return (date.fromisoformat(end) - date.fromisoformat(start)).days


def _is_label(page: Page, block: int) -> bool:
    return bool(page.length[block] < 25 and not page.links[block] and not page.characters[block, Character.DIGIT])


def _is_sentence(line: str) -> bool:
    if "。" in line or line.count("，") > 1:
        return True
    return sum(word.islower() for word in line.partition("(")[0].split()) >= (4 if line.endswith((".", ":")) else 7)


def _kind(label: str) -> Kind:
    """What the last telling word before a date says of it."""
    matches = list(_labels().finditer(label[-32:].lower()))
    return Kind[matches[-1].lastgroup or ""] if matches else Kind.UNLABELLED


@cache
def _labels() -> re.Pattern[str]:
    return re.compile(
        f"(?P<PUBLISHED>{any_of('published')})|(?P<UPDATED>{any_of('updated')})|(?P<OTHER>{any_of('not published')})"
    )


def _names_date(classes: str) -> bool:
    return any(word in classes.lower() for word in _DATE_WORDS)
