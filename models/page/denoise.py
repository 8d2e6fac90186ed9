"""Denoising: set aside what no reader sees, and what is no part of the text."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from lxml import etree

from mainblock.models.errors import PageError
from mainblock.models.page.document import MAX_TAGS, Document
from mainblock.models.page.formulas import rewrite_formulas
from mainblock.models.page.looks import Look
from mainblock.models.page.tree import IS_BLOCK, IS_CODE, IS_PREFORMATTED, TAG_CODES, Ints, Tree

_NOT_TEXT = [
    "script", "style", "title", "meta", "link", "svg", "iframe", "noframes", "noembed", "template", "select",
    "datalist", "textarea", "video", "audio", "canvas", "map", "rt", "rp", "xml",
]  # fmt: skip
_ENDS_SVG = ["p", "div", "h1", "h2", "h3", "li", "table", "pre", "span", "b", "strong", "em", "i", "br", "img"]
_SVG_TEXT = ["text", "desc", "metadata", "foreignobject"]
_LONGEST_NOISE = 200  # characters
# The whole text of a permalink, or of the way back from a footnote.
_LINK_MARKS = frozenset(("¶", "§", "#", "🔗", "⚓", "⚓\ufe0e", "\uf0c1", "↩", "↩\ufe0e", "↩\ufe0f"))
_LONGEST_MARK = max(map(len, _LINK_MARKS))
_DEEPEST_GUTTER = 4  # such names inside each other; the text of each is read
_NUMBERS = re.compile(r"[\d\s.:]+")
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")  # lxml reads these, but does not take them back


class Script(NamedTuple):
    """A script or template that was cut out, and the element that held it."""

    element: etree._Element
    parent: etree._Element | None


def strip_unseen(document: Document) -> list[Script]:
    """Cut scripts, frames and the like out of the tree."""
    root = document.root
    found: dict[Any, list[etree._Element]] = {tag: [] for tag in ("script", "template", "textarea", "svg", "math")}
    for element in root.iter(*found):  # each search of the tree costs, so there is one
        found[element.tag].append(element)
    rewrite_formulas(document, found["script"] + found["math"])
    scripts = []
    for element in found["script"] + found["template"] + found["textarea"]:
        if element.tag == "template" and (element.get("shadowrootmode") or element.get("shadowroot")):
            _attach_shadow(element)
        else:
            scripts.append(Script(element, element.getparent()))
    for svg in filter(_is_unclosed, found["svg"]):
        svg.tag = "span"
    etree.strip_elements(root, *_NOT_TEXT, with_tail=False)
    return scripts


def _is_unclosed(svg: etree._Element) -> bool:
    """In a browser an HTML element ends an open drawing. libxml2 puts the rest of the parent inside it."""
    if svg.tail or not len(svg) or next(svg.iter(*_ENDS_SVG), None) is None:
        return False
    etree.strip_elements(svg, *_SVG_TEXT, with_tail=False)
    return next(svg.iter(*_ENDS_SVG), None) is not None


def _attach_shadow(template: etree._Element) -> None:
    """A declarative shadow root is shown, with its host's children in their slots."""
    template.tag = "shadow-root"
    children: dict[str, list[etree._Element]] = {}
    for child in template.itersiblings():
        children.setdefault(child.get("slot", ""), []).append(child)
    for slot in list(template.iter("slot")):
        if assigned := children.pop(slot.get("name", ""), None):
            slot.text = None
            slot[:] = assigned


def break_kept_lines(tree: Tree, looks: Ints) -> bool:
    """Write a <br> for each line end that a style such as `white-space: pre-line` shows. Says whether there was any."""
    keeps = looks & Look.KEEPS_LINES != 0
    if not keeps.any():
        return False
    keeps = keeps[tree.nearest(keeps | (looks & Look.JOINS_LINES != 0))] & ~tree.within(IS_PREFORMATTED[tree.tags])
    count = len(keeps)
    for element in map(tree.elements.__getitem__, np.flatnonzero(keeps).tolist()):
        for child in [None, *element]:
            text = (element.text if child is None else child.tail) or ""
            if "\n" not in text or text.isspace():
                continue
            first, *lines = _UNWRITABLE.sub("", text).split("\n")
            if (count := count + len(lines)) > MAX_TAGS:
                raise PageError(f"the page has more than {MAX_TAGS:,} tags and lines")
            breaks = [element.makeelement("br") for _ in lines]
            for line_break, line in zip(breaks, lines, strict=True):
                line_break.tail = line
            if child is None:
                element.text, element[:0] = first, breaks
            else:
                child.tail = first
                for line_break in reversed(breaks):
                    child.addnext(line_break)
    return count > len(keeps)


def find_noise(tree: Tree, looks: Ints, hrefs: dict[int, str | None], pieces: list[str], sizes: Ints) -> Iterator[int]:
    """The events whose text is noise. `sizes` are those of the pieces, without the space around them."""
    before = np.concatenate(([0], sizes.cumsum()))
    size = before[tree.closes] - before[tree.opens]
    noise = [*_hidden_runs(tree, looks, size), *_gutters(tree, looks, pieces)]
    for link in np.flatnonzero((tree.tags == TAG_CODES["a"]) & (size > 0) & (size <= _LONGEST_MARK)).tolist():
        if "#" in (hrefs[link] or "") and _text(tree, pieces, link).strip() in _LINK_MARKS:
            noise.append(link)
    for element in noise:
        yield from (event for event in range(tree.opens[element], tree.closes[element]) if sizes[event])


def _hidden_runs(tree: Tree, looks: Ints, size: Ints) -> list[int]:
    """Short hidden runs inside a line: anti-copy noise, icons, labels for screen readers.

    Longer hidden text may be a body that a script reveals, so the block model judges it.
    """
    is_noise = (looks & Look.HIDDEN != 0) & (size > 0) & (size < _LONGEST_NOISE)
    if is_noise.any():
        is_box = IS_BLOCK[tree.tags] & (tree.tags != TAG_CODES["br"])
        is_noise &= tree.count_inside(is_box | (tree.tags == TAG_CODES["math"])) == 0
        is_noise &= ~tree.within(is_noise)[tree.parent]
    return np.flatnonzero(is_noise).tolist()


def _gutters(tree: Tree, looks: Ints, pieces: list[str]) -> list[int]:
    """The line numbers in or beside a piece of code."""
    is_named = looks & Look.GUTTER != 0
    if not is_named.any():
        return []
    is_code = IS_CODE[tree.tags]
    is_named &= tree.within(is_code) | (tree.count_inside(is_code)[tree.parent] > 0)
    is_named &= tree.inherited(is_named.astype(np.intp)) <= _DEEPEST_GUTTER
    return [named for named in np.flatnonzero(is_named).tolist() if _NUMBERS.fullmatch(_text(tree, pieces, named))]


def _text(tree: Tree, pieces: list[str], element: int) -> str:
    return "".join(pieces[tree.opens[element] : tree.closes[element]])
