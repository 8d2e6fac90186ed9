"""The views on a real crawl."""

import json
import shlex
from contextlib import closing
from urllib.parse import quote

import pytest

from mainblock import extract
from tests.support.browser import faint_texts, fits, texts
from tests.support.runs import User
from tests.support.sites import Reply, Site, listing, prose, redirect

FIRST, CHINESE = "/news/story-0.html", f"/news/{quote('水库开闸')}.html"


def story(number):
    paragraphs = [f"<p>{paragraph}</p>" for paragraph in prose(number)]
    title = " ".join(prose(f"title {number}")[0].split()[:6])
    return f"""<title>{title}</title><nav><a href="/">Home</a> <a href="/news/">News</a></nav>
        <div id="story"><h1>{title}</h1><div class="byline">2025-03-{number + 10}</div><div class="body">
        {"".join(paragraphs[:2])}<div class="tools"><a href="/news/">Share</a> <a href="/">Print</a></div>
        {"".join(paragraphs[2:])}</div></div><footer>Copyright Harbour News</footer>"""


@pytest.fixture(scope="module")
def crawl(tmp_path_factory):
    stories = {f"/news/story-{number}.html": story(number) for number in range(12)} | {CHINESE: story(12)}
    pages = stories | {
        "/": listing(["/news/", "/old", "/gone", "/cut", "/private/1.html"]),
        "/news/": listing(stories),
        "/old": redirect("/news/"),
        "/cut": Reply("<p>Half", headers={"Content-Length": 1000}),
        "/robots.txt": Reply("User-agent: *\nDisallow: /private/", content_type="text/plain"),
    }
    with closing(Site(pages)) as site, closing(User(tmp_path_factory.mktemp("crawl"))) as user:
        user.crawl("-O", "pages.jsonl", url=f"{site.url}/", RETRY_TIMES=0)
        user.run("report")
        yield user, site.url, (user.folder / "report.html").read_text("utf-8")


def test_show_follows_the_way_back_to_the_start(crawl):
    user, origin, _ = crawl
    shown = json.loads(user.run("show", f"{origin}/news/水库开闸.html", "--json").output)
    assert shown["reached_through"] == [f"{origin}/news/", f"{origin}/"]
    assert shown["record"] in user.records()


def test_real_failures_and_skips_have_plain_causes_and_advice(show, crawl):
    page = show(crawl[2])
    causes = " ".join(texts(page, "#failures-by-cause, #skips-by-cause"))
    assert all(words in causes for words in ("no such page", "broke off", "robots.txt forbids", "leads to another"))
    assert "twisted" not in crawl[2].lower() and "Error" not in causes


def test_the_sites_template_can_be_pasted(show, crawl, width):
    user, origin, report = crawl
    page = show(report, width)
    page.click("#templates pre")
    option, setting = shlex.split(page.evaluate("getSelection().toString()"))
    name, _, value = setting.partition("=")
    assert option == "-s"
    assert fits(page) and not faint_texts(page)

    [stored] = [record for record in user.records() if record["url"] == origin + FIRST]
    pasted = extract(story(0), origin + FIRST, settings={name: value})
    assert pasted["text"] == "\n".join(prose(0))
    assert (pasted["title"], pasted["published"]) == (stored["title"], "2025-03-10")
    # It is the value that chooses: the same with another exception gives another text.
    changed = value.replace('"]', '", "!p:first-child"]')
    assert extract(story(0), origin + FIRST, settings={name: changed})["text"] == "\n".join(prose(0)[1:])
