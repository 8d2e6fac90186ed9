"""The one walk: a page as text blocks and arrays, from which every later step works."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mainblock.models.page import denoise
from mainblock.models.page.characters import UNSEEN, WORTH, Character, count_characters, squeeze
from mainblock.models.page.classes import ClassIndex
from mainblock.models.page.document import Document
from mainblock.models.page.embedded import reveal_body
from mainblock.models.page.formulas import read_formulas
from mainblock.models.page.looks import Look, read_looks
from mainblock.models.page.raised import mark_raised
from mainblock.models.page.tree import (
    IS_BLOCK,
    IS_CODE,
    IS_PREFORMATTED,
    TAG_CODES,
    Bools,
    Floats,
    Ints,
    Tree,
    flatten,
    tag_set,
)
from mainblock.models.words.stock import mark_stock_phrases

__all__ = ["IS_BLOCK", "IS_HEADING", "IS_PREFORMATTED", "Page", "walk"]

Hrefs = dict[int, str | None]

IS_HEADING = tag_set("h1 h2 h3 h4 h5 h6")
_CLAUSE = 40  # characters that count as one comma, in a script without any
_HEAD, _LABEL = 96, 40  # characters at the start of a block, in which a stock phrase or a label stands
_LONG_SENTENCE, _FEW_LINKS = 90, 0.25  # letters, and the share of them in links
_LINE_EDGE = re.compile(r"\n?\0+\n?")
_IS_PHRASE = tag_set("b strong i em u font small big sub sup code kbd samp tt var mark del s strike ins wbr nobr")


@dataclass(frozen=True)
class Page:
    """A block is a run of text between two line breaks: a paragraph, a list item, a cell, a whole piece of code."""

    document: Document
    tree: Tree
    # For each element
    classes: list[str]
    class_index: ClassIndex
    styles: list[str]
    looks: Ints  # the flags of Look
    hidden: Bools
    hrefs: dict[int, str | None]  # of the <a> elements alone
    first_block: Ints  # the blocks that start inside element i are first_block[i] to stop_block[i]
    stop_block: Ints
    # For each event of the tree
    pieces: list[str]  # the text that follows it
    event_element: Ints  # the element that opens or closes
    owner: Ints  # the element that holds the text
    line: Ints  # counts the line breaks so far; the events of a block share one line
    # For each block
    texts: list[str]
    first_piece: Ints
    last_piece: Ints
    box: Ints  # the closest block-level element around it
    leaf: Ints  # the element, often inline, that holds its longest piece of text
    preformatted: Bools
    characters: Floats  # a column for each Character
    length: Floats  # in letters, so that a Han character counts for more than one
    link_share: Floats
    links: Floats

    @cached_property
    def plain(self) -> Floats:
        """Each block's length outside links."""
        return self.length * (1 - self.link_share)

    @cached_property
    def punctuation(self) -> Floats:
        """Each block's commas and full stops outside links, or their like in a script that has none."""
        counts = self.characters
        marks = counts[:, Character.COMMA] + counts[:, Character.STOP] + counts[:, Character.UNPUNCTUATED] / _CLAUSE
        return marks * (1 - self.link_share)

    @cached_property
    def heads(self) -> list[str]:
        """Each block's opening, in lower case."""
        return [text[:_HEAD].lower() for text in self.texts]

    @cached_property
    def stock(self) -> Floats:
        """For each block, a mark for each kind of stock phrase."""
        marks = mark_stock_phrases(self.heads, self._is_sentence)
        marks[self.preformatted] = 0  # code may well open with its licence
        return marks

    def _is_sentence(self, block: int) -> bool:
        text = self.texts[block]
        opening = text[:_LABEL]
        is_long = self.length[block] > _LONG_SENTENCE and self.link_share[block] < _FEW_LINKS
        is_label = ":" in opening or "：" in opening
        return not is_label and (is_long or (text.endswith((".", "。")) and self.link_share[block] < 1))

    @cached_property
    def whole_text(self) -> str:
        return "\n".join(self.texts)

    def sum_inside(self, values: NDArray[Any], elements: Ints | slice = slice(None)) -> Floats:
        """For each element, the sum of a value (or a row of values) over its blocks."""
        before = np.zeros((len(values) + 1, *values.shape[1:]))
        np.cumsum(values, axis=0, out=before[1:])
        return before.take(self.stop_block[elements], 0) - before.take(self.first_block[elements], 0)

    def blocks_of(self, element: int) -> range:
        return range(self.first_block[element], self.stop_block[element])


