"""`crawl site` on one machine: scope, limits, politeness, bad input and recording."""

import os
import pty
import shutil
import ssl
import subprocess
import sys
import zlib
from itertools import pairwise

import pytest

from tests.support.runs import path_of
from tests.support.servers import free_port, require
from tests.support.sites import Reply, article, listing, redirect, story, tree


def test_arguments_narrow_the_crawl(user, serve):
    site = serve({"/": listing(["/news/1", "/news/2", "/shop/3"]), "/news/1": article(1, ["/news/3"])}, article(0))
    user.crawl(
        "-O",
        "pages.jsonl",
        url=site.host.replace("127.0.0.1", "localhost"),
        allow="/news/",
        deny="2$",
        DEPTH_LIMIT=1,
        keep="all",
    )
    assert user.paths() == sorted(site.hits) == ["/", "/news/1"]


def test_a_list_is_fetched_without_following_links(user, serve):
    site = serve({**tree(9), "/old": redirect(story(1))})
    (user.folder / "urls.txt").write_text(f"{site.url}{story(0)}\n{site.host}/old\n{site.url}/gone\n")
    run = user.crawl("-O", "pages.csv", "-O", "-:jsonl", urls="urls.txt", follow="false")
    assert len(run.output.splitlines()) == 2 and "1 failed" in run.log and "pages.csv (2 written)" in run.log
    assert sorted(site.hits) == sorted(["/gone", "/old", story(0), story(1)]) and not site.times("/sitemap.xml")


def test_the_scope_follows_the_start_urls_redirect(user, serve):
    new = serve(tree(3))
    old = serve({"/": redirect(new.url + story(0), 301)})
    user.crawl("-O", "pages.jsonl", url=old.url)
    assert user.paths() == sorted(tree(3))


def test_a_cap_takes_topic_pages_first_and_finishes_the_pass(user, serve):
    chaff = [f"/tag/{name}" for name in "abcdefgh"]
    site = serve({"/": listing([*chaff, *tree(9)]), **tree(9)}, listing([]))
    run = user.crawl("-O", "pages.jsonl", url=site.url, max_pages=6)
    assert sum(site.hits.values()) == 6 and len(user.records()) == 5 and "at its cap" in run.log
    assert user.stored()["/tag/h"].cause.startswith("not visited") and user.status()[0]["state"] == "finished"


def test_scrapys_caps_finish_the_pass_too(user, serve):
    site = serve(tree(300))
    user.crawl("-O", "pages.jsonl", url=site.url + story(0), CLOSESPIDER_ITEMCOUNT=5)
    assert 5 <= len(user.records()) < 100 and user.status()[0]["state"] == "finished"


def test_the_defaults_are_polite_and_crawl_delay_is_obeyed(user, serve):
    agents = []
    usual = serve({"/": lambda request: agents.append(request.headers["User-Agent"]) or article(0, ["/a"])})
    slow = serve({"/": article(0), "/robots.txt": Reply("User-agent: mainblock\nCrawl-delay: 1.5")})
    (user.folder / "urls.txt").write_text(f"{usual.url}\n{slow.url}")
    user.run("crawl", "site", urls="urls.txt", POOL_SIZE=1)
    assert agents == ["mainblock/0.1"]
    assert usual.times()[-1] - usual.times()[0] > 3 * 0.4 and len(usual.times()) == 4
    assert slow.times()[-1] - slow.times()[0] > 2 * 1.3 and min(b - a for a, b in pairwise(slow.times())) > 0.7


def test_nothing_is_fetched_while_robots_txt_is_unavailable(user, serve):
    site = serve({"/robots.txt": Reply(status=500), "/": article(0)})
    run = user.crawl(url=site.url, RETRY_TIMES=0, status=1)
    assert "robots.txt has status 500" in run.log and not site.hits


def test_a_login_in_the_start_url_is_used_and_never_kept(user, serve):
    def page(request):
        return article(request.path, ["/b"]) if request.headers["Authorization"] else Reply(status=401)

    run = user.crawl("-O", "pages.jsonl", "-L", "DEBUG", url=f"http://me:hunter2@{serve({}, page).host}/a", keep="all")
    assert user.paths() == ["/a", "/b"] and "'pages/stage" in run.log and "hunter2" not in run.log
    assert all(b"hunter2" not in file.read_bytes() for file in user.folder.iterdir())


def test_through_a_proxy_a_public_start_is_not_redirected_to_loopback(user, serve):
    inner = serve({})
    proxy = serve({"http://public.test/": redirect(f"{inner.url}/admin")})
    user.env["http_proxy"] = proxy.url
    assert "private address" in user.crawl(url="public.test", status=1).log
    assert not inner.requests and all(path.startswith("http://public.test/") for _, path in proxy.requests)


