"""A page's links as possible entries of a list: each one's path from the root, and how much it looks like a title."""

import re
import zlib
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from mainblock.models.content.entry_dates import is_date
from mainblock.models.page.characters import WORTH, Character, count_characters, squeeze
from mainblock.models.page.tables import IS_CELL
from mainblock.models.page.tree import IS_BLOCK, TAG_CODES, Bools, Floats, Ints, Tree, tag_set
from mainblock.models.page.walk import IS_HEADING, Page

IS_ROW = tag_set("li tr article dd dt")
TITLE_NAME = re.compile(r"title|subject|headline|tit(?![a-z])")

_IS_LIST = tag_set("ul ol dl")
_IS_EMPHASIS = tag_set("b strong i em u font tbody")  # these set some rows off, and are no part of a path
_IS_FURNITURE, _IS_CONTENT = tag_set("nav aside footer"), tag_set("main article")
_FURNITURE_NAME = re.compile(
    r"(?<![a-z])(?<!no.)(?<!has.)(?<!with.)(?<!content.)(?:side(?:bar)?|aside|secondary|widget|foot(?:er)?|pagination"
    r"|(?:sub|top|main|left|side)?(?:menu|nav)(?:bar|igation)?|pager|breadcrumbs?|related|popular|hot|rank(?:ing)?"
    r"|blogroll|tagcloud|dropdown|ticker|friendlinks?)(?![a-z])"
)
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_LOOK = re.compile(r"\s*(?!odd|even|first|last|alt|active|sticky|current)([a-z]+(?:[-_]+[a-z]+){0,3})")
_NO_ENTRY = re.compile(r"#(?![/!])|javascript:|mailto:|tel:|(?:https?://[^/?]*)?/?(?:index\.html?)?$", re.IGNORECASE)
_READ_ON = re.compile(
    r"\W*(?:read (?:more|on|full|article)|continue reading|learn more|(?:view )?details|weiterlesen|mehr erfahren|lire "
    r"|leer más|leia mais|leggi |lees (?:meer|verder)|подробнее|читать"
    r"|阅读|閱讀|(?:查看|了解)?(?:详情|详细|詳情)|続き|자세히)",
    re.IGNORECASE,
)
_HASH_RANGE = 2**31 - 1
_TAG_HASHES = np.array([zlib.crc32(tag.encode()) % _HASH_RANGE for tag in TAG_CODES])

_FULL_TITLE = 40  # letters; a shorter link weighs less, and a menu's next to nothing
_SHORTNESS = 1.5  # the power by which it does
_HEADING_WEIGHT, _NAMED_WEIGHT = 2.0, 0.5  # added for a link in a heading, and for one that is named a title
_FURNITURE_FACTOR, _MOST_FURNITURE = 0.12, 2  # for each menu, sidebar or footer around a link
_CONTENT_FACTOR, _IN_PROSE_FACTOR = 1.5, 0.1
_WHOLE_PAGE = 0.9  # of its blocks
_POST_HEADER = 10  # blocks; a longer header is the site's
_PROSE = 60  # letters of plain text
_MOST_EVENTS = 60  # that are read of a link
_HEADING_REACH = 12  # blocks between a heading and the link that stands for it


class Links(NamedTuple):
    """The links that have text and lead to another page."""

    elements: Ints
    texts: list[str]
    blocks: Ints  # where each one's title starts
    paths: Ints
    lengths: Floats
    weights: Floats
    is_heading: Bools
    in_furniture: Bools


def read_links(page: Page) -> Links | None:
    tree = page.tree
    # Most links stand in menus, and those whose tags say so are not even read.
    is_large = page.stop_block - page.first_block > _POST_HEADER
    is_aside = _IS_FURNITURE[tree.tags] | (is_large & (tree.tags == TAG_CODES["header"]))
    anchors = np.flatnonzero((tree.tags == TAG_CODES["a"]) & (_count_around(page, is_aside) == 0)).tolist()
    elements = np.array([a for a in anchors if not _NO_ENTRY.match(page.hrefs[a] or "#")], np.intp)
    bounds = zip(tree.opens[elements].tolist(), tree.closes[elements].tolist(), strict=True)
    texts = [squeeze("".join(page.pieces[start : min(stop, start + _MOST_EVENTS)])) for start, stop in bounds]
    elements, texts = elements[np.array(list(map(bool, texts)), bool)], list(filter(None, texts))
    if not texts:
        return None
    blocks = page.last_piece.searchsorted(tree.opens[elements])
    in_prose = (page.plain[blocks] > _PROSE) & (page.first_piece[blocks] < tree.opens[elements])
    heading_tags = IS_HEADING[tree.tags]
    in_heading = tree.within(heading_tags)
    is_heading = (in_heading | (tree.count_inside(heading_tags) > 0))[elements]
    for link, heading in _find_stand_ins(page, elements, texts, blocks, in_heading[page.box]):
        texts[link], blocks[link], is_heading[link], in_prose[link] = page.texts[heading], heading, True, False

    counts = count_characters(texts)
    lengths = counts @ WORTH - counts[:, Character.DIGIT]  # so that a date is no title
    is_heading &= 2 * (counts @ WORTH) > page.length[blocks]
    looks, is_title, is_furniture = _read_names(page, elements)
    paths = np.unique(_trace_paths(tree, looks)[elements], return_inverse=True)[1]
    weights = np.minimum(lengths / _FULL_TITLE, 1) ** _SHORTNESS + _HEADING_WEIGHT * is_heading
    holds_title = [_read_name(page.classes[leaf], "")[1] for leaf in page.leaf[blocks].tolist()]
    weights += _NAMED_WEIGHT * (is_title[elements] | is_title[tree.parent[elements]] | holds_title)
    weights[in_prose] *= _IN_PROSE_FACTOR
    weights[tree.within(_IS_CONTENT[tree.tags])[elements]] *= _CONTENT_FACTOR
    furniture = _count_around(page, (is_furniture > 0) & IS_BLOCK[tree.tags])[elements]
    weights *= _FURNITURE_FACTOR ** np.minimum(furniture, _MOST_FURNITURE)
    # Authors and sections come again in other rows. So do the words of buttons, but also those of a daily bulletin.
    weights /= _count_repeats(paths, [page.hrefs[link] for link in elements.tolist()])
    weights /= np.sqrt(_count_repeats(paths, texts))
    return Links(elements, texts, blocks, paths, lengths, weights, is_heading, furniture > 0)


