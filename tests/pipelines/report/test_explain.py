from html import escape

import pytest

from mainblock.models.page.document import parse
from mainblock.pipelines.analysis import analyse
from mainblock.pipelines.options import Options, read_options
from mainblock.pipelines.report.explain import explain_page
from tests.support.browser import faint_texts, texts, walk_by_keyboard
from tests.support.runs import CHECKOUT

SITE = CHECKOUT / "examples" / "site"
ARTICLE = "en/2025/03/night-ferry-returns.html"
COMMENTED = "news/2025/0318/1042.html"
MARKUP = '"><img src=x onerror="window.ran=1"></style><script>window.ran=1</script>'
ACTIVE = """<script>window.ran=1</script><img src="a.png" onerror="window.ran=1"><iframe src="b.html"></iframe>
<link rel="stylesheet" href="c.css"><meta http-equiv="refresh" content="0;url=d.html">
<p class='"><img src=x>' style="background:url(e.png)"><a href="javascript:window.ran=1">link</a></p>"""
TABLE = """<table><caption>Sailings</caption>
<tr><th rowspan=2>Pier<th colspan=2>Boats<tr><th>Out<th>Back
<tr><td rowspan=2>North<td>21:10<td>21:50<tr><td><td>23:50<tr><td>South<td>22:15<td>22:55</table>"""


def document(path, html=None):
    return parse(html or (SITE / path).read_bytes(), f"http://example.test/{path}")


def explain(path, html=None):
    return explain_page(document(path, html), Options())


def article_with(extra):
    """Selectors choose its content, so that these tests do not rest on the model."""
    html = (SITE / ARTICLE).read_text("utf-8").replace("<p>The last boat", f"{extra}<p>The last boat")
    options = read_options({"SELECTORS": {"example.test": {"keep": "article p, article table"}}})
    return explain_page(document(ARTICLE, html), options)


@pytest.mark.parametrize("path", [ARTICLE, COMMENTED, "forum/thread-5120.html"])
def test_it_shows_what_a_crawl_keeps(show, path):
    record = analyse(document(path), Options(keep_all=True))
    page = show(explain(path))
    assert page.locator("#main-block .block.kept .text").all_inner_texts() == record["text"].split("\n")
    assert texts(page, "#main-block legend code") == [record["main_block"]["xpath"]]
    assert texts(page, "#verdict h2 .badge, #not-stored") == ["topic"]
    assert record["reason"] in texts(page, "#verdict .stage")[record["stage"] - 1]
    assert page.locator("#verdict .stage").first.locator("tr:visible").count() > 3
    assert all(0 <= float(score) <= 1 for score in texts(page, ".score"))


def test_nothing_of_the_page_runs_or_loads(show, width):
    html = (SITE / ARTICLE).read_text("utf-8").replace("Night ferry", escape(MARKUP))
    html = html.replace("The last boat", escape(MARKUP) + "x" * 300).replace("</article>", f"</article>{ACTIVE}")
    page = show(explain_page(parse(html, f"javascript:{MARKUP}"), Options()), width)
    assert MARKUP in page.locator("h1").inner_text()
    assert any(text.startswith(MARKUP + "x") for text in texts(page, ".block .text"))
    assert page.locator("main script, img, iframe, a").count() == 0


def test_a_non_topic_page_is_plainly_not_stored(show, width):
    page = show(explain("index.html"), width)
    [notice] = texts(page, "#not-stored")
    assert notice.startswith("Not stored")
    assert analyse(document("index.html"), Options())["reason"] in notice
    assert page.locator("#not-stored").bounding_box()["y"] < 400
    assert page.locator(".kept, .comment").count() == 0
    assert texts(page, "#blocks h2") == [f"{page.locator('.block').count()} blocks, none stored"]
    assert not faint_texts(page)


def test_what_was_dropped_can_be_shown_alone_and_stepped_through(show, width):
    prose = "<p>The crew counted the passengers at the pier, and noted the wind, the tide and the time of day.</p>" * 25
    page = show(article_with(f'{prose}<nav class="share"><a href="/share">Share this</a></nav>{prose}'), width)
    assert "the chance, from 0 to 1, that it is main content" in texts(page, "#legend")[0]
    visited = []
    for button in ["#next"] * 4 + ["#previous"]:
        page.click(button)
        tools, current = (page.locator(name).bounding_box() for name in ("#tools", ".dropped.current"))
        assert tools["y"] + tools["height"] <= current["y"] < 800
        visited += texts(page, ".current .text")
    assert "Share this" in visited
    assert (len(set(visited)), visited[4]) == (4, visited[2])
    for label, shown in (("only dropped", ".block.dropped"), ("hide dropped", ".block:not(.dropped)")):
        page.select_option("#only", label=label)
        assert texts(page, ".block:visible") == texts(page, shown) != []


def test_merged_and_empty_cells_stay_in_their_columns(show, width):
    page = show(article_with(TABLE), width)

    def left_of(text):
        return page.locator(f"td:has(.text:text-is('{text}'))").bounding_box()["x"]

    assert left_of("Pier") == left_of("South") < left_of("Out") == left_of("22:15") < left_of("Back")
    assert left_of("Back") == left_of("21:50") == left_of("23:50")
    assert texts(page, ".block:has(+ .grid) .text") == ["Sailings"]
    assert str(page.locator(".block").count()) == texts(page, "#blocks h2")[0].split()[2]


def test_the_focus_is_always_in_view_and_no_text_is_faint(show, width):
    page = show(article_with(TABLE * 8), width)
    assert walk_by_keyboard(page, "Tab", 12) == 12
    page.locator(".grid").last.focus()
    assert walk_by_keyboard(page, "Shift+Tab", 10) == 10
    assert not faint_texts(show(explain(COMMENTED), width))


def test_a_page_without_text_still_has_its_verdict(show):
    page = show(explain_page(parse("<html></html>", None), Options()))
    assert texts(page, "#verdict h2 .badge") == ["non-topic"]
    assert page.locator(".block").count() == 0
