"""Links resolve as in a browser."""

import pytest

from mainblock import extract
from mainblock.models.page.document import parse
from mainblock.models.page.urls import escape_controls, resolve, safe_link
from tests.support.pages import CHINESE, URL, modern, paragraphs


@pytest.mark.parametrize(
    ("base", "href", "encoding", "url"),
    [
        ("http://a.test/a//b/index.html", "c.html", "utf-8", "http://a.test/a//b/c.html"),
        ("http://a.test/", "u//c.jpg", "utf-8", "http://a.test/u//c.jpg"),
        ("http://a.test/news/a.html", "..\\img\\a.jpg", "utf-8", "http://a.test/img/a.jpg"),
        ("http://a.test/", "/通?n=通知#通", "gb18030", "http://a.test/%E9%80%9A?n=%CD%A8%D6%AA#%E9%80%9A"),
        ("http://a.test/", "?n=通", "utf-16-le", "http://a.test/?n=%E9%80%9A"),
        ("http://a.test/", "a?q=é中文", "cp1252", "http://a.test/a?q=%E9%26%2320013%3B%26%2325991%3B"),
        ("http://a.test/", " a\x1b[31m\n.html\u3000", "utf-8", "http://a.test/a%1B[31m.html"),
        ("http://a.test/", "http://[", "utf-8", None),
        ("not a URL", "http://b.test", "utf-8", "http://b.test/"),
        (None, "a.html", "utf-8", None),
        (None, "#top", "utf-8", None),
    ],
)
def test_a_link_resolves_by_the_url_standard(base, href, encoding, url):
    assert resolve(base, href, encoding) == url


@pytest.mark.parametrize("base", [URL, "file:///site/a.html", None])
@pytest.mark.parametrize("href", ["javascript:x()", " JaVa\tScript:x()", "\x01javascript://[", "data:text/html,x", ""])
def test_no_active_link_is_written(base, href):
    assert safe_link(base, href) is None


def test_only_a_local_page_links_to_local_files():
    assert safe_link("file:///site/a.html", "b.png") == "file:///site/b.png"
    assert safe_link(URL, "file:///etc/passwd") is None


def test_without_a_page_url_links_stay_relative():
    assert [safe_link(None, href) for href in ("../a b.png", "#top", "a\x1bb")] == ["../a b.png", "#top", "a%1Bb"]


def test_controls_are_escaped_and_nothing_else():
    assert escape_controls("http://a.test/新 闻\x1b[31m\x9b") == "http://a.test/新 闻%1B[31m%C2%9B"


def test_the_first_base_counts_unless_it_is_overlong():
    assert parse('<base target="_top"><base href="/b/"><base href="/c/">', URL).base_url == "https://www.example.org/b/"
    assert parse(f'<base href="/{"b" * 1_000_000}/">', URL).base_url == URL


def test_the_media_of_a_gbk_page_are_asked_for_in_gbk():
    media = '<p><img src="/pic?name=通知"></p><p>附件：<a href="files\\get.pdf?name=通知">通知全文</a></p>'
    page = modern(CHINESE, paragraphs(CHINESE.body[:2]) + media + paragraphs(CHINESE.body[2:]))
    record = extract(page.encode("gbk"), "http://a.test/news/a.html", content_type="text/html; charset=gbk")
    assert record["images"] == ["http://a.test/pic?name=%CD%A8%D6%AA"]
    assert record["attachments"] == ["http://a.test/news/files/get.pdf?name=%CD%A8%D6%AA"]
