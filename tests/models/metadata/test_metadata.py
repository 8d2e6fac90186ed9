import json
from datetime import date

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mainblock.models.metadata import Landmarks, find_headline, read_bylines, read_declared, read_metadata
from mainblock.models.page.document import parse
from mainblock.models.page.walk import walk

URL = "https://www.example.com/local/pier"
TITLE = "The north pier opens again"
ENGLISH = (
    "The last plank was bolted down on a wet morning, and the harbour master walked to the end of it and back. " * 2
)
CHINESE = "东门桥将于下周封闭检修，机动车请绕行滨河路，行人可走南侧便桥，给您带来不便，敬请谅解。"
MENU = '<div><a href="/">Home</a> <a href="/news">News</a> <a href="/sport">Sport</a></div>'


def read(html, url=URL):
    """The paragraphs of class `text` are the main text."""
    document = parse(html, url)
    declared, page = read_declared(document), walk(document)
    return read_metadata(
        declared,
        page,
        np.array([page.classes[box] == "text" for box in page.box], bool),
        Landmarks(find_headline(declared, page)),
    )


def article(byline="", head="", before="", ending="", after="", headline=f"<h1>{TITLE}</h1>", text=ENGLISH):
    body = f'<div>{headline}{byline}<p class="text">{text}</p><p class="text">{text}</p>{ending}</div>'
    return f"<html><head>{head}</head><body>{before}{MENU}{body}{after}</body></html>"


def notice(byline="", **parts):
    return article(byline, **{"headline": "<h2>关于东门桥临时封闭的通告</h2>", "text": CHINESE, **parts})


def json_ld(**fields):
    return f'<script type="application/ld+json">{json.dumps({"@type": "NewsArticle", **fields})}</script>'


class TestTitle:
    @pytest.mark.parametrize(
        "title",
        [
            f"{TITLE} - Harbour Post",
            f"{TITLE} | Local | Harbour Post",
            f"Harbour Post » {TITLE}",
            f"{TITLE} — Example.com",
        ],
    )
    def test_the_sites_name_is_cut_from_the_title_tag(self, title):
        assert read(article(head=f"<title>{title}</title>", headline="")).title == TITLE

    @pytest.mark.parametrize(
        "title", ["封桥通告_通知公告_青禾市人民政府门户网站", "青禾在线-封桥通告", "封桥通告－青禾新闻网"]
    )
    def test_a_chinese_sites_name_is_cut_even_when_it_is_the_longer_part(self, title):
        assert read(notice(head=f"<title>{title}</title>", headline="")).title == "封桥通告"

    def test_a_headlines_own_dash_stays(self):
        title = "Oak or steel - the pier decides"
        assert read(article(head=f"<title>{title} - Harbour Post</title>", headline=f"<h1>{title}</h1>")).title == title

    def test_a_logo_in_an_h1_is_not_the_headline(self):
        logo = '<h1><a href="/">Harbour Post</a></h1>'
        html = article(head=f"<title>Harbour Post: {TITLE}</title>", before=logo, headline=f"<h2>{TITLE}</h2>")
        document = parse(html, URL)
        declared, page = read_declared(document), walk(document)
        assert page.texts[find_headline(declared, page)] == TITLE

    @pytest.mark.parametrize(
        ("title", "masthead"),
        [
            ("Harbour Board: Repairs » Planks", "<h1>Harbour Board</h1>"),
            ("Planks — Harbour Board 3.2 manual", '<h1><a href="../../index.html">Harbour Board 3.2 manual</a></h1>'),
            ("Planks | Harbour Board", "<h1>Harbour Board</h1>"),
        ],
    )
    def test_the_end_of_the_title_that_stands_above_the_menu_names_the_site(self, title, masthead):
        html = article(head=f"<title>{title}</title>", before=masthead, headline="<h3>Planks</h3>")
        assert read(html).title == "Planks"

    def test_a_headline_may_link_to_its_own_index_page(self):
        html = article(head="<title>Log</title>", headline=f'<h1><a href="index.html">{TITLE}</a></h1>')
        assert read(html, f"{URL}/index.html").title == TITLE

    def test_a_section_named_in_an_h1_gives_way_to_the_line_that_the_title_has(self):
        menu, headline = '<ul><li><a href="/pier">North pier</a></ul>', f"<h1>North pier</h1><div>{TITLE}</div>"
        assert read(article(head=f"<title>{TITLE}</title>", before=menu, headline=headline)).title == TITLE

    def test_a_kicker_inside_the_heading_is_left_out(self):
        headline = f"<h1><span>Harbour works</span> <span>{TITLE}</span></h1>"
        assert read(article(head=f"<title>{TITLE}</title>", headline=headline)).title == TITLE

    def test_a_heading_of_two_lines_is_one_title(self):
        assert read(article(headline="<h1>The north pier<br>opens again</h1>")).title == TITLE

    def test_an_old_page_has_its_headline_in_bold(self):
        headline = "<center><font size=5><b>关于东门桥临时封闭的通告</b></font></center>"
        assert read(notice(head="<title>青禾市人民政府</title>", headline=headline)).title == "关于东门桥临时封闭的通告"

    def test_escapes_and_controls_in_json_ld_do_not_reach_the_title(self):
        assert read(article(head=json_ld(headline="Oak &amp; st\0eel"), headline="")).title == "Oak & steel"


