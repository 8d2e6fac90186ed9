from html import escape

import pytest

from mainblock.models.page.document import parse
from mainblock.pipelines.analysis import analyse
from mainblock.pipelines.options import Options
from mainblock.pipelines.report.explain import explain_page
from tests.support.runs import CHECKOUT

SITE = CHECKOUT / "examples" / "site"
ARTICLE = "en/2025/03/night-ferry-returns.html"
MARKUP = '"><img src=x onerror="window.ran=1"></style><script>window.ran=1</script>'
ACTIVE = """<script>window.ran=1</script><img src="a.png" onerror="window.ran=1"><iframe src="b.html"></iframe>
<link rel="stylesheet" href="c.css"><meta http-equiv="refresh" content="0;url=d.html">
<p class='"><img src=x>' style="background:url(e.png)"><a href="javascript:window.ran=1">link</a></p>"""


def document(path, html=None):
    return parse(html or (SITE / path).read_bytes(), f"http://example.test/{path}")


@pytest.mark.parametrize("path", [ARTICLE, "news/2025/0318/1042.html", "forum/thread-5120.html"])
def test_it_shows_what_a_crawl_keeps(show, path):
    record = analyse(document(path), Options(keep_all=True))
    page = show(explain_page(document(path), Options()))
    assert page.locator("#main-block .block.kept .text").all_inner_texts() == record["text"].split("\n")
    assert page.locator("#main-block legend code").inner_text() == record["main_block"]["xpath"]
    assert page.locator("#verdict h2 .badge").inner_text() == "topic"
    assert record["reason"] in page.locator("#verdict .stage").nth(record["stage"] - 1).inner_text()
    assert page.locator("#verdict .stage").first.locator("tr:visible").count() > 3
    assert all(0 <= float(score) <= 1 for score in page.locator(".score").all_inner_texts())
    assert page.locator(".block.dropped:visible").count() > 5
    page.check("#hide")
    assert page.locator(".block.dropped:visible").count() == 0


@pytest.mark.parametrize("width", [360, 1200])
def test_nothing_of_the_page_runs_or_loads(show, width):
    html = (SITE / ARTICLE).read_text("utf-8").replace("Night ferry", escape(MARKUP))
    html = html.replace("The last boat", escape(MARKUP) + "x" * 300).replace("</article>", f"</article>{ACTIVE}")
    page = show(explain_page(parse(html, f"javascript:{MARKUP}"), Options()), width)
    assert MARKUP in page.locator("h1").inner_text()
    assert any(text.startswith(MARKUP + "x") for text in page.locator(".block .text").all_inner_texts())
    assert page.locator("script, img, iframe, a").count() == 0


@pytest.mark.parametrize("path", ["index.html", "market/2025/0318/prices.html"])
def test_every_block_is_shown_once_at_phone_width(show, path):
    page = show(explain_page(document(path), Options()), 360)
    total = page.locator(".legend h2").inner_text().split()[2]
    assert page.locator(".block").count() == int(total) > 15


def test_a_page_without_text_still_has_its_verdict(show):
    page = show(explain_page(parse("<html></html>", None), Options()))
    assert page.locator("#verdict h2 .badge").inner_text() == "non-topic"
    assert page.locator(".block").count() == 0
