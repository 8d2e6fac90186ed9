"""The one walk: a page as text blocks and arrays, from which every later step works."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mainblock.models.page import denoise
from mainblock.models.page.characters import UNSEEN, WORTH, Character, count_characters, squeeze
from mainblock.models.page.document import Document
from mainblock.models.page.embedded import reveal_body
from mainblock.models.page.formulas import read_formulas
from mainblock.models.page.looks import Look, read_looks
from mainblock.models.page.raised import mark_raised
from mainblock.models.page.tree import IS_BLOCK, IS_PREFORMATTED, TAG_CODES, Bools, Floats, Ints, Tree, flatten, tag_set
from mainblock.models.words.stock import mark_stock_phrases

__all__ = ["IS_BLOCK", "IS_HEADING", "IS_PREFORMATTED", "Page", "walk"]

Hrefs = dict[int, str | None]

IS_HEADING = tag_set("h1 h2 h3 h4 h5 h6")
_LINE_EDGE = re.compile(r"\n?\0+\n?")
_IS_PHRASE = tag_set("b strong i em u font small big sub sup code kbd samp tt var mark del s strike ins wbr nobr")


@dataclass(frozen=True)
class Page:
    """A block is a run of text between two line breaks: a paragraph, a list item, a cell, a whole piece of code."""

    document: Document
    tree: Tree
    # For each element
    classes: list[str]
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
        marks = counts[:, Character.COMMA] + counts[:, Character.STOP] + counts[:, Character.UNPUNCTUATED] / 40
        return marks * (1 - self.link_share)

    @cached_property
    def heads(self) -> list[str]:
        """Each block's opening, in lower case."""
        return [text[:96].lower() for text in self.texts]

    @cached_property
    def stock(self) -> Floats:
        """For each block, a mark for each kind of stock phrase."""
        return mark_stock_phrases(self.heads, self._is_sentence)

    def _is_sentence(self, block: int) -> bool:
        text = self.texts[block]
        opening, is_long = text[:40], self.length[block] > 90 and self.link_share[block] < 0.25
        is_label = ":" in opening or "：" in opening
        return not is_label and (is_long or (text.endswith((".", "。")) and not self.links[block]))

    @cached_property
    def whole_text(self) -> str:
        return "\n".join(self.texts)

    @cached_property
    def offsets(self) -> Ints:
        """Where each block starts in `whole_text`, and where one more would."""
        return np.append(0, (self.characters.sum(axis=1).astype(np.intp) + 1).cumsum())

    def sum_inside(self, values: NDArray[Any], elements: Ints | slice = slice(None)) -> Floats:
        """For each element, the sum of a value (or a row of values) over its blocks."""
        before = np.zeros((len(values) + 1, *values.shape[1:]))
        np.cumsum(values, axis=0, out=before[1:])
        return before[self.stop_block[elements]] - before[self.first_block[elements]]

    def blocks_of(self, element: int) -> range:
        return range(self.first_block[element], self.stop_block[element])


def walk(document: Document) -> Page:
    """Flatten a document. This cuts scripts, styles and the head's tags out of its tree."""
    scripts = denoise.strip_unseen(document.root)
    page = _read_page(document)
    # Few pages keep their body in a script, and only the text that they show can tell.
    if scripts and reveal_body(document.root, scripts, page.texts, page.plain):
        denoise.strip_unseen(document.root)
        page = _read_page(document)
    return page


def _read_page(document: Document) -> Page:
    tree = flatten(document.root)
    classes, styles = tree.attribute(b"class"), tree.attribute(b"style")
    looks = read_looks(tree, classes, styles, document.sheets)
    if denoise.break_kept_lines(tree, looks):
        return _read_page(document)
    event_element = np.empty(2 * len(classes), np.intp)
    event_element[tree.opens] = event_element[tree.closes] = np.arange(len(classes))
    owner = event_element.copy()
    owner[tree.closes] = tree.parent

    is_block = IS_BLOCK[tree.tags]
    in_code = tree.within(IS_PREFORMATTED[tree.tags])
    code_lines = is_block & in_code[tree.parent]
    line = (is_block & ~code_lines)[event_element].cumsum()
    hrefs = {a: tree.elements[a].get(b"href") for a in np.flatnonzero(tree.tags == TAG_CODES["a"]).tolist()}
    pieces, sizes = _read_pieces(tree, classes, looks, hrefs)

    inked = np.flatnonzero(sizes)
    _part_glued_words(tree, pieces, inked, line, event_element)
    starts = np.flatnonzero(np.diff(line[inked], prepend=-1))
    first, last = inked[starts], inked[np.append(starts, len(inked))[1:] - 1]
    # The longest piece of each block wins a maximum in which the size outranks the position.
    leaf = owner[np.maximum.reduceat(sizes[inked] * len(sizes) + inked, starts) % len(sizes)]
    preformatted = in_code[leaf]
    prose = mark_raised(tree, looks, hrefs, pieces, inked, line)
    code = _mark_code_lines(tree, prose, code_lines) if preformatted.any() else prose
    # The indentation of a first line of code may be a piece of its own, before the first one that has ink.
    opening = np.where(preformatted, np.searchsorted(line, line[first]), first)
    texts = [
        _code_text("".join(code[a:b])) if is_code else squeeze("".join(prose[a:b]))
        for a, b, is_code in zip(opening.tolist(), (last + 1).tolist(), preformatted.tolist(), strict=True)
    ]
    characters = count_characters(texts)

    is_link = _find_links(tree, hrefs, pieces)
    linked = tree.within(is_link)[owner[inked]]
    new_link = linked & (np.diff(is_link.cumsum()[np.maximum.accumulate(event_element)[inked]], prepend=0) > 0)
    return Page(
        document=document,
        tree=tree,
        classes=classes,
        styles=styles,
        looks=looks,
        hidden=looks & Look.HIDDEN != 0,
        hrefs=hrefs,
        first_block=np.searchsorted(first, tree.opens),
        stop_block=np.searchsorted(first, tree.closes),
        pieces=pieces,
        event_element=event_element,
        owner=owner,
        line=line,
        texts=texts,
        first_piece=first,
        last_piece=last,
        box=tree.nearest(is_block & ~code_lines)[leaf],
        leaf=leaf,
        preformatted=preformatted,
        characters=characters,
        length=characters @ WORTH,
        link_share=np.add.reduceat(sizes[inked] * linked, starts) / np.add.reduceat(sizes[inked], starts),
        links=np.add.reduceat(new_link.astype(float), starts),
    )


