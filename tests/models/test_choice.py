"""The rules after the block model, on given chances, so that they are tested whatever the shipped weights say."""

import numpy as np
import pytest

from mainblock.models.content.choice import choose
from mainblock.models.features.sketch import sketch_page
from mainblock.models.features.structure import read_structure
from tests.support.pages import ENGLISH, paragraphs, walked

FIRST, LAST = (paragraphs([text]) for text in ENGLISH.body[:2])


def chosen(html, doubted=(), doubt=0.0, forum=0.0):
    """The kept lines of a page with a headline, where the model is sure of all lines but the doubted."""
    page = walked(f"<h1>{ENGLISH.title}</h1>{html}", "https://a.test/viewtopic.php" if forum else "https://a.test/1")
    chance = np.array([doubt if text in doubted else 0.95 for text in page.texts])
    choice = choose(sketch_page(page, read_structure(page), 0), chance, forum)
    return [page.texts[block] for block in np.flatnonzero(choice.kept)]


def thread(bodies):
    posts = "".join(f'<p class="by">user</p><div class="said">{body}</div>' for body in bodies)
    return chosen(posts, doubted=("user", "x = 1"), doubt=0.1, forum=1.0)


def test_a_doubtful_line_stays_amid_the_text_but_not_beyond_it():
    html = f"{FIRST}<p>amid</p>{LAST}{FIRST.replace('wheel', 'stone')}{LAST.replace('two', 'ten')}<p>beyond</p>"
    kept = chosen(html, doubted=("amid", "beyond"), doubt=0.34)
    assert "amid" in kept and "beyond" not in kept


def test_a_doubtful_heading_stays_with_its_text():
    html = f"{FIRST}<h2>Login</h2>{LAST}{paragraphs(ENGLISH.body[2:])}<h2>More</h2>"
    assert chosen(html, doubted=("Login", "More"), doubt=0.2) == [ENGLISH.body[0], "Login", *ENGLISH.body[1:]]


def test_a_data_table_is_kept_whole():
    table = "<table><tr><th>Grain<th>Sacks<tr><td>Wheat<td>12<tr><td>Barley<td>7<tr><td>Rye<td>3</table>"
    assert "7" in chosen(paragraphs(ENGLISH.body) + table, doubted=("7",))


def test_doubted_code_at_the_start_of_a_post_stays():
    bodies = [paragraphs([text, text[::-1]]) for text in ENGLISH.body]
    assert "x = 1" in thread([bodies[0], f"<pre>x = 1</pre>{bodies[1]}", *bodies[2:]])


def test_a_signature_below_a_rule_goes_but_a_long_text_below_one_stays():
    rule, long = "_" * 17, " ".join(ENGLISH.body * 2)
    bodies = [f"{ENGLISH.body[0]}<br>{rule}<br>Baking since the flood", f"{ENGLISH.body[1]}<br>{rule}<br>{long}"]
    assert thread(bodies) == [*ENGLISH.body[:2], rule, long]


@pytest.mark.parametrize(
    "plea",
    [
        "<div><h2>Read on</h2><p>This story is for subscribers only.</p><p>You may cancel at any time.</p></div>",
        '<div class="paywall"><p>Dieser Artikel ist nur für Abonnenten lesbar, ab zwei Euro in der Woche.</p></div>',
        '<div class="box"><p>开通会员后即可解锁全文，首月只需九元，还能免费阅读全部往期内容。</p></div>',
        "<div><p>We and our partners keep data on your device.</p><p>These cookies count your visits.</p></div>",
    ],
)
def test_a_paywall_or_a_cookie_panel_goes_however_sure_the_model_is(plea):
    assert chosen(f"<div>{FIRST}</div>{plea}") == ENGLISH.body[:1]


def test_a_text_that_speaks_of_cookies_stays():
    said = "The museum says that we use cookies too often, and has taken the banner off its site."
    assert said in chosen(f"<div>{FIRST}<p>{said}</p>{LAST}</div>")


def test_a_section_about_comments_is_no_list_of_comments():
    lines = ["Write {# note #} since version 1.4.", "Or open a block, as in 2 of the examples."]
    section = f'<div class="section" id="comments-in-templates">{paragraphs(lines)}</div>'
    assert chosen(paragraphs(ENGLISH.body * 1) + section)[-2:] == lines


def test_a_notice_keeps_its_issuer_and_date_but_a_posts_date_line_goes():
    closing = ["河谷镇人民政府", "2025年3月3日"]
    body = paragraphs(ENGLISH.body)
    assert chosen(f"<div>{body}{paragraphs(closing)}</div>", closing, doubt=0.1)[-2:] == closing
    assert chosen(f"<div>{body}</div><div>{paragraphs(closing)}</div>", closing, doubt=0.1) == ENGLISH.body


