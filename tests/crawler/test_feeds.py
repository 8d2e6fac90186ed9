"""A crawl's output is whole or untouched."""

import csv
import json
import signal

import psutil
import pytest

from tests.support.servers import wait_until
from tests.support.sites import story, tree

PAGES = 30
LIMIT = 8_000_000  # far above what the store needs


def crawl_to_a_full_disk(user, *arguments, limit=LIMIT, **options):
    run = user.start_crawl(*arguments, **options)
    psutil.Process(run.process.pid).rlimit(psutil.RLIMIT_FSIZE, (limit, limit))
    assert "cannot write the feed" in run.wait(1).log


def test_a_full_disk_leaves_whole_rows_and_changed_only_loses_no_page(user, serve):
    site = serve(tree(PAGES))
    options = {"url": site.url + story(0), "changed_only": "true"}
    lines, table = user.folder / "pages.jsonl", user.folder / "pages.csv"
    lines.write_text(json.dumps({"url": "old", "text": "x" * (LIMIT - 100_000)}) + "\n")
    table.write_text(f"url,fetched_at,text\r\nold,,{'x' * (LIMIT - 10_000)}\r\n")
    feeds = ("-o", lines, "-o", table)
    crawl_to_a_full_disk(user, *feeds, **options)
    assert table.read_bytes().endswith(b'"\r\n') and 1 < len(user.records()) < PAGES
    # As a kill would leave them.
    with lines.open("a") as one, table.open("a") as other:
        one.write('{"url":"http://cut'), other.write('"http://cut","2025","A line,\nand a')
    user.crawl(*feeds, restart="true", **options)
    csv.field_size_limit(LIMIT)
    with table.open(newline="") as file:
        rows = list(csv.reader(file))
    expected = sorted(["old", *(site.url + path for path in tree(PAGES))])
    assert sorted(row[0] for row in rows[1:]) == sorted(record["url"] for record in user.records()) == expected
    assert {len(row) for row in rows} == {3}


@pytest.mark.parametrize("name", ["pages.parquet", "pages.jsonl"])
def test_a_full_disk_leaves_an_old_file_as_it_was(user, serve, postgres_server, redis_server, name):
    site = serve(tree(PAGES))
    (old := user.folder / name).write_text("old")
    # So the feed is the only file.
    options = {"url": site.url + story(0), "STORE_URL": postgres_server.new_database(), "REDIS_URL": redis_server.url}
    crawl_to_a_full_disk(user, "-O", name, limit=20_000, **options)
    assert old.read_text() == "old" and list(user.folder.iterdir()) == [old]


def test_an_old_file_stays_until_the_pass_is_whole(user, serve):
    site = serve(tree(PAGES), latency=0.2)
    (old := user.folder / "pages.jsonl").write_text('{"url": "old"}\n')
    old.chmod(0o600)
    arguments, options = ("-O", "pages.jsonl"), {"url": site.url + story(0), "changed_only": "true"}
    for stop in (signal.SIGINT, signal.SIGKILL):
        run, hits = user.start_crawl(*arguments, **options), len(site.hits)
        wait_until(lambda hits=hits: len(site.hits) > hits + 5)
        run.process.send_signal(stop)
        run.process.wait()
        assert user.paths() == ["old"] and ("left as it was" in run.log) == (stop == signal.SIGINT)
    site.latency = 0
    user.crawl(*arguments, restart="true", **options)
    assert user.paths() == sorted(tree(PAGES)) and old.stat().st_mode & 0o777 == 0o600
    assert not list(user.folder.glob(".*"))