def walk(document: Document) -> Page:
    """Flatten a document. This cuts scripts, styles and the head's tags out of its tree."""
    scripts = denoise.strip_unseen(document)
    page = _read_page(document)
    # Few pages keep their body in a script, and only the text that they show can tell.
    if scripts and reveal_body(document.root, scripts, page.texts, page.plain):
        denoise.strip_unseen(document)
        page = _read_page(document)
    return page


def _read_page(document: Document) -> Page:
    tree = flatten(document.root)
    classes, styles = tree.attribute(b"class"), tree.attribute(b"style")
    class_index = ClassIndex(classes)
    looks = read_looks(tree, class_index, styles, document.sheets)
    if denoise.break_kept_lines(tree, looks):
        return _read_page(document)
    anchors = tree.find("a")
    hrefs: Hrefs = {anchor: tree.elements[anchor].get(b"href") for anchor in anchors.tolist()}
    pieces, sizes = _read_pieces(tree, classes, looks, hrefs)

    event_element = np.empty(len(pieces), np.intp)
    event_element[tree.opens] = event_element[tree.closes] = tree.numbers
    owner = event_element.copy()
    owner[tree.closes] = tree.parent
    in_code = tree.within(IS_PREFORMATTED.take(tree.tags))
    is_box = IS_BLOCK.take(tree.tags) & ~in_code.take(tree.parent)  # a piece of code is one block, whatever it holds
    line = is_box.take(event_element).cumsum()

    # The pieces with ink on one line make a block. `starts` are places among those pieces.
    inked = (sizes != 0).nonzero()[0]
    ink, is_start = sizes.take(inked), _changes(line.take(inked))
    starts = is_start.nonzero()[0]
    first, last = inked.take(starts), np.maximum.reduceat(inked, starts)
    # The longest piece of each block wins a maximum in which the size outranks the position.
    leaf = owner.take(np.maximum.reduceat(ink * len(sizes) + inked, starts) % len(sizes))
    preformatted = in_code.take(leaf)

    _part_glued_words(tree, pieces, inked, is_start, event_element)
    marked = mark_raised(tree, looks, hrefs, pieces, inked, line)
    texts = _join_prose(marked, first, last, preformatted)
    if preformatted.any():
        marked = _mark_code_lines(tree, marked, in_code)
        for block in preformatted.nonzero()[0].tolist():
            # The indentation of the first line may be a piece of its own, before the first one with ink.
            texts[block] = _code_text("".join(marked[line.searchsorted(line[first[block]]) : last[block] + 1]))
    characters = count_characters(texts)

    link_of = _find_links(tree, anchors, hrefs, pieces).take(owner.take(inked))
    is_linked = link_of != 0
    blocks_before = np.zeros(len(pieces) + 1, np.intp)
    blocks_before[first + 1] = 1
    blocks_before = blocks_before.cumsum()
    return Page(
        document=document,
        tree=tree,
        classes=classes,
        class_index=class_index,
        styles=styles,
        looks=looks,
        hidden=looks & Look.HIDDEN != 0,
        hrefs=hrefs,
        first_block=blocks_before.take(tree.opens),
        stop_block=blocks_before.take(tree.closes),
        pieces=pieces,
        event_element=event_element,
        owner=owner,
        line=line,
        texts=texts,
        first_piece=first,
        last_piece=last,
        box=tree.nearest(is_box).take(leaf),
        leaf=leaf,
        preformatted=preformatted,
        characters=characters,
        length=characters @ WORTH,
        link_share=np.add.reduceat(ink * is_linked, starts) / np.add.reduceat(ink, starts),
        links=np.add.reduceat(is_linked & _changes(link_of), starts, dtype=float),
    )


def _changes(values: Ints) -> Bools:
    """Whether each value differs from the one before. The first does."""
    changes = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=changes[1:])
    return changes