class TestAuthor:
    @pytest.mark.parametrize(
        ("byline", "author"),
        [
            ("<p>By Oona Brack</p>", "Oona Brack"),
            ("<p>By Oona Brack and Teo Marsh | March 18, 2025</p>", "Oona Brack; Teo Marsh"),
            ("<p>By Oona Brack, Staff Writer, Harbour Desk</p>", "Oona Brack"),
            ('<p>Posted on 2025-03-18 by <a href="/who/7">tidewatch</a> in <a href="/c">Local</a></p>', "tidewatch"),
            (
                '<div class="author"><img src="o.png"><span class="author-name">Oona Brack</span> Follow</div>',
                "Oona Brack",
            ),
            ('<a rel="author" href="/oona">Oona Brack</a>', "Oona Brack"),
            ("<p>Von Oona Brack, 18. März 2025</p>", "Oona Brack"),
            ("<p>Автор: Анна Волкова</p>", "Анна Волкова"),
            ("<p>Anna Brack · 18 March 2025</p>", "Anna Brack"),
            ("<p>2025年3月18日 来源：青禾日报 作者：林小满 周山 责任编辑：石河</p>", "林小满; 周山"),
            ("<p><span>作者：林小满</span><span>浏览次数：35</span></p>", "林小满"),
            ("<p>文/林小满 图/周山</p>", "林小满"),
            ("<p>本报讯（记者 林小满）东门桥下周封闭。</p>", "林小满"),
            ("<p>发布时间：2025-03-18 来源：青禾日报 作者： 点击：35</p>", "青禾日报"),
        ],
    )
    def test_a_byline_gives_the_author(self, byline, author):
        assert read(article(byline)).author == author

    @pytest.mark.parametrize(
        "line",
        [
            "<p>By car, the pier is ten minutes away</p>",
            "<p>Harbour Works</p>",
            '<figure><img src="p.jpg"><figcaption>By Teo Marsh</figcaption></figure>',
            '<div class="author"><a href="/login">Sign in</a></div>',
            "<p>责任编辑：石河</p>",
        ],
    )
    def test_other_lines_give_none(self, line):
        assert read(article(line)).author is None

    def test_a_commenter_is_not_the_author(self):
        comment = '<div class="comments"><p class="author">Teo Marsh</p><time>2025-03-19</time><p>Good.</p></div>'
        found = read(article(after=comment))
        assert (found.author, found.published) == (None, None)

    def test_json_ld_may_name_the_author_by_reference(self):
        graph = [{"@type": "Article", "author": {"@id": "#o"}}, {"@type": "Person", "@id": "#o", "name": "Oona Brack"}]
        assert read(article(head=json_ld(**{"@type": "Thing", "@graph": graph}))).author == "Oona Brack"

    def test_a_person_in_the_byline_beats_the_site_in_the_meta_tag(self):
        head = '<meta name="author" content="Harbour Post"><meta property="og:site_name" content="Harbour Post">'
        assert read(article("<p>By Oona Brack</p>", head=head)).author == "Oona Brack"

    def test_a_profiles_url_is_no_name(self):
        assert read(article(head='<meta property="article:author" content="https://example.org/oona">')).author is None


