"""Signs that a page lists other pages, even where it shows their whole text, as a blog's front page does."""

import re
from urllib.parse import unquote

import numpy as np

from mainblock.models.features import running_sums
from mainblock.models.features.pages import MOSTLY, TEASER_LETTERS, split_url
from mainblock.models.features.sketch import LINK_KINDS, Sketch
from mainblock.models.metadata import Declared
from mainblock.models.page.tree import TAG_CODES
from mainblock.models.page.walk import Page

_LIST_URL = re.compile(r"(?:^|/)(?:tags?|categor(?:y|ies)|authors?|archives?|labels?|topics|sections?)/(?!\d{3,}[./]?)")
_NUMBERED_URL = re.compile(r"(?:/page/?|[?&](?:paged?|offset)=|/(?:index|list)[_-])\d+\W*[a-z]*$")
_MONTH_URL = re.compile(r"/(?:19|20)\d\d(?:/\d\d?){0,2}/?$")
_BOARD_URL = re.compile(r"viewforum|forumdisplay|showforum|[/?&]board=|/(?:forums?|boards?)[/-][^/]*\d[^/]*/?$")
_THREAD_URL = re.compile(r"(?:view|show)t(?:opic|hread)|[/?&](?:threads?|topics?)[/=-]|/t/")
_INDEX_URL = re.compile(r"(?:index|list|sitemap|search|contents|toc|tree)(?:-[a-z]+)?(?:\.\w+|/)?$", re.IGNORECASE)
_INDEX_TITLE = re.compile(
    r"\b(?:index|site ?map|contents|hierarchy|archives?)\b|^(?:search|list of|all )|目录|索引|列表|一覧|搜索"
)
# What blog engines put on <body>.
_LIST_CLASSES = frozenset(("archive", "category", "tag", "paged", "blog", "search", "tag-template", "home-template"))
_SINGLE_CLASSES = frozenset(("single", "single-post", "post-template", "page-template", "page-node"))
_LINKED_LINE = 0.8
_REACH = 8  # blocks from a headline to its text
_PARAGRAPH_LETTERS = 80
_MOST_ITEMS = 12
_TITLE_OPENING = 20


def list_signs(page: Page, declared: Declared, sketch: Sketch) -> dict[str, float]:
    path, query = split_url(page.document.url or "")
    address = f"{path}?{query}".rstrip("?").lower()
    classes = set(page.classes[sketch.structure.element[min(1, len(sketch.structure.element) - 1)]].split())
    signs = {
        "url_names_list": bool(_LIST_URL.search(path)),
        "url_is_numbered": bool(_NUMBERED_URL.search(address)),
        "url_is_month": bool(_MONTH_URL.search(path)),
        "url_names_board": bool(_BOARD_URL.search(address)),
        "url_names_thread": bool(_THREAD_URL.search(address)),
        "url_names_index": bool(_INDEX_URL.search(path)),
        "title_names_index": any(_INDEX_TITLE.search(title.lower()) for title in declared.bare_titles),
        "body_says_list": not classes.isdisjoint(_LIST_CLASSES),
        "body_says_single": not classes.isdisjoint(_SINGLE_CLASSES),
        "attachments": np.log1p(min(sketch.link_kinds[LINK_KINDS.index("file")].sum(), _MOST_ITEMS)),
    }
    return {name: float(sign) for name, sign in (signs | _heading_signs(page, declared, sketch)).items()}


def _heading_signs(page: Page, declared: Declared, sketch: Sketch) -> dict[str, float]:
    """An article's text stands under the page's own title. A list's stands under links to other pages."""
    place, before = np.arange(len(sketch.length)), running_sums(sketch.prose)
    leads_text = before.take(place + _REACH, mode="clip") - before[1:] > _PARAGRAPH_LETTERS
    is_link = (sketch.link_share > _LINKED_LINE) & ~sketch.link_kinds.any(axis=0)
    is_item = is_link & leads_text & (sketch.is_heading | ((sketch.length > TEASER_LETTERS) & (page.links == 1)))
    alike = sketch.structure.alike
    items = np.bincount(alike, is_item * (1 + sketch.is_heading) / 2)
    starts = np.flatnonzero(is_item & (alike == items.argmax()))
    text_in_items = (before[starts[-1]] - before[starts[0]]) / (before[-1] + 1) if len(starts) else 0

    # The heading over the first real text is the one that says whose text it is.
    start = int(np.searchsorted(before[1:], min(before[-1] / 4, 4 * _PARAGRAPH_LETTERS)))
    over = np.flatnonzero((sketch.is_heading & (sketch.link_share > MOSTLY))[max(0, start - _REACH) : start])
    heading = max(0, start - _REACH) + int(over[-1]) if len(over) else None
    is_foreign = heading is not None and not _names_page(page, declared, heading)
    headline = sketch.headline
    return {
        "linked_items": np.log1p(min(items.max(), _MOST_ITEMS)),
        "text_in_items": text_in_items,
        "text_under_foreign_link": is_foreign,
        "headline_in_title": headline is not None and _is_in_title(page, declared, headline),
        "headline_is_foreign": headline is not None and is_link[headline] and not _names_page(page, declared, headline),
    }


def _is_in_title(page: Page, declared: Declared, block: int) -> bool:
    return any(page.heads[block][:_TITLE_OPENING] in title.lower() for title in declared.titles)


def _names_page(page: Page, declared: Declared, block: int) -> bool:
    """Whether a linked heading is this page's own: its title has it, or it leads to this very page."""
    if _is_in_title(page, declared, block):
        return True
    element = int(page.leaf[block])
    while element and page.tree.tags[element] != TAG_CODES["a"]:
        element = int(page.tree.parent[element])
    target = page.document.link(page.hrefs.get(element)) or ""
    return split_url(unquote(target)) == split_url(unquote(page.document.url or ""))
