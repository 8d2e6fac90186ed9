"""Formulas as their TeX between dollar signs, whether from MathML, KaTeX, MathJax, an attribute or a picture."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from lxml import etree

from mainblock.models.page.document import TEX_ATTRIBUTES, Document
from mainblock.models.page.looks import Look
from mainblock.models.page.tree import Ints, Tree

_TEX_ATTRIBUTES = etree.XPath("|".join(f"descendant::*/@data-{name}" for name in TEX_ATTRIBUTES))
_TEX_CLASS = re.compile(r"(?:^|\s)(?:(?:la)?tex|math|equation\w*|ztext-gif|ql-img-[\w-]+|mwe-math-[\w-]+)(?:\s|$)")
# Services that draw the TeX in their query, and folders of drawn formulas.
_TEX_SOURCE = re.compile(
    r"(?:(?:latex|tex|equation|math)(?:\.php|\.cgi)?\?(?:(?:latex|tex|formula|math)=)?|cht=tx&chl=)(?P<tex>[^&]*)"
    r"|_images/math/|/math/render/|codecogs\.com/\w+\.image"
)
_LONGEST_SOURCE = 2000  # characters; a longer one is a picture in a data: URL
_DELIMITED = re.compile(r"\$\$?(.+?)\$?\$|\\\((.+)\\\)|\\\[(.+)\\\]")
_TEX_OF_MATHML = {
    "msup": "{0}^{1}",
    "mover": "{0}^{1}",
    "msub": "{0}_{1}",
    "munder": "{0}_{1}",
    "msubsup": "{0}_{1}^{2}",
    "munderover": "{0}_{1}^{2}",
    "mfrac": r"\frac{{{0}}}{{{1}}}",
    "mroot": r"\sqrt[{1}]{{{0}}}",
}
_MATHML_ROWS = {  # what stands before, between and after any number of children
    "msqrt": (r"\sqrt{", "", "}"),
    "mfenced": ("(", ",", ")"),
    "mtable": (r"\begin{matrix}", r" \\ ", r"\end{matrix}"),
    "mtr": ("", " & ", ""),
}
_INVISIBLE_OPERATORS = dict.fromkeys(range(0x2061, 0x2065), " ")


def rewrite_formulas(document: Document, holders: list[etree._Element]) -> None:
    """Turn each formula into a <math> that holds only its TeX, and empty the typeset copies beside it.

    `holders` are the page's <math> and <script> elements.
    """
    for value in _TEX_ATTRIBUTES(document.root) if document.may_have_tex else ():
        if next((element := value.getparent()).iter("p", "li", "td"), None) is None:  # no switch on a whole body
            _write(element, value)
    for element in holders:
        if element.tag == "script":
            if element.get(b"type", "").startswith("math/tex"):
                _empty_mathjax_output(element)
                _write(element, element.text or "")
        elif len(element) and next(element.iter("p", "div"), None) is None:  # an unclosed one holds the page's text
            _empty_drawn_copies(element)
            notes = (note.text for note in element.iter("annotation") if "tex" in note.get("encoding", "").lower())
            _write(element, next(notes, None) or element.get("alttext") or _translate(element))


def read_formulas(tree: Tree, classes: list[str], looks: Ints) -> Iterator[tuple[int, str]]:
    """The pictures of formulas, and the elements whose TeX a script would typeset, each with its text."""
    for image in tree.find("img").tolist():
        get = tree.elements[image].get
        source, alt = get(b"src", ""), get(b"alt", "")
        service = _TEX_SOURCE.search(source[:_LONGEST_SOURCE]) if "?" in source or "/math/" in source else None
        is_formula = service or (alt and (alt[0] == "$" == alt[-1] or _TEX_CLASS.search(classes[image])))
        if is_formula and (tex := _in_dollars(alt or unquote((service and service["tex"]) or ""))):
            yield image, tex
    for holder in (looks & Look.TEX).nonzero()[0].tolist():
        text = " ".join((tree.elements[holder].text or "").split())
        if not len(tree.elements[holder]) and _DELIMITED.fullmatch(text):
            yield holder, _in_dollars(text)


def _in_dollars(tex: str) -> str:
    tex = "".join(filter(str.isprintable, " ".join(tex.split())))
    if delimited := _DELIMITED.fullmatch(tex):
        tex = delimited[delimited.lastindex or 0].strip()
    return f"${tex}$" if tex else ""


def _write(element: etree._Element, tex: str) -> None:
    if formula := _in_dollars(tex):
        element.clear(keep_tail=True)
        element.tag, element.text = "math", formula


def _empty_mathjax_output(script: etree._Element) -> None:
    for sibling in script.itersiblings(preceding=True):
        if "MathJax" not in sibling.get("class", "") or (sibling.tail or "").strip():
            break
        sibling.clear()
        sibling.tag = "span"


def _empty_drawn_copies(math: etree._Element) -> None:
    """Typesetters wrap the MathML for screen readers, and hide the drawn copy beside it from them."""
    wrapper = math.getparent()
    if wrapper is not None and len(wrapper) == 1:
        for sibling in (wrapper.getprevious(), wrapper.getnext()):
            if sibling is not None and sibling.get("aria-hidden") == "true":
                sibling.clear(keep_tail=True)


def _translate(math: etree._Element) -> str:
    """TeX for MathML that comes without any. Children are read before their parents."""
    tex: dict[etree._Element, str] = {}
    for element in reversed(list(math.iter())):
        tag, parts = str(element.tag), [tex.pop(child) for child in element]
        if tag in _TEX_OF_MATHML:
            if tag not in ("mfrac", "mroot"):
                parts[1:] = [part if len(part) == 1 else f"{{{part}}}" for part in parts[1:]]
            tex[element] = _TEX_OF_MATHML[tag].format(*parts, "", "", "")
        elif tag.startswith("annotation"):
            tex[element] = ""
        else:
            before, between, after = _MATHML_ROWS.get(tag, ("", "", ""))
            tex[element] = before + (element.text or "").strip() + between.join(parts) + after
    return tex[math].translate(_INVISIBLE_OPERATORS)