def _read_pieces(tree: Tree, classes: list[str], looks: Ints, hrefs: Hrefs) -> tuple[list[str], Ints]:
    """The text after each event, and its size without the space around it."""
    pieces = [""] * (2 * len(classes))
    for element, opens, closes in zip(tree.elements, tree.opens.tolist(), tree.closes.tolist(), strict=True):
        if text := element.text:
            pieces[opens] = text
        if text := element.tail:
            pieces[closes] = text
    for holder, formula in read_formulas(tree, classes, looks):
        pieces[tree.opens[holder]] = formula
        looks[holder] |= Look.FORMULA
    trimmed = list(map(str.strip, pieces))
    if UNSEEN.search("".join(trimmed)):
        for event in compress(range(len(pieces)), trimmed):
            if not trimmed[event].isprintable():
                pieces[event] = UNSEEN.sub("", pieces[event])
                trimmed[event] = pieces[event].strip()
    sizes = np.fromiter(map(len, trimmed), np.intp, len(pieces))
    for event in denoise.find_noise(tree, looks, hrefs, pieces, sizes):
        pieces[event], sizes[event] = "", 0
    return pieces, sizes


def _join_prose(pieces: list[str], first: Ints, last: Ints, is_code: Bools) -> list[str]:
    """Each block's text. Those of code are left empty."""
    stops = np.where(is_code, first, last + 1)
    return [squeeze("".join(pieces[start:stop])) for start, stop in zip(first.tolist(), stops.tolist(), strict=True)]


def _find_links(tree: Tree, anchors: Ints, hrefs: Hrefs, pieces: list[str]) -> Ints:
    """For each element, the link around it, or 0.

    A link that shows its own URL is cited by the text, as no menu's is. So it counts as plain text.
    """
    is_link = np.zeros(len(tree.tags), bool)
    is_link[anchors] = [
        href is not None and "://" not in pieces[event]
        for href, event in zip(hrefs.values(), tree.opens.take(anchors).tolist(), strict=True)
    ]
    return tree.nearest(is_link)


def _part_glued_words(tree: Tree, pieces: list[str], inked: Ints, is_start: Bools, event_element: Ints) -> None:
    """Sibling elements that a style sheet sets apart, like `<a>Sport</a><a>News</a>`, need a space between them."""
    before, after = inked[:-1], inked[1:]
    elements = event_element.take(after)
    may_be_glued = ~is_start[1:] & (after - before > 1) & ~_IS_PHRASE.take(tree.tags.take(elements))
    may_be_glued &= ~tree.within(IS_CODE.take(tree.tags)).take(elements)
    for event, next_event in zip(before[may_be_glued].tolist(), after[may_be_glued].tolist(), strict=True):
        left, right = pieces[event], pieces[next_event]
        ends_word = left[-1].islower() or left[-1] in ".:!?0123456789"
        if right[0].isupper() and ends_word and len(left) > 2 and len(right) > 1:
            pieces[event] += " "


def _mark_code_lines(tree: Tree, pieces: list[str], in_code: Bools) -> list[str]:
    """Highlighters put each line of code in an element of its own. A NUL, which no page still has, marks its edges."""
    marked = pieces.copy()
    # Some editors write one <code> for each line, with nothing between them.
    codes = np.flatnonzero((tree.tags == TAG_CODES["code"]) & IS_PREFORMATTED[tree.tags[tree.parent]])
    ends, next_starts = tree.closes[codes[:-1]], tree.opens[codes[1:]]
    for event in ends[ends + 1 == next_starts].tolist():
        marked[event] = marked[event] or "\0"
    for element in np.flatnonzero(IS_BLOCK[tree.tags] & in_code[tree.parent]).tolist():
        is_break = tree.tags[element] == TAG_CODES["br"]
        for event in [tree.closes[element]] if is_break else [tree.opens[element], tree.closes[element]]:
            marked[event] = ("\n" if is_break else "\0") + marked[event]
    return marked


def _code_text(marked: str) -> str:
    code = UNSEEN.sub("", _LINE_EDGE.sub("\n", marked) if "\0" in marked else marked).replace("\xa0", " ")
    return "\n".join(map(str.rstrip, code.splitlines())).strip("\n")
