import csv
import io
import json
import re
import sys
from dataclasses import dataclass
from datetime import UTC, date, datetime

import pandas as pd
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree
from scrapy.settings import Settings

from mainblock.pipelines.export.errors import ExportError
from mainblock.pipelines.export.exporters import CsvExporter, JsonLinesExporter, XmlExporter
from mainblock.pipelines.export.job import write_records
from mainblock.pipelines.export.parquet import ParquetExporter
from mainblock.pipelines.record import FIELDS
from tests.pipelines.export.samples import record

RECORDS = [
    record("http://example.test/bare", None, is_topic=False, kind=None),
    record(
        text='第一段，"引号"。\n第二段\r\n<b>&amp;</b> 😀',
        title="=SUM(A1:A9)",
        author="@值班",
        published="2025-03-18",
        markdown="- 一\n- 二",
        main_block={"xpath": "/html/body/div", "start": 3, "length": 20},
        posts=[{"text": "+1", "author": None, "published": "2025-03-19"}],
        tables=[{"caption": None, "rows": [["菜", "元"], ["白菜", "-0.2"]]}],
        headings=[{"level": 2, "text": "一", "anchor": "one"}],
        breadcrumbs=["首页", "新闻"],
        entries=[{"url": "http://example.test/2", "title": "二", "published": "2025-03-17", "summary": None}],
        images=["http://example.test/a,b.png"],
    ),
]
NESTED = [name for name, value in RECORDS[1].items() if isinstance(value, list | dict)]


def export(path, records=RECORDS, append=False, **overrides):
    project = Settings()
    project.setmodule("mainblock.crawler.settings")
    project.update(overrides)
    write_records(records, str(path), append, project)
    return path


def rows_of(frame):
    return json.loads(frame.to_json(orient="records"))


def unmarked(cell):
    return re.sub(r"^'(?='*(?:[\t\r\n]|[\s\ufeff]*[-=+@－＝＋＠]))", "", cell) if isinstance(cell, str) else cell


def written(exporter_class, items, **options):
    exporter = exporter_class(file := io.BytesIO(), **options)
    exporter.start_exporting()
    for item in items:
        exporter.export_item(item)
    exporter.finish_exporting()
    return file.getvalue()


def test_pandas_reads_json_lines_back(tmp_path):
    assert rows_of(pd.read_json(export(tmp_path / "a.jsonl"), lines=True, dtype=False)) == RECORDS


def test_parquet_gives_the_records_back_with_real_dates(tmp_path):
    undated = record(fetched_at="last Tuesday")
    path = export(tmp_path / "a.parquet", [RECORDS[1], undated])
    assert pyarrow.parquet.read_table(path).to_pylist() == [
        RECORDS[1]
        | {"published": date(2025, 3, 18), "fetched_at": datetime(2025, 3, 18, 8, tzinfo=UTC)}
        | {"posts": [RECORDS[1]["posts"][0] | {"published": date(2025, 3, 19)}]}
        | {"entries": [RECORDS[1]["entries"][0] | {"published": date(2025, 3, 17)}]},
        undated | {"fetched_at": None},
    ]
    assert pd.read_parquet(path).fetched_at.dt.hour[0] == 8


def test_parquet_leaves_the_dates_of_a_users_own_items_alone():
    content = written(ParquetExporter, [{"published": "yesterday"}])
    assert rows_of(pd.read_parquet(io.BytesIO(content))) == [{"published": "yesterday"}]


def test_pandas_reads_csv_back_but_for_the_mark(tmp_path):
    rows = rows_of(pd.read_csv(export(tmp_path / "a.csv")))
    assert (rows[1]["title"], rows[1]["author"]) == ("'=SUM(A1:A9)", "'@值班")
    for row, original in zip(rows, RECORDS, strict=True):
        decoded = {name: json.loads(row[name] or "null") for name in NESTED}
        assert {name: unmarked(cell) for name, cell in row.items()} | decoded == original


def test_parquet_keeps_its_types_over_row_groups_and_when_empty(tmp_path):
    many = [record(text=None, markdown="x" * 900_000)] * 4 + RECORDS
    full = pyarrow.parquet.ParquetFile(export(tmp_path / "full.parquet", many))
    assert full.num_row_groups > 1
    assert full.read()["markdown"].to_pylist() == [page["markdown"] for page in many]
    assert pyarrow.parquet.read_schema(export(tmp_path / "empty.parquet", [])) == full.schema_arrow


