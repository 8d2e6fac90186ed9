"""The outline: kept blocks, tables and pictures in reading order, with their lists, quotes and inline marks."""

import re
from typing import NamedTuple

import numpy as np

from mainblock.models.content.media import Image
from mainblock.models.page.characters import squeeze
from mainblock.models.page.tables import Grid
from mainblock.models.page.tree import TAG_CODES, Bools, tag_set
from mainblock.models.page.walk import IS_HEADING, Page

_DEEPEST = 12  # lists and quotes inside each other; deeper ones join the one around them
_IS_BOLD, _IS_ITALIC, _IS_CODE = tag_set("b strong"), tag_set("i em"), tag_set("code kbd samp tt")
_IS_FRAME = tag_set("li blockquote")
_LANGUAGE = re.compile(r"\b(?:language|lang|highlight(?:-source)?)-([\w+#]+)")


class Style(NamedTuple):
    href: str | None = None
    bold: bool = False
    italic: bool = False
    code: bool = False
    formula: bool = False


PLAIN = Style()


class Run(NamedTuple):
    text: str
    style: Style


class Frame(NamedTuple):
    """A quote or a list item around a part."""

    element: int
    tag: str  # blockquote, ul or ol
    group: int  # the list that the item is in
    number: int


class Paragraph(NamedTuple):
    runs: list[Run]
    level: int  # of a heading, or 0


class Code(NamedTuple):
    text: str
    language: str


class Part(NamedTuple):
    content: Paragraph | Code | Grid | Image
    frames: tuple[Frame, ...]
    text: str


def build_outline(
    page: Page, kept: Bools, grids: list[Grid], images: list[Image], main: int, marks: bool
) -> list[Part]:
    """Without `marks`, inline styles are not read, since plain text has no use for them."""
    tree, loose = page.tree, kept.copy()
    frames = _Frames(page, main)
    placed: list[tuple[int, Part]] = []
    row_of = tree.nearest(tree.tags == TAG_CODES["tr"])[page.box].tolist() if grids else []
    for grid in grids:
        blocks = page.blocks_of(grid.element)
        loose[blocks.start : blocks.stop] = False
        # The text has each cell once, where it starts, and a tab between the cells of a row.
        text = "".join(("\t" if row_of[b] == row_of[b - 1] else "\n") + page.texts[b] for b in blocks)[1:]
        placed.append((int(tree.opens[grid.element]), Part(grid, frames.around(grid.element), text)))
    placed += [(image.event, Part(image, frames.around(int(page.owner[image.event])), "")) for image in images]

    chosen = np.flatnonzero(loose)
    boxes = page.box[chosen]
    heading_tags = tree.tags[tree.nearest(IS_HEADING[tree.tags])[boxes]]
    levels = np.where(IS_HEADING[heading_tags] & (page.length[chosen] < 300), heading_tags - TAG_CODES["h1"] + 1, 0)
    styles = _Styles(page) if marks else None
    columns = (chosen, boxes, levels, page.first_piece[chosen], page.preformatted[chosen])
    for block, box, level, event, is_code in zip(*(column.tolist() for column in columns), strict=True):
        text = page.texts[block]
        content: Paragraph | Code
        if is_code:
            content = Code(text, _code_language(page, box))
        else:
            content = Paragraph(styles.runs(block) if styles else [Run(text, PLAIN)], level)
        placed.append((event, Part(content, frames.around(box), text)))
    return [part for _, part in sorted(placed, key=lambda pair: pair[0])]


def render_text(outline: list[Part]) -> str:
    return "\n".join(part.text for part in outline if part.text)


def _code_language(page: Page, box: int) -> str:
    parent = page.tree.parent[box]
    names = " ".join([*page.classes[box : box + 2], page.classes[parent], page.classes[page.tree.parent[parent]]])
    return match[1] if (match := _LANGUAGE.search(names)) else ""


class _Frames:
    """Finds the list items and quotes around an element. Those around the whole main block are page layout."""

    def __init__(self, page: Page, main: int) -> None:
        self._tree = tree = page.tree
        is_frame = _IS_FRAME[tree.tags]
        is_frame[: main + 1] = False
        is_frame &= tree.inherited(is_frame.astype(np.intp)) <= _DEEPEST
        self._nearest = tree.nearest(is_frame)
        self._known: dict[int, tuple[Frame, ...]] = {0: ()}
        self._numbers: dict[int, int] = {}
        ordered = np.flatnonzero(is_frame & (tree.tags[tree.parent] == TAG_CODES["ol"]))
        self._number_items(ordered.tolist(), tree.parent[ordered].tolist())

    def _number_items(self, items: list[int], lists: list[int]) -> None:
        following: dict[int, int] = {}
        for item, group in zip(items, lists, strict=True):
            if group not in following:
                start = self._tree.elements[group].get("start", "")
                following[group] = int(start) if start.isdecimal() and len(start) < 9 else 1
            self._numbers[item] = following[group]
            following[group] += 1

    def around(self, element: int) -> tuple[Frame, ...]:
        nearest = int(self._nearest[element])
        if nearest not in self._known:
            parent = int(self._tree.parent[nearest])
            if self._tree.tags[nearest] == TAG_CODES["blockquote"]:
                frame = Frame(nearest, "blockquote", nearest, 0)
            else:
                frame = Frame(
                    nearest, "ol" if nearest in self._numbers else "ul", parent, self._numbers.get(nearest, 0)
                )
            self._known[nearest] = (*self.around(parent), frame)
        return self._known[nearest]


class _Styles:
    """Cuts a block's text into runs, by finding each of its pieces in it."""

    def __init__(self, page: Page) -> None:
        self._page = page
        tree = page.tree
        link = tree.nearest(tree.tags == TAG_CODES["a"])
        is_formula = (tree.tags == TAG_CODES["math"]) | (tree.tags == TAG_CODES["img"])
        key = link * 16 + is_formula * 8
        for bit, tags in ((1, _IS_BOLD), (2, _IS_ITALIC), (4, _IS_CODE)):
            key += bit * tree.within(tags[tree.tags])
        self._keys: list[int] = key[page.owner].tolist()
        self._bounds = list(zip(page.first_piece.tolist(), (page.last_piece + 1).tolist(), strict=True))
        self._known = {0: PLAIN}

    def runs(self, block: int) -> list[Run]:
        text, (first, stop) = self._page.texts[block], self._bounds[block]
        keys = self._keys[first:stop]
        if not any(keys):
            return [Run(text, PLAIN)]
        runs, start, position, current = [], 0, 0, PLAIN
        for key, piece in zip(keys, self._page.pieces[first:stop], strict=True):
            if not piece or not (piece := squeeze(piece)) or (found := text.find(piece, position)) < 0:
                continue
            if (style := self._known.get(key) or self._style(key)) != current:
                # The space between two runs belongs to neither's marks.
                edge = found if current == PLAIN else position
                runs.append(Run(text[start:edge], current))
                start, current = edge, style
                if style != PLAIN:
                    runs.append(Run(text[edge:found], PLAIN))
                    start = found
            position = found + len(piece)
        runs.append(Run(text[start:], current))
        return [run for run in runs if run.text]

    def _style(self, key: int) -> Style:
        href = self._page.document.link(self._page.hrefs.get(key >> 4))
        self._known[key] = Style(href, bool(key & 1), bool(key & 2), bool(key & 4), bool(key & 8))
        return self._known[key]
