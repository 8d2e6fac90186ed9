"""Learning a site's template from pages of our own, and what it changes in their records."""

from random import Random

import pytest

from mainblock.models.errors import ModelError
from mainblock.models.page.document import parse
from mainblock.models.site import FEWEST_PAGES, site_of, template
from mainblock.models.site.learning import learn_template
from mainblock.models.site.template import read_template
from mainblock.pipelines.analysis import examine, record_of
from mainblock.pipelines.options import Options
from tests.support.pages import ENGLISH, links, paragraphs

OPTIONS = Options(keep_all=True)
WORDS = " ".join(ENGLISH.body).replace(",", "").replace(".", "").lower().split()
PLEDGE = "Every story in this gazette is checked by two members of the parish council, and corrected on request."


def title_of(number):
    return " ".join(Random(number).sample(WORDS, 5)).capitalize()


def body_of(number):
    pick = Random(-number).sample
    return [f"{' '.join(pick(WORDS, 12)).capitalize()}, and {' '.join(pick(WORDS, 9))}." for _ in range(4)]


def story(number, extra=""):
    """Alone, such a page is hard: its only <h1> and its <title> name the site, and a sentence of the site's follows."""
    return (
        f'<div class="story"><div class="caption">{title_of(number)}</div>'
        f'<div class="when">2024-05-{number + 1:02}</div>'
        f'<div class="text">{paragraphs(body_of(number)[:2])}{extra}{paragraphs(body_of(number)[2:])}</div></div>'
    )


def framed(main, uid=0):
    return (
        f'<title>Valley Gazette</title><h1>Valley Gazette</h1><ul class="menu">{links(ENGLISH.menu)}</ul>'
        f'<div class="row_{uid}_{"abcdef"[uid % 6]}">{main}<div class="pledge"><p>{PLEDGE}</p></div></div>'
        '<div class="foot">Published 2020-01-01</div>'
    )


def analyse(html, number=0, layouts=()):
    return examine(parse(html, f"https://gazette.test/story/{number}.html"), OPTIONS, layouts)


def learn(pages, known=None):
    return learn_template([analyse(html, number).observation() for number, html in enumerate(pages)], known)


@pytest.fixture(scope="module")
def learned():
    return learn([framed(story(number), number) for number in range(12)])


def record(html, learned):
    analysis = analyse(html, 20, read_template(learned))
    assert analysis.layout and analysis.observation() is None
    return record_of(analysis, OPTIONS)


def test_a_new_page_gets_its_own_title_date_and_text_and_none_of_the_sites(learned):
    got = record(framed(story(20), 20), learned)
    assert (got["is_topic"], got["title"], got["published"]) == (True, title_of(20), "2024-05-21")
    assert got["text"].splitlines() == body_of(20)


def test_the_footers_date_is_not_that_of_a_page_without_one(learned):
    assert record(framed(story(20).replace("2024-05-21", "Parish news")), learned)["published"] is None


@pytest.mark.parametrize(
    ("markup", "lines"),
    [
        ("<h2>Login</h2><ul><li>Oak<li>Elm</ul><pre>mill -v</pre>", ["Login", "Oak", "Elm", "mill -v"]),
        ('<div class="ad">Advertisement <a href="https://ads.test/">Cheap flights all summer</a></div>', []),
    ],
    ids=["content", "advert"],
)
def test_markup_that_the_sample_did_not_have_is_judged_on_its_merits(learned, markup, lines):
    assert record(framed(story(20, markup)), learned)["text"].splitlines()[2:-2] == lines


def test_a_page_of_whole_posts_is_a_list(learned):
    posts = [story(n).replace(title_of(n), f'<a href="/story/{n}.html">{title_of(n)}</a>') for n in range(20, 25)]
    analysis = examine(parse(framed("".join(posts)), "https://gazette.test/page/2/"), OPTIONS, read_template(learned))
    assert not analysis.verdict.is_topic


def test_a_redesign_fits_no_layout_until_one_is_added_for_it(learned):
    def redesigned(number):
        return f"<main><article><h1>{title_of(number)}</h1><section>{paragraphs(body_of(number))}"

    assert analyse(redesigned(20), 20, read_template(learned)).layout is None
    old, new = both = read_template(learn(map(redesigned, range(10)), learned))
    assert analyse(redesigned(20), 20, both).layout == new.id
    assert analyse(framed(story(20)), 20, both).layout == old.id == read_template(learned)[0].id


