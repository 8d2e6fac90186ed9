"""PDF and Office files as records."""

import random
from contextlib import suppress

import pytest

from mainblock.models.errors import NoContent, PageError
from mainblock.pipelines.documents.kinds import is_document
from mainblock.pipelines.documents.reader import read_document
from tests.support.documents import docx, locked_pdf, paragraph, pdf, xlsx
from tests.support.pages import CHINESE

URL = "https://a.test/files/Grain%20prices.xlsx"
WRAPPED = ["The wheel of the old mill turned again on Saturday for the", "first time in thirty years."]
WORD = docx(paragraph("附件1"), paragraph(CHINESE.title, bold=True), *map(paragraph, CHINESE.body))
SHEET = xlsx([["Grain", "Price"], ["Rye <b>|", 4.5], ["Oats", 7]])


def read(body, **options):
    return read_document(body, URL, ("text", "markdown"), **options)


def test_a_word_file_gives_its_text_title_and_language():
    record = read(WORD, link_text="通知.docx", linked_from="https://a.test/")
    assert record["text"].splitlines() == ["附件1", CHINESE.title, *CHINESE.body]
    assert f"**{CHINESE.title}**" in record["markdown"]
    assert (record["kind"], record["is_topic"], record["language"]) == ("document", True, "zh")
    assert (record["title"], record["linked_from"]) == (CHINESE.title, "https://a.test/")


def test_a_sheet_gives_its_table_and_takes_its_name_from_the_link_or_the_file():
    record = read(SHEET, link_text="Prices for May.xlsx")
    assert record["tables"][0]["rows"] == [["Grain", "Price"], ["Rye <b>|", "4.5"], ["Oats", "7"]]
    assert r"| Rye \<b>\| | 4.5 |" in record["markdown"]
    assert [record["title"], read(SHEET, link_text="Download")["title"]] == ["Prices for May", "Grain prices"]


def test_a_pdf_gives_paragraphs_and_headings_without_its_running_heads():
    pages = [["Mill news", "1. Repairs", *WRAPPED, "1"], ["Mill news", "Sacks", "40", "2"], ["Mill news", "*End*", "3"]]
    record = read(pdf(*pages, title="Mill News", bookmark="Repairs"))
    parts = record["markdown"].split("\n\n")
    assert parts == [
        "Mill news",
        "# 1. Repairs",
        " ".join(WRAPPED),
        "Sacks",
        "40",
        r"\*End\*",
    ]
    assert record["title"] == "Mill News"


def test_a_title_that_the_pdf_does_not_show_gives_way_to_the_links_text():
    assert read(pdf(WRAPPED, [], title="Microsoft Word - 1.doc"), link_text="The mill")["title"] == "The mill"


def test_a_table_that_a_site_exports_as_html_is_read():
    assert read(b"<table><tr><td>Rye<td>4</table>")["text"] == "Rye\t4"


@pytest.mark.parametrize(
    ("body", "is_skip", "cause"),
    [
        (pdf([], ["2"]), True, "a scan"),
        (locked_pdf(), True, "locked"),
        (docx(), True, "without text"),
        (pdf(WRAPPED)[:60], False, "broken"),
        (WORD[: len(WORD) // 2], False, "broken"),
        (b"", False, "broken"),
        (b"<html><p>Please log in", False, "an HTML page"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_gives_its_cause(body, is_skip, cause):
    with pytest.raises(PageError, match=cause) as raised:
        read(body)
    assert isinstance(raised.value, NoContent) == is_skip


@pytest.mark.parametrize("whole", [WORD, SHEET, pdf(WRAPPED, bookmark="Mill")], ids=["docx", "xlsx", "pdf"])
def test_a_damaged_file_gives_text_or_a_page_error(whole):
    chance = random.Random(1)
    for _ in range(40):
        damaged = bytearray(whole)
        for _ in range(3):
            damaged[chance.randrange(len(damaged))] = chance.randrange(256)
        with suppress(PageError):
            assert read(bytes(damaged))["text"]


@pytest.mark.parametrize(
    ("content_type", "name", "start", "expected"),
    [
        ("application/octet-stream", "/download.jsp?id=3", WORD, True),
        ("text/html", "/download.jsp?id=3", pdf([]), True),
        ("application/msword", "", b"", True),
        (None, 'attachment; filename="A.XLS"', b"", True),
        ("text/html", "/wiki/File:Map.pdf", b"<p>It starts with %PDF-", False),
        ("application/zip", "/maps.zip", b"PK\x03\x04 maps/a.png", False),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_document_is_told_by_its_type_its_name_or_its_start(content_type, name, start, expected):
    assert is_document(content_type, name, start) == expected
