"""A site crawl reads headers, links and cookies as the standards say, and Scrapy's settings keep their meaning."""

import time
from email.utils import formatdate

import pytest
from scrapy.http import Headers

from mainblock.crawler.bodies import media_type
from mainblock.crawler.site.headers import retry_after
from tests.support.runs import path_of
from tests.support.sites import Reply, article, listing, redirect, story, tree
from tests.support.troubles import with_etag

HANDLER = """
from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler

class Following(HTTP11DownloadHandler):
    async def download_request(self, request):
        response = await super().download_request(request)
        if response.status == 302:
            target = response.urljoin(response.headers["Location"].decode())
            return await self.download_request(request.replace(url=target))
        return response
"""


def cookies_of(request):
    return set(request.headers.get("Cookie", "").split("; "))


def test_headers_links_and_cookies_are_read_as_a_browser_does(user, serve):
    def in_a_language(request):
        assert {"login=abc", "seen=1"} <= cookies_of(request)
        return article(("de" if "lang=de" in cookies_of(request) else "en", request.path))

    maps = serve({})
    russian = article("ru", extra="<p>Привет</p>").replace("<h1>", "<h1>Новости ").encode("koi8-r")
    unencodable = "/a?q=%26%2320013%3B%26%2325991%3B"
    texts = {
        "/long-header": Reply(article(1), headers={"Content-Security-Policy": "x" * 20_000}),
        "/two-types": Reply(article(2), headers={"content-type": "charset=utf-8"}),
        "/koi8": Reply(russian, content_type="text/html; charset=koi8-r", headers={"content-type": "text/html"}),
        "/proxied": Reply(article(3), 203),
        "/marked": Reply(article(4, head='<meta name="robots" content="noai">'), headers={"X-Robots-Tag": "noindex"}),
        "/referred": lambda request: article(5) if request.headers["Referer"] == f"{site.url}/b" else Reply(status=403),
    }
    behind = {
        **{path: article(path) for path in ("/x//y/c.html", unencodable, "/mapped")},
        "/guarded": lambda request: article(6) if "key=1" in cookies_of(request) else Reply(status=403),
        **dict.fromkeys(map(story, range(3)), in_a_language),
    }
    site = serve(
        {
            "/": Reply(headers={"Refresh": "0; url=/b", "Set-Cookie": "seen=1"}),
            "/b": listing([*texts, "/x//y/", "/latin", "/endless-header", "/lang?set=de", "/de/", "/door", "/next/1"]),
            "/robots.txt": Reply(f"Sitemap: {maps.url}/map.xml"),
            "/x//y/": listing(["c.html"]),
            "/latin": Reply('<a href="a?q=&#20013;&#25991;">a</a>', content_type="text/html; charset=iso-8859-1"),
            "/endless-header": Reply(article(0), headers={"Link": "x" * 300_000}),
            "/lang?set=de": redirect("/b", **{"Set-Cookie": "lang=de; Path=/"}),
            "/de/": Reply(listing(["/b"]), headers={"Set-Cookie": "lang=de; Path=/"}),
            "/door": Reply(listing(["/guarded"]), headers={"Set-Cookie": "key=1"}),
            **{
                f"/next/{number + 1}": listing([story(number), f"/next/{number + 2}"][: 3 - number])
                for number in range(3)
            },
            **texts,
            **behind,
        }
    )
    entries = "".join(f"<url><loc>{url}</loc></url>" for url in (f"{site.url}/mapped", f"{maps.url}/foreign"))
    maps.pages["/map.xml"] = Reply(f"<urlset>{entries}</urlset>", content_type="application/xml")
    resolver = "scrapy.resolver.CachingHostnameResolver"
    user.crawl(
        *("-O", "pages.jsonl"),
        url=site.url,
        DEFAULT_REQUEST_HEADERS='{"Cookie": "login=abc"}',
        TWISTED_DNS_RESOLVER=resolver,
        RETRY_TIMES=0,
    )
    records, stored = {path_of(record["url"]): record for record in user.records()}, user.stored()
    assert records.keys() == {*texts, *behind} and list(maps.hits) == ["/map.xml"]
    assert records["/koi8"]["title"].startswith("Новости") and records["/marked"]["robots"] == ["noai", "noindex"]
    assert all(records[story(number)]["text"][-80:] in article(("en", story(number))) for number in range(3))
    assert stored["/endless-header"].cause == "a header longer than 256 KB"
    assert [stored[path].linked_from for path in ("/guarded", "/mapped")] == [f"{site.url}/door", f"{maps.url}/map.xml"]


