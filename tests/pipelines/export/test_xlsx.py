import tracemalloc
from datetime import datetime

import openpyxl
import pandas as pd

from mainblock.pipelines.export import xlsx
from mainblock.pipelines.record import FIELDS
from tests.pipelines.export.samples import record
from tests.pipelines.export.test_formats import RECORDS, export


def cells_of(tmp_path, *records):
    sheet = openpyxl.load_workbook(export(tmp_path / "a.xlsx", records)).active
    assert sheet.freeze_panes == "A2"
    assert [cell.value for cell in sheet[1]] == list(FIELDS)
    return [dict(zip(FIELDS, row, strict=True)) for row in sheet.iter_rows(min_row=2)]


def test_cells_have_their_types(tmp_path):
    cells, old = cells_of(tmp_path, RECORDS[1], record("javascript:alert(1)", published="1850-01-02"))
    assert (cells["published"].value, cells["fetched_at"].value) == (datetime(2025, 3, 18), datetime(2025, 3, 18, 8))
    assert (cells["is_topic"].value, cells["topic_score"].value) == (True, 0.75)
    assert cells["url"].hyperlink.target == cells["url"].value == RECORDS[1]["url"]
    assert cells["breadcrumbs"].value == "首页\n新闻"
    assert (old["url"].hyperlink, old["published"].value) == (None, "1850-01-02")


def test_a_pages_text_stays_text(tmp_path):
    texts = ["=SUM(A1:A9)", "{=1+1}", "+1", "007", "http://a.test/", "<r></is><f>1+1</f><is></r>"]
    rows = cells_of(tmp_path, *(record(text=text, title="\x1b\ufffe") for text in texts))
    assert [(row["text"].value.strip(), row["text"].data_type) for row in rows] == [(text, "s") for text in texts]


def test_a_cell_past_excels_limit_is_marked(tmp_path):
    full, cut = (
        row["text"].value for row in cells_of(tmp_path, record(text="字" * 32_767), record(text="😀" * 20_000))
    )
    assert full == "字" * 32_767
    assert cut.endswith("The whole text has 20,000 characters.]")
    assert 32_700 < len(cut.encode("utf-16-le")) // 2 <= 32_767


def test_no_row_or_url_is_lost_past_a_sheets_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(xlsx, "MAX_ROWS", 4)
    monkeypatch.setattr(xlsx, "MAX_LINKS", 2)
    urls = [f"http://a.test/{n}" for n in range(6)] + ["http://a.test/" + "x" * 3000]
    sheets = pd.read_excel(export(tmp_path / "a.xlsx", map(record, urls)), sheet_name=None)
    assert [list(sheet.url) for sheet in sheets.values()] == [urls[:3], urls[3:6], urls[6:]]


def test_an_empty_export_has_its_header(tmp_path):
    assert cells_of(tmp_path) == []


def test_texts_are_not_held_in_memory(tmp_path):
    page = record()
    tracemalloc.start()
    export(tmp_path / "a.xlsx", (page | {"text": f"{n} " + "x" * 30_000} for n in range(400)))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 400 * 30_000 / 2