def test_a_caption_needs_a_higher_chance_than_a_paragraph():
    html = f'{FIRST}<p class="caption">The wheel</p>{paragraphs(ENGLISH.body[1:])}<p>The pond</p>'
    assert chosen(html, ("The wheel", "The pond"), doubt=0.6) == [*ENGLISH.body, "The pond"]


@pytest.mark.parametrize(("name", "is_thread"), [("comment-list", True), ("commentlist", False)])
def test_a_forums_replies_may_be_called_comments_but_a_blogs_are_no_thread(name, is_thread):
    replies = "".join(f"<div><p>2025-03-0{n}</p><p>{text[::-1]}.</p></div>" for n, text in enumerate(ENGLISH.body, 1))
    page = walked(f'<h1>{ENGLISH.title}</h1><div>{paragraphs(ENGLISH.body)}</div><div class="{name}">{replies}</div>')
    chance = np.where(page.length > 50, 0.95, 0.01)
    assert choose(sketch_page(page, read_structure(page), 0), chance, forum=0.6).is_thread is is_thread


def test_a_heading_in_a_box_like_the_others_stays_however_much_it_is_doubted():
    html = f'<div class="title">Types</div>{FIRST}<div class="title">Exports</div>{LAST}'
    assert "Exports" in chosen(html, doubted=("Exports",), doubt=0.1)
    assert "Exports" not in chosen(html.replace("title", "price"), doubted=("Exports",), doubt=0.1)


@pytest.mark.parametrize(
    ("line", "stays"),
    [('See also <a href="/a">draw</a> and <a href="/b">fill</a>.', True), ('See also: <a href="/a">Floods</a>', False)],
)
def test_a_cross_reference_is_a_sentence_and_a_teaser_is_none(line, stays):
    text = walked(line).texts[0]
    assert (text in chosen(f"{FIRST}<p>{line}</p>{LAST}", doubted=(text,), doubt=0.4)) == stays


def test_code_that_opens_with_its_licence_is_no_small_print():
    code = "Copyright 2020 The Mill Society"
    assert code in chosen(f"{FIRST}<pre>{code}</pre>{LAST}", doubted=(code,), doubt=0.4)


def test_a_wikis_box_of_kindred_pages_goes_but_a_box_of_that_name_around_the_text_stays():
    cells = '<tr><td><a href="/a">Windmills</a><td><a href="/b">Tide mills</a>'
    html = f'<div class="has-navbar">{FIRST}<table class="navbox">{cells}</table>{LAST}</div>'
    assert chosen(html) == ENGLISH.body[:2]


@pytest.mark.parametrize(("byline", "is_thread"), [("miller, 3 days ago", True), ("How to", False)])
def test_a_few_sections_are_a_thread_only_if_one_is_dated(byline, is_thread):
    posts = "".join(f'<p class="by">{byline}</p><div class="said"><p>{text}</p></div>' for text in ENGLISH.body[:3])
    page = walked(f"<h1>{ENGLISH.title}</h1>{posts}", "https://a.test/1")
    chance = np.array([0.1 if text == byline else 0.95 for text in page.texts])
    assert choose(sketch_page(page, read_structure(page), 0), chance, 1.0).is_thread == is_thread


def test_footnotes_that_link_back_stay():
    note = '<div class="footnote"><p><a href="#n1">[1]</a> Until 1921</p></div>'
    assert "[1] Until 1921" in chosen(FIRST + note, doubted=("[1] Until 1921",), doubt=0.1)
    assert "[1] Until 1921" not in chosen(FIRST + note.replace("#n1", "/terms"), doubted=("[1] Until 1921",), doubt=0.1)


def test_a_kept_heading_keeps_the_one_line_of_its_section():
    section = '<div><h2>Compare</h2><p><a href="/a">sluice(8)</a></p></div>'
    assert chosen(FIRST + section, doubted=("sluice(8)",), doubt=0.2)[-2:] == ["Compare", "sluice(8)"]


def test_a_section_between_two_kept_headings_is_not_left_empty():
    names = [f"open_gate_{number}" for number in range(6)]
    listed = "".join(f'<p><a href="#{name}">{name}</a></p>' for name in names)
    kept = chosen(f"{FIRST}<h2>Functions</h2>{listed}<h2>Details</h2>{LAST}", doubted=names, doubt=0.1)
    assert kept[2:-2] == names
    assert not set(names) & set(chosen(f"{FIRST}{listed}<h2>Details</h2>{LAST}", doubted=names, doubt=0.1))
