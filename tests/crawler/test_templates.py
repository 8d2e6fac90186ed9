"""Site templates in whole crawls."""

import signal
from contextlib import closing

from mainblock.models.site import SAMPLE_PAGES
from mainblock.pipelines.store import open_store
from tests.crawler.archive.builders import http, warc
from tests.support.servers import wait_until
from tests.support.sites import article, story, tree


def templates(user, store="mainblock.db"):
    with closing(open_store(str(user.folder / store))) as opened:
        return {site: each.data for crawl in opened.crawls() for site, each in opened.templates(crawl.name).items()}


def fitted(rows):
    return {row.url for row in rows if row.layout}


def test_an_archive_gives_the_same_records_on_any_number_of_cores(user):
    sizes = {"large.test": 100, "small.test": 15, "lone.test": 2}
    urls = [f"http://{site}{story(number)}" for number in range(100) for site in sizes if number < sizes[site]]
    (user.folder / "a.warc").write_bytes(b"".join(warc(url, http(article(url).encode())) for url in urls))
    records = []
    for size in (1, 3):
        user.crawl("-O", "pages.jsonl", path="a.warc", keep="all", POOL_SIZE=size, STORE_URL=f"{size}.db")
        records.append(sorted(user.records(), key=lambda record: record["url"]))
    assert records[0] == records[1] and [record["url"] for record in records[0]] == sorted(urls)
    assert fitted(user.rows("1.db")) == {url for url in urls if "lone" not in url}
    assert templates(user, "1.db") == templates(user, "3.db")

    user.crawl(path="a.warc", SITE_TEMPLATES="false")
    assert not fitted(user.rows()) and not templates(user)


def test_a_chain_of_pages_gets_a_template_under_a_cap_and_keeps_it_for_the_next_pass(user, serve):
    site = serve(tree(30, fanout=1))
    user.crawl("-o", "changes.jsonl", url=site.url + story(0), max_pages=15, changed_only="true", keep="all")
    assert len(fitted(user.rows())) == len(user.records("changes.jsonl")) == 15
    assert [site.hits[story(number)] for number in range(15)] == [1] * 15
    learned = templates(user)

    user.crawl("-o", "changes.jsonl", url=site.url + story(0), max_pages=18, changed_only="true", keep="all")
    assert templates(user) == learned and len(fitted(user.rows())) == len(user.records("changes.jsonl")) == 18


def test_waiting_pages_outlast_kills_and_a_stop_gives_their_final_records(user, serve):
    site = serve(tree(30, fanout=1))
    options = {"url": site.url + story(0), "keep": "all", "DOWNLOAD_DELAY": 0.05}
    for pages in (2, 4, 6, 8):
        run = user.start_crawl(**options)
        wait_until(lambda: story(pages) in site.hits)  # noqa: B023
        run.kill()
    run = user.start_crawl("-O", "pages.jsonl", **options)
    wait_until(lambda: story(14) in site.hits)
    run.process.send_signal(signal.SIGINT)
    run.wait()
    assert {story(number) for number in range(14)} <= set(user.paths())
    assert fitted(user.rows()) == {record["url"] for record in user.records()}


def test_workers_with_stores_of_their_own_end_with_one_template(user, serve, redis_server):
    site = serve(tree(4 * SAMPLE_PAGES), latency=0.05)
    options = {"url": site.url + story(0), "REDIS_URL": redis_server.url}
    for run in [user.start_crawl(STORE_URL=f"{number}.db", **options) for number in range(2)]:
        run.wait()
    assert templates(user, "0.db") == templates(user, "1.db") != {}
    assert len({row.layout for number in range(2) for row in user.rows(f"{number}.db") if row.signature}) == 1
