"""When a page or a post was published."""

import re
from collections.abc import Iterable, Iterator
from datetime import date
from enum import IntEnum
from functools import cache
from typing import NamedTuple

import numpy as np

from mainblock.models.metadata.dates import FoundDate, date_in_path, find_dates, read_date
from mainblock.models.metadata.declared import Declared
from mainblock.models.metadata.places import (
    MAX_BLOCKS,
    MAX_LINE,
    Places,
    Stretch,
    block_at,
    is_fact_box,
    is_own,
    line_of,
)
from mainblock.models.page.characters import Character
from mainblock.models.page.tree import TAG_CODES, tag_set
from mainblock.models.page.walk import Page
from mainblock.models.words import any_of, phrases

_DATE_WORDS = ("date", "datum", "time", "publish", "posted")
_DATE_ATTRIBUTES = (b"datetime", b"content", b"title", b"data-time", b"data-timestamp", b"data-date")
_IS_TIME = tag_set("time abbr other")  # Custom elements, such as <relative-time>, are "other".
_IS_SPAN = tag_set("span")
_DATELINE_END = re.compile(r"\)?\s?[-–—|:.)/]\s")
_BEFORE_THE_WEB = "1990"
_MAX_FAR_BLOCKS = 60
_NEAR_BLOCKS = 6  # below the headline
_FEWEST_DIGITS, _FEWEST_FAR_DIGITS = 4, 5
_LABEL_LETTERS, _LABEL_REACH = 25, 32  # a label's length, and how far before its date it may start
_DATELINE_LETTERS, _PLACE_LETTERS = 60, 25
_MENU_LINKS = 3
_SENTENCE_WORDS, _ENDED_SENTENCE_WORDS, _SENTENCE_OPENING = 7, 4, 3  # in lower case
_REMARK = re.compile(r"\([^()]*\)?")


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
    is_sure: bool = False  # that it is the article's own


def read_published(declared: Declared, page: Page, places: Places, locale: str) -> str | None:
    """The date of the last change is not that of publication, so it never stands in."""
    if stated := next(_read(declared.published, locale), None):
        return _correct(stated, declared, page, places, locale)
    return next(filter(None, _undeclared(declared, page, places, locale)), None)


def read_posted(before: Stretch, after: Stretch) -> str | None:
    """A user's card has dates too, so the last one before a post's text wins, or else the first one after it."""
    locale = before.page.document.root.get("lang", "").lower()
    for stretch, direction in ((before, -1), (after, 1)):
        if found := [shown for shown in _shown(stretch, locale) if shown.kind < Kind.UPDATED]:
            return min(found, key=lambda shown: (shown.kind, direction * shown.block)).iso
    return None


def _correct(stated: str, declared: Declared, page: Page, places: Places, locale: str) -> str:
    """Machines may be told the day in UTC, or the day on which the site was last built. Readers get the real one."""
    near = [shown for shown in _in_text(places.below.opening(_NEAR_BLOCKS), locale) if shown.kind < Kind.UPDATED]
    if not near or any(shown.iso == stated for shown in near):
        return stated
    changed = set(_read(declared.modified, locale))
    for shown in sorted(near, key=_rank):
        is_same_moment = abs(date.fromisoformat(shown.iso) - date.fromisoformat(stated)).days == 1
        is_publication = shown.kind == Kind.PUBLISHED or shown.iso not in changed or is_same_moment
        if is_publication and is_own(page, places, shown.block):
            return shown.iso
    return stated


def _undeclared(declared: Declared, page: Page, places: Places, locale: str) -> Iterator[str | None]:
    """Where the date may stand, the surest places first. Each is read only if those before it had none."""

    def first(found: Iterable[Shown]) -> str | None:
        ranked = sorted((shown for shown in found if shown.kind < Kind.UPDATED), key=_rank)
        return next((shown.iso for shown in ranked if shown.is_sure or is_own(page, places, shown.block)), None)

    yield first(_shown(places.usual, locale))
    below = list(_shown(places.below, locale))
    yield first(shown for shown in below if shown.kind == Kind.PUBLISHED)
    # A date that is said to be the publication's beats a bare one, such as the day on which a notice was signed.
    facts = (shown for shown in _in_text(places.facts, locale) if shown.kind == Kind.PUBLISHED)
    yield first(shown for shown in facts if not _has_menu_before_headline(page, shown, places))
    yield first(below)
    yield first(shown for shown in _shown(places.above, locale) if _is_with_headline(page, shown, places))
    yield date_in_path(declared.url)
    yield from _read(declared.dated, locale)
    yield first(_datelines(places.below, locale))
    yield first(_shown(places.end, locale))
    yield first(_far(page, places, locale))


def _rank(shown: Shown) -> tuple[Kind, int]:
    return shown.kind, shown.block


def _read(values: list[str], locale: str) -> Iterator[str]:
    return filter(None, (read_date(value, locale) for value in values))


def _shown(stretch: Stretch, locale: str) -> Iterator[Shown]:
    """The dates in some blocks' text and markup. Markup counts where the text is vague, as in "2 days ago"."""
    if not stretch.blocks:
        return
    page = stretch.page
    found = list(_in_text(stretch, locale))
    yield from found
    dated = {shown.block for shown in found}
    if len(dated) == len(stretch.blocks):
        return
    spans = [] if found else stretch.with_tag(_IS_SPAN)
    vague = [span for span in spans if page.tree.elements[span].get(b"title", "")[:1].isdigit()]
    for index in sorted({*stretch.with_tag(_IS_TIME), *stretch.with_class(_DATE_WORDS), *vague}):
        if (block := block_at(page, index)) in dated:
            continue
        element = page.tree.elements[index]
        values = (read_date(value, locale) for name in _DATE_ATTRIBUTES if (value := element.get(name)))
        if iso := next(filter(None, values), None):
            yield Shown(_kind(f"{element.get('itemprop')} {page.texts[block][:_LABEL_LETTERS]}"), block, index, iso)


