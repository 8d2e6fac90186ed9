"""Find the links that could lead to a page's next page."""

import re
from collections.abc import Iterator

import numpy as np

from models.metadata.declared import Declared
from models.metadata.page_numbers import NEXT, Link, find_next_page, label_of
from models.metadata.places import text_of
from models.page import Page
from models.tree import TAG_CODES

_MAX_LINKS = 60
_NEXT_CLASS = re.compile(r"next|nxt", re.I)


def read_next_page(declared: Declared, page: Page) -> str | None:
    if not declared.url:
        return None
    links = list(dict.fromkeys(_links(page)))
    numbers = [link for link in links if link.label.isdigit()]
    words = [link for link in links if not link.label.isdigit()]
    declared_link = [Link(declared.next_href, NEXT)] if declared.next_href else []
    return find_next_page(declared.url, declared.base_url, [*declared_link, *words[:_MAX_LINKS], *numbers[:_MAX_LINKS]])


def _links(page: Page) -> Iterator[Link]:
    tree = page.tree
    for index in np.flatnonzero(tree.tags == TAG_CODES["a"]).tolist():
        element = tree.elements[index]
        text = text_of(page, index)
        label = label_of(text) if len(text) < 24 else None
        if not label and len(text) < 2 and (element.get("rel") == "next" or _NEXT_CLASS.search(page.classes[index])):
            label = NEXT
        if label and (href := element.get("href")):
            yield Link(href, label)
