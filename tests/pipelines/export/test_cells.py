"""Cells too long for Excel, read by a model of how it spills them."""

import io
import re

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mainblock.pipelines.export.cells import quote_cell

CELL = re.compile(r'(?:"((?:[^"]|"")*+)"?)?([^,\r\n]*)[,\r\n]?')
NOISE = st.text("=-@,\n\"' a😀", max_size=45)


def spilled(row, room):
    """A cell ends when it is full, and whatever follows is read as the start of another."""
    row, at = re.sub("[\U00010000-\U0010ffff]", "??", row), 0
    while at < len(row):
        match = CELL.match(row, at)
        quoted = (match[1] or "").replace('""', '"')
        yield (quoted + match[2])[:room]
        if len(quoted) > room:
            at += 1 + room + quoted.count('"', 0, room)
        else:
            at = match.start(2) + room - len(quoted) if len(quoted + match[2]) > room else match.end()


def without_marks(text):
    return re.sub(r"'+(?=[-=+@]|\Z)", "", text)


@pytest.mark.parametrize("filler", ["x" * 32_740, "😀" * 16_370, '"x,' * 10_913], ids=["ascii", "emoji", "quotes"])
@settings(derandomize=True, deadline=None, max_examples=150)
@given(NOISE, st.sampled_from([0, 99, 32_720, 32_750]), NOISE)
def test_no_part_of_a_long_cell_is_a_formula_and_only_marks_are_added(filler, at_cut, gap, later):
    text = filler + at_cut + "y" * gap + later
    row = f"{quote_cell(text, ',')},{quote_cell('next,=1', ',')}\r\n"
    for room in (32_758, 32_759, 32_767):
        assert not [cell[:20] for cell in spilled(row, room) if cell.lstrip().startswith(("=", "-", "@"))]
    assert without_marks(row[1 : row.rindex('","next')].replace('""', '"')) == without_marks(text)


def test_pandas_reads_a_long_cell_back_with_a_mark_only_where_a_cell_could_begin():
    start = "well-known, -1\n- item\n" * 1000 + "x" * 11_000
    [[cell]] = pd.read_csv(io.StringIO(quote_cell(f"{start} well-known, -1\n- item", ",")), header=None).to_numpy()
    assert cell == f"{start} well-known, '-1\n'- item"