def _count_repeats(paths: Ints, values: Sequence[str | None]) -> Floats:
    keys = list(zip(paths.tolist(), values, strict=True))
    return np.fromiter(map(Counter(keys).__getitem__, keys), float, len(keys))


def _find_stand_ins(
    page: Page, elements: Ints, texts: list[str], blocks: Ints, is_heading: Bools
) -> list[tuple[int, int]]:
    """Where a heading is no link, its date or a "Read more" may lead to its page. Gives (link, heading)."""
    heading = np.maximum.accumulate(np.where(is_heading, np.arange(len(is_heading)), -1))[blocks]
    may_stand_in = (heading >= 0) & (page.links[heading] == 0) & (blocks - heading <= _HEADING_REACH)
    found: dict[int, int] = {}
    for link, block in zip(np.flatnonzero(may_stand_in).tolist(), heading[may_stand_in].tolist(), strict=True):
        text, stated = texts[link], page.tree.elements[elements[link]].get(b"title")
        if _READ_ON.match(text) or stated == page.texts[block] or is_date(text):
            found.setdefault(block, link)
    return [(link, block) for block, link in found.items()]


def _count_around(page: Page, is_furniture: Bools) -> Ints:
    """How many of these stand around each element. A wrapper of the whole page may be named for its sidebar."""
    tree = page.tree
    is_part = page.stop_block - page.first_block < _WHOLE_PAGE * len(page.texts)
    is_part &= tree.count_inside(tree.tags == TAG_CODES["main"]) == 0
    return tree.inherited((is_furniture & is_part).astype(np.intp))


def _read_names(page: Page, links: Ints) -> Ints:
    """For links and their ancestors, a row each of the values of _read_name."""
    tree, everything = page.tree, np.arange(len(page.classes))
    needed = np.flatnonzero(links.searchsorted(tree.end) > links.searchsorted(everything)).tolist()
    ids = [tree.elements[element].get(b"id", "") for element in needed]
    read = map(_read_name, map(page.classes.__getitem__, needed), ids, strict=True)
    names = np.zeros((len(everything), len(_read_name("", ""))), np.intp)
    names[needed] = np.fromiter(chain.from_iterable(read), np.intp).reshape(len(needed), -1)
    return names.T


@lru_cache(4096)
def _read_name(classes: str, id_: str) -> tuple[int, bool, bool]:
    """A hash of the first class, or else of the id, up to its first digit; whether it names a title; and furniture."""
    name = _CAMEL_HUMP.sub("-", f"{classes} {id_}").lower()
    look = _LOOK.match(name)
    # A post's classes list its tags and sections, which may have any name.
    is_furniture = "hentry" not in name and _FURNITURE_NAME.search(name)
    return zlib.crc32(look[1].encode()) if look else 0, bool(TITLE_NAME.search(name)), bool(is_furniture)


def _trace_paths(tree: Tree, looks: Ints) -> Ints:
    """A number for each element's path: the sum of a hash of each step, which is a tag with its look or its column."""
    looks = looks * ~IS_ROW[tree.tags]  # the classes of rows differ from one to the next
    cells = np.flatnonzero(IS_CELL[tree.tags])
    cells = cells[tree.parent[cells].argsort(kind="stable")]
    looks[cells] = np.arange(len(cells)) - tree.parent[cells].searchsorted(tree.parent[cells])
    steps = (looks + 1) * _TAG_HASHES[tree.tags] % _HASH_RANGE * ~_IS_EMPHASIS[tree.tags]
    # The levels of a table of contents are one list, so an inner list takes back the step of its row.
    above = tree.parent
    is_inner_list = _IS_LIST[tree.tags] & IS_ROW[tree.tags[above]] & (tree.tags[above[above]] == tree.tags)
    return tree.inherited(np.where(is_inner_list, -steps[above], steps))
