"""The entries of a list page: the rows of its main list.

Links with the same path from the root form a list. Each list is weighed by how much its links look like titles, by
where it stands and by whether its rows are dated. The heaviest is the main one.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mainblock.models.content.entry_dates import RowDates, is_date
from mainblock.models.content.entry_links import IS_ROW, TITLE_NAME, Links, read_links
from mainblock.models.features import running_sums
from mainblock.models.page.characters import UNSEEN, Character, squeeze
from mainblock.models.page.tree import TAG_CODES, Bools, Floats, Ints, tag_set
from mainblock.models.page.walk import IS_HEADING, Page

_IS_WHOLE_ROW, _IS_LIST = tag_set("li tr article"), tag_set("ul ol")
_MAY_BE_DATED = re.compile(r"\d(?:\d\d\d\b|[-/.月]\d| \w+ ago\b)")
_STOPS = (".", "。", "…", "…]", "!", "?", "！", "？")

_CANDIDATES = 6  # the lists whose rows are read
_DATED_FACTOR = 2.5
_OUTRANKED_FACTOR, _LATE_FACTOR = 0.1, 0.5
_LONG_LIST = 0.8  # the power of a list's length that counts, so that length alone does not win
_LEAST_WEIGHT = 1.0  # of a main list
_LEAST_TITLE_WEIGHT = 0.25  # of a link; tags and buttons weigh less
_FEWEST_ROWS = 3  # of a list without dates or headings
_MENU_SHARE = 0.35  # of the length of a list's titles
_PROSE_SHARE = 0.4
_BLOCKS_BEFORE_TITLE = 3  # in its row: a picture's label, a section and a date
_WEIGHED_ROWS = 30  # of a list, for the share that is dated
_ROW_REACH = 12  # blocks, for a row that has no element of its own
_SHORTEST_SUMMARY, _PROSE, _LONGEST_BYLINE = 30, 60, 150  # letters
_LONGEST_SUMMARY = 500  # characters


@dataclass(frozen=True)
class Entry:
    url: str
    title: str
    published: str | None
    summary: str | None


class _Rows(NamedTuple):
    links: Ints  # places in Links
    elements: Ints
    starts: Ints  # each row's blocks
    stops: Ints


def find_entries(page: Page) -> list[Entry]:
    """Nothing for a page without a list beside its menus."""
    if not (links := read_links(page)):
        return []
    totals = np.bincount(links.paths, links.weights)
    heaviest = np.argsort(-totals)[:_CANDIDATES].tolist()
    paths = [path for path in heaviest if totals[path] * _DATED_FACTOR >= _LEAST_WEIGHT]
    is_list = _IS_LIST[page.tree.tags]
    outer_lists = page.tree.nearest(is_list & ~page.tree.within(is_list)[page.tree.parent])[links.elements]
    lists = [_find_rows(page, links, _find_members(links, path, outer_lists)) for path in paths]
    weights = [_weigh(page, links, rows, lists) for rows in lists]
    if max(weights, default=0) < _LEAST_WEIGHT:
        return []
    return _read_entries(page, links, _add_odd_rows(page, links, lists[int(np.argmax(weights))]))


def _find_members(links: Links, path: int, outer_lists: Ints) -> Ints:
    """The links with a path. On a page without classes a menu may have it too, before or after the list."""
    members = np.flatnonzero(links.paths == path)
    group = np.diff(outer_lists[members], prepend=outer_lists[members[0]]).astype(bool).cumsum()
    totals, sizes = np.bincount(group, links.lengths[members]), np.bincount(group)
    means = totals / sizes
    is_menu = (sizes >= _FEWEST_ROWS) & (means < _MENU_SHARE * means[totals.argmax()])
    is_menu[1:-1] = False
    return members.compress(~is_menu[group])


def _find_rows(page: Page, links: Links, members: Ints) -> _Rows:
    """A row is the highest element around one link of a list, and no other."""
    tree = page.tree
    # Of the links in one line, such as a section's name, a title and its page numbers, the heaviest stands for it.
    members = members[np.lexsort((-links.weights[members], links.blocks[members]))]
    members = members[np.diff(links.blocks[members], prepend=-1) > 0]
    elements, blocks = links.elements[members], links.blocks[members]
    if len(members) > 1:
        has_several = elements.searchsorted(tree.end) - elements.searchsorted(np.arange(len(tree.end))) > 1
        rows = tree.nearest(has_several[tree.parent])[elements]
        starts = np.minimum(page.first_block[rows], blocks)
    else:
        rows = tree.nearest(IS_ROW[tree.tags])[elements]
        if not rows[0] or page.first_block[rows[0]] < blocks[0] - _ROW_REACH:
            rows = tree.nearest(page.stop_block - page.first_block > 1)[elements]
        starts = np.clip(page.first_block[rows], blocks - _BLOCKS_BEFORE_TITLE, blocks)
    stops = np.maximum(page.stop_block[rows], blocks + 1)
    # Where a title stands alone in its element, its row goes on to the next title.
    is_flat = (stops - starts == 1) & ~_IS_WHOLE_ROW[tree.tags[rows]]
    limits = np.minimum(np.append(starts[1:], stops[-1] + _ROW_REACH), page.stop_block[tree.parent[rows]])
    return _Rows(members, rows, starts, np.where(is_flat, np.maximum(stops, limits), stops))


def _weigh(page: Page, links: Links, rows: _Rows, lists: list[_Rows]) -> float:
    weights, is_headings = links.weights[rows.links], links.is_heading[rows.links].all()
    dated = _share_dated(page, links, rows)
    if not dated and not is_headings and (len(weights) < _FEWEST_ROWS or links.in_furniture[rows.links].all()):
        return 0
    for other in lists:
        # A heading over prose is an entry, whose links are none. A heading over a list of links is a section's.
        if other is not rows and links.is_heading[other.links].all() and (len(other.links) > 1 or not is_headings):
            row, is_under = _find_under(links, rows, other)
            weights[is_under & ~_are_sections(page, other, row[is_under])[row]] *= _OUTRANKED_FACTOR
        if other is not rows and is_headings:
            row, is_under = _find_under(links, other, rows)
            is_list = is_under & (links.weights[other.links] > _LEAST_TITLE_WEIGHT)
            weights[_are_sections(page, rows, row[is_list])] *= _OUTRANKED_FACTOR
    # A title opens its row. The latest post of a forum closes it.
    weights[links.blocks[rows.links] - rows.starts > _BLOCKS_BEFORE_TITLE] *= _LATE_FACTOR
    return float(weights.mean() * len(weights) ** _LONG_LIST * (1 + (_DATED_FACTOR - 1) * dated))


def _share_dated(page: Page, links: Links, rows: _Rows) -> float:
    dated = []
    for link, row, start, stop in zip(*(column[:_WEIGHED_ROWS].tolist() for column in rows), strict=True):
        text = "\n".join(page.texts[start : min(stop, start + _ROW_REACH)])
        title = links.texts[link].strip("0123456789-/. ")  # a date may stand inside the link
        is_written = _MAY_BE_DATED.search(text.replace(title, "", 1))
        dated.append(bool(is_written) or TAG_CODES["time"] in page.tree.tags[row : page.tree.end[row]])
    return sum(dated) / len(dated)


def _find_under(links: Links, inner: _Rows, outer: _Rows) -> tuple[Ints, Bools]:
    """For each link of one list, the last row of another that starts before it, and whether it is under that title."""
    blocks = links.blocks[inner.links]
    row = outer.starts.searchsorted(blocks, "right") - 1
    return row, (row >= 0) & (blocks < outer.stops[row]) & (blocks > links.blocks[outer.links][row])


def _are_sections(page: Page, rows: _Rows, row_of_links: Ints) -> Bools:
    """The rows that hold several of these links, and little prose."""
    has_list = np.bincount(row_of_links, minlength=len(rows.links)) >= _FEWEST_ROWS
    if not has_list.any():
        return has_list
    prose = page.plain * (page.plain > _PROSE)
    return has_list & (_sum_rows(prose, rows) < _PROSE_SHARE * _sum_rows(page.length, rows))


def _sum_rows(values: Floats, rows: _Rows) -> Floats:
    before = running_sums(values)
    return before[rows.stops] - before[rows.starts]


def _add_odd_rows(page: Page, links: Links, rows: _Rows) -> _Rows:
    """A pinned or featured row has a class of its own, and so another path. It is a sibling with a like link."""
    tree, model = page.tree, links.elements[rows.links[0]]
    is_sibling = np.isin(tree.parent, tree.parent[rows.elements]) & (tree.tags == tree.tags[rows.elements[0]])
    is_sibling[rows.elements] = False
    is_row = is_sibling.copy()
    is_row[rows.elements] = True
    row_of = tree.nearest(is_row)[links.elements]
    is_like = is_sibling[row_of] & (links.weights >= np.median(links.weights[rows.links]) / 2)
    is_like &= tree.depth[links.elements] == tree.depth[model]
    is_like &= tree.tags[tree.parent[links.elements]] == tree.tags[tree.parent[model]]
    is_like &= np.bincount(row_of[is_like], minlength=len(is_row))[row_of] == 1
    if len(rows.links) < 2 or not is_like.any():
        return rows
    return _find_rows(page, links, np.union1d(rows.links, np.flatnonzero(is_like)))


def _read_entries(page: Page, links: Links, rows: _Rows) -> list[Entry]:
    entries: dict[str, Entry] = {}
    dates, last_stop = RowDates(page), max(0, int(rows.starts[0]) - _ROW_REACH)
    for link, _, start, stop in zip(*(column.tolist() for column in rows), strict=True):
        element = links.elements.item(link)
        dates.pass_over(range(last_stop, start))
        last_stop = stop
        url = page.document.link(page.hrefs[element])
        if url and (target := _without_fragment(url)) != page.document.url and target not in entries:
            block, title = _read_title(page, element, links.blocks.item(link), links.texts[link])
            published = dates.read(range(start, stop), title, url)
            title = _complete_title(title, page.tree.elements[element].get(b"title", ""))
            entries[target] = Entry(url, title, published, _read_summary(page, element, range(block + 1, stop)))
    return list(entries.values())


def _without_fragment(url: str) -> str:
    return url if "#/" in url or "#!" in url else url.partition("#")[0]


def _read_title(page: Page, link: int, block: int, text: str) -> tuple[int, str]:
    """The title's block and text. A link may hold the whole row, or the date beside the title."""
    if len(blocks := page.blocks_of(link)) > 1:
        block = max(blocks, key=lambda each: _rank_as_title(page, each))
        return block, page.texts[block]
    pieces = page.pieces[page.tree.opens[link] : page.tree.closes[link]]
    if len(pieces) > 1 and text == squeeze("".join(pieces)):
        text = squeeze("".join(piece for piece in pieces if not is_date(piece))) or text
    return block, text


