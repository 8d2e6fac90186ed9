"""The parse and the walk: which blocks a page has, and what they say."""

import random

import numpy as np
import pytest
from lxml import etree

from mainblock.models.errors import PageError
from mainblock.models.page.characters import Character, count_characters
from mainblock.models.page.climb import climb, find_containers
from mainblock.models.page.document import MAX_NESTING, MAX_TAGS, parse
from mainblock.models.page.tree import flatten
from mainblock.models.page.walk import walk
from tests.support.pages import CHINESE, ENGLISH, links, paragraphs, walked


@pytest.mark.parametrize(
    ("html", "blocks"),
    [
        ("<p>un<b>believ</b>able, <i>really</i> <u>so</u></p>", ["unbelievable, really so"]),
        ("<div>before<p>inside</p>after</div>", ["before", "inside", "after"]),
        ("<p>one<br>two</p>", ["one", "two"]),
        ("<div><a href='/s'>Sport</a><a href='/n'>News</a></div>", ["Sport News"]),
        ("<div><span>Posted 2022-06-25</span><span>Updated today</span></div>", ["Posted 2022-06-25 Updated today"]),
        ("<p><span>每台补助</span><span lang=EN-US>12.5</span><span>万元</span><o:p></o:p></p>", ["每台补助12.5万元"]),
        ("<p>第一行\n    第二行</p><p>first\n    second</p>", ["第一行第二行", "first second"]),
        ("<p><ruby>漢<rp>(</rp><rt>かん</rt><rp>)</rp>字<rt>じ</rt></ruby>です</p>", ["漢字です"]),
        ("<p>河水<span style='display: none'>x7q</span>上涨<font style='font-size:0'>k2</font></p>", ["河水上涨"]),
        ("<style>.zz{display:none}</style><p>河水<i class='zz'>防采集</i>上涨</p>", ["河水上涨"]),
        ("<p>zero\u200bwidth soft\xadhyphen</p>", ["zerowidth softhyphen"]),
        ("<p>a<script>var b = '<p>c</p>'</script><!-- d --><iframe>e</iframe> f</p>", ["a f"]),
        ("<pre>  if a:\n\tb()  # why\n</pre>", ["  if a:\n\tb()  # why"]),
        ("<pre><div>def f():</div><div>    pass</div></pre>", ["def f():\n    pass"]),
        ("<p>so <script type='math/tex'>a^2 < b</script> holds</p>", ["so $a^2 < b$ holds"]),
        ("<p><math><mi>x</mi><annotation encoding='application/x-tex'>x_1</annotation></math></p>", ["$x_1$"]),
        ("<p>is <img class='latex' alt='\\pi r' src='f.png'> long</p>", ["is $\\pi r$ long"]),
        ("<p>one\0 two</p></body></html><p>three</p>", ["one two", "three"]),
        ("<font>" * 900 + "<p>deep</p>" + "<div>" * 900 + "deeper", ["deep", "deeper"]),
        ("", []),
        ('<div><svg><text>logo</text><path d="M0 0"/><article><p>one</p>two</article></div>', ["one", "two"]),
        ("<p>a<svg><foreignObject><div>label</div></foreignObject></svg></p>", ["a"]),
        ("<p>one</br>two</BR >three</p>", ["one", "two", "three"]),
        ("<div>one</p>two</p> <b>three</b></div>", ["one", "two", "three"]),
        ("<h2>Plans <i>now</i></H3>The council met.", ["Plans now", "The council met."]),
        ("<p style='white-space: pre-line'>a\nb <i>c\nd</i>\ne</p><p>f\ng</p>", ["a", "b c", "d", "e", "f g"]),
        ("<style>.v p{white-space:pre-wrap}</style><div class=v><p>a\nb</p></div>", ["a", "b"]),
        ("<div class=whitespace-pre-wrap><p style='white-space:normal'>a\nb</p></div>", ["a b"]),
        ("<h2>Use<a href='#use'> ¶</a></h2><p><a href='#r'>↩</a> C<a href='/c'>#</a></p>", ["Use", "C#"]),
        ("<x-a><template shadowrootmode=open><p><slot name=t>no</slot> b</p></template><i slot=t>a</i></x-a>", ["a b"]),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_blocks_say_what_a_reader_sees(html, blocks):
    assert walked(html).texts == blocks


@pytest.mark.parametrize(
    ("sheet", "style", "is_shown"),
    [
        ("div.name{display:none}", "", True),
        (".name{display:none}p .name{display:inline}", "", True),
        ("p .name{display:inline}.name{display:none}", "", True),
        (".name{display:none}.name{display:inline}", "", True),
        (".name{display:none}", "display:inline", True),
        (".name::before{display:none} .name:hover{display:none} a|b{display:none}", "", True),
        ("@media print{a{color:red}.name{display:none}}", "", True),
        ("/* .name{display:none} */", "", True),
        ("", "display:none;display:inline", True),
        ("b, p > .name{color:red;DISPLAY: none}", "", False),
        ("#n{display:none}p .name{display:inline}", "", False),
        (".name{display:none !important}", "display:inline", False),
        ("@media print{a{color:red}}.name{font-size:0px}", "", False),
    ],
)
def test_style_rules_hide_what_they_hide_in_a_browser(sheet, style, is_shown):
    page = walked(f"<style>{sheet}</style><p>(<span id=n class=name style='{style}'>div</span>)</p>")
    assert page.texts == ["(div)" if is_shown else "()"]


def test_a_themes_class_does_not_hide_a_word_of_code():
    html = "<style>.name{display:none}pre .copy{display:none}</style><pre>(<i class=name>div</i>)<i class=copy>Copy"
    assert walked(html).texts == ["(div)"]


def test_a_second_walk_still_knows_the_styles():
    page = walked("<style>.x{display:none}</style><p>a<i class=x>noise</i></p>")
    assert walk(page.document).texts == page.texts == ["a"]


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("10<sup>3</sup> m, 10<sup>-5</sup>, H<sub>2</sub>O", "10^3 m, 10^-5, H2O"),
        ("2<sup><i>n</i>+1 </sup>and e<sup>x</sup>", "2^(n+1) and e^x"),
        ("the 21<sup>st</sup> Acme<sup>®</sup> fair<sup>[4]</sup>", "the 21st Acme® fair[4]"),
        ("fell to 12<sup><a href='#n2'>2</a></sup> or 9<a href='#n3'><sup>3</sup></a>", "fell to 12[2] or 9[3]"),
        ("101<sub>2</sub> is log<sub>2</sub>32", "101_2 is log_2 32"),
        ("5 m<span style='vertical-align:super'>2</span>", "5 m^2"),
    ],
)
def test_raised_text_makes_no_other_number(html, text):
    assert walked(f"<p>{html}</p>").texts == [text]