def _in_text(stretch: Stretch, locale: str) -> Iterator[Shown]:
    page = stretch.page
    blocks = stretch.blocks[:MAX_BLOCKS]
    for block, digits in enumerate(page.characters[blocks.start : blocks.stop, Character.DIGIT].tolist(), blocks.start):
        text = page.texts[block]
        if len(text) > MAX_LINE or (digits < _FEWEST_DIGITS and "年" not in text):
            continue
        line, start = line_of(page, block).replace("\t", " "), 0
        for found in find_dates(line, locale):
            label = line[start : found.start]
            if not found.start and block and _is_label(page, block - 1):
                label = page.texts[block - 1]
            yield Shown(kind_of_date(line, found, label), block, int(page.leaf[block]), found.iso)
            start = found.end


def kind_of_date(line: str, found: FoundDate, label: str | None = None) -> Kind:
    """What the words before a date say of it. One amid a sentence belongs to the story, unless they say otherwise."""
    kind = _kind(line[: found.start] if label is None else label)
    is_in_story = found.iso < _BEFORE_THE_WEB or is_sentence(line)
    return Kind.OTHER if kind == Kind.UNLABELLED and is_in_story else kind


def _datelines(below: Stretch, locale: str) -> Iterator[Shown]:
    """A date that opens the headline or the text and is set off from it: "Berlin, 18 March 2025 – The ..."."""
    page = below.page
    for block in range(max(0, below.blocks.start - 1), below.blocks.stop)[:_NEAR_BLOCKS]:
        text = page.texts[block][:_DATELINE_LETTERS]
        for found in find_dates(text, locale):
            opening = text[: found.start].rstrip()
            is_set_off = _DATELINE_END.match(text, found.end) or (block < below.blocks.start and not opening)
            follows_place = not opening or opening[-1] in ",(/|" or "|" in text[found.end :][:2]
            is_place = len(opening) < _PLACE_LETTERS and sum(map(str.islower, opening.split())) < _SENTENCE_OPENING
            if is_set_off and follows_place and is_place:
                yield Shown(Kind.UNLABELLED, block, int(page.leaf[block]), found.iso)


def _far(page: Page, places: Places, locale: str) -> Iterator[Shown]:
    """Anywhere else, a date counts if it is said or marked to be one, and is the only such."""
    has_digits = page.characters[:, Character.DIGIT] >= _FEWEST_FAR_DIGITS
    is_line = has_digits & (page.length < MAX_LINE) & (page.link_share < 1)
    found: list[Shown] = []
    for block in np.flatnonzero(is_line)[:_MAX_FAR_BLOCKS].tolist() if places.anchors else []:
        if next(find_dates(page.texts[block], locale), None):
            found += _in_text(Stretch(page, range(block, block + 1)), locale)
    labelled = [shown for shown in found if shown.kind == Kind.PUBLISHED and not places.is_furniture(shown.block)]
    if len({shown.iso for shown in labelled}) == 1:
        yield labelled[0]._replace(is_sure=is_fact_box(page, places, labelled[0].block))
    bare = [shown for shown in found if shown.kind == Kind.UNLABELLED and shown.block >= places.below.blocks.stop]
    marked = [shown for shown in bare if _is_marked(page, shown.element)]
    if len({shown.iso for shown in marked}) == 1:
        yield marked[0]


def _is_with_headline(page: Page, shown: Shown, places: Places) -> bool:
    """Above the headline, a bare date may be today's, in the site's masthead."""
    if shown.kind != Kind.UNLABELLED:
        return True
    shared = page.tree.common_ancestor(shown.element, places.anchors[0])
    is_whole_page = page.first_block[shared] == 0 and page.stop_block[shared] == len(page.texts)
    is_together = not is_whole_page or page.tree.tags[shared] == TAG_CODES["article"]
    return is_together and not _has_menu_before_headline(page, shown, places)


def _has_menu_before_headline(page: Page, shown: Shown, places: Places) -> bool:
    return bool(page.links[shown.block + 1 : places.above.blocks.stop].sum() >= _MENU_LINKS)


def _is_label(page: Page, block: int) -> bool:
    is_short = page.length[block] < _LABEL_LETTERS
    return bool(is_short and not page.links[block] and not page.characters[block, Character.DIGIT])


def is_sentence(line: str) -> bool:
    if "。" in line or line.count("，") > 1:
        return True
    words = [word for word in _REMARK.sub("", line).split() if word.islower()]
    if line.endswith(":"):  # as a comment's "Oona on 9 March 2025 at 1:56 pm said:" does
        words = [word for word in words if word not in phrases("around a date")]
    return len(words) >= (_ENDED_SENTENCE_WORDS if line.endswith((".", ":")) else _SENTENCE_WORDS)


def _kind(label: str) -> Kind:
    """What the last telling word before a date says of it."""
    matches = list(_labels().finditer(label[-_LABEL_REACH:].lower()))
    return Kind[matches[-1].lastgroup or ""] if matches else Kind.UNLABELLED


@cache
def _labels() -> re.Pattern[str]:
    return re.compile(
        f"(?P<PUBLISHED>{any_of('published')})|(?P<UPDATED>{any_of('updated')})|(?P<OTHER>{any_of('not published')})"
    )


def _is_marked(page: Page, element: int) -> bool:
    classes = page.classes[element].lower()
    return page.tree.tags[element] == TAG_CODES["time"] or any(word in classes for word in _DATE_WORDS)
