"""One site with every habit that trips crawlers up. It is crawled once, with default settings but for the delay."""

import gzip
import zlib
from contextlib import closing
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.runs import User
from tests.support.sites import Reply, Site, article, listing, redirect

LIST_PAGES = 1000
GBK_PATH = "/gbk/%E6%96%B0%E9%97%BB.html?q=%D6%D0%CE%C4"
ARTICLES = [
    *("/a/plain.html", "/a/tracked.html", "/a/session.html", "/a/order?a=1&b=2", "/a/story?sid=7", "/a/story?sid=8"),
    *("/based/inner.html", "/a/refreshed.html", "/a/framed.html", "/a/iframed.html", "/a/area.html", GBK_PATH),
    *("/a/moved.html", "/private/open.html", "/a/in-sitemap?x=1&y=2", "/a/in-gzip.html", "/a/in-text.html"),
    *("/a/in-rss.html", "/a/in-atom.html", "/a/with%20space.html"),
    *(f"/items/item-{number}.html" for number in (1, LIST_PAGES // 2, LIST_PAGES)),
]
MOODY = ["/cookie", "/gated-1", "/gated-2", "/wants-session", "/busy", "/down", "/gzipped", "/untyped"]
TRAPS = ("/calendar/", "/loop/", "/facets?")


def needs_cookie(name, otherwise):
    return lambda request: article(request.path) if name in request.headers.get("Cookie", "") else otherwise


def at_second_try(status):
    tries = []
    refusal = Reply("Later", status, {"Retry-After": "2"})
    return lambda request: tries.append(1) or (article(request.path) if len(tries) > 1 else refusal)


def xml(root, entries, content_type="application/xml"):
    return Reply(f'\n<?xml version="1.0"?><{root}>{entries}</{root.split()[0]}>', content_type=content_type)


def sitemap(*urls):
    entries = "".join(f"<url><loc>\n{url}\n</loc></url>" for url in urls)
    return xml('urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"', entries)


def endless(request):
    path, query = urlsplit(request.path).path, parse_qs(urlsplit(request.path).query)
    if path.startswith("/calendar/"):
        year, month = map(int, path.split("/")[2:4])
        around = [divmod(year * 12 + month - 1 + step, 12) for step in (-1, 1)]
        links = [f"/calendar/{year}/{month + 1}" for year, month in around]
        return listing(links, extra=f"<p>No events in {month}/{year}.</p>")
    if path.startswith("/loop/"):
        return listing(["more/"])
    if path == "/facets":
        return listing([f"/facets?t={zlib.crc32(f'{query}{n}'.encode()):x}" for n in range(2)], extra=query["t"][0])
    if path == "/list" and (number := int(query["page"][0])) <= LIST_PAGES:
        items = [item for item in [f"/items/item-{number}.html"] if item in ARTICLES]
        return listing(items + [f"/list?page={number + 1}"] * (number < LIST_PAGES), extra=f"<p>Page {number}</p>")
    if path == "/wants-session":
        return article(path) if query else redirect("/wants-session?PHPSESSID=0a1b2c")
    return None


def awkward_pages(url, elsewhere):
    links = [
        *("/a/plain.html", "a/plain.html#part", "/a/./x/../plain.html", " /a/pl%61in.html\n", "/a/with space.html"),
        *("/a/tracked.html?utm_source=x&fbclid=y", "/a/tracked.html", "/a/order?a=1&b=2", "/a/order?b=2&a=1"),
        *("/a/session.html;jsessionid=1A2B", "/a/session.html?PHPSESSID=3c", "/a/story?sid=7", "/a/story?sid=8"),
        *("/base", "/refresh", "/frames", "/gbk/", "/old", "/away", "/to-file", "/ring-a", "/gone", "/shell", *MOODY),
        *("/private/secret.html", "/private/open.html", "/paper.pdf", "/download", "/cut", f"{elsewhere}/linked"),
        *("mailto:a@example.com", "javascript:void(0)", "ftp://127.0.0.1/", "file:///etc/passwd", "http://[bad"),
        *("/calendar/2025/3", "/loop/", "/facets?t=0", "/list?page=1", "/atom.xml"),
    ]
    rules = "\ufeffUser-agent: *\r\nDisallow: /private/\r\nAllow: /private/open.html\r\nSitemap: /maps?part=index\r\n"
    index = "".join(f"<sitemap><loc>{url}{path}</loc></sitemap>" for path in ("/maps?part=1", "/2.xml.gz", "/3.txt"))
    gbk = '<meta charset="gbk"><a href="新闻.html?q=中文">新闻</a>'.encode("gbk")
    return {
        **{path: article(path) for path in ARTICLES},
        "/": listing(links, head='<link rel="alternate" type="application/rss+xml" href="/rss">'),
        "/robots.txt": Reply(rules, content_type="text/plain"),
        "/maps?part=index": xml("sitemapindex", index),
        "/maps?part=1": sitemap(f"{url}/a/in-sitemap?x=1&y=2", f"{elsewhere}/mapped", f"{url}/a/plain.html"),
        "/2.xml.gz": Reply(
            gzip.compress(sitemap(f"{url}/a/in-gzip.html").body.encode()), content_type="application/gzip"
        ),
        "/3.txt": Reply(f"{url}/a/in-text.html\r\n", content_type="text/plain"),
        "/rss": xml("rss", f"<channel><item><link>{url}/a/in-rss.html</link></item></channel>", "application/rss+xml"),
        "/atom.xml": xml('feed xmlns="http://www.w3.org/2005/Atom"', '<entry><link href="/a/in-atom.html"/></entry>'),
        "/base": listing(["inner.html"], head='<base href="/based/">'),
        "/refresh": listing([], head="""<meta http-equiv="Refresh" content="0; URL='/a/refreshed.html'">"""),
        "/frames": '<html><frameset><frame src="/a/framed.html"><frame src="/inner"></frameset></html>',
        "/inner": '<iframe src="/a/iframed.html"></iframe><map><area href="/a/area.html"></map>',
        "/gbk/": Reply(gbk),
        "/old": redirect("/a/moved.html", 301),
        "/away": redirect(f"{elsewhere}/redirected"),
        "/to-file": redirect("file:///etc/passwd"),
        "/ring-a": redirect("/ring-b"),
        "/ring-b": redirect("/ring-a"),
        "/shell": '<html><head><script src="/app.js"></script></head><body><div id="app"></div></body></html>',
        "/cookie": needs_cookie("seen=1", redirect("/cookie", **{"Set-Cookie": "seen=1"})),
        "/gated-1": needs_cookie("pass=1", redirect("/gate?back=1")),
        "/gated-2": needs_cookie("pass=1", redirect("/gate?back=2")),
        **{f"/gate?back={n}": redirect(f"/gated-{n}", **{"Set-Cookie": "pass=1"}) for n in (1, 2)},
        "/busy": at_second_try(429),
        "/down": at_second_try(503),
        "/gzipped": Reply(gzip.compress(article("gzipped").encode()), headers={"Content-Encoding": "gzip"}),
        "/untyped": Reply(article("untyped"), content_type=None),
        "/download": Reply(bytes(2**20), content_type="application/zip"),
        "/cut": Reply(article("cut")[:900], headers={"Content-Length": 5000}),
    }


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    with closing(Site({}, endless)) as site, closing(Site({})) as elsewhere:
        site.pages = awkward_pages(site.url, elsewhere.url)
        with closing(User(tmp_path_factory.mktemp("awkward"))) as user:
            run = user.crawl("-O", "pages.jsonl", url=f"{site.url}/")
            yield user, run, site, elsewhere


# One test, so that parallel test runs do not each crawl the site.
def test_the_crawl_ends_with_exactly_the_expected_pages(crawled):
    user, run, site, elsewhere = crawled
    stored, hits = user.stored(), site.hits
    assert user.paths() == sorted(ARTICLES + MOODY)
    assert {path: hits[path] for path in ARTICLES} == dict.fromkeys(ARTICLES, 1)
    assert elsewhere.requests == [] and hits["/private/secret.html"] == hits["/paper.pdf"] == 0

    others = {path: (page.outcome, page.cause) for path, page in stored.items() if page.cause}
    others = {path: end for path, end in others.items() if not path.startswith((*TRAPS, "/gate?"))}
    listings = ("/maps?part=index", "/maps?part=1", "/2.xml.gz", "/3.txt", "/rss", "/atom.xml")
    assert others == {
        **dict.fromkeys(listings, ("skipped", "a sitemap or feed")),
        "/paper.pdf": ("skipped", "a document"),
        "/download": ("skipped", "not HTML"),
        **dict.fromkeys(("/old", "/ring-a"), ("skipped", "redirected")),
        "/ring-b": ("failed", "redirect loop"),
        "/away": ("skipped", "redirected out of scope"),
        "/to-file": ("skipped", "redirected to no HTTP(S) URL"),
        "/private/secret.html": ("skipped", "denied by robots.txt"),
        "/gone": ("failed", "status 404"),
        "/cut": ("failed", "response cut short"),
    }
    assert "JavaScript" in stored["/shell"].record["reason"]

    for path in ("/busy", "/down"):
        refused, served = site.times(path)
        assert served - refused >= 2

    assert all(hits[f"/list?page={number}"] == 1 for number in range(1, LIST_PAGES + 1))
    for trap in TRAPS:
        assert 0 < sum(path.startswith(trap) for path in hits) < 500
        assert any(path.startswith(trap) and (page.cause or "").startswith("trap") for path, page in stored.items())
    assert "trap: repeating path segments" in run.log and "/calendar/* has gone on without new content" in run.log
