"""A page's links as possible entries of a list: each one's path from the root, and how much it looks like a title."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mainblock.models.content.entry_dates import is_date
from mainblock.models.page.characters import WORTH, Character, count_characters, squeeze
from mainblock.models.page.tables import IS_CELL
from mainblock.models.page.tree import IS_BLOCK, TAG_CODES, Bools, Floats, Ints, tag_set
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
    elements = np.array([a for a, href in page.hrefs.items() if href and not _NO_ENTRY.match(href)], np.intp)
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
    paths, is_title, is_furniture = _trace_paths(page, elements)
    weights = np.minimum(lengths / _FULL_TITLE, 1) ** _SHORTNESS + _HEADING_WEIGHT * is_heading
    holds_title = [_read_name(page.classes[leaf], "").is_title for leaf in page.leaf[blocks].tolist()]
    weights += _NAMED_WEIGHT * (is_title[elements] | is_title[tree.parent[elements]] | holds_title)
    weights[in_prose] *= _IN_PROSE_FACTOR
    weights[tree.within(_IS_CONTENT[tree.tags])[elements]] *= _CONTENT_FACTOR
    furniture = _count_furniture(page, is_furniture)[elements]
    weights *= _FURNITURE_FACTOR ** np.minimum(furniture, _MOST_FURNITURE)
    # Authors and sections come again in other rows. So do the words of buttons, but also those of a daily bulletin.
    weights /= _count_repeats(paths[elements], [page.hrefs[link] for link in elements.tolist()])
    weights /= np.sqrt(_count_repeats(paths[elements], texts))
    return Links(elements, texts, blocks, paths[elements], lengths, weights, is_heading, furniture > 0)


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


def _count_furniture(page: Page, is_named: Bools) -> Ints:
    """How many menus, sidebars and footers stand around each element."""
    tree = page.tree
    is_furniture = _IS_FURNITURE[tree.tags] | (is_named & IS_BLOCK[tree.tags])
    sizes = page.stop_block - page.first_block
    is_furniture |= (tree.tags == TAG_CODES["header"]) & (sizes > _POST_HEADER)
    # A wrapper of the whole page may be named for the sidebar that it has.
    is_furniture &= tree.count_inside(tree.tags == TAG_CODES["main"]) == 0
    is_furniture &= sizes < _WHOLE_PAGE * len(page.texts)
    return tree.inherited(is_furniture.astype(np.intp))


def _trace_paths(page: Page, links: Ints) -> tuple[Ints, Bools, Bools]:
    """For links and their ancestors: a number for the path, and whether they are named titles, or furniture."""
    tree, count = page.tree, len(page.classes)
    is_link = np.zeros(count, bool)
    is_link[links] = True
    needed = np.flatnonzero((tree.count_inside(is_link) > 0) | IS_CELL[tree.tags])[1:]
    tags, parents = tree.tags[needed], tree.parent[needed]
    # The levels of a table of contents are one list.
    is_inner_list = _IS_LIST[tags] & IS_ROW[tree.tags[parents]] & (tree.tags[tree.parent[parents]] == tags)
    same_as = np.where(is_inner_list, tree.parent[parents], np.where(_IS_EMPHASIS[tags], parents, -1))
    has_look = ~IS_ROW[tags]  # the classes of rows differ from one to the next

    names = [_read_name(page.classes[each], tree.elements[each].get(b"id", "")) for each in needed.tolist()]
    paths, cells_before = [0] * count, [0] * count
    numbers: dict[tuple[int, int, str | int], int] = {}
    columns = (needed, tags, parents, same_as, has_look, IS_CELL[tags])
    for name, element, tag, parent, same, looks, is_cell in zip(names, *map(np.ndarray.tolist, columns), strict=True):
        if same >= 0:
            paths[element] = paths[same]
        else:
            cells_before[parent] += is_cell
            look = cells_before[parent] if is_cell else name.look * looks
            paths[element] = numbers.setdefault((paths[parent], tag, look), len(numbers) + 1)
    is_title, is_furniture = np.zeros((2, count), bool)
    is_title[needed], is_furniture[needed] = [name.is_title for name in names], [name.is_furniture for name in names]
    return np.array(paths), is_title, is_furniture


class _Name(NamedTuple):
    look: str  # the first class, or else the id, up to its first digit
    is_title: bool
    is_furniture: bool


@lru_cache(4096)
def _read_name(classes: str, id_: str) -> _Name:
    name = _CAMEL_HUMP.sub("-", f"{classes} {id_}").lower()
    look = _LOOK.match(name)
    # A post's classes list its tags and sections, which may have any name.
    is_furniture = "hentry" not in name and _FURNITURE_NAME.search(name)
    return _Name(look[1] if look else "", bool(TITLE_NAME.search(name)), bool(is_furniture))
