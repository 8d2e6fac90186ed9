import io

import pytest

from mainblock.pipelines.export.exporters import CsvExporter, JsonLinesExporter
from mainblock.pipelines.export.tails import mend_tail, read_rows

ROWS = [{"url": f"http://a/{n}", "text": f'第{n}行, "quoted"\nand\r\nmore', "score": 1, "id": "x"} for n in range(3)]


@pytest.mark.parametrize(("form", "exporter_class"), [("csv", CsvExporter), ("jsonl", JsonLinesExporter)])
def test_a_file_cut_at_any_byte_keeps_its_whole_rows_and_no_other(tmp_path, form, exporter_class):
    exporter = exporter_class(file := io.BytesIO())
    ends = [exporter.export_item(row) or file.tell() for row in ROWS]
    path = tmp_path / "pages"
    for size in range(ends[-1] + 1):
        path.write_bytes(file.getvalue()[:size])
        mend_tail(path, form)
        texts = [row["text"] for row in read_rows(path, form) if row["id"] is not None]
        assert sum(end <= size for end in ends) <= len(texts) == len(list(read_rows(path, form)))
        assert texts == [row["text"] for row in ROWS[: len(texts)]]
        assert path.read_bytes()[-1:] in (b"", b"\n")


@pytest.mark.parametrize(
    ("form", "content"),
    [("jsonl", b'{"url": "a"}'), ("jsonl", b"my own note"), ("csv", b'url,title\na,a 5" disk'), ("csv", b"url,title")],
)
def test_a_whole_last_line_without_its_end_stays(tmp_path, form, content):
    (path := tmp_path / "pages").write_bytes(content)
    mend_tail(path, form)
    assert path.read_bytes() in (content + b"\n", content + b"\r\n")
