"""Queues that release 0.1.0 left when it was killed, with work that was done, failed, leased, put off and queued.

The `.sql` files are dumps of the SQLite file. `redis.jsonl` has the commands that rebuild Redis's keys, in Latin-1.
Their times are set back, so that all waits are over.
The site is reached through a proxy, which keeps its URLs the same.
"""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.sites import article, listing

FIXTURES = Path(__file__).with_name("format_1")
START = "http://site.test/"
DONE = [f"{START}news/2025/a|b.html?tag[]=1", f"{START}news/2025/done.html"]
FAILED_PAGE, RETRIED = f"{START}news/2025/gone.html", f"{START}news/2025/busy.html"
HANGING = [f"{START}news/2025/slow-{number}.html" for number in (1, 2)]
QUEUED = [f"{START}news/2025/next.html", f"{START}about", f"{START}tag/old"]


def pages():
    linked = [*DONE, FAILED_PAGE, RETRIED, *HANGING, *QUEUED]
    articles = {url: article(url, DONE) for url in linked}
    escaped = DONE[0].replace("|", "%7C").replace("[]", "%5B%5D")
    return {START: listing(linked), escaped: articles[DONE[0]], **articles}


@pytest.mark.parametrize("kind", ["sqlite", "redis"])
def test_an_interrupted_pass_resumes_whole(user, serve, request, kind):
    with closing(sqlite3.connect(user.folder / "mainblock.db")) as database:
        database.executescript((FIXTURES / f"{kind}.sql").read_text())
    settings = {}
    if kind == "redis":
        server = request.getfixturevalue("redis_server")
        settings["REDIS_URL"] = server.url
        for line in (FIXTURES / "redis.jsonl").read_text().splitlines():
            server.client.execute_command(*(word.encode("latin-1") for word in json.loads(line)))
    [status] = user.status(**settings)
    assert (status["queued"], status["leased"], status["done"], status["failed"]) == (5, 2, 3, 1)

    site = serve(pages())
    user.env["http_proxy"] = site.url
    assert "Resumed" in user.crawl(url=START, formats="text", **settings).log
    assert {url for url in site.hits if not url.endswith((".txt", ".xml"))} == {RETRIED, *HANGING, *QUEUED}
    user.run("export", "-O", "pages.jsonl")
    assert len(user.records()) == len({record["url"] for record in user.records()}) == 8
