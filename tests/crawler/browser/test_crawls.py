"""Whole crawls with a real Chromium."""

import json
import os
import threading
from base64 import b64encode
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.support.runs import CHECKOUT, path_of
from tests.support.scripted import content, fetching, mixed_site, require_browser, shell
from tests.support.servers import require, wait_until
from tests.support.sites import Reply, anchors, article, listing, prose, story

DOCSIFY = Path(os.environ.get("DOCSIFY", CHECKOUT / "build/node_modules/docsify/dist/docsify.min.js"))
MENU = f"<nav><ul>{anchors(['/'])}</ul></nav>"


@pytest.fixture(autouse=True)
def browser():
    require_browser()


def texts(user, name="pages.jsonl"):
    return {path_of(record["url"]): record["text"] or "" for record in user.records(name)}


def says(text, seed):
    return all(paragraph in text for paragraph in prose(seed))


def test_a_docsify_manual_is_crawled_whole_replayed_and_watched(user, serve):
    require(DOCSIFY.exists(), "docsify: npm install --prefix build --ignore-scripts docsify@5")

    def source(seed, more=""):
        first, *rest = prose(seed)
        text = "\n\n".join([f"# About {seed}", first, "## Details", *rest, more])
        return Reply(text, content_type="text/markdown")

    index = '<div id="app"></div><script>$docsify = {loadSidebar: true}</script><script src="d.js"></script>'
    pages = {
        "/": Reply(f"<!doctype html><meta charset=utf-8>{index}", headers={"ETag": '"1"', "X-Robots-Tag": "noai"}),
        "/d.js": Reply(DOCSIFY.read_bytes(), content_type="text/javascript"),
        "/_sidebar.md": Reply("- [Home](/)\n- [Guide](guide.md)", content_type="text/markdown"),
        "/README.md": source("home"),
        "/guide.md": source("guide", "See [the rest](deep/rest.md#details)."),
        "/deep/rest.md": source("rest"),
    }
    site = serve(pages)
    user.crawl("-O", "pages.jsonl", url=site.url, record="warcs")
    found = texts(user)
    assert sorted(found) == ["/", "/#/deep/rest", "/#/guide"]
    assert says(found["/"], "home") and says(found["/#/guide"], "guide") and says(found["/#/deep/rest"], "rest")
    assert user.stored()["/#/guide"].outcome == "topic"
    assert site.hits["/"] == len(found)

    user.crawl("-O", "replay.jsonl", path="warcs", STORE_URL="sqlite:///replay.db")
    live, replayed = ({each["url"]: each for each in user.records(name)} for name in ("pages.jsonl", "replay.jsonl"))
    assert replayed == live and len(user.records("replay.jsonl")) == len(live)

    pages["/guide.md"] = source("guide", "The ferry now leaves at noon, and no longer in the morning.")
    user.crawl("-O", "pages.jsonl", url=site.url, keep="all")
    assert "leaves at noon" in texts(user)["/#/guide"]


def test_only_hollow_pages_are_rendered_and_each_is_waited_for(user, serve):
    bystander = serve({})
    rude = (
        f"alert(1); confirm(2); open('{bystander.url}/popup'); new Image().src = '/picture.png';"
        "new FontFace('a', 'url(/font.woff)').load().catch(() => {}); new Audio('/sound.mp3').load();"
        "const link = document.createElement('a'); link.href = '/file.bin'; link.download = 'a'; link.click();"
        "document.body.appendChild(document.createElement('iframe')).src = '/denied/frame'"
    )
    shadow = f"document.querySelector('town-news').attachShadow({{mode: 'open'}}).innerHTML = atob('{b64('shadow')}')"
    rows = "fetch('/rows').then((rows) => rows.text()).then((rows) => { news.innerHTML = rows })"
    pages = {
        "/robots.txt": Reply("User-agent: *\nDisallow: /denied", content_type="text/plain"),
        "/plain.html": article("plain", ["#/top", "#!", "other.html#!/tab"], head='<script src="/never.js"></script>'),
        "/other.html": article("other"),
        "/list.html": f'{MENU}<h1>News</h1><ul id="news"></ul><script>{rows}</script>',
        "/rows": anchors(["/behind.html"]),
        "/behind.html": article("behind"),
        "/late.html": shell(f"setTimeout(() => show(atob('{b64('late')}')), 1200)"),
        "/shadow.html": f"{MENU}<town-news></town-news><script>{shadow}</script>",
        "/rude.html": shell(f"{rude}; show(atob('{b64('rude')}'))"),
        "/leaves.html": shell("location.href = '/denied/page'"),
        "/down.html": fetching("/down"),
        "/down": Reply(status=500),
        "/greedy.html": shell("const all = []; for (;;) all.push(new Uint8Array(2e7).fill(1))"),
    }
    starts = [path for path in pages if path.endswith(".html") and path not in ("/behind.html", "/other.html")]
    site = serve({"/": listing(starts), **pages})
    user.crawl("-O", "pages.jsonl", url=site.url, RETRY_TIMES=0, PAGE_MEGABYTES=600)
    found, stored = texts(user), user.stored()
    names = ("plain", "other", "behind", "late", "shadow", "rude")
    assert sorted(found) == sorted(f"/{name}.html" for name in names)
    assert all(says(found[f"/{name}.html"], name) for name in names)
    assert not {"/never.js", "/picture.png", "/font.woff", "/sound.mp3", "/file.bin"} & set(site.hits)
    assert not bystander.requests and not any(path.startswith("/denied") for path in site.hits)
    assert stored["/denied/page"].cause == "denied by robots.txt"
    assert "status 500" in stored["/down.html"].detail and "600 MB" in stored["/greedy.html"].cause


