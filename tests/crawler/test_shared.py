"""Workers that share a crawl through Redis."""

import signal

import psutil

from tests.support.servers import free_port, wait_until
from tests.support.sites import Reply, article, listing, story, tree
from tests.support.troubles import TROUBLES, Spell


def test_three_workers_share_the_pages_and_press_a_host_no_harder_than_one(user, serve, redis_server):
    site = serve(tree(100), latency=0.2)
    options = {"url": site.url + story(0), "REDIS_URL": redis_server.url, "CONCURRENT_REQUESTS_PER_DOMAIN": 3}
    runs = [user.start_crawl("-O", f"{n}.jsonl", DOWNLOAD_DELAY=0.06, **options) for n in range(3)]
    shares = [run.wait() and user.paths(f"{n}.jsonl") for n, run in enumerate(runs)]
    assert all(shares) and sorted(path for share in shares for path in share) == sorted(tree(100))
    assert site.most_at_once <= 3 and set(site.hits.values()) == {1}
    assert site.times()[-1] - site.times(story(0))[0] >= 0.06 * 98

    late = user.crawl("-O", "0.jsonl", **options)
    assert "nothing to do" in late.log and user.paths("0.jsonl") == shares[0] and set(site.hits.values()) == {1}
    site.latency = 0
    user.crawl("-O", "0.jsonl", restart="true", **options)
    assert user.paths("0.jsonl") == sorted(tree(100))


def test_a_slow_host_does_not_hold_up_the_others(user, serve, redis_server):
    slow = serve({"/": listing([f"/{n}" for n in range(50)]), "/robots.txt": Reply("User-agent: *\nCrawl-delay: 2")})
    quick = serve(tree(60))
    (user.folder / "urls.txt").write_text(f"{slow.url}\n{quick.url}{story(0)}")
    user.start_crawl(urls="urls.txt", REDIS_URL=redis_server.url)
    wait_until(lambda: len(quick.hits) == 60)
    assert len(slow.hits) < 25


def test_workers_wait_out_a_block_together_and_stop_together_if_it_lasts(user, serve, redis_server):
    spell = Spell(tree(60))
    site = serve({}, spell, latency=0.02)
    options = {"url": site.url + story(0), "REDIS_URL": redis_server.url}
    spell.cast(TROUBLES["notice with ids"], after=20)
    runs = [user.start_crawl(OUTAGE_SECONDS=2, **options) for _ in range(2)]
    assert all("resumes the pass" in run.wait(1).log for run in runs)
    spell.cast(TROUBLES["bad gateway"], after=10, seconds=1)
    for run in [user.start_crawl(**options) for _ in range(2)]:
        run.wait()
    stored = {path: page.title for path, page in user.stored().items() if page.outcome == "topic"}
    assert stored.keys() == tree(60).keys() and len(set(stored.values())) == 60


def test_a_joiner_keeps_to_the_crawls_limits_and_export_wants_every_store(user, serve, redis_server):
    site = serve(tree(200), latency=0.4)
    options = {"url": site.url + story(0), "REDIS_URL": redis_server.url}
    first = user.start_crawl(STORE_URL="sqlite:///a.db", DEPTH_LIMIT=3, **options)
    wait_until(lambda: site.hits)
    second = user.start_crawl(STORE_URL="sqlite:///b.db", **options)
    wait_until(lambda: user.status(REDIS_URL=redis_server.url)[0]["workers"] == 2)
    site.latency = 0.02
    first.wait(), second.wait()
    assert sorted(site.hits) == sorted(tree(85))
    assert "b.db" in user.run("export", "-O", "pages.jsonl", STORE_URL="sqlite:///a.db", status=None).log
    user.run("export", "-O", "pages.jsonl", "--store", "a.db", "--store", "b.db")
    assert user.paths() == sorted(tree(85))


def test_a_page_that_kills_its_worker_each_time_is_set_aside(user, serve):
    runs = []
    site = serve({**tree(5), story(3): lambda _: runs[-1].kill() or article(3)})
    while not runs or runs[-1].process.wait() != 0:
        assert len(runs) < 6
        runs.append(user.start_crawl(url=site.url + story(0)))
    outcomes = {path: page.cause for path, page in user.stored().items()}
    assert outcomes == {**dict.fromkeys(tree(5)), story(3): "set aside after 4 workers died on it"}


