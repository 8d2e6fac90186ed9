"""`extract` on a file, on standard input and on a URL."""

import gzip
import json
import subprocess
import sys

import pytest
from lxml import etree

import mainblock
from tests.support.runs import CHECKOUT
from tests.support.servers import free_port
from tests.support.sites import Reply, article, listing, prose, redirect, story

SOUP = (
    '<meta charset="gb2312"><script>if (a &name < b) {}</script><ul><li><a href="/?a=1&name=2" onclick="x()">首页</a>'
    "<li><a href='javascript:x()'>新闻</a></ul><table><tr><td>菜<td>元<tr><td>白菜<td>2</table>"
    f"<div><p>{'<p>'.join(prose(1))}</div><p>版权所有 <b>© 2025"
).encode("gb18030")


def test_a_url_and_its_saved_file_give_a_crawls_record_and_touch_no_store(user, serve):
    html = article(1, ["/other"])
    site = serve({story(1): Reply(gzip.compress(html.encode()), headers={"Content-Encoding": "gzip"})})
    url, unusable = site.url + story(1), f"redis://127.0.0.1:{free_port()}"
    fetched = user.run("extract", site.host + story(1), REDIS_URL=unusable, FEEDS='{"feed.jl": {"format": "jl"}}')
    assert not fetched.log and not list(user.folder.iterdir()) and list(site.hits) == [story(1)]
    (user.folder / "saved").write_text(html)
    saved = user.run("extract", "saved", "--url", url)
    user.crawl("-O", "pages.jsonl", url=url, follow="false")
    [crawled] = user.records()
    assert json.loads(saved.output) == {**crawled, "fetched_at": None}
    assert {**json.loads(fetched.output), "fetched_at": crawled["fetched_at"]} == crawled


def test_standard_input_needs_no_scrapy_and_gives_what_scrapy_gives(user):
    def run(*command):
        arguments = [sys.executable, *command, "extract", "-", "--format", "markdown", "-s", "EXTRACTION=climb"]
        return subprocess.run(arguments, input=SOUP, cwd=CHECKOUT, env=user.env, capture_output=True, check=True)

    quick = run("-c", "import sys; sys.modules['scrapy'] = None; from mainblock import main; main()")
    assert quick.stdout == run("-m", "scrapy").stdout and prose(1)[0].encode() in quick.stdout


def test_a_non_topic_page_is_extracted_too_and_settings_hold(user):
    (user.folder / "list.html").write_text(listing(map(story, range(40)), extra="<p>Chosen words</p>"))
    selectors = '{"a.test": {"keep": "p"}}'
    user.run("extract", "list.html", "--url", "a.test", "-o", "out/page.json", SELECTORS=selectors)
    [record] = user.records("out/page.json")
    assert (record["url"], record["is_topic"], record["text"]) == ("http://a.test/", False, "Chosen words")


def test_the_main_block_indexes_the_whole_text_and_the_whole_page_is_well_formed(user):
    (user.folder / "soup.html.gz").write_bytes(gzip.compress(SOUP))
    whole = user.run("extract", "soup.html.gz", "--whole").output
    assert whole == "\n".join(["首页", "新闻", "菜", "元", "白菜", "2", *prose(1), "版权所有 © 2025"])
    (user.folder / "page.html").write_text(article(1, ["/a"], extra="<footer>All rights reserved</footer>"))
    record = json.loads(user.run("extract", "page.html", "--whole", "--format", "json").output)
    block = record["main_block"]
    assert record["text"][block["start"] :][: block["length"]] == "\n".join([record["title"], *prose(1)])

    xhtml = user.run("extract", "soup.html.gz", "--whole", "--format", "xhtml").output
    root = etree.fromstring(xhtml.encode())
    assert "".join(root.itertext()).replace("\n", "") == whole.replace("\n", "")
    assert root.xpath("//@href") == ["/?a=1&name=2"] and "x()" not in xhtml and len(root.findall(".//{*}td")) == 4


def test_a_page_without_text_is_whole_too_and_can_be_explained(user):
    (user.folder / "shell.html").write_text('<script src="app.js"></script><div id="app"></div>')
    assert etree.fromstring(user.run("extract", "shell.html", "--whole", "--format", "xhtml").output) is not None
    assert "JavaScript" in user.run("extract", "shell.html", "--explain").output


def test_redirects_cookies_and_a_meta_refresh_lead_to_the_page(user, serve):
    def guarded(request):
        refresh = '<meta http-equiv="refresh" content="5; url=/">'
        return article(1, head=refresh) if request.headers["Cookie"] else redirect(story(1), **{"Set-Cookie": "a=1"})

    stub = listing([], head=f'<meta http-equiv="refresh" content="0; url={story(1)}">')
    site = serve({"/old": redirect("/stub"), "/stub": stub, story(1): guarded, "/": listing([])})
    assert json.loads(user.run("extract", f"{site.url}/old", DOWNLOAD_DELAY=0).output)["url"] == site.url + story(1)


@pytest.mark.parametrize(
    ("path", "cause"),
    [("/secret", "denied by robots.txt"), ("/gone", "status 404"), ("/file", "a document"), ("/deep", "nested")],
)
def test_a_url_without_a_page_is_one_line(user, serve, path, cause):
    pages = {"/secret": article(1), "/file": Reply("%PDF-", content_type="application/pdf"), "/deep": "<div>" * 3000}
    site = serve({**pages, "/robots.txt": Reply("User-agent: *\nDisallow: /secret")})
    run = user.run("extract", site.url + path, DOWNLOAD_DELAY=0, status=1)
    [line] = run.log.splitlines()
    assert cause in line and not run.output and not site.hits["/secret"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "give one URL"),
        (["missing.html"], "missing.html: No such file"),
        (["saved/missing"], "saved/missing: No such file"),
        (["ftp://127.0.0.1/"], "not an http or https URL"),
        (["empty.html"], "is empty"),
        (["pages.warc"], "crawl warc"),
        (["page.html", "--format", "pdf"], "'pdf'"),
        (["page.html", "--hwole"], "unknown option --hwole"),
        (["page.html", "--url", "no url"], "not an http or https URL"),
        (["page.html", "--explain", "--whole"], "neither"),
        (["page.html", "-s", "MODEL_DIR=nowhere"], "nowhere"),
        (["page.html", "-o", "page.html/out"], "cannot write page.html/out"),
    ],
)
def test_bad_input_is_one_line(user, arguments, cause):
    for name, content in {"page.html": article(1), "empty.html": "\n", "pages.warc": "WARC/1.1\r\n"}.items():
        (user.folder / name).write_text(content)
    [line] = user.run("extract", *arguments, status=None).log.splitlines()
    assert line.startswith("error: ") and cause in line


def test_the_limits_of_time_and_memory_hold_for_one_page(user):
    (user.folder / "lines.html").write_text(lines := "x<br>" * 990_000)
    assert user.run("extract", "lines.html", PAGE_SECONDS=0.1, status=1).log == (
        "error: the analysis took more than 0.1 s (PAGE_SECONDS)\n"
    )
    with pytest.raises(ValueError, match="more than 200 MB of memory"):
        mainblock.extract(lines, settings={"PAGE_MEGABYTES": 200})
    assert mainblock.extract(article(1), settings={"PAGE_MEGABYTES": 500}) == mainblock.extract(article(1))