def b64(seed):
    """So that the analysis cannot read the body out of the script."""
    return b64encode(content(seed).encode()).decode()


def test_a_page_that_hangs_costs_that_page(user, serve):
    pages = {"/": listing(["/hangs", "/good"]), "/hangs": shell("for (;;);"), "/good": fetching("/data")}
    site = serve(pages | {"/data": content("good")})
    user.crawl("-O", "pages.jsonl", url=site.url, RENDER_SECONDS=8, BROWSER_TABS=1)
    assert says(texts(user)["/good"], "good")
    assert user.stored()["/hangs"].cause == "in the browser, the page took more than 8 s"


def test_a_layout_that_scripts_leave_alone_is_tried_only_a_few_times(user, serve):
    def page(number):
        return listing(
            [f"/{number + 1}"], extra=f'{prose(number)[0][:70]}<main></main><script src="/{number}.js"></script>'
        )

    site = serve({f"/{number}": page(number) for number in range(7)})
    user.crawl(url=f"{site.url}/0")
    assert [path for path in site.hits if path.endswith(".js")] == ["/0.js", "/1.js", "/2.js"]
    assert user.stored()["/6"].outcome == "non-topic"


def test_a_kill_in_mid_render_loses_no_page_and_leaves_no_browser(user, serve):
    pages, is_released = mixed_site(12), threading.Event()
    data = pages["/data/10"]
    pages["/data/10"] = lambda _: is_released.wait(90) and data
    site = serve(pages)
    run = user.start_crawl("-O", "pages.jsonl", url=site.url)
    wait_until(lambda: site.hits["/data/10"])
    children = psutil.Process(run.process.pid).children(recursive=True)
    assert any("chrom" in child.name().lower() for child in children if child.is_running())
    run.kill()
    wait_until(lambda: not any(map(is_alive, children)))
    is_released.set()
    user.crawl("-O", "pages.jsonl", url=site.url)
    assert all(says(texts(user)[story(number)], number) for number in range(12))

    # A pass without a browser says so, and keeps what the browser has got.
    run = user.crawl(url=site.url, BROWSER_PATH=user.folder / "none")
    assert "2 pages need a browser" in run.log and "-m playwright install" in run.log
    assert says(user.stored()[story(10)].record["text"], 10)


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_a_sites_many_shells_are_no_block_page_without_a_browser(user, serve):
    paths = [story(number) for number in range(12)]
    run = user.crawl(url=serve({"/": listing(paths)} | dict.fromkeys(paths, fetching("/data"))).url, render="never")
    assert "12 pages need a browser: -a render=auto" in run.log and "0 failed" in run.log


def test_a_public_page_goes_through_the_proxy_and_reaches_no_private_address(user, serve):
    """The proxy is a server of ours that plays the public site."""
    private = serve({}, rest="secret")
    (secret := user.folder / "secret.txt").write_text("secret")
    tries = f"""
        const socket = new WebSocket('ws://{private.host}/socket');
        document.body.appendChild(document.createElement('iframe')).src = '{private.url}/frame';
        new Worker(URL.createObjectURL(new Blob(["fetch('{private.url}/worker')"])));
        const urls = ['{private.url}/script', '/bounce', '{secret.as_uri()}'];
        const tries = urls.map((url) => fetch(url, {{mode: 'no-cors'}}).then(() => 'reached', () => 'refused'));
        Promise.all([...tries, new Promise((end) => {{ socket.onerror = () => end('refused') }})])
            .then(async (ends) => show(await (await fetch('/data')).text() + '<p>They were ' + ends.join(', ') + '.'))
    """
    agents = []
    pages = {
        "/page": shell(tries),
        "/bounce": Reply(status=302, headers={"Location": f"{private.url}/redirect"}),
        "/data": lambda request: agents.append(dict(request.headers)) or content("public"),
    }
    proxy = serve({f"http://public.test{path}": page for path, page in pages.items()})
    user.env["http_proxy"] = f"http://name:word@{proxy.host}"
    record = json.loads(user.run("extract", "--render", "http://public.test/page").output)
    assert says(record["text"], "public") and "refused, refused, refused, refused" in record["text"]
    assert not private.requests and all(path.startswith("http://public.test/") for _, path in proxy.requests)
    assert (agents[0]["User-Agent"], agents[0]["Proxy-Authorization"]) == ("mainblock/0.1", "Basic bmFtZTp3b3Jk")