def test_certificates_are_checked(user, serve):
    openssl = require(shutil.which("openssl"), "apt-get install openssl")
    make = "req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout key.pem -out cert.pem"
    subprocess.run([openssl, *make.split()], cwd=user.folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(user.folder / "cert.pem", user.folder / "key.pem")
    site = serve({"/": article(0)}, tls=context)
    assert "certificate not trusted" in user.crawl(url=site.url, status=1).log and not site.requests
    user.crawl(url=site.url, DOWNLOAD_VERIFY_CERTIFICATES=False)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "needs -a url="),
        ({"url": "ftp://127.0.0.1/"}, "not an http or https URL"),
        ({"urls": "missing.txt"}, "missing.txt"),
        ({"path": "missing.warc"}, "missing.warc"),
        ({"url": "CLOSED", "keep": "most"}, "keep: unknown value 'most'"),
        ({"url": "CLOSED", "kepe": "all"}, "unknown argument 'kepe'"),
        ({"url": "CLOSED", "DOWNLOAD_TIMEOUT": "long"}, "DOWNLOAD_TIMEOUT: 'long' is not a number"),
        ({"url": "CLOSED", "LOG_LEVEL": "loud"}, "unknown log level 'loud'"),
        ({"url": "CLOSED", "LOG_FILE": "nowhere/log"}, "nowhere/log"),
        ({"url": "CLOSED", "MODEL_DIR": "nowhere"}, "nowhere"),
        ({"url": "CLOSED", "STORE_URL": "mysql://me:hunter2@127.0.0.1/x"}, "STORE_URL"),
        ({"url": "CLOSED", "STORE_URL": "sqlite:///pages.jsonl"}, "not a database"),
        ({"url": "CLOSED", "RETRY_TIMES": 0}, "connection refused"),
    ],
)
def test_bad_input_gives_one_line_and_truncates_nothing(user, options, cause):
    options = {name: f"127.0.0.1:{free_port()}" if value == "CLOSED" else value for name, value in options.items()}
    (user.folder / "pages.jsonl").write_text("yesterday's pages, which are precious\n" * 9)
    [line] = user.crawl("-O", "pages.jsonl", status=None, **options).log.splitlines()
    assert cause in line and "hunter2" not in line
    assert (user.folder / "pages.jsonl").read_text().count("precious") == 9


def test_a_json_array_is_not_spoilt_by_appending_to_it(user, serve):
    (user.folder / "pages.json").write_text("[]")
    assert "use -O" in user.crawl("-o", "pages.json", url=serve(tree(1)).url + story(0), status=1).log
    assert (user.folder / "pages.json").read_text() == "[]"


def test_a_feed_that_cannot_be_written_stops_the_crawl_and_a_resume_makes_it_whole(user, serve):
    url = serve(tree(30)).url + story(0)
    (user.folder / "pages.jsonl").symlink_to("/dev/full")
    assert "No space left" in user.crawl("-O", "pages.jsonl", url=url, status=1).log
    (user.folder / "pages.jsonl").unlink()
    user.crawl("-O", "pages.jsonl", url=url)
    assert user.paths() == sorted(tree(30))


def test_each_page_past_a_limit_is_a_stored_failure_and_the_others_are_stored(user, serve):
    packer = zlib.compressobj(1, wbits=31)
    bomb = b"".join(packer.compress(b" " * 2**20) for _ in range(300)) + packer.flush()
    spans = '<tr><td rowspan="60000" colspan="1000">1</td><td colspan="1000">2</td></tr>' * 3000
    bad = {
        "/gzip": Reply(bomb, headers={"Content-Encoding": "gzip"}),
        "/large": Reply(headers={"Content-Length": 2**30}),
        "/deep": "<div>" * 300_000,
        "/links": listing(["#"] * 100_001),
        "/sitemap.xml.gz": Reply(bomb, content_type="application/gzip"),
    }
    others = {"/spans": article(0, extra=f"<table>{spans}</table>"), **tree(5)}
    site = serve({"/": listing([*bad, *others]), **bad, **others, "/robots.txt": Reply("Sitemap: /sitemap.xml.gz")})
    user.crawl(url=site.url)
    stored = user.stored()
    assert {path: stored[path].outcome for path in bad} == dict.fromkeys(bad, "failed")
    assert "after decompression" in stored["/gzip"].cause and "100,000 links" in stored["/links"].cause
    assert "/spans" in stored and all(stored[path].outcome == "topic" for path in tree(5))


def test_a_recorded_crawl_replays_to_the_same_records(user, serve):
    packed = Reply(zlib.compress(article("packed").encode()), headers={"Content-Encoding": "deflate"})
    gbk = Reply(article("gbk", extra="<p>新闻，正文。</p>").replace("utf-8", "gbk").encode("gbk"))
    pages = {"/packed": packed, "/gbk": gbk, "/old": redirect(story(0))}
    site = serve({"/": listing(pages), **pages, **tree(6)})
    user.crawl("-O", "live.jsonl", url=site.url, record="warcs", keep="all")
    user.crawl("-O", "replayed.jsonl", path="warcs", keep="all")
    live, replayed = (sorted(user.records(name), key=str) for name in ("live.jsonl", "replayed.jsonl"))
    assert live == replayed and len(live) == 9
    check = [sys.executable, "-m", "warcio.cli", "check", *(user.folder / "warcs").iterdir()]
    assert subprocess.run(check, check=False).returncode == 0


def test_wgets_archive_gives_the_same_text_as_a_live_crawl(user, serve):
    wget, url = require(shutil.which("wget"), "apt-get install wget"), serve(tree(8)).url + story(0)
    subprocess.run([wget, "-qr", "--warc-file=site", url], cwd=user.folder, env=user.env, check=True)
    user.crawl("-O", "live.jsonl", url=url)
    user.crawl("-O", "replayed.jsonl", path="site.warc.gz")
    live, replayed = ({path_of(r["url"]): r["text"] for r in user.records(f"{n}.jsonl")} for n in ("live", "replayed"))
    assert live == replayed and live.keys() == tree(8).keys()


def test_a_terminal_shows_live_progress(user, serve):
    site, (screen, terminal) = serve(tree(3), latency=0.3), pty.openpty()
    command = [sys.executable, "-m", "scrapy", "crawl", "site", "-a", f"url={site.url}{story(0)}"]
    env = {**user.env, "SCRAPY_SETTINGS_MODULE": "mainblock.crawler.settings"}
    subprocess.run(command, cwd=user.folder, env=env, stderr=terminal, check=True, timeout=120)
    shown = os.read(screen, 2**16).decode()
    assert "\r\x1b[K1 pages, 1 waiting for a template" in shown and "URLs left" in shown and "3 topic" in shown