class TestDate:
    @pytest.mark.parametrize(
        "parts",
        [
            {"head": '<meta property="article:published_time" content="2025-03-18T08:00:00+01:00">'},
            {"head": '<meta name="PubDate" content="2025-03-18 09:30">'},
            {
                "head": json_ld(datePublished="2025-03-18", dateModified="2025-04-02"),
                "byline": "<p>Updated April 2, 2025</p>",
            },
            {"head": json_ld(datePublished="2025-03-19T02:10:00Z"), "byline": "<p>March 18, 2025, 9:10 pm</p>"},
            {"byline": "<p>Updated 2 April 2025. Published 18 March 2025</p>"},
            {"byline": '<time datetime="2025-03-18T08:00">two days ago</time>'},
            {"byline": "<div>发布时间：2025年3月18日 来源：青禾日报</div>"},
            {"byline": "<p>Kiel, 18. März 2025 – Die Mole ist wieder offen, und sie ist länger als je zuvor.</p>"},
            {"headline": f"<time>18 March 2025</time><h1>{TITLE}</h1>"},
            {"ending": "<p>青禾市交通运输局</p><p>二〇二五年三月十八日</p>"},
            {"byline": "<p>18 March 2025</p>", "before": "<div>Friday, 4 July 2025</div>"},
        ],
    )
    def test_the_day_of_publication_is_found(self, parts):
        assert read(article(**parts)).published == "2025-03-18"

    @pytest.mark.parametrize(
        "parts",
        [
            {},
            {"before": "<div>Friday, 4 July 2025</div>"},
            {"before": "<div>今天是：2025年7月4日 星期五</div>"},
            {"after": '<div class="sidebar"><h3>Events</h3><time>4 July 2025</time></div>'},
            {"after": '<ul><li><a href="/n/1">Town band seeks a tuba player</a> 2025-07-04</li></ul>'},
            {"after": '<div><a href="/n/1">Town band seeks a tuba player</a><p>Posted on 4 July 2025</p></div>'},
            {"after": '<ul><li><a href="/n/1">夜市周末开张</a><span>2025-07-04</span></ul>'},
            {"after": "<footer>Friday, 4 July 2025</footer>"},
            {"byline": "<p>The works began on 4 July 2023 and took far longer than planned.</p>"},
            *({"byline": f"<p>{label}: 4 July 2025</p>"} for label in ("Deadline", "Closing date")),
            {"byline": "<p>3 hours ago</p>"},
            {"ending": '<p><a href="/terms">Terms of Use</a> (4 July 2025)</p>'},
        ],
    )
    def test_other_dates_are_not_taken(self, parts):
        assert read(article(**parts)).published is None

    def test_a_short_notice_does_not_take_the_date_of_the_list_beside_it(self):
        items = "".join(f'<li><a href="/n/{n}">老街夜市周末开张</a> 2025-07-0{n}</li>' for n in (1, 2, 3))
        assert (
            read(f'<div><h1>封桥通告</h1><p class="text">{CHINESE}</p></div><div><ul>{items}</ul></div>').published
            is None
        )

    def test_an_aside_right_above_the_headline_may_hold_the_date(self):
        headline = f'<aside><time datetime="2025-03-18">March 18, 2025</time></aside><h1>{TITLE}</h1>'
        assert read(article(headline=headline)).published == "2025-03-18"

    def test_the_url_gives_the_date_where_the_page_does_not(self):
        assert read(article(), "https://www.example.com/2025/03/18/pier").published == "2025-03-18"


