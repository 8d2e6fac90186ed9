"""A crawl of a site where each page has one inbound link, with SIGKILL at seeded moments."""

import random
import time
from contextlib import closing
from dataclasses import dataclass

from tests.support.runs import path_of
from tests.support.servers import wait_until
from tests.support.sites import Site, story, tree

SCENES = ("embedded", "workers", "redis", "store")
"""What is killed: the one embedded worker, any of three on Redis, Redis itself, or PostgreSQL."""
CONCURRENCY = 8
HELD_FOR_POOL, HELD_FOR_TEMPLATE = 32, 40
IN_FLIGHT = CONCURRENCY + HELD_FOR_POOL + HELD_FOR_TEMPLATE
"""The most pages of one site that a worker with one pool process holds."""


@dataclass(frozen=True)
class Result:
    lost: int
    stored_twice: int
    fetched_again: int
    may_be_fetched_again: int
    missing_from_feeds: int
    twice_in_feeds: int

    @property
    def is_sound(self):
        faults = self.lost, self.stored_twice, self.missing_from_feeds, self.twice_in_feeds
        return not any(faults) and self.fetched_again <= self.may_be_fetched_again


def crawl_with_kills(user, scene, seed, pages, kills, redis_server=None, postgres_server=None):
    chance, workers = random.Random(seed), 1 if scene == "embedded" else 3
    store = postgres_server.new_database() if scene == "store" else "mainblock.db"
    with closing(Site(tree(pages), latency=0.01)) as site:
        options = {"url": site.url + story(0), "crawl": f"kills-{seed}", "STORE_URL": store}
        options |= {"CONCURRENT_REQUESTS": CONCURRENCY, "CONCURRENT_REQUESTS_PER_DOMAIN": CONCURRENCY}
        if workers > 1:
            options |= {"REDIS_URL": redis_server.url, "LEASE_SECONDS": 4}

        def start(number):
            return user.start_crawl("-O", f"{number}.jsonl", **options)

        runs, hit = [start(number) for number in range(workers)], 0
        for moment in sorted(chance.sample(range(1, pages * 3 // 4), kills)):
            wait_until(lambda moment=moment: len(site.requests) >= moment, seconds=600)
            time.sleep(chance.random() * 0.02)
            if scene in ("redis", "store"):
                server = redis_server if scene == "redis" else postgres_server
                server.kill()
                time.sleep(chance.random())
                server.start()
                hit += workers
            else:
                runs[victim := chance.randrange(workers)].kill()
                runs[victim] = start(victim)
                hit += 1
        for run in runs:
            run.wait(seconds=1200)
    rows = [path_of(page.url) for page in user.rows(store) if page.outcome == "topic"]
    feeds = [path for file in user.folder.glob("*.jsonl") for path in user.paths(file.name)]
    return Result(
        lost=len(site.pages.keys() - set(rows)),
        stored_twice=len(rows) - len(set(rows)),
        fetched_again=sum(site.hits.values()) - len(site.hits),
        may_be_fetched_again=hit * IN_FLIGHT,
        missing_from_feeds=len(site.pages.keys() - set(feeds)),
        twice_in_feeds=len(feeds) - len(set(feeds)),
    )
