"""Markdown and XHTML, read back by parsers that are not ours."""

from html import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree, html
from markdown_it import MarkdownIt

from mainblock import extract
from mainblock.models.errors import PageError
from mainblock.models.page.document import parse
from mainblock.pipelines.analysis import analyse
from mainblock.pipelines.options import read_options
from mainblock.pipelines.whole import analyse_whole
from tests.support.pages import ENGLISH, URL, amid_story, modern, selected, tabled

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
        ("<p>10<sup>3</sup> m, H<sub>2</sub>O</p>", "10<sup>3</sup> m, H<sub>2</sub>O"),
        ("<p>Now <del>$20</del> $10, a<s>$5</s>b</p>", "Now ~~$20~~ $10, a<del>$5</del>b"),
        ("<p>Now <span style='text-decoration: line-through'>£4</span>.</p>", "Now ~~£4~~."),
        ('<p>a</p><ol><li value="5">Mix<li>Bake</ol>', "a\n\n5. Mix\n6. Bake"),
        ("<p>a</p><ol reversed><li>b<li>c</ol>", "a\n\n2. b\n1. c"),
        ("<p>one<br>two<br><br>three</p>", "one  \ntwo\n\nthree"),
        (
            "<p>a</p><dl><dt>b<dd>c<dd><p>d<dl><dt class=sig>f(*x)<dd>g</dl><dt>h<dd>i</dl>",
            "a\n\n- **b**\n\n  c\n\n  d\n\n  - `f(*x)`\n\n    g\n- **h**\n\n  i",
        ),
        ("<p>a</p><ul><li><ul><li><h3>b</h3><ul><li>c</ul></ul></ul>", "a\n\n### b\n\n- c"),
        ("<p>a</p><dd>indented<dd>prose", "a\n\nindented\n\nprose"),
        ("<p>a</p><div class='admonition tip'><p class=admonition-title>Hint<p>b</div>", "a\n\n> **Hint**\n>\n> b"),
        ("<p>a</p><div class=warning><h3>Warning</h3><p>b</div>", "a\n\n> **Warning**\n>\n> b"),
        ("<p>a</p><div class='admonitionblock caution'><p>b</div>", "a\n\n> **Caution**\n>\n> b"),
        ("<p>a</p><div class='highlight-c++'><div class=highlight><pre>b</pre></div></div>", "a\n\n```c++\nb\n```"),
        ("<p>a</p><figure class='highlight js'><table><tr><td><pre>b</pre></table></figure>", "a\n\n```js\nb\n```"),
        ("<pre data-lang=Bash>b</pre><pre class='language-none'>c</pre>", "```bash\nb\n```\n\n```\nc\n```"),
        (
            "<table><tr><th>a<th>b<tr><td><del>2</del> 1<td><code>c|d</code></table>",
            "| a | b |\n| --- | --- |\n| ~~2~~ 1 | `c\\|d` |",
        ),
        ("<p>call <code>f(*a)</code> on snake_case</p>", "call `f(*a)` on snake_case"),
        ("<table><tr><th>a<th>b|c<tr><td>1<br>2<td>3</table>", "| a | b\\|c |\n| --- | --- |\n| 1<br>2 | 3 |"),
    ],
)
def test_structure_becomes_markdown(markup, markdown):
    assert selected(markup)["markdown"] == markdown


@pytest.mark.parametrize(
    ("reference", "note"),
    [
        ("<sup><a href='#n'>1</a></sup>", "<ol><li id=n><p>Ibid. 4 <a href='#r'>↩</a></ol>"),
        ("<a href='#n'>[1]</a>", "<aside id=n><span>[<a href='#r'>1</a>]</span><p>Ibid. 4</aside>"),
        ("<sup>[<a href='#n'>1</a>]</sup>", "<div id=n><a href='#r'>1</a>. Ibid. 4</div>"),
        ("<a href='#n'><sup>[1]</sup></a>", "<p><a name=n href='#r'><sup>[1] </sup></a>Ibid. 4</p>"),
        ("<a class=footnote-reference href='#n'>1</a>", "<dl><dt id=n></dt><dd>Ibid. 4</dl>"),
    ],
)
def test_a_footnote_is_tied_to_its_reference(reference, note):
    record = selected(f"<p>Mills{reference} turn.</p>{note}")
    assert record["markdown"] == "Mills[^1] turn.\n\n[^1]: Ibid. 4"
    assert 'href="#fn-1"' in record["xhtml"] and 'id="fn-1"><p>Ibid. 4</p>' in record["xhtml"]


