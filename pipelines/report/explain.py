"""The explanation of one page: its blocks with their scores, its main block, and each stage's verdict.

It is drawn from the blocks' text alone. None of the page's own markup gets into it, so nothing of the page can run
or load.
"""

from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from mainblock.models.content.extraction import Extraction
from mainblock.models.page.document import Document
from mainblock.models.page.tree import TAG_CODES
from mainblock.models.page.walk import IS_HEADING, Page
from mainblock.pipelines.analysis import examine
from mainblock.pipelines.options import Options
from mainblock.pipelines.render.record import build_record
from mainblock.pipelines.report.markup import render, shorten

_CHIP_LETTERS = 70  # dropped blocks up to this length share lines, or menus would fill the screen


class _Block(NamedTuple):
    text: str
    chance: float
    looks: list[str]
    hint: str


def explain_page(document: Document, options: Options) -> str:
    """Analyse the page as a crawl would. A non-topic page is extracted too, to show what it would have given."""
    analysis = examine(document, replace(options, keep_all=True))
    record = build_record(analysis.page, analysis.declared, analysis.verdict, analysis.extraction, ("text",), None)
    verdicts = {verdict.stage: verdict for verdict in analysis.verdicts}
    blocks = analysis.extraction and _Blocks(analysis.page, analysis.extraction)
    return render("explain.html", record=record, verdicts=verdicts, blocks=blocks)


class _Blocks:
    def __init__(self, page: Page, extraction: Extraction) -> None:
        self._page, self._chance, tree = page, extraction.chance, page.tree
        self._fates = np.where(extraction.kept, "kept", "dropped")
        if extraction.kind != "forum":
            for post, text in extraction.posts:
                lines = set(text.split("\n"))
                self._fates[[block for block in post.body if page.texts[block] in lines]] = "comment"
        is_data = np.zeros(len(tree.tags), bool)
        is_data[extraction.tables] = True
        # For each block, its row in a kept table, or 0.
        self._rows = (tree.nearest(tree.tags == TAG_CODES["tr"]) * tree.within(is_data))[page.box].tolist()
        self.kept, self.total = int(extraction.kept.sum()), len(page.texts)
        main = range(0) if extraction.main is None else page.blocks_of(extraction.main)
        self.before = self._by_row(range(main.start))
        self.inside = self._by_row(main)
        self.after = self._by_row(range(main.stop, self.total))

    def _by_row(self, blocks: range) -> list[tuple[int, list[_Block]]]:
        return [(row, list(map(self._one, cells))) for row, cells in groupby(blocks, self._rows.__getitem__)]

    def _one(self, block: int) -> _Block:
        page, fate = self._page, str(self._fates[block])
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
