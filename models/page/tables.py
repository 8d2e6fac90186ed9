"""Data tables: telling them from layout tables, and reading them as rectangular grids."""

import re
from dataclasses import dataclass

import numpy as np

from mainblock.models.errors import PageError
from mainblock.models.page.tree import TAG_CODES, Ints, tag_set
from mainblock.models.page.walk import Page

MAX_CELLS = 5_000_000  # on a page, with merged cells spread; a long cell counts once for every 50 characters
_MAX_COLSPAN = 1000  # as in the HTML standard
_IS_CELL = tag_set("td th")
_IS_LAYOUT = tag_set("h1 h2 form nav pre article")
_SPAN = re.compile(r"\s*\+?(\d{1,9})")


@dataclass(frozen=True)
class Grid:
    element: int
    caption: str | None
    rows: list[list[str]]
    has_header: bool


def find_data_tables(page: Page) -> Ints:
    """The outermost tables in which enough of their own rows have enough cells with text."""
    tree = page.tree
    is_table = tree.tags == TAG_CODES["table"]
    if not is_table.any():
        return np.empty(0, np.intp)
    count = len(tree.tags)
    table, row = tree.nearest(is_table), tree.nearest(tree.tags == TAG_CODES["tr"])
    length, blocks = page.sum_inside(page.length), page.stop_block - page.first_block
    cells = np.flatnonzero(_IS_CELL[tree.tags] & (blocks > 0))
    cells_in_row = np.bincount(row[cells], minlength=count)
    rows = np.bincount(table[cells_in_row > 0], minlength=count)
    full_rows = np.bincount(table[cells_in_row > 1], minlength=count)
    own_cells = np.bincount(table[cells], minlength=count)
    has_header = np.bincount(table[cells[tree.tags[cells] == TAG_CODES["th"]]], minlength=count) > 1
    own_length = np.bincount(table[page.box], page.length, count)
    longest = np.zeros(count)
    np.maximum.at(longest, table[cells], length[cells])
    is_data = (
        is_table
        & (full_rows >= 2)
        & (2 * full_rows >= rows)
        & (own_length >= np.where(has_header, 0.25, 0.5) * length)
        & ((longest < 0.5 * length) | (longest < np.where(has_header, 1000, 300)))
        & (blocks <= np.where(has_header, 4, 2.5) * own_cells)
        & (has_header | (tree.count_inside(_IS_LAYOUT[tree.tags]) == 0))
    )
    for element in np.flatnonzero(is_data).tolist():
        is_data[element] = tree.elements[element].get("role") != "presentation"
    return np.flatnonzero(is_data & ~tree.within(is_data)[tree.parent])


def read_grids(page: Page, tables: list[int]) -> list[Grid]:
    """Read tables with merged cells spread out. A nested table stays in its cell, as lines of text."""
    if not tables:
        return []
    table_of = page.tree.nearest(page.tree.tags == TAG_CODES["table"])
    row_of = page.tree.nearest(page.tree.tags == TAG_CODES["tr"])
    grids, room = [], MAX_CELLS
    for table in tables:
        own = table + np.flatnonzero(table_of[table : page.tree.end[table]] == table)
        cells = own[_IS_CELL[page.tree.tags[own]]]
        row_elements = np.union1d(own[page.tree.tags[own] == TAG_CODES["tr"]], row_of[cells])
        rows, room = _spread(page, cells, np.searchsorted(row_elements, row_of[cells]), row_elements, room)
        captions = own[page.tree.tags[own] == TAG_CODES["caption"]].tolist()
        caption = " ".join(page.texts[block] for element in captions for block in page.blocks_of(element))
        first_row = cells[row_of[cells] == row_of[cells[0]]]
        grids.append(Grid(table, caption or None, rows, bool(page.tree.tags[first_row[-1]] == TAG_CODES["th"])))
    return grids


def _spread(page: Page, cells: Ints, cell_rows: Ints, row_elements: Ints, room: int) -> tuple[list[list[str]], int]:
    # A cell cannot reach past the head, body or foot that it starts in.
    groups = np.diff(page.tree.parent[row_elements], prepend=-1).astype(bool).cumsum()
    group_ends = np.searchsorted(groups, groups, "right").tolist()
    grid: list[list[str | None]] = [[] for _ in row_elements]
    opened, column, last_row = set(), 0, -1
    bounds = zip(page.first_block[cells].tolist(), page.stop_block[cells].tolist(), strict=True)
    for cell, row, (first, stop) in zip(cells.tolist(), cell_rows.tolist(), bounds, strict=True):
        if row != last_row:
            column, last_row = 0, row
        while column < len(grid[row]) and grid[row][column] is not None:
            column += 1
        element, text = page.tree.elements[cell], "\n".join(page.texts[first:stop])
        width = min(_span(element.get(b"colspan")) or 1, _MAX_COLSPAN)
        covered = grid[row : min(row + (_span(element.get(b"rowspan")) or len(grid)), group_ends[row])]
        for slots in covered:
            gap = max(0, column - len(slots))
            room = _take(room, gap + width * (1 + len(text) // 50))
            slots += [None] * gap
            slots[column : column + width] = [text] * width
        if text:
            opened.add(column)
        column += width
    # Columns in which no text starts are spacers, or the overhang of a span that means "all the rest".
    columns = sorted(opened)
    filled = [slots for slots in grid if any(slots)]
    room = _take(room, sum(max(0, len(columns) - len(slots)) for slots in filled))
    return [[(slots[c] if c < len(slots) else None) or "" for c in columns] for slots in filled], room


def _span(value: str | None) -> int:
    return int(match[1]) if value and (match := _SPAN.match(value)) else 1


def _take(room: int, cells: int) -> int:
    if cells > room:
        raise PageError(f"the page's tables have more than {MAX_CELLS:,} cells, with merged cells spread out")
    return room - cells
