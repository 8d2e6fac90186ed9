"""Markdown and XHTML, read back by parsers that are not ours."""

from html import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree, html
from markdown_it import MarkdownIt

from mainblock import extract
from mainblock.models.page.document import parse
from mainblock.pipelines.analysis import analyse
from mainblock.pipelines.options import read_options
from mainblock.pipelines.whole import analyse_whole
from tests.support.pages import ENGLISH, URL, modern, selected, tabled

SEEDED = settings(derandomize=True, max_examples=200, deadline=None, database=None)
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
OPTIONS = read_options({}, "all", "text,markdown,xhtml")


@pytest.mark.parametrize(
    ("markup", "markdown"),
    [
        ("<h2>Sails</h2><p>Dry <b>them</b> <em>well</em>.</p>", "## Sails\n\nDry **them** *well*."),
        (
            "<p>a</p><ul><li>b<ol start=3><li>c<li>d</ol><li>e</ul>",
            "a\n\n- b\n  \n  3. c\n  4. d\n- e".replace("  \n", "\n"),
        ),
        ("<p>a</p><blockquote><p>b</p><p>c</p></blockquote>", "a\n\n> b\n>\n> c"),
        (
            '<p>see <a href="../a (1).html">this</a></p>',
            "see [this](https://www.example.org/news/2025/03/a%20%281%29.html)",
        ),
        ('<p>see <a href=" JaVaScRiPt:x()">this</a></p>', "see this"),
        (
            '<p>a</p><img src="/m.jpg" alt="the [mill]"><p>b</p>',
            "a\n\n![the \\[mill\\]](https://www.example.org/m.jpg)\n\nb",
        ),
        ('<pre><code class="language-sh">```\n  ls *</code></pre>', "````sh\n```\n  ls *\n````"),
        ("<p>call <code>f(*a)</code> on snake_case</p>", "call `f(*a)` on snake_case"),
        ("<table><tr><th>a<th>b|c<tr><td>1<br>2<td>3</table>", "| a | b\\|c |\n| --- | --- |\n| 1<br>2 | 3 |"),
    ],
)
def test_structure_becomes_markdown(markup, markdown):
    assert selected(markup)["markdown"] == markdown


def test_structure_becomes_xhtml_without_anything_active():
    record = selected(
        '<h2 onclick="x()">R&amp;D</h2><ul><li><a href="/?a=1&name=2">one</a><li><a href="javascript:x()">two</a></ul>'
        "<script>x()</script>"
    )
    assert "".join(record["xhtml"].splitlines()).partition("<body>")[2] == (
        '<h2>R&amp;D</h2><ul><li><p><a href="https://www.example.org/?a=1&amp;name=2">one</a></p></li>'
        "<li><p>two</p></li></ul></body></html>"
    )


def test_only_the_formats_asked_for_are_filled():
    record = extract(modern(ENGLISH), URL, formats="xhtml")
    assert (record["text"], record["markdown"]) == (None, None) and ENGLISH.body[0] in record["xhtml"]


@pytest.mark.parametrize("layout", [modern, tabled])
def test_the_main_block_is_found_again_by_its_xpath_and_by_its_place(layout):
    page = layout(ENGLISH)
    block = extract(page, URL)["main_block"]
    [element] = html.document_fromstring(page).xpath(block["xpath"])
    whole = analyse_whole(parse(page, URL), OPTIONS)["text"]
    placed = whole[block["start"] : block["start"] + block["length"]]
    assert placed.replace("\n", "") == element.text_content()
    assert placed.endswith("\n".join(ENGLISH.body)) and ENGLISH.others[0] not in placed


SAYINGS = st.lists(
    st.sampled_from([*"ab字1 \\`*_[]()<>|~#+-=!&.:", "<b>", "&amp;", "1. ", "http://a.test", "---"]),
    min_size=1,
    max_size=9,
).map("".join)
PLACES = ["<p>{}</p>", "<h2>{}</h2>", "<ul><li>{}</li></ul>", "<table><tr><th>{}<th>x<tr><td>y<td>z</table>"]
MARKS = ["{}", "<b>{}</b>", "<i>{}</i>", "<code>{}</code>", '<a href="/l">{}</a>']


@SEEDED
@given(st.sampled_from(PLACES), st.lists(st.tuples(st.sampled_from(MARKS), SAYINGS), min_size=1, max_size=4))
def test_what_a_page_says_stays_text_in_markdown(place, runs):
    record = selected("<p>start</p>" + place.format("".join(mark.format(escape(text)) for mark, text in runs)))
    shown = html.fromstring(MARKDOWN.render(record["markdown"])).text_content()
    assert "".join(shown.split()) == "".join(record["text"].split())


TAGS = "p div li ul ol table tr td th pre code b a h1 h2 br img blockquote script style title o:p html body form ruby"
ATTRIBUTES = [
    "", "", " hidden", ' href="javascript:x()"', ' href="/a?b&c"', ' href="http://["', ' onload="x()"', ' colspan="3"',
    ' rowspan="0"', ' src="\x01<.png" alt="\x02&"', ' class="comment"', ' start="٣"', " '\"=",
]  # fmt: skip
SOUP = st.lists(
    st.one_of(
        st.builds("<{}{}>".format, st.sampled_from(TAGS.split()), st.sampled_from(ATTRIBUTES)),
        st.builds("</{}>".format, st.sampled_from(TAGS.split())),
        st.sampled_from(["\0", "\x0c", "&#1;", "&#xFFFE;", "& ", "< ", "]]>", "<!--", "-->", "\ud800", "\n", "。"]),
        st.sampled_from([" Жук ", " 河水 ", " Ωμέγα, Жук. " * 9]),
    ),
    max_size=60,
).map("".join)


@SEEDED
@given(SOUP, st.sampled_from([analyse, analyse_whole]), st.sampled_from([URL, None]))
def test_tag_soup_gives_valid_harmless_xml_and_no_invented_text(soup, read, url):
    record = read(parse(soup, url), OPTIONS)
    for word in ("Жук", "河水", "Ωμέγα"):
        assert (record["text"] or "").count(word) <= soup.count(word)
    assert set(filter(str.isalpha, record["text"] or "")) <= set(soup)
    if record["xhtml"] is not None:
        root = etree.fromstring(record["xhtml"].encode())
        assert not root.xpath("//*[local-name()='script'] | //@*[starts-with(name(), 'on')]")
        assert not [link for link in root.xpath("//@href | //@src") if link.lower().startswith("javascript")]
