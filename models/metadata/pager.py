"""Find the links that could lead to a page's next page."""

import re
from collections.abc import Iterator

from mainblock.models.metadata.declared import Declared
from mainblock.models.metadata.page_numbers import NEXT, Link, find_next_page, label_of
from mainblock.models.metadata.places import text_of
from mainblock.models.page.walk import Page

_MAX_LINKS = 60
_MAX_LABEL = 24
_PATH_END = 200  # characters
_PATH = re.compile(r"//[^/?#]*([^?#]*)")
_PAGE_PART = re.compile(r"%..|\.\w+$|index|default|(?:\b|_)(?:page|seite|p)?-?\d{1,4}\b", re.I)
_STEM = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]+[A-Za-z]|[0-9]{3,}")
_SHORT_RELATIVE = re.compile(r"(?:\.\.?/)*(?:\?|(?:index|default|page|p)?[-_/]?\d|index\.\w+\?)")
_NUMBERED = re.compile(r"[^#\d]*\d")


def read_next_page(declared: Declared, page: Page) -> str | None:
    if not (path := _PATH.search(declared.url)):
        return None
    # The path's last word, apart from page numbers, stands in the URL of the next page too.
    stems = _STEM.findall(_PAGE_PART.sub("/", path[1][-_PATH_END:]))
    links = [Link(declared.next_href, NEXT)] if declared.next_href else []
    links += dict.fromkeys(_links(page, stems[-1] if stems else ""))
    links.sort(key=lambda link: link.label.isdigit())
    return find_next_page(declared.url, declared.base_url or declared.url, links[:_MAX_LINKS], page.document.encoding)


def _links(page: Page, stem: str) -> Iterator[Link]:
    """Reading every link's text would be slow, so only those are read that may share the end of our path."""
    elements = page.tree.elements
    for index, href in page.hrefs.items():
        if href and (stem in href or (href[0] not in "/#h" and _SHORT_RELATIVE.match(href))) and _NUMBERED.match(href):
            # Most links are headlines, as their first piece of text already shows.
            opening = " ".join(page.pieces[page.tree.opens[index]].split())
            text = opening if len(opening) >= _MAX_LABEL else text_of(page, index)
            if len(text) < _MAX_LABEL and (label := label_of(text)):
                yield Link(href, label)
            elif elements[index].get(b"rel") == "next" or "next" in page.classes[index].lower():
                yield Link(href, NEXT)
