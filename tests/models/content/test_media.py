"""A record's pictures and attachments."""

import pytest

from mainblock import extract
from tests.support.pages import CHINESE, amid_story, modern, paragraphs


def media(markup, url="https://a.test/news/a.html", encoding="utf-8"):
    html = modern(CHINESE, paragraphs(CHINESE.body[:2]) + markup + paragraphs(CHINESE.body[2:]))
    record = extract(html.encode(encoding), url, content_type=f"text/html; charset={encoding}")
    return record["images"] + record["attachments"]


def test_media_resolve_as_in_a_browser():
    assert media(r'<img src="..\img\a.jpg"><a href="files\a.pdf">a</a>') == [
        "https://a.test/img/a.jpg",
        "https://a.test/news/files/a.pdf",
    ]
    assert media('<img src="u//c.jpg">', "https://a.test/a//b/index.html") == ["https://a.test/a//b/u//c.jpg"]
    assert media('<img src="/pic?name=通知"><a href="/get.pdf?name=通知">a</a>', encoding="gbk") == [
        "https://a.test/pic?name=%CD%A8%D6%AA",
        "https://a.test/get.pdf?name=%CD%A8%D6%AA",
    ]


@pytest.mark.parametrize(
    ("link", "names"),
    [
        ("<a href='/get?id=3'><img src=i.gif><b>申请表</b>.docx</a>", ["申请表.docx"]),
        ("<a href='/download.jsp?id=3'>Entry form</a>", ["Entry form"]),
        ("<a href='/f/Entry%20form.pdf?v=2'>Download</a>", ["Entry form.pdf"]),
        ("<a href='/1.xls' title='Prices for May.xls'>Prices f...</a>", ["Prices for May.xls"]),
        ("<a href='/1.zip'><img src=i.gif></a> <a href='/1.zip'>Maps</a>", ["Maps"]),
        ("<a href='/download.html'>Downloads</a> <a href='mailto:a@b.zip'>write</a>", []),
    ],
)
def test_attachments_have_their_names_beside_them(link, names):
    record = amid_story(f"<p>{link}</p>")
    assert (record["attachment_names"], len(record["attachments"])) == (names, len(names))
