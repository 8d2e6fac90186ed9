"""The pictures and attached files that belong to the kept text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import unquote

import numpy as np
from lxml import etree

from mainblock.models.page.characters import one_line
from mainblock.models.page.looks import Look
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
# A script that hands out one file. The query tells it from a page of downloads.
_DOWNLOAD = re.compile(r"(?i)(?:down(?:load|file)|attach|getfile)\w{0,20}\.(?:jsp|php|as[ph]x?|do|action)\?")
_NO_NAME = re.compile(r"(?i)\W*+(?:(?:click )?here|download|pdf|docx?|xlsx?|(?:点击|附件)?(?:下载|下載|查看))?\W*")
_PATH_END = re.compile(r"(?<![^/])[^/?#]*(?=[?#]|$)")
_NAME_PIECES = 40
_ATTACHMENT_REACH = 12  # blocks after the body, where notices list their files
_IMAGE_REACH = 3  # blocks before the body
_ICON_SIZE = 32  # pixels
_CAPTION_BLOCKS, _CAPTION_LENGTH = 3, 600  # at most
_LEAST_KEPT_SHARE = 0.3  # of the text around a picture


@dataclass(frozen=True)
class Image:
    event: int
    url: str
    alt: str


@dataclass(frozen=True)
class Attachment:
    url: str
    name: str


def find_images(page: Page, kept: Bools, main: int) -> list[Image]:
    """Pictures in the main block, but for those in a box of their own with text that was not kept."""
    tree = page.tree
    images = main + (tree.tags[main : tree.end[main]] == TAG_CODES["img"]).nonzero()[0]
    if not len(images) or not len(blocks := kept.nonzero()[0]):
        return []
    first, last = blocks.item(0), blocks.item(-1)
    next_block = page.first_piece.searchsorted(tree.opens[images])
    is_near = (next_block >= first - _IMAGE_REACH) & (next_block <= last + 1)
    images, next_block = images[is_near], next_block[is_near]
    if not len(images):
        return []

    holder = tree.nearest(page.stop_block > page.first_block)[images]  # the closest element with any text
    lengths = np.column_stack((page.length, page.length * kept, page.length * page.link_share))
    length, kept_length, linked_length = page.sum_inside(lengths, holder).T
    has_caption = page.stop_block[holder] - page.first_block[holder] <= _CAPTION_BLOCKS
    has_caption &= (length < _CAPTION_LENGTH) & (2 * linked_length < length)
    has_caption &= tree.within(tree.tags == TAG_CODES["figure"])[images] | ((next_block > first) & (next_block <= last))
    is_wanted = has_caption | (kept_length > _LEAST_KEPT_SHARE * length)
    is_wanted &= ~tree.within(page.hidden & (page.stop_block == page.first_block))[images]
    is_wanted &= page.looks[images] & Look.FORMULA == 0

    found: dict[str, Image] = {}
    for image in images[is_wanted].tolist():
        element = tree.elements[image]
        if url := _image_url(page, element, page.classes[image]):
            found.setdefault(url, Image(int(tree.opens[image]), url, one_line(element.get(b"alt", ""))))
    return list(found.values())


def _image_url(page: Page, image: etree._Element, classes: str) -> str | None:
    for side in (b"width", b"height"):
        if (size := image.get(side, "")).isdecimal() and float(size) <= _ICON_SIZE:
            return None
    for source in _read_sources(image):
        if not source.startswith("data:") and (url := page.document.link(source)):
            return None if _DECORATION.search(f"{classes} {url}".lower()) else url
    return None


def _read_sources(image: etree._Element) -> Iterator[str]:
    """What may be a picture's address, the likeliest first."""
    for name in filter(image.keys().__contains__, _SOURCES):
        yield image.get(name, "")
    yield from (image.get("data-srcset") or image.get("srcset") or "").split()[:1]


def find_attachments(page: Page, kept: Bools) -> list[Attachment]:
    """Links to documents and archives, in the kept text or just after it."""
    if not len(blocks := kept.nonzero()[0]):
        return []
    tree = page.tree
    reach = page.last_piece[min(blocks.item(-1) + _ATTACHMENT_REACH, len(kept) - 1)]
    links = tree.find("a")
    links = links[(tree.closes[links] > page.first_piece[blocks[0]]) & (tree.opens[links] <= reach)]
    in_kept = kept[page.last_piece.searchsorted(tree.opens[links])]
    links = links[in_kept | ~tree.within(_IS_FURNITURE.take(tree.tags))[links]]
    names: dict[str, str] = {}
    for link, start, stop in zip(links.tolist(), tree.opens[links].tolist(), tree.closes[links].tolist(), strict=True):
        if not (href := page.hrefs[link]) or href[0] == "#":
            continue
        text = "".join(page.pieces[start : min(stop, start + _NAME_PIECES)])
        is_file = _FILE.search(f"{href} {text}") or ("?" in href and _DOWNLOAD.search(href))
        if is_file and (url := page.document.link(href)) and not url.startswith("mailto:"):
            names[url] = names.get(url) or _given_name(tree.elements[link], one_line(text))
    return [Attachment(url, name or one_line(unquote(_PATH_END.findall(url)[0]))) for url, name in names.items()]


def is_name(link_text: str) -> bool:
    """Whether a link's text says more than "download"."""
    return not _NO_NAME.fullmatch(link_text)


def _given_name(link: etree._Element, text: str) -> str:
    """The link's text, unless that only says "download", or is cut short where an attribute has the file's name."""
    if _FILE.search(text) and "…" not in text and "..." not in text:
        return text
    stated = one_line(link.get("download") or link.get("title") or "")
    return stated if _FILE.search(stated) or not is_name(text) else text