@pytest.mark.parametrize(
    "html",
    [
        "<math><msup><mi>x</mi><mn>2</mn></msup></math>",
        "<span class=katex><span><math><semantics><mi>x</mi><annotation encoding=application/x-tex>x^2</annotation>"
        f"</semantics></math></span><span class=katex-html aria-hidden=true>{'x2' * 200}</span></span>",
        "<span class=MathJax_Preview>x2</span><span class=MathJax>x2</span><script type=math/tex>x^2</script>",
        "<span style='display:none'><math alttext='x^2'><mi>x</mi></math></span><img aria-hidden=true alt='$x^2$'>",
        "<span data-formula='x^2'><svg><path/></svg></span>",
        "<span class='math notranslate'>\\(x^2\\)</span>",
        "<img src='/equation?tex=x%5E2'>",
        "<img src='_images/math/0a1.png' alt='x^2'><img src='latex-bed.jpg' alt='A latex bed'>",
    ],
    ids=lambda html: html[:30],
)
def test_a_formula_is_its_tex_once(html):
    assert walked(f"<p>so {html} holds</p>").texts == ["so $x^2$ holds"]


@pytest.mark.parametrize(
    "html",
    [
        "<table><tr><td class=gutter><pre><span>1</span><br><span>2</span></pre><td><pre>a = 1<br>2</pre></table>",
        "<table><tr><td class=linenos><div><pre>1\n2</pre></div><td><pre>a = 1\n2</pre></table>",
        "<pre><span class=linenos>1</span>a = 1\n<span class=linenos>2</span>2</pre>",
        "<pre class=line-numbers>a = 1\n2</pre><ul class=pre-numbering><li>1<li>2</ul>",
        "<pre><code>a = 1</code><code>2</code></pre>",
    ],
    ids=lambda html: html[:40],
)
def test_code_has_its_lines_and_no_line_numbers(html):
    assert walked(html).texts == ["a = 1\n2"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_undeclared_encodings_are_read(encoding):
    assert walked(paragraphs(CHINESE.body).encode(encoding)).texts == CHINESE.body


def test_characters_are_counted_alike_in_a_page_of_any_length():
    texts = ["", "a1 " * 100_000, "", "河,", "B" * 99_998, "7"]
    counts = count_characters(texts)
    assert counts.sum(axis=1).tolist() == list(map(len, texts))
    assert counts[:, Character.DIGIT].tolist() == [0, 100_000, 0, 0, 0, 1]


def test_only_links_that_lead_somewhere_by_name_are_anchor_text():
    page = walked(
        "<p><a href='/a'>half</a>half<p><a name='a'>target</a><p><a href='https://a.test/'>https://a.test/</a>"
    )
    assert page.link_share.tolist() == [0.5, 0, 0]


@pytest.mark.parametrize(
    ("html", "cause"),
    [("<div>" * (MAX_NESTING + 9), "nested"), ("<br>" * (MAX_TAGS + 1), "tags")],
    ids=["deep", "long"],
)
def test_a_page_past_a_limit_is_refused_whole(html, cause):
    with pytest.raises(PageError, match=cause):
        parse(html, None)


@pytest.mark.parametrize("seed", range(20))
def test_the_arrays_of_a_tree_agree_with_lxml(seed):
    chance, made = random.Random(seed), [etree.Element("html")]
    for _ in range(chance.randrange(200)):
        made.append(etree.SubElement(chance.choice(made[-chance.choice([2, 200]) :]), "div"))
    tree = flatten(made[0])
    place = {element: number for number, element in enumerate(tree.elements)}
    marked = np.array([chance.random() < 0.2 for _ in made])
    within, nearest, inside = tree.within(marked), tree.nearest(marked), tree.count_inside(marked)
    for number, element in enumerate(tree.elements):
        above = [number, *(place[ancestor] for ancestor in element.iterancestors())]
        below = [place[descendant] for descendant in element.iter()]
        assert (tree.parent[number], tree.depth[number]) == ([*above, 0][1], len(above) - 1)
        assert (tree.end[number], inside[number]) == (below[-1] + 1, marked[below].sum())
        assert (within[number], nearest[number]) == (marked[above].any(), next((i for i in above if marked[i]), 0))


def test_the_climb_ends_at_the_node_that_holds_the_long_leaves():
    page = walked(
        f"<ul>{links(ENGLISH.others)}</ul><div><div id='story'>{paragraphs(ENGLISH.body)}</div></div>"
        f"<div>{paragraphs(ENGLISH.menu)}</div>"
    )
    assert [page.tree.elements[node].get("id") for node in climb(page, find_containers(page))] == ["story"]


def test_the_climb_finds_nothing_on_a_page_of_links_alone():
    page = walked(links(ENGLISH.others))
    assert not len(climb(page, find_containers(page)))
