"""What stands around a block: list items, quotes, notes and warnings, terms and their definitions, footnotes."""

import re
from typing import NamedTuple

import numpy as np

from mainblock.models.page.tree import TAG_CODES, Bools, Ints, tag_set
from mainblock.models.page.walk import IS_HEADING, Page

_DEEPEST = 12  # frames inside each other; deeper ones join the one around them
_IS_FRAME = tag_set("li blockquote dt dd")
_CAN_BE_NOTICE = tag_set("div aside section details")
_TAG_NAMES = list(TAG_CODES)
_NOTICE_BOXES = {"admonition", "admonitionblock", "theme-admonition", "callout", "markdown-alert", "custom-block"}
_NOTICE_KINDS = {
    prefix + kind: kind.title()
    for prefix in ("", "theme-admonition-", "callout-", "markdown-alert-")
    for kind in ("note", "warning", "caution", "danger", "important", "tip", "hint", "attention", "sidebar")
}
_NOTICE_NAMES = _NOTICE_BOXES | _NOTICE_KINDS.keys()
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
        self._nearest = self._find_nearest_frames(kept, main)
        self._known: dict[int, tuple[Frame, ...]] = {0: ()}
        self._numbers: dict[int, int] = {}

    def around(self, element: int) -> tuple[Frame, ...]:
        nearest = self._nearest.item(element)
        if nearest not in self._known:
            frame = self._describe(nearest)
            outer = () if frame.kind == "footnote" else self.around(self._page.tree.parent.item(nearest))
            self._known[nearest] = (*outer, frame)
        return self._known[nearest]

    def _find_nearest_frames(self, kept: Bools, main: int) -> Ints:
        """For each element, the closest frame around it, or 0."""
        page, tree = self._page, self._page.tree
        is_frame = _IS_FRAME.take(tree.tags) | page.class_index.having(_NOTICE_NAMES) & _CAN_BE_NOTICE.take(tree.tags)
        is_frame[: main + 1] = is_frame[tree.end[main] :] = False
        if not self._footnotes and not np.count_nonzero(is_frame):
            return np.zeros(len(is_frame), np.intp)
        # Bullets around headings lay out sections, as in Javadoc.
        is_bullet = (tree.tags == TAG_CODES["li"]) & (tree.tags.take(tree.parent) != TAG_CODES["ol"])
        is_frame &= ~is_bullet | (tree.count_inside(IS_HEADING.take(tree.tags)) == 0)
        is_frame[self._find_loose_entries(is_frame, kept)] = False
        is_frame[list(self._footnotes)] = True
        if np.count_nonzero(is_frame) > _DEEPEST:
            is_frame &= tree.inherited(is_frame.astype(np.intp)) <= _DEEPEST
        return tree.nearest(is_frame)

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
        tree = self._page.tree
        tag, parent = _TAG_NAMES[tree.tags.item(element)], tree.parent.item(element)
        if element in self._footnotes:
            return Frame(element, "footnote", element, self._footnotes[element])
        if tag in ("dt", "dd"):
            return Frame(element, tag, parent)
        if tag == "li" and tree.tags.item(parent) == TAG_CODES["ol"]:
            return Frame(element, "ol", parent, str(self._number(element, parent)))
        if tag == "li":
            return Frame(element, "ul", parent)
        if not _NOTICE_NAMES.isdisjoint(names := self._page.classes[element].split()):
            return Frame(element, "notice", element, _name_kind(names))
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


def _name_kind(names: list[str]) -> str:
    """A class such as `note` may mean anything, unless another one says that the box is a notice."""
    kinds = filter(None, map(_NOTICE_KINDS.get, names))
    return "" if _NOTICE_BOXES.isdisjoint(names) else next(kinds, "")


def _read_number(value: str | None, default: int) -> int:
    return int(match[1]) if value and (match := _NUMBER.fullmatch(value)) else default