def test_a_redis_that_comes_back_empty_is_reported(user, serve, redis_server):
    site = serve(tree(80), latency=0.2)
    options = {"url": site.url + story(0), "REDIS_URL": redis_server.url}
    run = user.start_crawl(**options)
    wait_until(lambda: len(site.hits) > 5)
    redis_server.kill()
    wait_until(lambda: "Waiting up to 60 s for Redis" in run.log)
    redis_server.erase(), redis_server.start()
    assert "came back empty" in run.wait(1).log and "queue-secret" not in run.log
    site.latency = 0
    assert "has lost the unfinished pass" in user.crawl("-O", "pages.jsonl", **options).log
    assert user.paths() == sorted(tree(80))


def test_a_redis_that_goes_back_in_time_loses_no_page(user, serve, redis_server):
    site = serve(tree(250), latency=0.04)
    run = user.start_crawl("-O", "pages.jsonl", url=site.url + story(0), REDIS_URL=redis_server.url)
    wait_until(lambda: len(site.hits) > 10)
    journal = max(redis_server.folder.rglob("*.aof"), key=lambda file: file.stat().st_size)
    earlier = journal.read_bytes()
    wait_until(lambda: len(site.hits) > 80)
    redis_server.kill(), journal.write_bytes(earlier), redis_server.start()
    run.wait()
    assert user.paths() == sorted(tree(250)) and sum(site.hits.values()) <= 270


def test_a_store_that_stays_away_stops_the_worker_and_nothing_is_lost(user, serve, redis_server, postgres_server):
    site, store = serve(tree(80), latency=0.1), postgres_server.new_database()
    options = {"url": site.url + story(0), "REDIS_URL": redis_server.url, "STORE_URL": store}
    run = user.start_crawl(OUTAGE_SECONDS=1, **options)
    wait_until(lambda: len(site.hits) > 10)
    postgres_server.kill()
    try:
        run.wait(1)
    finally:
        postgres_server.start()
    assert "gave up after" in run.log and postgres_server.PASSWORD not in run.log
    [status] = user.status(REDIS_URL=redis_server.url, STORE_URL=store)
    assert status["done"] <= len(user.rows(store)) and status["leased"] == 0
    site.latency = 0
    user.crawl(**options)
    assert sorted(user.stored(store)) == sorted(tree(80))


def test_a_full_disk_stops_the_crawl_and_nothing_is_lost(user, serve):
    site = serve(tree(80), latency=0.1)
    run = user.start_crawl(url=site.url + story(0))
    wait_until(lambda: len(site.hits) > 10)
    psutil.Process(run.process.pid).rlimit(psutil.RLIMIT_FSIZE, (50_000, 50_000))
    assert "mainblock.db" in run.wait(1).log.splitlines()[-1]
    site.latency = 0
    user.crawl("-O", "pages.jsonl", url=site.url + story(0))
    assert user.paths() == sorted(tree(80))


def test_a_wrong_password_or_address_is_one_line_without_the_password(user, redis_server, postgres_server):
    wrong = [
        {"REDIS_URL": redis_server.url.replace("queue-secret", "hunter2")},
        {"REDIS_URL": f"redis://:hunter2@127.0.0.1:{free_port()}", "OUTAGE_SECONDS": 0},
        {"STORE_URL": postgres_server.new_database().replace(postgres_server.PASSWORD, "hunter2")},
    ]
    for settings in wrong:
        [line] = user.crawl(url=f"127.0.0.1:{free_port()}", status=None, **settings).log.splitlines()
        assert "***@127.0.0.1" in line and "hunter2" not in line


def test_two_workers_cannot_overwrite_one_file_and_a_stopped_one_releases_its_work(user, serve, redis_server):
    site = serve(tree(200), latency=0.3)
    options = {"url": site.url + story(0), "REDIS_URL": redis_server.url}
    run = user.start_crawl("-O", "pages.jsonl", **options)
    wait_until(lambda: site.hits)
    assert "a file of its own" in user.crawl("-O", "pages.jsonl", status=1, **options).log
    run.process.send_signal(signal.SIGTERM)
    run.wait()
    [status] = user.status(REDIS_URL=redis_server.url)
    assert (status["state"], status["leased"], status["workers"]) == ("interrupted", 0, 0)
    user.run("forget", status["name"], REDIS_URL=redis_server.url)
    assert redis_server.client.keys() == user.rows() == []
