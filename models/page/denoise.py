"""Denoising: set aside what no reader sees, and keep formulas as their TeX."""

import re

import numpy as np
from lxml import etree

from mainblock.models.page.tree import BLOCK_TAGS, TAG_CODES, Bools, Tree, tag_set

_NOT_TEXT = [
    "script", "style", "title", "meta", "link", "svg", "iframe", "noframes", "noembed", "template", "select",
    "datalist", "textarea", "video", "audio", "canvas", "map", "rt", "rp", "xml",
]  # fmt: skip
_HIDING = r"display\s*:\s*none|font-size\s*:\s*0(?:\.0*)?(?:px|pt|em)?\s*(?:[;!}]|$)"
_HIDING_STYLE = re.compile(_HIDING, re.IGNORECASE)
_CLASS_RULE = re.compile(r"(?:^|(?<=\}))\s*(?:span|font|i|em|p|div)?\.([\w-]+)\s*\{([^{}]*)(?=\})")
_SMALL_SHEET = 2000  # anti-copy noise comes with a few rules of its own; a site's whole style sheet is not read
_HIDING_CLASSES = frozenset([
    "jammer", "sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text", "screen-reader-only", "headerlink",
    "mw-editsection", "katex-html", "MathJax_Preview", "material-icons", "material-symbols-outlined", "linenos",
    "lineno",
])  # fmt: skip
_HIDDEN_ATTRIBUTES = etree.XPath("descendant::*/@hidden")
_TEX_IMAGE = re.compile(r"latex|ztext-gif|\btex\b|equation")
_IS_BLOCK = tag_set(" ".join(BLOCK_TAGS))


def strip_unseen(root: etree._Element) -> frozenset[str]:
    """Cut scripts, frames and the like out of the tree. Returns the classes that hide an element on this page."""
    hiding = set(_HIDING_CLASSES)
    for element in list(root.iter("math", "script", "style")):
        if element.tag == "math":
            tex = next((note.text for note in element.iter("annotation") if "tex" in note.get("encoding", "")), None)
            _write_formula(element, tex or element.get("alttext"))
        elif element.tag == "script":
            if element.get("type", "").startswith("math/tex"):
                _write_formula(element, element.text)
        elif len(sheet := element.text or "") < _SMALL_SHEET and "@media" not in sheet:
            hiding.update(name for name, rule in _CLASS_RULE.findall(sheet) if _HIDING_STYLE.search(rule))
    etree.strip_elements(root, *_NOT_TEXT, with_tail=False)
    return frozenset(hiding)


def _write_formula(element: etree._Element, tex: str | None) -> None:
    if tex and (tex := "".join(filter(str.isprintable, " ".join(tex.split())))):
        del element[:]
        element.tag, element.text = "math", f"${tex}$"


def image_formula(image: etree._Element, classes: str) -> str:
    """The TeX of a formula that is shown as a picture, or nothing."""
    return f"${tex}$" if _TEX_IMAGE.search(classes) and (tex := image.get("alt", "").strip()) else ""


def find_hidden(tree: Tree, classes: list[str], styles: list[str], hiding: frozenset[str]) -> Bools:
    """The elements that their own attributes hide."""
    hidden_names = {names for names in set(classes) if not hiding.isdisjoint(names.split())}
    hidden = np.zeros(len(classes), bool)
    marked = {value.getparent() for value in _HIDDEN_ATTRIBUTES(tree.elements[0])}
    hidden_styles = set(filter(_HIDING_STYLE.search, set(styles)))
    for values, hide in ((classes, hidden_names), (styles, hidden_styles), (tree.elements, marked)):
        if hide:
            hidden |= np.fromiter(map(hide.__contains__, values), bool, len(hidden))
    return hidden


def find_noise(tree: Tree, hidden: Bools, lengths: np.typing.NDArray[np.intp]) -> Bools:
    """Short hidden runs inside a line: anti-copy noise, icons, labels for screen readers.

    Longer hidden text may be a body that a script reveals, so the block model judges it.
    """
    before = np.concatenate(([0], lengths.cumsum()))
    short = before[tree.closes] - before[tree.opens] < 200
    inline = tree.count_inside(_IS_BLOCK[tree.tags] & (tree.tags != TAG_CODES["br"])) == 0
    return tree.within(hidden & inline & short & (tree.count_inside(tree.tags == TAG_CODES["math"]) == 0))
