"""Passes, resuming and recrawls with the embedded frontier."""

import signal

import psutil
import pytest

from tests.support.kills import HELD_FOR_POOL
from tests.support.servers import wait_until
from tests.support.sites import Reply, article, story, tree

PAGES = 150


def with_etag(html):
    etag = f'"{hash(html)}"'
    return lambda request: (
        Reply(status=304) if request.headers["If-None-Match"] == etag else Reply(html, headers={"ETag": etag})
    )


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(("option", "feed"), [("-O", "pages.jsonl"), ("-o", "pages.jsonl"), ("-o", "pages.csv")])
def test_a_killed_crawl_resumes_at_once_and_its_feed_has_each_page_once(user, serve, option, feed):
    site = serve(tree(PAGES), latency=0.03)
    options = {"url": site.url + story(0), "LEASE_SECONDS": 3600}
    run = user.start_crawl(option, feed, **options)
    wait_until(lambda: (user.folder / feed).exists() and (user.folder / feed).read_bytes().count(b"/news/") > 50)
    pool = psutil.Process(run.process.pid).children()
    run.kill()
    wait_until(lambda: pool and all(map(is_gone, pool)))
    assert user.status()[0]["state"] == "interrupted"
    # As if the kill had come after some pages were stored, but before they were wholly written.
    written = (user.folder / feed).read_bytes()
    cut = written.rindex(b"\r\n", 0, -9000) + 2 if feed.endswith("csv") else -9000
    (user.folder / feed).write_bytes(written[:cut])
    assert "Resumed" in user.crawl(option, feed, **options).log
    text = (user.folder / feed).read_text()
    assert all(text.count(f'{site.url}{path}",') == 1 for path in tree(PAGES))
    assert sum(site.hits.values()) <= PAGES + HELD_FOR_POOL + 4  # and those that were being fetched
    assert feed.endswith("csv") or len(user.records()) == PAGES


def test_ctrl_c_finishes_the_pages_in_hand_and_a_second_process_is_kept_out(user, serve):
    site = serve(tree(PAGES), latency=0.5)
    run = user.start_crawl("-O", "pages.jsonl", url=site.url + story(0))
    wait_until(lambda: site.hits)
    assert "another process is running" in user.crawl(url=site.url + story(0), status=1).log
    [running] = user.status()
    assert (running["state"], running["workers"]) == ("running", 1) and running["leased"] > 0
    assert "live workers" in user.run("forget", running["name"], status=1).log
    run.process.send_signal(signal.SIGINT)
    assert "the same command resumes it" in run.wait().log
    assert user.paths() == sorted(site.hits) and user.status()[0]["leased"] == 0
    site.latency = 0
    user.crawl("-O", "pages.jsonl", url=site.url + story(0))
    assert user.paths() == sorted(tree(PAGES)) and set(site.hits.values()) == {1}


def test_a_pool_process_that_dies_costs_no_page(user, serve):
    site = serve(tree(PAGES), latency=0.01)
    run = user.start_crawl("-O", "pages.jsonl", url=site.url + story(0))
    wait_until(lambda: len(site.hits) > 50)
    [analyser] = psutil.Process(run.process.pid).children()
    analyser.kill()
    run.wait()
    assert user.paths() == sorted(tree(PAGES))


def test_a_recrawl_asks_conditionally_and_keeps_what_fails_today(user, serve):
    site = serve({path: with_etag(html) for path, html in tree(21).items()})
    url = site.url + story(0)
    user.crawl("-O", "pages.jsonl", url=url)
    first, before = sorted(user.records(), key=str), user.stored()
    user.crawl("-O", "pages.jsonl", url=url)
    assert sorted(user.records(), key=str) == first and {page.detail for page in user.rows()} == {"not modified"}

    site.pages[story(1)] = Reply(status=500)
    site.pages[story(2)] = article(2, [story(99)])
    site.pages[story(20)] = article("rewritten")
    site.pages[story(99)] = article(99)
    user.crawl("-O", "pages.jsonl", url=url, changed_only="true", RETRY_TIMES=0)
    after = user.stored()
    assert user.paths() == [story(20), story(99)]
    assert all(site.hits[path] == 3 for path in tree(21)), "also behind the failure, and where a link has gone"
    assert (after[story(1)].outcome, after[story(1)].record) == ("failed", before[story(1)].record)
    assert after[story(2)].last_changed == before[story(2)].last_changed
    assert after[story(20)].first_seen == before[story(20)].first_seen <= after[story(20)].last_changed

    user.crawl("-O", "pages.jsonl", url=url, changed_only="true", RETRY_TIMES=0)
    assert user.paths() == []


def test_a_trial_with_other_options_hides_nothing_and_changes_nothing(user, serve):
    site = serve({path: with_etag(html) for path, html in tree(12).items()})
    user.crawl(url=site.url + story(0), formats="text")
    user.crawl("-O", "pages.jsonl", url=site.url + story(0), formats="markdown", max_pages=4, changed_only="true")
    user.run("export", "-O", "exported.jsonl")
    formats = [(bool(record["text"]), bool(record["markdown"])) for record in user.records("exported.jsonl")]
    assert sorted(formats) == [(False, True)] * 4 + [(True, False)] * 8 and user.paths() == []


def test_retry_failed_fetches_only_the_failures_and_forget_removes_the_crawl(user, serve):
    site = serve({**tree(9), story(1): Reply(status=500)})
    options = {"url": site.url + story(0), "crawl": "daily news", "RETRY_TIMES": 1}
    user.crawl("-O", "pages.jsonl", **options)
    assert site.hits[story(1)] == 2 and user.status()[0]["failed"] == 1
    site.pages = tree(9)
    user.crawl("-O", "pages.jsonl", retry_failed="true", **options)
    assert user.paths() == sorted(tree(9)) and site.hits[story(0)] == 1
    assert user.run("status").output.split()[-9:] == ["daily", "news", "finished", "0", "0", "9", "0", "0", "0.0"]
    user.run("forget", "daily news")
    assert user.status() == user.rows() == []
    assert "no crawl named" in user.run("forget", "daily news", status=1).log