def test_too_few_pages_or_pages_with_nothing_in_common_give_no_template():
    assert learn([framed(story(number)) for number in range(FEWEST_PAGES - 1)]) is None
    boxes = ["main", "section", "form", "center", "article", "div", "blockquote", "details", "fieldset"]
    assert learn([f"<{box}>{paragraphs(body_of(n))}" for n, box in enumerate(boxes)]) is None


def test_the_same_pages_give_the_same_bytes(learned):
    assert learn([framed(story(number), number) for number in range(12)]) == learned


def test_a_layout_names_its_main_block_as_a_selector(learned):
    assert [selector.rpartition(" ")[2] for selector in read_template(learned)[0].keep] == ["div.text"]


def test_a_template_of_a_later_format_is_refused(learned, monkeypatch):
    layouts = read_template(learned)
    with monkeypatch.context() as later:
        later.setattr(template, "FORMAT", template.FORMAT + 1)
        data = template.write_template(layouts)
    with pytest.raises(ModelError, match="has format 2"):
        read_template(data)


def test_a_site_is_a_host():
    urls = ["https://www.A.test/x", "http://user@a.test?q=/", "http://a.test:8080/", "http://b.a.test/"]
    assert list(map(site_of, urls)) == ["a.test", "a.test", "a.test:8080", "b.a.test"]


def test_a_title_loses_the_sites_name_and_no_other_part():
    def manual(number, title):
        return f"<title>{title} | Mill Society</title><pre>{'<br>'.join(body_of(number))}</pre>"

    layouts = read_template(learn([manual(number, title_of(number)) for number in range(10)]))
    analysis = analyse(manual(20, "Miller's handbook - sluice(8)"), 20, layouts)
    assert record_of(analysis, OPTIONS)["title"] == "Miller's handbook - sluice(8)"


def test_a_date_in_a_piece_of_code_is_not_the_pages(learned):
    html = framed(story(20, "<pre>2001-09-16 12:00 wheel stopped</pre>").replace("2024-05-21", "Parish news"))
    assert record(html, learned)["published"] is None


def test_a_footer_that_the_sample_did_not_have_is_left_out(learned):
    assert record(framed(story(20)) + "<footer>A new footer</footer>", learned)["text"].splitlines() == body_of(20)


def chapter(number, body):
    contents = "".join(f'<li><a href="/story/{n}.html">{title_of(n)}</a>' for n in range(120))
    return (
        f"<title>{title_of(number)} - Mill Handbook</title><div class='side'><ul>{contents}</ul></div>"
        f"<div class='text'><h1>{title_of(number)}</h1>{body}</div>"
    )


def test_a_heading_is_its_pages_own_though_every_pages_menu_lists_it():
    def page(number):
        first, *others = body_of(number)
        return chapter(number, f"<p>{first}</p><h2>{title_of(number)} in winter</h2>{paragraphs(others)}")

    got = record(page(20), learn(map(page, range(12))))
    assert got["title"] == title_of(20)
    assert f"{title_of(20)} in winter" in got["text"].splitlines()


def test_a_short_page_beside_a_long_table_of_contents_is_a_topic_page():
    def page(number):
        return chapter(number, f"{paragraphs(body_of(number)[:2])}<pre>mill --sluice {number}</pre>")

    got = record(page(20), learn(map(page, range(12))))
    assert got["is_topic"]
    assert got["text"].splitlines() == [*body_of(20)[:2], "mill --sluice 20"]


def test_a_heading_that_some_authors_open_with_is_not_the_title():
    def page(number):
        title = title_of(number)
        opening = f"<h1>{title.rpartition(' ')[0] if number < 20 else 'Before the flood'}</h1>" * (number % 4 == 0)
        return (
            f"<title>{title} | Valley Gazette</title><ul>{links(ENGLISH.menu)}</ul><div class='caption'>{title}</div>"
            f"<div class='text'>{opening}{paragraphs(body_of(number))}</div>"
        )

    assert record(page(20), learn(map(page, range(20))))["title"] == title_of(20)