def test_scrapys_settings_keep_their_meaning(user, serve):
    def refresh(seconds):
        return listing([], head=f'<meta http-equiv="refresh" content="{seconds}; url=/after-{seconds}">')

    pages = {"/0": refresh(0), "/5": refresh(5), "/old": redirect("/new/page"), "/gone": Reply(article(1), 404)}
    site = serve({**pages, "/after-0": article(2), "/new/page": with_etag(article(3))})
    (user.folder / "urls.txt").write_text("\n".join(site.url + path for path in pages))
    options = {"urls": "urls.txt", "follow": "false"}
    user.crawl(METAREFRESH_ENABLED=0, DNS_RESOLVER="scrapy.resolver.CachingHostnameResolver", **options)
    assert site.hits.keys() == {*pages, "/new/page"} and user.stored()["/gone"].cause == "status 404"

    options |= {"HTTPCACHE_ENABLED": 1, "HTTPERROR_ALLOWED_CODES": 404, "METAREFRESH_MAXDELAY": 1}
    user.crawl(**options)
    asked = len(site.requests)
    user.crawl("-O", "pages.jsonl", STORE_URL="new.db", **options)
    assert user.paths() == ["/after-0", "/gone", "/new/page"] and "/after-5" not in site.hits
    assert len(site.requests) == asked


def test_a_download_handler_may_follow_redirects_itself(user, serve):
    site = serve({"/old": redirect("/new/page"), "/new/page": article(0, ["next"]), "/new/next": article(1)})
    (user.folder / "own.py").write_text(HANDLER)
    user.crawl("-O", "pages.jsonl", url=f"{site.url}/old", DOWNLOAD_HANDLERS='{"http": "own.Following"}')
    assert user.paths() == ["/new/next", "/new/page"] and "/next" not in site.hits


def test_a_login_does_not_widen_the_scope_but_a_home_page_with_a_login_box_does(user, serve):
    form = '<form><input name="user"><input type="password"></form>'
    other = serve({"/": listing(tree(12), extra=form), **tree(12)}, listing(tree(12), extra=form))
    site = serve({"/members": redirect(f"{other.url}/login?next=/members"), "/": redirect(other.url, 301)})
    assert "a login is needed" in user.crawl(url=f"{site.url}/members", status=1).log
    assert list(other.hits) == ["/login?next=/members"]
    user.crawl("-O", "pages.jsonl", url=site.url)
    assert user.paths() == sorted(tree(12))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ("text/html, charset=utf-8", "text/html"),
        ("text/html; charset=koi8-r, text/html", "text/html; charset=koi8-r"),
        ("text/plain; charset=gbk, text/html", "text/html"),
        ('text/html; a="b,c", */*', "text/html"),
        ("nonsense, more", None),
    ],
)
def test_several_content_types_mean_one(values, expected):
    assert media_type(values) == expected


@pytest.mark.parametrize("zone", ["Asia/Shanghai", "America/New_York"])
@pytest.mark.parametrize("spell", [lambda moment: time.asctime(time.gmtime(moment)), formatdate])
def test_retry_after_is_in_utc(monkeypatch, zone, spell):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", zone)
        patch.setattr(time, "time", lambda: 1_800_000_000)
        time.tzset()
        seconds = retry_after(Headers({"Retry-After": spell(1_800_000_120)}))
    time.tzset()
    assert seconds == 120