def test_the_language_is_the_main_texts_and_not_the_templates():
    assert read(notice(after=f"<p>{ENGLISH * 5}</p>").replace("<html>", '<html lang="en">')).language == "zh"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ('<a href="/u/7">山雀</a><p>积分 120</p><p>发表于 2025-03-18 10:05</p>', "", ("山雀", "2025-03-18")),
        (
            '<a href="space-uid-7.html">山雀</a><p>发表于 <span title="2025-3-18 10:05">3 天前</span></p>',
            "",
            ("山雀", "2025-03-18"),
        ),
        (
            '<b class="username">tide_7</b><dl><dt>Joined</dt><dd>Jan 4, 2019</dd></dl><p>Mar 18, 2025</p>',
            "",
            ("tide_7", "2025-03-18"),
        ),
        ('<b class="username">tide_7</b><p>Joined: Jan 4, 2019</p>', "", ("tide_7", None)),
        ('<div class="comment-author"><cite>Oona</cite> says:</div><p>3 hours ago</p>', "", ("Oona", None)),
        ("", "<p>Posted by tide_7 on March 18, 2025</p>", ("tide_7", "2025-03-18")),
        ("<p>tide_7</p><p>18.03.2025</p>", "<p>Last edited by mod on 02.04.2025</p>", ("tide_7", "2025-03-18")),
        ("<p>Re: the pier</p>", '<a href="/reply">Reply</a>', (None, None)),
    ],
)
def test_a_post_has_its_own_author_and_date(before, after, expected):
    text = 'Ask <a href="/u/9">oona</a>, who was there on 2024-01-20.'
    page = walk(parse(f"<div>{before}</div><div>{text}</div><div>{after}</div>", URL))
    body = next(block for block, line in enumerate(page.texts) if line.startswith("Ask"))
    assert read_bylines(page, [(range(len(page.texts)), range(body, body + 1))]) == [expected]


def test_a_posts_name_and_date_may_have_a_row_of_their_own_above_it():
    rows = "".join(
        f"<tr><td><b>{name}</b><td>Verfasst am: {day}.03.2025<tr><td>Leser<br>Anmeldungsdatum: 01.06.2005<td>{ENGLISH}"
        for name, day in (("oona", 18), ("piet", 19))
    )
    page = walk(parse(f"<table><tr><th>Autor<th>Nachricht{rows}</table>", URL))
    posts = [(range(4, 7), range(6, 7)), (range(9, 12), range(11, 12))]
    assert read_bylines(page, posts) == [("oona", "2025-03-18"), ("piet", "2025-03-19")]


@pytest.mark.parametrize(
    "byline",
    [
        '<div class="byline">Tuesday March 18, 2025 10:05 am PDT by <a href="/staff/7">Mira Lund</a></div>',
        "<div>Tuesday, 18 March 2025, 10:05 GMT by Mira Lund</div>",
        '<div class="author">Mira Lund Tuesday March 18, 2025</div>',
        "<div>Submitted by Mira Lund on Tue, 18/03/2025</div>",
    ],
)
def test_a_weekday_and_a_time_are_no_part_of_a_name(byline):
    found = read(article(byline))
    assert (found.author, found.published) == ("Mira Lund", "2025-03-18")


@pytest.mark.parametrize(("weekday", "day"), [("Wed", "2013-08-07"), ("Monday", "2013-07-08"), ("Fri", None)])
def test_a_weekday_settles_whether_a_date_starts_with_the_day(weekday, day):
    assert read(article(f"<div>{weekday}, 07/08/2013</div>")).published == day


