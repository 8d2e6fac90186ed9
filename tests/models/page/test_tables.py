"""Data tables as grids."""

import random

import pytest

from mainblock import extract
from mainblock.models.errors import PageError
from tests.support.pages import CHINESE, ENGLISH, URL, amid_story, modern, selected, tabled


def table(*rows):
    return "<table>" + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>"


def grids(markup):
    return [found["rows"] for found in selected(markup)["tables"]]


def test_merged_cells_are_spread_in_the_grid_and_stand_once_in_the_text():
    markup = table("<th rowspan=2>Crop<th colspan=2>Tonnes", "<th>2023<th>2024", "<td>Rye<td>4<td>5", "<td>Oats<td>7")
    assert grids(markup) == [
        [["Crop", "Tonnes", "Tonnes"], ["Crop", "2023", "2024"], ["Rye", "4", "5"], ["Oats", "7", ""]]
    ]
    assert selected(markup)["text"] == "Crop\tTonnes\n2023\t2024\nRye\t4\t5\nOats\t7"


def test_a_spanning_cell_counts_in_each_row_that_it_covers():
    markup = table("<th>A<th>B", *["<td rowspan=3>x<td>1", "<td>2", "<td>3"] * 2)
    assert grids(markup) == [[["A", "B"], *[["x", "1"], ["x", "2"], ["x", "3"]] * 2]]


def test_lists_breaks_and_nested_tables_stay_in_their_cell_as_lines():
    inner = table("<td>a<td>b", "<td>c<td>d")
    markup = table(
        "<th>Part<th>Sizes", "<td>Bolt<td><ul><li>M4<li>M6</ul>", "<td>Nut<td>8<br>10", f"<td>Set<td>{inner}"
    )
    assert grids(markup) == [[["Part", "Sizes"], ["Bolt", "M4\nM6"], ["Nut", "8\n10"], ["Set", "a\nb\nc\nd"]]]


def test_a_layout_table_is_no_table_but_the_data_table_inside_it_is():
    data = table("<td>Rye<td>4", "<td>Oats<td>7")
    assert extract(tabled(ENGLISH), URL)["tables"] == []
    assert grids(table(f"<td>Menu<td>{data}", "<td colspan=2>Footer")) == [[["Rye", "4"], ["Oats", "7"]]]


def test_a_table_in_an_article_keeps_its_caption():
    markup = table("<th>Grain<th>Sacks", "<td>Rye<td>14", "<td>Wheat<td>27").replace(
        ">", "><caption>Milled</caption>", 1
    )
    record = amid_story(markup)
    assert record["kind"] == "article"
    assert record["tables"] == [{"caption": "Milled", "rows": [["Grain", "Sacks"], ["Rye", "14"], ["Wheat", "27"]]}]


@pytest.mark.parametrize(
    ("story", "head", "name"),
    [
        (ENGLISH._replace(title="Spare parts and prices"), "<th>Part<th>Number<th>Stock<th>Price", "Bearing {}"),
        (CHINESE._replace(title="钢材每日报价"), "<td>品名<td>规格<td>库存<td>单价", "螺纹钢{}号"),
    ],
    ids=["en", "zh"],
)
def test_a_page_that_is_only_a_table_is_a_topic_page(story, head, name):
    rows = [f"<td>{name.format(n)}<td>{6200 + 7 * n}<td>{n * 13 % 90}<td>{n * 3}.50" for n in range(1, 13)]
    record = extract(modern(story, table(head, *rows)), URL)
    assert (record["is_topic"], record["kind"], len(record["tables"][0]["rows"])) == (True, "table", 13)


def test_huge_spans_are_refused():
    with pytest.raises(PageError, match="cells"):
        selected(table(*["<th colspan=1000 rowspan=0>a<th colspan=1000 rowspan=0>b"] * 300))


@pytest.mark.parametrize("seed", range(30))
def test_any_spans_give_a_rectangle_that_holds_every_row_opener(seed):
    chance = random.Random(seed)
    spans = ["1", "1", "1", "2", "3", "0", "", "x", "-1"]
    rows = [
        "".join(
            f"<th colspan='{chance.choice(spans)}' rowspan='{chance.choice(spans)}'>r{row}c{column}"
            for column in range(chance.randint(2, 5))
        )
        for row in range(chance.randint(2, 6))
    ]
    [grid] = grids(table(*rows))
    assert len({len(row) for row in grid}) == 1
    assert all(f"r{number}c0" in row for number, row in enumerate(grid))
