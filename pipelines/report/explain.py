"""The explanation of one page: its blocks with their scores, its main block, and each stage's verdict.

It is drawn from the blocks' text alone. None of the page's own markup gets into it, so nothing of the page can run
or load.
"""

from dataclasses import replace
from itertools import groupby

import numpy as np

from mainblock.models.content.extraction import Extraction
from mainblock.models.page.document import Document
from mainblock.models.page.tree import TAG_CODES
from mainblock.models.page.walk import IS_HEADING, Page
from mainblock.models.stages import Verdict
from mainblock.pipelines.analysis import Analysis, examine
from mainblock.pipelines.options import Options
from mainblock.pipelines.record import Record
from mainblock.pipelines.render.record import build_record
from mainblock.pipelines.report.markup import STAGES, Child, Html, link, render_page, shorten, tag, verdict_badge

_CHIP_LETTERS = 70  # dropped blocks up to this length share lines, or menus would fill the screen
_FACTS = ("kind", "author", "published", "language", "next_page")


def explain_page(document: Document, options: Options) -> str:
    """Analyse the page as a crawl would. A non-topic page is extracted too, to show what it would have given."""
    analysis = examine(document, replace(options, keep_all=True))
    record = build_record(analysis.page, analysis.declared, analysis.verdict, analysis.extraction, ("text",), None)
    title = shorten(record["title"] or "Untitled page", 200)
    return render_page(
        f"{title} · mainblock explain",
        "explain",
        tag(
            "header",
            tag("p.brand", "mainblock explain"),
            tag("h1", title, dir="auto"),
            tag("p.note", link(document.url) if document.url else "No URL was given: the page alone decides."),
        ),
        tag("main", tag("aside", _verdicts(analysis), _facts(record)), _blocks(analysis, record)),
    )


def _verdicts(analysis: Analysis) -> Html:
    final, by_stage = analysis.verdict, {verdict.stage: verdict for verdict in analysis.verdicts}
    return tag(
        "section.card",
        tag("h2", "Verdict ", verdict_badge(bool(final.is_topic))),
        tag("p.note", f"Score {final.score:.2f}, settled at stage {final.stage}."),
        (_stage(f"{stage}. {name}", by_stage.get(stage)) for stage, (name, _) in STAGES.items()),
        id="verdict",
    )


def _stage(name: str, verdict: Verdict | None) -> Html:
    if verdict is None:
        return tag("div.stage", tag("h3", name, tag("span.note", "not needed")))
    if verdict.is_topic is None:
        outcome: Child = tag("span.badge.skipped", "undecided")
    else:
        outcome = [tag("span.note", f"{verdict.score:.2f} "), verdict_badge(verdict.is_topic)]
    rows = [(figure.replace("_", " "), _number(value)) for figure, value in verdict.figures.items()]
    # Later stages list their model's inputs, which are many, and in which counts are logarithms.
    caption = "counts" if verdict.stage == 1 else "model inputs (counts as logarithms)"
    figures = tag(
        "details", tag("summary.note", f"{len(rows)} {caption}"), _table(rows), open="" if verdict.stage == 1 else None
    )
    return tag("div.stage", tag("h3", name, tag("span", outcome)), tag("p", verdict.reason), figures if rows else None)


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _table(rows: list[tuple[str, str]]) -> Html:
    return tag("table", (tag("tr", tag("th", name), tag("td", value, dir="auto")) for name, value in rows))


def _facts(record: Record) -> Html:
    rows = [(name, shorten(str(record.get(name) or "–"), 200)) for name in _FACTS]
    sizes = {
        "text": record["text"] or "",
        "posts": record["posts"],
        "tables": record["tables"],
        "images": record["images"],
    }
    rows += [(name, f"{len(value):,}{' characters' * (name == 'text')}") for name, value in sizes.items()]
    return tag("section.card", tag("h2", "Record"), _table(rows), id="record")


def _blocks(analysis: Analysis, record: Record) -> Html:
    page, extraction = analysis.page, analysis.extraction
    if extraction is None:
        return tag("section.card", tag("p.note", "Nothing was extracted from this page."), id="blocks")
    blocks = _Blocks(page, extraction)
    content: Child = blocks.render(0, len(page.texts))
    if extraction.main is not None and record["main_block"]:
        inside = page.blocks_of(extraction.main)
        label = tag("legend", "main block ", tag("code", shorten(record["main_block"]["xpath"], 200)))
        outlined = tag("fieldset.flow", label, blocks.render(inside.start, inside.stop), id="main-block")
        content = [blocks.render(0, inside.start), outlined, blocks.render(inside.stop, len(page.texts))]
    legend = tag(
        "div.legend",
        tag("h2", f"{extraction.kept.sum():,} of {len(page.texts):,} blocks kept"),
        tag("span.key.kept", "kept"),
        tag("span.key.comment", "comment"),
        tag("span.key.dropped", "dropped"),
        tag("label", tag("input", type="checkbox", id="hide"), " hide dropped"),
    )
    return tag("section.card", legend, tag("div.flow", content), id="blocks")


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

    def render(self, start: int, stop: int) -> list[Child]:
        rows = groupby(range(start, stop), self._rows.__getitem__)
        return [tag("div.row", map(self._one, cells)) if row else list(map(self._one, cells)) for row, cells in rows]

    def _one(self, block: int) -> Html:
        page, fate = self._page, str(self._fates[block])
        looks = {
            "chip": fate == "dropped" and page.length[block] <= _CHIP_LETTERS,
            "heading": IS_HEADING[page.tree.tags[page.box[block]]],
            "code": page.preformatted[block],
            "linked": page.link_share[block] > 0.5,
        }
        box = page.tree.elements[page.box[block]]
        where = shorten(".".join([str(box.tag), *page.classes[page.box[block]].split()]), 80)
        return tag(
            ".".join(["div.block", fate, *(name for name, applies in looks.items() if applies)]),
            tag("b.score", f"{self._chance[block]:.2f}"),
            tag("span.text", page.texts[block], dir="auto"),
            title=f"{where}, {page.length[block]:,.0f} letters, {page.link_share[block]:.0%} in links",
        )