def _rank_as_title(page: Page, block: int) -> tuple[bool, bool, float]:
    """Of equals the first wins, so a summary does not beat a title of full length."""
    box = page.box[block]
    is_named = TITLE_NAME.search(f"{page.classes[box]} {page.classes[page.leaf[block]]}".lower())
    length = 0 if is_date(page.texts[block]) else min(page.length[block], _SHORTEST_SUMMARY)
    return bool(IS_HEADING[page.tree.tags[box]]) and length > 0, bool(is_named), length


def _complete_title(shown: str, stated: str) -> str:
    """Lists cut long titles short, and give the whole in the link's `title`."""
    stem = shown.rstrip(".… ")
    return squeeze(UNSEEN.sub("", stated)) if stem != shown and squeeze(stated).startswith(stem) else shown


def _read_summary(page: Page, link: int, blocks: range) -> str | None:
    """The first sentences after the title. A byline has a date or links, and ends without a stop."""
    for block in blocks[:_ROW_REACH]:
        text, length = page.texts[block], page.length[block]
        if length < _SHORTEST_SUMMARY or page.preformatted[block]:
            continue
        is_linked = block >= page.stop_block[link] and 2 * page.link_share[block] > 1
        may_be_byline = page.links[block] or page.characters[block, Character.SEPARATOR] or _MAY_BE_DATED.search(text)
        if not is_linked and (text.endswith(_STOPS) or length > (_LONGEST_BYLINE if may_be_byline else _PROSE)):
            return text if len(text) <= _LONGEST_SUMMARY else f"{text[: _LONGEST_SUMMARY - 1]}…"
    return None
