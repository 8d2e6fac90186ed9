"""Data tables: telling them from layout tables, and reading them as rectangular grids."""

import re
from dataclasses import dataclass

import numpy as np
from lxml import etree

from mainblock.models.errors import PageError
from mainblock.models.page.tree import TAG_CODES, Bools, Ints, tag_set
from mainblock.models.page.walk import Page

MAX_CELLS = 5_000_000  # on a page, with merged cells spread out
_CELL_SIZE = 50  # a long cell counts once more for every so many characters
_MAX_COLSPAN = 1000  # as in the HTML standard
IS_CELL = tag_set("td th")
_IS_LAYOUT = tag_set("h1 h2 form nav pre article")
# What a data table must meet: without a header, and with one.
_LEAST_OWN_SHARE = np.array([0.5, 0.25])  # of its text, outside nested tables
_LONG_CELL = np.array([300, 1000])  # letters; a cell this long with half of the table's text is a page's body
_MOST_BLOCKS_A_CELL = np.array([2.5, 4])
_NO_CELL = -1
_SPAN = re.compile(r"\s*\+?(\d{1,9})")


@dataclass(frozen=True)
class Grid:
    element: int
    caption: str | None
    has_header: bool
    cells: Ints  # their elements
    texts: list[str]  # of each cell, and a last, empty one for the places that no cell fills
    places: list[list[int]]  # row by row, the number of the cell that fills each place

    def lay_out(self, texts: list[str]) -> list[list[str]]:
        return [[texts[number] for number in row] for row in self.places]


def find_data_tables(page: Page) -> Ints:
    """The outermost tables in which enough of their own rows have enough cells with text."""
    tree = page.tree
    is_table = tree.tags == TAG_CODES["table"]
    if not np.count_nonzero(is_table):
        return np.empty(0, np.intp)
    count = len(tree.tags)
    table_of = tree.nearest(is_table)
    length, blocks = page.sum_inside(page.length), page.stop_block - page.first_block
    cells = np.flatnonzero(IS_CELL[tree.tags] & (blocks > 0))
    has_header = np.bincount(table_of[cells[tree.tags[cells] == TAG_CODES["th"]]], minlength=count) > 1
    own_cells = np.bincount(table_of[cells], minlength=count)
    own_length = np.bincount(table_of[page.box], page.length, count)
    longest_cell = np.zeros(count)
    np.maximum.at(longest_cell, table_of[cells], length[cells])

    kind = has_header.astype(np.intp)
    is_data = is_table & (own_length >= _LEAST_OWN_SHARE[kind] * length)
    is_data &= (2 * longest_cell < length) | (longest_cell < _LONG_CELL[kind])
    is_data &= blocks <= _MOST_BLOCKS_A_CELL[kind] * own_cells
    if not is_data.any():
        return np.empty(0, np.intp)
    is_data &= has_header | (tree.count_inside(_IS_LAYOUT[tree.tags]) == 0)
    is_data &= _has_full_rows(page, cells[is_data[table_of[cells]]], table_of)
    for element in np.flatnonzero(is_data).tolist():
        is_data[element] = tree.elements[element].get("role") != "presentation"
    return np.flatnonzero(is_data & ~tree.within(is_data)[tree.parent])


def _has_full_rows(page: Page, cells: Ints, table_of: Ints) -> Bools:
    """Whether two or more of a table's rows, and at least half of them, have several of these cells."""
    tree, count = page.tree, len(table_of)
    row_of = tree.nearest(tree.tags == TAG_CODES["tr"])
    cells_in_row = np.bincount(row_of[cells], minlength=count)
    # A cell counts in each row that it spans, which matters only in a table where some row has a single cell.
    has_single = np.bincount(table_of[cells_in_row == 1], minlength=count) > 0
    doubtful = cells[has_single[table_of[cells]]]
    spanned = _find_spanned_rows(page, doubtful, row_of[doubtful])
    cells_in_row[spanned] += cells_in_row[spanned] > 0
    rows = np.bincount(table_of[cells_in_row > 0], minlength=count)
    full_rows = np.bincount(table_of[cells_in_row > 1], minlength=count)
    has_enough: Bools = (full_rows >= 2) & (2 * full_rows >= rows)
    return has_enough


