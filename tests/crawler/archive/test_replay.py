"""Whole crawls of the example site: live, from our own recording, and from wget's."""

import gzip
import shutil
import subprocess

from tests.support.runs import CHECKOUT, environment
from tests.support.servers import require
from tests.support.sites import Reply

EXAMPLE = CHECKOUT / "examples" / "site"


def example_pages():
    """Half of the pages are in GBK and compressed, as they are on many real sites."""
    pages = {}
    for number, path in enumerate(sorted(EXAMPLE.rglob("*.html"))):
        html = path.read_text("utf-8")
        packed = gzip.compress(html.replace('<meta charset="utf-8">', "").encode("gb18030"))
        reply = Reply(packed, headers={"Content-Encoding": "gzip"}, content_type="text/html; charset=gbk")
        pages[f"/{path.relative_to(EXAMPLE).as_posix()}"] = reply if number % 2 else html
    return pages


def by_url(records, **blanked):
    return {record["url"]: record | blanked for record in records}


def test_replays_give_the_records_of_the_live_crawl(user, serve):
    require(shutil.which("wget"), "wget: apt-get install wget")
    site = serve(pages := example_pages())
    user.crawl("-O", "live.jsonl", url=f"{site.url}/index.html", record="recording", keep="all")
    live = user.records("live.jsonl")
    assert user.paths("live.jsonl") == sorted(pages)

    user.crawl("-O", "replay.jsonl", path="recording", keep="all")
    assert by_url(user.records("replay.jsonl")) == by_url(live)

    wget = ["wget", "--quiet", "--delete-after", "--warc-file=wget", *(site.url + path for path in pages)]
    subprocess.run(wget, cwd=user.folder, env=environment(), check=True, timeout=60)
    user.crawl("-O", "wget.jsonl", path="wget.warc.gz", keep="all")
    assert by_url(user.records("wget.jsonl"), fetched_at=None) == by_url(live, fetched_at=None)