def test_a_shown_picture_has_its_caption():
    figure = '<figure><img src="/wheel.jpg"><figcaption>Photo: the wheel</figcaption></figure>'
    markdown = amid_story(figure)["markdown"]
    assert markdown.replace("*", "").count("wheel.jpg)\n\nPhoto: the wheel\n") == 1


def test_headings_are_listed_with_their_anchors():
    record = selected(
        "<p>a</p><h2 id=own>One</h2><section id=part><span id=id1></span><h3><i>Two</i></h3><p id=last>b</p></section>"
        "<h2>Three</h2><a name=old></a><h2>Four</h2><div class=note><h3>Note</h3><p>c</p></div>"
    )
    assert [tuple(heading.values()) for heading in record["headings"]] == [
        (2, "One", "own"),
        (3, "Two", "part"),
        (2, "Three", None),
        (2, "Four", "old"),
    ]


def test_xhtml_keeps_marks_numbers_and_terms():
    xhtml = selected("<p>2<sup>8</sup> <del>a</del></p><ol><li value=5>b</ol><dl><dt>c<dd>d</dl>")["xhtml"]
    assert "".join(xhtml.splitlines()).partition("<body>")[2] == (
        '<p>2<sup>8</sup> <del>a</del></p><ol><li value="5"><p>b</p></li></ol>'
        "<dl><dt><p><strong>c</strong></p></dt><dd><p>d</p></dd></dl></body></html>"
    )


def test_structure_becomes_xhtml_without_anything_active():
    record = selected(
        '<h2 onclick="x()">R&amp;D</h2><ul><li><a href="/?a=1&name=2">one</a><li><a href="javascript:x()">two</a></ul>'
        "<script>x()</script>"
    )
    assert "".join(record["xhtml"].splitlines()).partition("<body>")[2] == (
        '<h2>R&amp;D</h2><ul><li><p><a href="https://www.example.org/?a=1&amp;name=2">one</a></p></li>'
        "<li><p>two</p></li></ul></body></html>"
    )


def test_a_long_url_that_a_merged_cell_would_repeat_is_refused():
    merged = f"<tr><th rowspan=0><a href='/{'a' * 100_000}'>x</a><th>y"
    with pytest.raises(PageError, match="URLs"):
        selected(f"<table>{merged}{'<tr><td>1' * 300}</table>")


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
PLACES = [
    "<p>{}</p>", "<h2>{}</h2>", "<ul><li>{}</li></ul>", "<table><tr><th>{}<th>x<tr><td>y<td>z</table>",
    "<p>x<br>{}</p>", "<dl><dt>{0}<dd>{0}</dl>", "<div class=note>{}</div>",
]  # fmt: skip
MARKS = ["{}", "<b>{}</b>", "<i>{}</i>", "<code>{}</code>", "<del>{}</del>", "<s><b>{}</b></s>", '<a href="/l">{}</a>']


@SEEDED
@given(st.sampled_from(PLACES), st.lists(st.tuples(st.sampled_from(MARKS), SAYINGS), min_size=1, max_size=4))
def test_what_a_page_says_stays_text_in_markdown(place, runs):
    record = selected("<p>start</p>" + place.format("".join(mark.format(escape(text)) for mark, text in runs)))
    shown = html.fromstring(MARKDOWN.render(record["markdown"])).text_content()
    assert "".join(shown.split()) == "".join(record["text"].split())


TAGS = "p div li ul ol table tr td th pre code b a h1 h2 br img blockquote script style title o:p html body form ruby"
TAGS += " dl dt dd sup sub del svg math msup template figure figcaption"
ATTRIBUTES = [
    "", "", " hidden", ' href="javascript:x()"', ' href="/a?b&c"', ' href="http://["', ' onload="x()"', ' colspan="3"',
    ' rowspan="0"', ' src="\x01<.png" alt="\x02&"', ' class="comment"', ' start="٣"', " '\"=",
    ' href="#n"', ' id="n"', ' class="note"', ' style="white-space:pre"', ' class="crumbs"',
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
