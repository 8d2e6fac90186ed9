"""The pictures and attached files that belong to the kept text."""

import re
from dataclasses import dataclass

import numpy as np
from lxml import etree

from mainblock.models.page.characters import UNSEEN
from mainblock.models.page.tree import TAG_CODES, Bools, tag_set
from mainblock.models.page.walk import Page

# Pages that load pictures late keep a placeholder in `src`, so it comes after their own attributes.
_SOURCES = ("data-src", "data-original", "data-lazy-src", "data-actualsrc", "zoomfile", "file", "src")
_DECORATION = re.compile(r"avatar|icon(?<!\wicon)s?\b|emoji|emoticon|smil(?:ie|ey)|spacer\.|blank\.gif|qrcode")
_FILE = re.compile(
    r"\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|csv|epub|wps|et|ofd|ceb|caj|zip|rar|7z|tar|t?gz)(?:$|[?#&\s(（])",
    re.IGNORECASE,
)
_IS_FURNITURE = tag_set("nav aside footer header")
_ATTACHMENT_REACH = 12  # blocks after the body, where notices list their files


@dataclass(frozen=True)
class Image:
    event: int
    url: str
    alt: str


def find_images(page: Page, kept: Bools, main: int) -> list[Image]:
    """Pictures in the main block, but for those in a box of their own with text that was not kept."""
    tree = page.tree
    images = main + np.flatnonzero(tree.tags[main : tree.end[main]] == TAG_CODES["img"])
    if not len(images) or not kept.any():
        return []
    events, (first, last) = tree.opens[images], np.flatnonzero(kept)[[0, -1]]
    holder = tree.nearest(page.stop_block > page.first_block)[images]
    length, kept_length, linked = page.sum_inside(
        np.column_stack((page.length, page.length * kept, page.length * page.link_share)), holder
    ).T
    following = np.searchsorted(page.first_piece, events)
    in_figure = tree.within(tree.tags == TAG_CODES["figure"])[images]
    is_caption = (page.stop_block[holder] - page.first_block[holder] <= 3) & (linked < 0.5 * length) & (length < 600)
    is_caption &= in_figure | ((following > first) & (following <= last))
    near = (following >= first - 3) & (following <= last + 1)
    shown = ~tree.within(page.hidden & (page.stop_block == page.first_block))[images]
    found: dict[str, Image] = {}
    for image in images[((kept_length > 0.3 * length) | is_caption) & near & shown].tolist():
        element = tree.elements[image]
        if not page.pieces[tree.opens[image]] and (url := _image_url(page, element, page.classes[image])):
            alt = " ".join(UNSEEN.sub("", element.get("alt", "")).split())
            found.setdefault(url, Image(int(tree.opens[image]), url, alt))
    return list(found.values())


def _image_url(page: Page, image: etree._Element, classes: str) -> str | None:
    if any((size := image.get(side, "")).isdecimal() and float(size) <= 32 for side in ("width", "height")):
        return None
    candidates = [*map(image.get, _SOURCES), *(image.get("data-srcset") or image.get("srcset") or "").split()[:1]]
    url = next(
        filter(None, (page.document.link(source) for source in candidates if source and source[:5] != "data:")), None
    )
    return None if not url or _DECORATION.search(f"{classes} {url}".lower()) else url


def find_attachments(page: Page, kept: Bools) -> list[str]:
    """Links to documents and archives, in the kept text or just after it."""
    if not kept.any():
        return []
    tree, (first, last) = page.tree, np.flatnonzero(kept)[[0, -1]]
    reach = page.last_piece[min(last + _ATTACHMENT_REACH, len(kept) - 1)]
    links = np.flatnonzero(
        (tree.tags == TAG_CODES["a"]) & (tree.closes > page.first_piece[first]) & (tree.opens <= reach)
    )
    in_kept = kept[np.searchsorted(page.last_piece, tree.opens[links])]
    urls = []
    for link in links[in_kept | ~tree.within(_IS_FURNITURE[tree.tags])[links]].tolist():
        href = page.hrefs[link]
        if href and href[0] != "#" and _FILE.search(f"{href} {page.pieces[tree.opens[link]]}"):
            urls.append(page.document.link(href))
    return [url for url in dict.fromkeys(urls) if url]