@pytest.mark.parametrize(
    "post",
    [
        '<div class="tweet"><div class="tweet-author">Orla Finch</div><div class="date">May 2, 2025</div></div>',
        '<div><div class="author">Orla Finch</div><a href="https://social.example/o/status/18">May 2, 2025</a></div>',
    ],
)
def test_an_embedded_post_gives_neither_author_nor_date(post):
    found = read(article(f'<p class="text">The chair wrote this:</p>{post}'))
    assert (found.author, found.published) == (None, None)


def test_a_line_may_name_who_supplied_the_text():
    assert read(notice("<p>何青供稿</p>")).author == "何青"


def test_a_guests_name_ends_before_the_weekday_and_the_list_of_members_is_nobody():
    head = '<a href="memberlist.php">Mitgliederliste</a><div>Submitted by Oona on Tue, 18/03/2025</div>'
    page = walk(parse(f"{head}<p>{ENGLISH}", URL))
    assert read_bylines(page, [(range(3), range(2, 3))]) == [("Oona", "2025-03-18")]


def test_a_notices_table_of_facts_beats_the_day_of_its_signing():
    facts = {"发布日期": "2025-03-06", "成文日期": "2025-03-03", "文号": "青发14号", "有效性": "有效"}
    table = "".join(f"<tr><th>{label}<td>{value}" for label, value in facts.items())
    html = notice(headline=f"<table>{table}</table><h1>封桥通告</h1>", ending='<p class="text">2025年3月3日</p>')
    assert read(html).published == "2025-03-06"


@pytest.mark.parametrize(
    "lines",
    [
        "<p>Version 3, 29 June 2007</p>",
        "<p>As of this writing (2018-05-29) the only other formats are these two.</p>",
        "<p>A query no longer has its aliases in the <code>GROUP BY</code> clause of the outer query.</p>",
        "<p>Anna Berg</p><p>Ben Ito</p><p>Carl Diaz</p><p>Dana Roy</p><p>Eva Falk</p>",
    ],
)
def test_a_manuals_own_text_is_no_byline(lines):
    found = read(article(lines))
    assert (found.author, found.published) == (None, None)


def test_an_author_who_signs_every_page_of_a_site_is_still_the_author():
    document = parse(article(headline=f"<div>Written by Mira Lund</div><h1>{TITLE}</h1>"), URL)
    declared, page = read_declared(document), walk(document)
    is_own = np.array(["Mira" not in text for text in page.texts])
    landmarks = Landmarks(find_headline(declared, page), None, is_own)
    assert read_metadata(declared, page, page.length > 100, landmarks).author == "Mira Lund"


SOUP = [
    *(
        "<h1>",
        "</h1>",
        "<h2>",
        "<div>",
        "</div>",
        '<p class="text">',
        "<br>",
        "<pre>",
        "<li>",
        "<aside>",
        "<title>",
        "</title>",
    ),
    *(
        '<span class="author">',
        "</span>",
        '<a href="?page=2">',
        '<a href="//[">',
        "</a>",
        '<time datetime="2025-03-18">',
    ),
    *(
        "By ",
        "作者：",
        "来源：",
        "Anna Brack",
        " - ",
        "_",
        "|",
        ",",
        "2",
        "下一页",
        "2025",
        "年",
        "十",
        "月",
        "日",
        "3/4/25",
        "İ",
    ),
    *(
        "Posted 2025-03-18",
        "记者 ",
        ENGLISH,
        CHINESE,
        '<meta name="author" content=";">',
        '<meta name="date" content="0">',
    ),
    *(json_ld(author=[None, 3, {"name": ["Oona"]}], headline={}), '<script type="application/ld+json">[{</script>'),
]


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.lists(st.sampled_from(SOUP), max_size=30).map("".join), st.sampled_from([URL, None, "http://[", "file:///a"]))
def test_any_tag_soup_gives_well_formed_fields(html, url):
    found = read(html, url)
    for value in vars(found).values():
        assert value is None or (value and value == value.strip() and value.isprintable())
    if found.published:
        assert date.fromisoformat(found.published).year == 2025
