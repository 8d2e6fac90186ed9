"""Bodies that a page holds only as JSON-LD, for its scripts to show."""

import re
from html import unescape

from lxml import etree

from mainblock.models.page.characters import UNSEEN
from mainblock.models.page.walk import Page

_LEAST = 300  # characters; anything shorter is a summary
_BREAK = re.compile(r"\n|</p>|<br\s*/?>", re.IGNORECASE)
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")


def reveal_body(page: Page, declared_body: str) -> bool:
    """Put the declared body into the page's tree if the page shows little of it, and say whether it has."""
    if len(declared_body) < max(_LEAST, 2 * page.plain.sum()):
        return False
    lines = (" ".join(UNSEEN.sub("", unescape(_TAG.sub("", line))).split()) for line in _BREAK.split(declared_body))
    paragraphs = list(filter(None, lines))
    text = " ".join(paragraphs)
    probes = [text[start : start + 20] for start in range(len(text) // 2, len(text) - 20, len(text) // 16 + 1)]
    if len(text) < _LEAST or any(probe in page.whole_text for probe in probes):
        return False
    root, article = page.document.root, etree.Element("article")
    for paragraph in paragraphs:
        etree.SubElement(article, "p").text = paragraph
    if (headline := next(root.iter("h1"), None)) is not None:
        headline.addnext(article)
    else:
        next(root.iter("body"), root).append(article)
    return True
