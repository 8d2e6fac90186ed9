"""The rows of a list page's main list."""

import pytest

from mainblock import extract
from mainblock.models.content.entries import find_entries
from mainblock.models.page.document import parse
from mainblock.pipelines.analysis import analyse
from mainblock.pipelines.options import Options
from tests.support.pages import CHINESE, ENGLISH, URL, links, modern, walked

SITE = "https://a.test"
TITLES = ["The old mill turns again", "Ferry fares rise in the autumn", "A new roof for the library"]
SUMMARY = "Volunteers spent two winters on it, and the whole village came to watch."


def framed(main, story=ENGLISH):
    menu, recent = links(story.menu * 3), links(story.others * 3)
    return f"<ul>{menu}</ul><div>{main}</div><div class=sidebar><ul>{recent}</ul></div><p>{story.footer}</p>"


def entries(main, story=ENGLISH):
    return find_entries(walked(framed(main, story), f"{SITE}/news/"))


def rows(row, titles=TITLES):
    return "".join(row.format(url=f"/p{n}.html", title=title, n=n + 1) for n, title in enumerate(titles))


BYLINE = "<div>March {n}, 2025 by <a href='/ann'>Ann Smith of the valley desk</a></div>"
LAYOUTS = {
    "items": "<ul>" + rows("<li><a href={url}>{title}</a><span>2025-03-0{n}</span>") + "</ul>",
    "lines": rows("<a href={url}>{title}</a> {n} March 2025<br>"),
    "flat": rows("<h3><a href={url}>{title}</a></h3>" + BYLINE),
    "cards": rows("<a href={url}><div>March {n}, 2025</div><div>Valley</div><h3>{title}</h3></a>"),
    "read more": rows("<div><h2>{title}</h2>" + BYLINE + "<a href={url}>Read more</a></div>"),
    "pinned": rows("<div class=row><p><a href={url}>{title}</a><time datetime=2025-03-0{n}></time>-</div>").replace(
        "=row", "=pinned", 1
    ),
    "day headers": rows("<h4>March {n}, 2025</h4><div><h3><a href={url}>{title}</a></h3><p>Short.</p></div>"),
    "year header": "<h2>2025</h2><ul>" + rows("<li><span>Mar {n}</span> <a href={url}>{title}</a>") + "</ul>",
    "forum": "<table>"
    + rows("<tr><td><a href={url}>{title}</a> <a href={url}?p=2>2</a><td><a href=/u{n}>user{n}</a><td>2025-03-0{n}")
    + "</table>",
    "whole posts": rows(
        "<article><h2><a href={url}>{title}</a></h2>"
        + BYLINE
        + f"<p>{SUMMARY}</p>" * 6
        + f"<ul>{links(ENGLISH.others)}</ul></article>"
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_the_main_list_is_read_whatever_its_layout(layout):
    assert [(entry.url, entry.title, entry.published) for entry in entries(layout)] == [
        (f"{SITE}/p{n}.html", title, f"2025-03-0{n + 1}") for n, title in enumerate(TITLES)
    ]


@pytest.mark.parametrize(
    ("shown", "url", "published"),
    [
        ("<div>18</div><div>2025-03</div>", "/a", "2025-03-18"),
        ("<p><b>03/18</b><i>2025</i></p>", "/a", "2025-03-18"),
        ("<span>[25-03-18]</span>", "/a", "2025-03-18"),
        ("<span>2025年3月18日</span>", "/a", "2025-03-18"),
        ("<span>03-18</span>", "/202503/t1", "2025-03-18"),
        ("<span>03-18</span>", "/a", None),
    ],
)
def test_split_and_short_dates_are_read(shown, url, published):
    items = "".join(f"<li>{shown}<a href='{url}{n}.htm'>{title}</a>" for n, title in enumerate(CHINESE.others))
    assert [entry.published for entry in entries(f"<ul>{items}</ul>", CHINESE)] == [published] * len(CHINESE.others)


def test_one_post_outweighs_a_sidebar_and_has_its_summary_and_whole_title():
    link = f"<a href=/p title='{TITLES[0]}'>{TITLES[0][:12]}...</a>"
    [entry] = entries(f"<article><h2>{link}</h2>{BYLINE.format(n=4)}<p>{SUMMARY}</p></article>")
    assert (entry.title, entry.published, entry.summary) == (TITLES[0], "2025-03-04", SUMMARY)


def test_a_table_of_contents_gives_each_page_of_every_level_once():
    chapter = "<li><a href={url}>{title}</a><ul><li><a href={url}#s>Part</a><li><a href=/s{n}>More of it, {n}</a></ul>"
    found = entries(f"<ul>{rows(chapter)}</ul>")
    paths = [entry.url.removeprefix(SITE) for entry in found]
    assert paths == ["/p0.html", "/s1", "/p1.html", "/s2", "/p2.html", "/s3"]


def test_menus_and_sidebars_alone_are_no_list():
    assert entries("<form>Name <input> <a href=/reset>Have you forgotten your password?</a></form>") == []


def test_a_list_page_has_its_entries_though_it_is_not_kept_and_an_article_has_none():
    bulletins = rows("<li><a href={url}>{title}</a><span>2025-03-{n}</span>", ["The valley's daily bulletin"] * 20)
    html = f"<ul>{links(ENGLISH.menu)}</ul><ul>{bulletins}</ul>"
    record = analyse(parse(html, f"{SITE}/news/"), Options())
    assert (record["is_topic"], record["kind"], record["text"]) == (False, "list", None)
    assert [entry["url"] for entry in record["entries"]] == [f"{SITE}/p{n}.html" for n in range(20)]
    assert extract(modern(ENGLISH), URL)["entries"] == []