def _read_pieces(tree: Tree, classes: list[str], looks: Ints, hrefs: Hrefs) -> tuple[list[str], Ints]:
    """The text after each event, and its size without the space around it."""
    slots, count = np.empty(2 * len(classes), object), len(classes)
    slots[tree.opens] = np.fromiter([element.text or "" for element in tree.elements], object, count)
    slots[tree.closes] = np.fromiter([element.tail or "" for element in tree.elements], object, count)
    pieces: list[str] = slots.tolist()
    for element, formula in read_formulas(tree, classes, looks):
        pieces[tree.opens[element]] = formula
        looks[element] |= Look.FORMULA
    trimmed = list(map(str.strip, pieces))
    if UNSEEN.search("".join(trimmed)):
        pieces = [UNSEEN.sub("", piece) if ink else piece for piece, ink in zip(pieces, trimmed, strict=True)]
        trimmed = list(map(str.strip, pieces))
    sizes = np.fromiter(map(len, trimmed), np.intp, len(pieces))
    for event in denoise.find_noise(tree, looks, hrefs, pieces, sizes):
        pieces[event], sizes[event] = "", 0
    return pieces, sizes


def _find_links(tree: Tree, hrefs: dict[int, str | None], pieces: list[str]) -> Bools:
    """A link that shows its own URL is cited by the text, as no menu's is. So it counts as plain text."""
    is_link: Bools = tree.tags == TAG_CODES["a"]
    is_link[is_link] = [
        href is not None and "://" not in pieces[event]
        for href, event in zip(hrefs.values(), tree.opens[is_link].tolist(), strict=True)
    ]
    return is_link


def _part_glued_words(tree: Tree, pieces: list[str], inked: Ints, line: Ints, event_element: Ints) -> None:
    """Sibling elements that a style sheet sets apart, like `<a>Sport</a><a>News</a>`, need a space between them."""
    before, after = inked[:-1], inked[1:]
    apart = (line[before] == line[after]) & (after - before > 1) & ~_IS_PHRASE[tree.tags[event_element[after]]]
    apart &= ~tree.within(IS_PREFORMATTED[tree.tags] | (tree.tags == TAG_CODES["code"]))[event_element[after]]
    for a, b in zip(before[apart].tolist(), after[apart].tolist(), strict=True):
        left, right = pieces[a][-1], pieces[b][0]
        if right.isupper() and (left.islower() or left in ".:!?") and len(pieces[a]) > 2 and len(pieces[b]) > 1:
            pieces[a] += " "


def _mark_code_lines(tree: Tree, pieces: list[str], code_lines: Bools) -> list[str]:
    """Highlighters put each line of code in an element of its own. A NUL, which no page still has, marks its edges."""
    marked = pieces.copy()
    # Some editors write one <code> for each line, with nothing between them.
    in_pre = np.flatnonzero((tree.tags == TAG_CODES["code"]) & IS_PREFORMATTED[tree.tags[tree.parent]])
    for event in tree.closes[in_pre[:-1][tree.closes[in_pre[:-1]] + 1 == tree.opens[in_pre[1:]]]].tolist():
        marked[event] = marked[event] or "\0"
    for element in np.flatnonzero(code_lines).tolist():
        is_break = tree.tags[element] == TAG_CODES["br"]
        for event in [tree.closes[element]] if is_break else [tree.opens[element], tree.closes[element]]:
            marked[event] = ("\n" if is_break else "\0") + marked[event]
    return marked


def _code_text(marked: str) -> str:
    code = UNSEEN.sub("", _LINE_EDGE.sub("\n", marked)).replace("\xa0", " ")
    return "\n".join(row.rstrip() for row in code.splitlines()).strip("\n")
