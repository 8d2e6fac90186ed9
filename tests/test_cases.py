"""One small page for each kind of fault that users of extractors report. No model is trained on them."""

import json
from pathlib import Path

import pytest
from lxml import etree

from mainblock import extract

FOLDER = Path(__file__).parent / "cases"
LABELS = [json.loads(line) for line in (FOLDER / "labels.jsonl").read_bytes().splitlines()]


@pytest.mark.parametrize("label", LABELS, ids=lambda label: label["file"])
def test_the_page_comes_out_exactly(label):
    html = (FOLDER / label["file"]).read_bytes()
    record = extract(html, label["url"], content_type=label["content_type"], formats="text,markdown,xhtml")
    text = record["text"]
    assert record["is_topic"] is label.get("topic", True)
    for field, name in (("title", "title"), ("author", "author"), ("published", "date")):
        assert record[field] == label.get(name, record[field])
    assert [part for part in label.get("markdown_with", []) if part not in record["markdown"]] == []
    assert [part for part in label.get("markdown_without", []) if part in record["markdown"]] == []
    assert [part for part in label["with"] if part not in text] == []
    assert [part for part in label["without"] if part in text] == []
    assert [part for part in label["once"] if text.count(part) != 1] == []
    if "table" in label:
        assert label["table"] in [table["rows"] for table in record["tables"]]
    if "posts" in label:
        assert [post["text"] for post in record["posts"]] == label["posts"]
    etree.fromstring(record["xhtml"].encode())
