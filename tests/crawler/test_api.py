"""The Python API."""

import asyncio
import subprocess
import sys

import psutil
import pytest

import mainblock
from tests.support.runs import QUICK, path_of
from tests.support.sites import article, story, tree

SCRIPT = """
import sys, mainblock, models, pipelines, crawler
print(mainblock.extract(open("saved/news/2025/0318/7.html").read())["is_topic"])
settings = {"POOL_SIZE": 1, "ITEM_PIPELINES": {pipelines.Stamp: 300}}
for base_url in (None, "https://example.com"):
    for record in mainblock.replay("saved", settings, base_url=base_url, formats=["text"]):
        print(record["url"].partition(":")[0], record["stamp"], record["markdown"])
"""
PIPELINES = """
class Stamp:
    def process_item(self, item):
        return {**item, "stamp": "mine"}
"""


def test_a_script_beside_modules_of_our_names_runs_two_jobs(user):
    (user.folder / "saved/news/2025/0318").mkdir(parents=True)
    files = {"saved/news/2025/0318/7.html": article(7), "pipelines.py": PIPELINES, "models.py": "", "crawler.py": ""}
    for name, text in {**files, "script.py": SCRIPT}.items():
        (user.folder / name).write_text(text)
    done = subprocess.run([sys.executable, "script.py"], cwd=user.folder, env=user.env, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("True\nfile mine None\nhttps mine None\n", "")


def test_leaving_the_loop_stops_a_crawl_and_the_same_call_gives_all_of_it(tmp_path, serve, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    site, store = serve(tree(400)), tmp_path / "store.db"
    settings = {**QUICK, "STORE_URL": store}
    before = set(psutil.Process().children())
    for _ in mainblock.crawl(site.url + story(0), settings):
        break
    assert set(psutil.Process().children()) <= before and len(site.hits) < 400

    async def as_in_a_notebook():
        return list(mainblock.crawl(site.url + story(0), settings))

    records = asyncio.run(as_in_a_notebook())
    assert sorted(path_of(record["url"]) for record in records) == sorted(tree(400))
    stored = mainblock.records(store=store, host="127.0.0.1", fetched_since=2020)
    assert {record["url"]: record for record in stored} == {record["url"]: record for record in records}
    assert not list(mainblock.records(store=store, language="zh"))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: mainblock.replay("gone.warc"), "gone.warc: no such file"),
        (lambda: mainblock.replay("empty.warc", QUICK), "the file is empty"),
        (lambda: mainblock.replay("empty.warc", {"ITEM_PIPELINES": {lambda: 0: 1}}), "cannot import"),
        (lambda: mainblock.records(store="gone.db"), "gone.db"),
        (lambda: mainblock.records(kind="poem"), "poem"),
    ],
)
def test_a_job_that_cannot_be_done_raises_one_error_with_the_cause(tmp_path, monkeypatch, call, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty.warc").touch()
    with pytest.raises(mainblock.MainblockError, match=cause):
        list(call())