def _find_spanned_rows(page: Page, cells: Ints, rows: Ints) -> list[int]:
    """The rows into which one of these cells reaches from a row above."""
    tree = page.tree
    spans: dict[int, int] = {}
    for cell, row in zip(cells.tolist(), rows.tolist(), strict=True):
        if value := tree.elements[cell].get(b"rowspan"):
            spans[row] = max(spans.get(row, 1), _span(value) or len(tree.tags))
    spanned = []
    for group in set(tree.parent[list(spans)].tolist()):
        rows_left, row = 0, group + 1
        while row < tree.end[group]:
            if rows_left > 0:
                spanned.append(row)
            rows_left, row = max(rows_left, spans.get(row, 1)) - 1, int(tree.end[row])
    return spanned


def read_grids(page: Page, tables: list[int]) -> list[Grid]:
    """Read tables with merged cells spread out. A nested table stays in its cell, as lines of text."""
    if not tables:
        return []
    tags = page.tree.tags
    table_of, row_of = page.tree.nearest(tags == TAG_CODES["table"]), page.tree.nearest(tags == TAG_CODES["tr"])
    grids, room = [], MAX_CELLS
    for table in tables:
        own = table + np.flatnonzero(table_of[table : page.tree.end[table]] == table)
        cells = own[IS_CELL[tags[own]]]
        rows = row_of[cells]
        row_elements = np.union1d(own[tags[own] == TAG_CODES["tr"]], rows)
        bounds = zip(page.first_block[cells].tolist(), page.stop_block[cells].tolist(), strict=True)
        texts = ["\n".join(page.texts[first:stop]) for first, stop in bounds]
        places, room = _spread(page, cells, texts, row_elements.searchsorted(rows), row_elements, room)
        captions = own[tags[own] == TAG_CODES["caption"]].tolist()
        caption = " ".join(page.texts[block] for element in captions for block in page.blocks_of(element))
        first_row = cells[rows == rows[0]]
        has_header = bool(tags[first_row[-1]] == TAG_CODES["th"])
        grids.append(Grid(table, caption or None, has_header, cells, [*texts, ""], places))
    return grids


def _spread(
    page: Page, cells: Ints, texts: list[str], cell_rows: Ints, row_elements: Ints, room: int
) -> tuple[list[list[int]], int]:
    """Which cell fills each place of the grid, and how much `room` is left for the page's other tables."""
    # A cell cannot reach past the head, body or foot that it starts in.
    groups = np.diff(page.tree.parent[row_elements], prepend=-1).astype(bool).cumsum()
    group_ends = np.searchsorted(groups, groups, "right").tolist()
    grid: list[list[int]] = [[] for _ in row_elements]
    elements = list(map(page.tree.elements.__getitem__, cells.tolist()))
    widths, heights = _read_spans(elements, b"colspan"), _read_spans(elements, b"rowspan")
    opened, column, last_row = set(), 0, -1
    for number, (row, text, width, height) in enumerate(zip(cell_rows.tolist(), texts, widths, heights, strict=True)):
        if row != last_row:
            column, last_row = 0, row
        while column < len(grid[row]) and grid[row][column] != _NO_CELL:
            column += 1
        width = 1 if width < 2 else min(width, _MAX_COLSPAN)
        stop = row + 1 if height == 1 else min(row + (height or len(grid)), group_ends[row])
        for places in grid[row:stop]:
            if (gap := column - len(places)) > 0:
                room = _take(room, gap)
                places += [_NO_CELL] * gap
            room = _take(room, width * (1 + len(text) // _CELL_SIZE))
            places[column : column + width] = [number] * width
        if text:
            opened.add(column)
        column += width
    # Columns in which no text starts are spacers, or the overhang of a span that means "all the rest".
    columns = sorted(opened)
    filled = [places for places in grid if any(number != _NO_CELL and texts[number] for number in places)]
    room = _take(room, sum(max(0, len(columns) - len(places)) for places in filled))
    return [[places[at] if at < len(places) else _NO_CELL for at in columns] for places in filled], room


def _read_spans(cells: list[etree._Element], name: bytes) -> list[int]:
    return [_span(value) if (value := cell.get(name)) else 1 for cell in cells]


def _span(value: str) -> int:
    return int(match[1]) if (match := _SPAN.match(value)) else 1


def _take(room: int, cells: int) -> int:
    if cells > room:
        raise PageError(f"the page's tables have more than {MAX_CELLS:,} cells, with merged cells spread out")
    return room - cells
