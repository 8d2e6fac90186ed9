"""What stands around a block: list items, quotes, notes and warnings, terms and their definitions, footnotes."""

import re
from typing import NamedTuple

import numpy as np

from mainblock.models.page.tree import TAG_CODES, Bools, tag_set
from mainblock.models.page.walk import IS_HEADING, Page

_DEEPEST = 12  # frames inside each other; deeper ones join the one around them
_IS_FRAME = tag_set("li blockquote dt dd")
_CAN_BE_NOTICE = tag_set("div aside section details")
_TAG_NAMES = list(TAG_CODES)
_KINDS = "note|warning|caution|danger|important|tip|hint|attention|sidebar"
_NOTICE_BOX = re.compile(r"(?<!\S)(?:(?:theme-)?admonition(?:block)?|callout|markdown-alert|custom-block)(?!\S)")
_NOTICE_KIND = re.compile(rf"(?<!\S)(?:(?:theme-admonition|callout|markdown-alert)-)?({_KINDS})(?!\S)")
_MENTIONS_NOTICE = re.compile(rf"{_KINDS}|admonition|callout|markdown-alert|custom-block")
_NUMBER = re.compile(r"\s*(\d{1,8})\s*")


class Frame(NamedTuple):
    element: int
    kind: str  # ul or ol for an item of one; blockquote, notice, dt, dd or footnote
    group: int  # the list that it is in
    label: str = ""  # an item's number, a footnote's label, or a notice's kind where its class is clear about that


class FrameFinder:
    """Frames around the whole main block are the page's layout, and do not count."""

    def __init__(self, page: Page, kept: Bools, main: int, footnotes: dict[int, str]) -> None:
        self._page, self._footnotes = page, footnotes
        tree = page.tree
        inside = slice(main + 1, tree.end[main])
        is_frame = np.zeros(len(tree.tags), bool)
        is_frame[inside] = _IS_FRAME[tree.tags[inside]]
        # Bullets around headings lay out sections, as in Javadoc.
        is_bullet = (tree.tags == TAG_CODES["li"]) & (tree.tags[tree.parent] != TAG_CODES["ol"])
        is_frame &= ~is_bullet | (tree.count_inside(IS_HEADING[tree.tags]) == 0)
        classes = page.classes[inside]
        self._notices = {names for names in set(classes) if _MENTIONS_NOTICE.search(names) and _is_notice(names)}
        if self._notices:
            is_named = np.fromiter(map(self._notices.__contains__, classes), bool, len(classes))
            is_frame[inside] |= is_named & _CAN_BE_NOTICE[tree.tags[inside]]
        is_frame[self._find_loose_entries(is_frame, kept)] = False
        is_frame[list(footnotes)] = True
        if np.count_nonzero(is_frame) > _DEEPEST:
            is_frame &= tree.inherited(is_frame.astype(np.intp)) <= _DEEPEST
        self._nearest = tree.nearest(is_frame)
        self._known: dict[int, tuple[Frame, ...]] = {0: ()}
        self._numbers: dict[int, int] = {}

    def around(self, element: int) -> tuple[Frame, ...]:
        nearest = self._nearest.item(element)
        if nearest not in self._known:
            frame = self._describe(nearest)
            outer = () if frame.kind == "footnote" else self.around(self._page.tree.parent.item(nearest))
            self._known[nearest] = (*outer, frame)
        return self._known[nearest]

    def _find_loose_entries(self, is_frame: Bools, kept: Bools) -> list[int]:
        """The <dd> that follow no kept term: old pages use them to indent paragraphs."""
        page, tree = self._page, self._page.tree
        if not len(definitions := np.flatnonzero(is_frame & (tree.tags == TAG_CODES["dd"]))):
            return []
        terms = np.flatnonzero(is_frame & (tree.tags == TAG_CODES["dt"]))
        terms = terms[page.sum_inside(kept, terms) > 0]
        first_term = np.full(len(is_frame), len(is_frame))
        np.minimum.at(first_term, tree.parent[terms], terms)
        loose: list[int] = definitions[first_term[tree.parent[definitions]] > definitions].tolist()
        return loose

    def _describe(self, element: int) -> Frame:
        tree, names = self._page.tree, self._page.classes[element]
        tag, parent = _TAG_NAMES[tree.tags[element]], tree.parent.item(element)
        if element in self._footnotes:
            return Frame(element, "footnote", element, self._footnotes[element])
        if tag in ("dt", "dd"):
            return Frame(element, tag, parent)
        if tag == "li" and tree.tags[parent] == TAG_CODES["ol"]:
            return Frame(element, "ol", parent, str(self._number(element, parent)))
        if tag == "li":
            return Frame(element, "ul", parent)
        if names in self._notices:
            kind = _NOTICE_BOX.search(names) and _NOTICE_KIND.search(names)
            return Frame(element, "notice", element, kind[1].title() if kind else "")
        return Frame(element, "blockquote", element)

    def _number(self, item: int, group: int) -> int:
        """An item's ordinal, as the HTML standard counts it."""
        if item not in self._numbers:
            tree = self._page.tree
            inside = slice(group, tree.end[group])
            is_item = (tree.parent[inside] == group) & (tree.tags[inside] == TAG_CODES["li"])
            items = (group + np.flatnonzero(is_item)).tolist()
            step = 1 if tree.elements[group].get("reversed") is None else -1
            number = _read_number(tree.elements[group].get("start"), 1 if step > 0 else len(items))
            for each in items:
                self._numbers[each] = number = _read_number(tree.elements[each].get(b"value"), number)
                number = max(0, number + step)
        return self._numbers[item]


def _is_notice(names: str) -> bool:
    return bool(_NOTICE_BOX.search(names) or _NOTICE_KIND.search(names))


def _read_number(value: str | None, default: int) -> int:
    return int(match[1]) if value and (match := _NUMBER.fullmatch(value)) else default
