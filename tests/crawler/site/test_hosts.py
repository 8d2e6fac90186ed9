"""Hosts that are down or blocking us, and sites that have really changed. Each crawl visits many hosts at once."""

import socket
from collections import defaultdict
from contextlib import ExitStack
from itertools import pairwise

from tests.support.runs import path_of
from tests.support.servers import wait_until
from tests.support.sites import Reply, article, listing, redirect, story, tree
from tests.support.troubles import TROUBLES, Spell, notice, short_article, with_etag


def site_of_articles(count, write=article):
    articles = {story(number): with_etag(write(number)) for number in range(count)}
    return Spell({"/": with_etag(listing(articles)), **articles})


def start_all(user, serve, spells):
    sites = {name: serve({}, spell) for name, spell in spells.items()}
    (user.folder / "urls.txt").write_text("\n".join(site.url for site in sites.values()))
    return sites


def texts_by_site(records, sites):
    names = {site.host: name for name, site in sites.items()}
    found = defaultdict(dict)
    for record in records:
        found[names[record["url"].split("/")[2]]][path_of(record["url"])] = record["text"]
    return found


def test_troubles_that_pass_cost_no_page_and_real_changes_are_believed(user, serve):
    spells = {name: site_of_articles(16) for name in [*TROUBLES, "well", "edited", "moved", "members", "lone"]}
    spells["short"] = site_of_articles(16, short_article)
    spells["dead links"] = Spell({"/": listing(map(story, range(60))), story(59): article(59)})
    sites = start_all(user, serve, spells)
    for name, trouble in TROUBLES.items():
        spells[name].cast(trouble, after=6, seconds=2)
    spells["short"].cast(TROUBLES["notice with ids"], after=6, seconds=2)
    options = {"urls": "urls.txt", "changed_only": "true", "OUTAGE_SECONDS": 30}
    run = user.crawl("-O", "pages.jsonl", **options)
    first = texts_by_site(user.records(), sites)
    assert all(first[name] == first["well"] for name in TROUBLES) and len(first["short"]) == len(first["well"]) == 16
    assert f"{sites['forbidden'].host} is down or blocking us (status 403)" in run.log
    assert set(sites["well"].hits.values()) == {1} and sites["dead links"].host not in run.log
    spells["dead links"].pages |= {story(number): listing([]) for number in range(59)}

    for number, (name, trouble) in enumerate(TROUBLES.items()):
        spells[name].cast(trouble, after=number % 3, seconds=2)
    spells["short"].cast(TROUBLES["notice"], after=16, requests=4)  # the last page of the pass
    spells["lone"].cast(TROUBLES["notice"], after=8, requests=1)
    edited = {story(0): article("new"), **{story(number): notice(title="Imeondolewa") for number in (3, 4, 5, 6)}}
    spells["edited"].pages |= {**edited, **{story(number): None for number in (8, 9, 10, 11)}}
    spells["members"].pages |= {story(number): Reply(status=403) for number in range(4, 12)}
    for number in range(16):
        spells["moved"].pages[story(number)] = redirect(f"/articles/{number}", 301)
        spells["moved"].pages[f"/articles/{number}"] = article(number)
    user.crawl("-O", "pages.jsonl", **options)
    changed = texts_by_site(user.records(), sites)
    assert changed.keys() == {"edited"} and changed["edited"].keys() == edited.keys()
    failures = {(page.url, page.cause) for page in user.rows() if page.outcome == "failed" and "/tena" not in page.url}
    assert failures == {
        *((sites["edited"].url + story(number), "status 404") for number in (8, 9, 10, 11)),
        *((sites["members"].url + story(number), "status 403") for number in range(4, 12)),
    }
    user.run("export", "-O", "all.jsonl")
    exported = texts_by_site(user.records("all.jsonl"), sites)
    assert all(exported[name] == first[name] for name in [*TROUBLES, "short", "lone", "members"])
    assert exported["moved"] == {f"/articles/{number}": first["well"][story(number)] for number in range(16)}


def test_hosts_that_stay_away_keep_their_records_and_leave_the_pass_resumable(user, serve):
    spells = {name: site_of_articles(8) for name in [*TROUBLES, "well"]} | {"tiny": site_of_articles(2)}
    sites = start_all(user, serve, spells)
    options = {"urls": "urls.txt", "OUTAGE_SECONDS": 0.5}
    user.crawl("-O", "pages.jsonl", **options)
    before, written = {page.url: page.record for page in user.rows()}, (user.folder / "pages.jsonl").read_bytes()

    for name, trouble in [*TROUBLES.items(), ("tiny", TROUBLES["notice with ids"])]:
        spells[name].cast(trouble, spares=["/", "/robots.txt"])
    run = user.crawl("-O", "pages.jsonl", status=1, **options)
    assert "and 4 more hosts stayed down or kept blocking us" in run.log and "resumes the pass" in run.log
    assert (user.folder / "pages.jsonl").read_bytes() == written
    assert {page.url: page.record for page in user.rows() if page.url in before} == before
    assert not [page.url for page in user.rows() if page.outcome == "failed" and page.url in before]

    for name in spells.keys() - {"forbidden"}:
        spells[name].cast(None)
    run = user.crawl("-O", "pages.jsonl", **options)
    assert "Resumed" in run.log and "8 the host stayed away: status 403" in run.log
    assert len(user.records()) == 6 * 8 + 2 and set(sites["well"].hits.values()) == {2}
    assert {page.detail for page in user.rows() if page.outcome == "topic"} == {"not modified"}
    assert user.status()[0]["state"] == "finished"


def test_a_pass_in_which_nearly_all_pages_fail_is_no_result(user, serve, postgres_server):
    user.env["MAINBLOCK_STORE_URL"] = postgres_server.new_database()
    spell = site_of_articles(12)
    site = serve({}, spell)
    user.crawl("-O", "pages.jsonl", url=site.url)
    spell.cast(TROUBLES["forbidden"], spares=["/"])
    assert "(status 403)" in user.crawl("-O", "pages.jsonl", url=site.url, OUTAGE_SECONDS=0, status=1).log
    spell.cast(lambda _: None, spares=["/"])
    assert "12 of 13 pages failed" in user.crawl("-O", "pages.jsonl", url=site.url, status=1).log
    assert len(user.records()) == 12


def test_a_witness_too_waits_for_retry_after(user, serve):
    spell = site_of_articles(8)
    site = serve({}, spell)
    spell.cast(lambda _: Reply(status=503, headers={"Retry-After": "1"}), after=4, requests=4)
    user.crawl("-O", "pages.jsonl", url=site.url, CONCURRENT_REQUESTS_PER_DOMAIN=1, RETRY_TIMES=0)
    assert len(user.records()) == 8 and all(later - refused >= 1 for refused, later in pairwise(site.times()[4:9]))


def test_silent_hosts_do_not_hold_up_a_healthy_one(user, serve):
    site = serve(tree(40))
    with ExitStack() as stack:
        listeners = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(8)]
        urls = [f"127.0.0.1:{each.getsockname()[1]}/{number}" for each in listeners for number in range(10)]
        (user.folder / "urls.txt").write_text("\n".join([*urls, site.url + story(0)]))
        user.start_crawl(urls="urls.txt", DOWNLOAD_TIMEOUT=3600)
        wait_until(lambda: len(site.hits) == 40)