def test_parquet_without_pyarrow_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(ExportError, match="pip install"):
        export(tmp_path / "a.parquet")
    assert not list(tmp_path.iterdir())


def test_csv_has_one_byte_order_mark_and_one_header_however_often_appended(tmp_path):
    path = export(tmp_path / "a.csv", [])
    assert list(pd.read_csv(path)) == list(FIELDS)
    export(export(path, append=True), append=True)
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    assert path.read_bytes().count(b"\xef\xbb\xbf") == 1
    assert list(pd.read_csv(path).url) == [page["url"] for page in RECORDS] * 2


@settings(derandomize=True, deadline=None)
@given(st.text("=+-@＝'\"\t\r\n ,;a中"))
def test_no_csv_cell_is_a_formula_and_the_mark_comes_off(text):
    content = written(CsvExporter, [{"a": text, "b": -1}]).decode("utf-8-sig")
    [_, (cell, number)] = csv.reader(io.StringIO(content, newline=""))
    assert not cell.lstrip(" ").startswith(("=", "+", "-", "@", "＝"))
    assert not cell.startswith(("\t", "\r"))
    assert (unmarked(cell), number) == (text, "-1")


@settings(derandomize=True, deadline=None)
@given(st.text(st.sampled_from("<>&]\r\n\0\x0b\x1f\ufffe\uffffa中😀")))
def test_xml_is_well_formed_whatever_the_text(text):
    root = etree.fromstring(written(XmlExporter, [record(title=text, breadcrumbs=[text])]))
    expected = re.sub("[\0\x0b\x1f\ufffe\uffff]", "", text)
    assert root.findtext("item/title") == root.findtext("item/breadcrumbs/value") == expected
    assert (root.findtext("item/author"), root.findtext("item/is_topic")) == ("", "true")


@pytest.mark.parametrize("name", ["a.xml", "a.parquet", "a.json", "a.xlsx"])
def test_a_format_with_an_ending_is_not_appended_to(tmp_path, name):
    before = export(tmp_path / name).read_bytes()
    with pytest.raises(ExportError, match="use -O"):
        export(tmp_path / name, append=True)
    assert (tmp_path / name).read_bytes() == before


@pytest.mark.parametrize("append", [False, True])
def test_a_failed_export_leaves_the_old_file(tmp_path, append):
    def failing():
        yield from RECORDS
        raise ExportError("the store went away")

    before = export(path := tmp_path / "a.jsonl").read_bytes()
    with pytest.raises(ExportError):
        export(path, failing(), append)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [before]


@pytest.mark.parametrize(
    ("form", "read"), [("csv", pd.read_csv), ("parquet", pd.read_parquet), ("xlsx", pd.read_excel)]
)
def test_scrapys_field_setting_chooses_and_renames_columns(tmp_path, form, read):
    frame = read(export(tmp_path / f"a.{form}", FEED_EXPORT_FIELDS={"stage": "阶段", "url": "网址"}))
    assert rows_of(frame) == [{"阶段": 2, "网址": page["url"]} for page in RECORDS]


def test_a_users_own_items_and_options_work():
    @dataclass
    class Price:
        day: date
        name: str

    item = Price(date(2025, 3, 18), "白菜")
    assert json.loads(written(JsonLinesExporter, [item])) == {"day": "2025-03-18", "name": "白菜"}
    content = written(CsvExporter, [item], encoding="gb18030", delimiter=";", include_headers_line=False)
    assert content.decode("gb18030") == '"2025-03-18";"白菜"\r\n'


def test_a_csv_file_from_before_the_new_fields_keeps_its_columns(tmp_path):
    path = export(tmp_path / "a.csv", FEED_EXPORT_FIELDS="title,url")
    frame = pd.read_csv(export(path, append=True))
    assert list(frame) == ["title", "url"]
    assert list(frame.url) == [page["url"] for page in RECORDS] * 2


@pytest.mark.parametrize("exporter", [CsvExporter, JsonLinesExporter, XmlExporter])
def test_control_characters_in_urls_are_percent_encoded(exporter):
    url = "http://a.test/\x1b[31m\x9b新"
    content = written(exporter, [record(url, next_page=url, images=[url])]).decode()
    assert content.count("http://a.test/%1B[31m%C2%9B新") == 3
