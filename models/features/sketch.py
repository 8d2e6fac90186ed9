"""The sketch of a page: what is cheap to know of its blocks, as arrays.

All that is chosen after the first pass is chosen from the sketch. It holds no tree and no text, so training can keep
thousands, and run on them the very code that a crawl runs.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter

import numpy as np

from mainblock.models.features.structure import Structure, first_places
from mainblock.models.page.characters import KINDS, Character, code_points
from mainblock.models.page.tables import find_data_tables
from mainblock.models.page.tree import Bools, Floats, Ints, tag_set
from mainblock.models.page.walk import IS_HEADING, Page
from mainblock.models.words.stock import LEGAL, count_pleas

ANCESTORS = (
    "nav", "header", "footer", "aside", "form", "article", "main", "li", "table", "figure", "figcaption",
    "blockquote", "noscript", "button label", "details", "dialog",
)  # fmt: skip
LINK_KINDS = ("in_page", "outward", "file")
_BITS = 1 << np.arange(len(ANCESTORS))
_ANCESTOR_BITS = _BITS @ np.array(list(map(tag_set, ANCESTORS)))
_FILES = (".pdf", ".doc", ".docx", ".xls", ".xlsx", ".ppt", ".pptx", ".wps", ".zip", ".rar")
_FORUM_URL = re.compile(
    r"[/.=](?:bbs|for(?:um|en|o)s?|discuss(?:ions?)?|threads?|(?:view|show)t(?:opic|hread))\b|forums?/"
)
_SENTENCE_MARKS, _SENTENCE_LETTERS = 2, 80  # a block with less reads only in part as sentences
_REPLY_PREFIX = 12  # letters that a reply puts before the thread's title
_SIGNATURE_RULE = "_" * 12
_NOTICE_LETTERS = 300
_PLEA_LETTERS, _SHORT_PAGE = 12, 6000
_OPENING = itemgetter(slice(7))


@dataclass(frozen=True)
class Sketch:
    structure: Structure
    headline: int | None
    has_forum_url: bool
    tables: Ints  # the elements that are data tables
    # For each block
    length: Floats
    link_share: Floats
    punctuation: Floats
    digits: Floats
    prose: Floats  # the length of plain text that reads as sentences
    tags: Ints  # of its box
    ending: Ints  # the kind of its last character
    table: Ints  # which of `tables` it lies in, or -1
    hidden: Bools
    preformatted: Bools
    echoes: Bools  # it says what the headline says, perhaps after "Re:"
    below_rule: Bools  # it is a line of underscores, or follows one in its box
    asks_for_scripts: Bools
    pleas: Ints  # how often it asks for consent to cookies, or for a subscription
    opening: Ints  # the first block that opens with the same few letters
    marks: Floats  # a column for each list of stock phrases
    inside: Bools  # a row for each of ANCESTORS
    link_kinds: Bools  # a row for each of LINK_KINDS

    @cached_property
    def plain(self) -> Floats:
        return self.length * (1 - self.link_share)

    @cached_property
    def in_table(self) -> Bools:
        return self.table >= 0

    @cached_property
    def is_heading(self) -> Bools:
        return IS_HEADING[self.tags]


def sketch_page(page: Page, structure: Structure, headline: int | None) -> Sketch:
    tree, tables = page.tree, find_data_tables(page)
    table = np.full(len(page.texts), -1)
    for number, element in enumerate(tables.tolist()):
        table[page.first_block[element] : page.stop_block[element]] = number
    as_sentences = np.minimum(1, page.punctuation / _SENTENCE_MARKS) * np.minimum(1, page.length / _SENTENCE_LETTERS)
    inside = _find_ancestors(page, structure)
    return Sketch(
        structure=structure,
        headline=headline,
        has_forum_url=bool(_FORUM_URL.search((page.document.url or "").lower())),
        tables=tables,
        length=page.length,
        link_share=page.link_share,
        punctuation=page.punctuation,
        digits=page.characters[:, Character.DIGIT],
        prose=page.plain * as_sentences * (1 - page.stock[:, LEGAL]),
        tags=tree.tags[page.box],
        ending=KINDS.take(code_points("".join(map(itemgetter(-1), page.texts))), mode="clip"),
        table=table,
        hidden=structure.blocks_in(page.hidden[structure.element]),
        preformatted=page.preformatted,
        echoes=find_echoes(page.texts, page.length, headline),
        below_rule=_find_ruled(page),
        asks_for_scripts=_find_script_notices(page, inside[ANCESTORS.index("noscript")]),
        pleas=_count_pleas(page),
        opening=first_places(list(map(_OPENING, page.texts))),
        marks=page.stock,
        inside=inside,
        link_kinds=_find_link_kinds(page),
    )


def _find_ancestors(page: Page, structure: Structure) -> Bools:
    bits = _ANCESTOR_BITS[page.tree.tags[structure.element]]
    for above in structure.leaps:
        bits |= bits.take(above)
    inside: Bools = bits[structure.leaf] & _BITS[:, None] > 0
    return inside


def find_echoes(texts: list[str], length: Floats, headline: int | None) -> Bools:
    echoes = np.zeros(len(texts), bool)
    if headline is not None:
        title, extra = texts[headline], length - length[headline]
        for block in np.flatnonzero((extra >= 0) & (extra < _REPLY_PREFIX)).tolist():
            echoes[block] = texts[block].endswith(title)
    return echoes


def _find_ruled(page: Page) -> Bools:
    """Forums put signatures below such a line."""
    ruled = np.zeros(len(page.texts), bool)
    for block in np.flatnonzero(page.characters[:, Character.SYMBOL] == page.length).tolist():
        if page.texts[block].startswith(_SIGNATURE_RULE):
            ruled[block : page.stop_block[page.box[block]]] = True
    return ruled


def _find_script_notices(page: Page, in_noscript: Bools) -> Bools:
    notices = in_noscript & (page.length < _NOTICE_LETTERS)
    for block in np.flatnonzero(notices).tolist():
        notices[block] = "javascript" in page.texts[block].lower()
    return notices


def _count_pleas(page: Page) -> Ints:
    """Beside a long text the block model tells them without help, and searching would cost most there."""
    is_short = page.plain.sum() < _SHORT_PAGE
    return count_pleas(page.texts, np.flatnonzero(page.plain > _PLEA_LETTERS).tolist() if is_short else [])


def _find_link_kinds(page: Page) -> Bools:
    """A table of contents links within the page, a reference to another site, and an attachment to a file."""
    host = (page.document.url or "").partition("//")[2].partition("/")[0]
    domain = ".".join(host.split(".")[-2:]) or "\0"
    found: tuple[list[int], ...] = ([], [], [])
    for anchor, href in page.hrefs.items():
        if not href:
            continue
        if href[0] == "#":
            found[0].append(anchor)
        elif href.endswith(_FILES) or "download." in href:
            found[2].append(anchor)
        elif href[0] == "h" and domain not in href and "://" in href:
            found[1].append(anchor)
    tree, kinds = page.tree, np.zeros((len(LINK_KINDS), len(page.texts)), bool)
    for row, anchors in zip(kinds, found, strict=True):
        if anchors:
            first, stop = page.last_piece.searchsorted(tree.opens[anchors]), page.stop_block[anchors]
            edges = np.bincount(first, minlength=len(row) + 1) - np.bincount(stop, minlength=len(row) + 1)
            row[:] = edges.cumsum()[:-1] > 0
    return kinds
