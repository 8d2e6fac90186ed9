"""The parse and the walk: which blocks a page has, and what they say."""

import random

import numpy as np
import pytest
from lxml import etree

from mainblock.models.errors import PageError
from mainblock.models.page.climb import climb, find_containers
from mainblock.models.page.document import MAX_NESTING, MAX_TAGS, parse
from mainblock.models.page.tree import flatten
from tests.support.pages import CHINESE, ENGLISH, links, paragraphs, walked


@pytest.mark.parametrize(
    ("html", "blocks"),
    [
        ("<p>un<b>believ</b>able, <i>really</i> <u>so</u></p>", ["unbelievable, really so"]),
        ("<div>before<p>inside</p>after</div>", ["before", "inside", "after"]),
        ("<p>one<br>two</p>", ["one", "two"]),
        ("<div><a href='/s'>Sport</a><a href='/n'>News</a></div>", ["Sport News"]),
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
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_blocks_say_what_a_reader_sees(html, blocks):
    assert walked(html).texts == blocks


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_undeclared_encodings_are_read(encoding):
    assert walked(paragraphs(CHINESE.body).encode(encoding)).texts == CHINESE.body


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
