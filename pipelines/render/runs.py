"""A block's text as runs, each with one set of inline marks."""

from typing import NamedTuple

import numpy as np

from mainblock.models.errors import PageError
from mainblock.models.page.characters import squeeze
from mainblock.models.page.looks import Look
from mainblock.models.page.tree import TAG_CODES, tag_set
from mainblock.models.page.walk import Page

MAX_LINK_CHARACTERS = 20_000_000  # each run repeats its URL, so a small page can ask for many

# These flags go on from those of Look.
BOLD, ITALIC, CODE = 1 << 10, 1 << 11, 1 << 12
_LINK_SHIFT = 13
_TAG_MARKS = BOLD * tag_set("b strong") + ITALIC * tag_set("i em") + CODE * tag_set("code kbd samp tt")
_SHOWN_LOOKS = Look.STRUCK | Look.RAISED | Look.LOWERED | Look.FORMULA


class Style(NamedTuple):
    marks: int = 0
    href: str | None = None
    note: str = ""  # the label of the footnote that this refers to


PLAIN = Style()


class Run(NamedTuple):
    text: str
    style: Style


class RunReader:
    """Cuts a block's text into runs, by finding each of its pieces in it."""

    def __init__(self, page: Page, references: dict[int, str]) -> None:
        """`references` are the elements that refer to footnotes, with their labels."""
        self._page, self._references = page, references
        tree = page.tree
        is_link = tree.tags == TAG_CODES["a"]
        if references:
            is_reference = np.zeros(len(is_link), bool)
            is_reference[list(references)] = True
            is_link = is_link & ~tree.within(is_reference) | is_reference
        marks = tree.inherited_flags(_TAG_MARKS.take(tree.tags) | page.looks & _SHOWN_LOOKS)
        # One number stands for the style of each event's text: its link and its marks.
        self._keys = (tree.nearest(is_link) << _LINK_SHIFT | marks).take(page.owner)
        self._has_raised = bool(np.count_nonzero(marks & (Look.RAISED | Look.LOWERED)))
        self._link_room = MAX_LINK_CHARACTERS
        self._styles = {0: PLAIN}
        is_styled = self._keys != 0
        styled_so_far = is_styled.cumsum()
        # For each block, whether any of its pieces has a style.
        self.is_styled = styled_so_far.take(page.last_piece) > (styled_so_far - is_styled).take(page.first_piece)

    def runs(self, block: int, copies: int = 1) -> list[Run]:
        """`copies` is how often they will be written, as in a merged cell."""
        page = self._page
        if not self.is_styled.item(block):
            return [Run(page.texts[block], PLAIN)]
        events = slice(page.first_piece.item(block), page.last_piece.item(block) + 1)
        pieces = page.pieces[events]
        # A block's own text has a ^ before an exponent, which markup writes in another way.
        text = squeeze("".join(pieces)) if self._has_raised else page.texts[block]
        runs = self._cut(text, pieces, self._keys[events].tolist())
        self._link_room -= copies * sum([len(style.href) for _, style in runs if style.href])
        if self._link_room < 0:
            raise PageError(f"the URLs of the page's links take more than {MAX_LINK_CHARACTERS:,} characters")
        return runs

    def _cut(self, text: str, pieces: list[str], keys: list[int]) -> list[Run]:
        if len(pieces) == 1:
            return [Run(text, self._styles.get(keys[0]) or self._read_style(keys[0]))]
        runs, start, position, current = [], 0, 0, PLAIN
        for key, piece in zip(keys, pieces, strict=True):
            if not piece or not (piece := squeeze(piece)) or (found := text.find(piece, position)) < 0:
                continue
            if (style := self._styles.get(key) or self._read_style(key)) != current:
                # The space between two runs belongs to neither's marks.
                edge = found if current == PLAIN else position
                if start < edge:
                    runs.append(Run(text[start:edge], current))
                start, current = edge, style
                if style != PLAIN and edge < found:
                    runs.append(Run(text[edge:found], PLAIN))
                    start = found
            position = found + len(piece)
        return [*runs, Run(text[start:], current)] if start < len(text) else runs

    def _read_style(self, key: int) -> Style:
        link, marks = divmod(key, 1 << _LINK_SHIFT)
        if link in self._references:
            self._styles[key] = Style(note=self._references[link])
        else:
            self._styles[key] = Style(marks, self._page.document.link(self._page.hrefs.get(link)))
        return self._styles[key]
