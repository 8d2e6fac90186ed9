"""The explanation of one page: its blocks with their scores, its main block, and each stage's verdict.

It is drawn from the blocks' text alone. None of the page's own markup gets into it, so nothing of the page can run
or load.
"""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mainblock.models.content.extraction import Extraction
from mainblock.models.page.document import Document
from mainblock.models.page.tables import find_data_tables
from mainblock.models.page.tree import TAG_CODES, tag_set
from mainblock.models.page.walk import IS_HEADING, Page
from mainblock.pipelines.analysis import examine
from mainblock.pipelines.options import Options
from mainblock.pipelines.render.record import build_record
from mainblock.pipelines.report.markup import render, shorten

_CHIP_LETTERS = 70  # dropped blocks up to this length share lines, or menus would fill the screen
_IS_CELL = tag_set("td th")


class _Block(NamedTuple):
    text: str
    chance: float
    looks: list[str]  # CSS classes, of which the first is the block's fate
    hint: str


class _Cell(NamedTuple):
    colspan: str
    rowspan: str
    blocks: list[_Block]


class _Table(NamedTuple):
    """The page's own groups, rows and spans, so that the browser lays the cells out as it does there."""

    groups: list[list[list[_Cell]]]


def explain_page(document: Document, options: Options) -> str:
    """Analyse the page as a crawl would. A non-topic page is extracted too, to show what it would have given."""
    analysis = examine(document, replace(options, keep_all=True))
    record = build_record(analysis.page, analysis.declared, analysis.verdict, analysis.extraction, ("text",), None)
    verdicts = {verdict.stage: verdict for verdict in analysis.verdicts}
    blocks = analysis.extraction and _Blocks(analysis.page, analysis.extraction, record["is_topic"])
    return render("explain.html", "explain.js", record=record, verdicts=verdicts, blocks=blocks)


class _Blocks:
    """All of a page's blocks and tables: those before the main block, inside it, and after it."""

    def __init__(self, page: Page, extraction: Extraction, is_stored: bool) -> None:
        self._page, self._chance = page, extraction.chance
        self._fates = ["dropped"] * len(page.texts)
        for block in np.flatnonzero(extraction.kept).tolist():
            self._fates[block] = "kept" if is_stored else "unstored"
        if extraction.kind != "forum" and is_stored:
            for post, text in extraction.posts:
                lines = set(text.split("\n"))
                for block in post.body:
                    if page.texts[block] in lines:
                        self._fates[block] = "comment"
        self.kept, self.total = int(extraction.kept.sum()), len(page.texts)
        self.has_comments = "comment" in self._fates

        main = range(0) if extraction.main is None else page.blocks_of(extraction.main)
        self.before: list[_Block | _Table] = []
        self.inside: list[_Block | _Table] = []
        self.after: list[_Block | _Table] = []
        for span, item in self._items():
            place = self.before if span.stop <= main.start else self.inside if span.start < main.stop else self.after
            place.append(item)

    def _items(self) -> list[tuple[range, _Block | _Table]]:
        """In reading order, each with the blocks that it spans."""
        page, tree = self._page, self._page.tree
        table_of = tree.nearest(tree.tags == TAG_CODES["table"])
        is_row_or_cell = _IS_CELL[tree.tags] | (tree.tags == TAG_CODES["tr"])
        items: list[tuple[range, _Block | _Table]] = []
        self._in_cells: set[int] = set()
        for table in find_data_tables(page).tolist():
            inner = np.arange(table, tree.end[table])
            own = inner[is_row_or_cell[inner] & (table_of[inner] == table)]
            items.append((page.blocks_of(table), self._table(own.tolist())))
        loose = [block for block in range(self.total) if block not in self._in_cells]
        # Of a caption and its table, which start together, the sort leaves the caption first.
        items[:0] = [(range(block, block + 1), self._block(block)) for block in loose]
        return sorted(items, key=lambda item: item[0].start)

    def _table(self, rows_and_cells: list[int]) -> _Table:
        page, tree = self._page, self._page.tree
        groups: dict[int, list[list[_Cell]]] = defaultdict(list)
        row: list[_Cell] | None = None
        for element in rows_and_cells:
            if row is None or not _IS_CELL[tree.tags[element]]:
                groups[tree.parent[element]].append(row := [])
            if _IS_CELL[tree.tags[element]]:
                blocks = [block for block in page.blocks_of(element) if block not in self._in_cells]
                self._in_cells.update(blocks)
                colspan, rowspan = (tree.elements[element].get(name, "1") for name in ("colspan", "rowspan"))
                row.append(_Cell(colspan, rowspan, list(map(self._block, blocks))))
        return _Table(list(groups.values()))

    def _block(self, block: int) -> _Block:
        page, fate = self._page, self._fates[block]
        looks = {
            "chip": fate == "dropped" and page.length[block] <= _CHIP_LETTERS,
            "heading": IS_HEADING[page.tree.tags[page.box[block]]],
            "code": page.preformatted[block],
            "linked": page.link_share[block] > 0.5,
        }
        box = page.tree.elements[page.box[block]]
        where = shorten(".".join([str(box.tag), *page.classes[page.box[block]].split()]), 80)
        return _Block(
            text=page.texts[block],
            chance=self._chance[block],
            looks=[fate, *(name for name, applies in looks.items() if applies)],
            hint=f"{where}, {page.length[block]:,.0f} letters, {page.link_share[block]:.0%} in links",
        )
