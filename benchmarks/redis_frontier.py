"""What the shared frontier costs and how workers add up: `python -m benchmarks.redis_frontier`, with the dev extra."""

import argparse
import asyncio
import statistics
import tempfile
import time
from collections.abc import Iterable
from contextlib import closing

from mainblock.crawler.frontier.backend import Pass
from mainblock.crawler.frontier.policy import Frontier, Work
from mainblock.crawler.frontier.redis import RedisBackend
from mainblock.crawler.frontier.schedule import Manners
from tests.support.runs import User
from tests.support.servers import RedisServer, wait_until
from tests.support.sites import Site, listing, story, tree

HOSTS = 1000
PAGES_IN_TURN = 4
"""About what a busy worker acknowledges and leases in one exchange."""
LINKS_SENT = 5
"""For each page. A worker keeps back the links that it has sent before, so the new one and a few that others knew."""


def add(frontier: Frontier, numbers: Iterable[int]) -> None:
    for number in numbers:
        host = f"site-{number % HOSTS}.example.com"
        url = f"https://www.{host}/news/2025/03/a-story-of-the-day-{number}.html"
        frontier.add(Work("p", url, depth=3, source=987_654_321, linked_from="/news/2025/03/"), url, host, priority=1)


async def measure_queue(urls: int) -> None:
    with closing(RedisServer()) as server:

        def memory() -> int:
            info = server.client.info("memory")
            return info["used_memory"] - info["mem_aof_buffer"] - info["mem_clients_normal"]

        def cpu() -> float:
            info = server.client.info("cpu")
            return info["used_cpu_sys"] + info["used_cpu_user"]

        frontier = Frontier(RedisBackend(server.url, "benchmark"), Manners(concurrency=1000), 600, 60)
        await frontier.join(Pass("pass", "site", "", {}))
        await frontier.exchange(0)
        empty = memory()
        for first in range(0, urls, 1000):
            add(frontier, range(first, min(first + 1000, urls)))
            await frontier.exchange(0)
        queued = (memory() - empty) / urls
        wait_until(lambda: not server.client.info("persistence")["aof_rewrite_in_progress"])

        turns, total, cpu_before = [], urls, cpu()
        for _ in range(2000):
            for lease in list(frontier.in_hand.values()):
                if lease.is_fetching:
                    frontier.fetched(lease)
                else:
                    total += 1
                    add(frontier, range(total - LINKS_SENT, total))
                    frontier.acknowledge(lease, amount=1)
            started = time.perf_counter()
            await frontier.exchange(PAGES_IN_TURN)
            turns.append(time.perf_counter() - started)
        cpu_for_page = (cpu() - cpu_before) / (total - urls)

        while frontier.in_hand:
            for lease in list(frontier.in_hand.values()):
                frontier.acknowledge(lease)
            await frontier.exchange(1000)
        print(
            f"{urls:>9,} URLs: {queued:4.0f} B a queued URL, {(memory() - empty) / total:3.0f} B a seen one; "
            f"{statistics.median(turns) * 1000:.2f} ms to acknowledge and lease {PAGES_IN_TURN}; "
            f"{cpu_for_page * 1e6:.0f} µs of Redis CPU a page, or {1 / cpu_for_page:,.0f} pages a second",
            flush=True,
        )


def crawl_rate(workers: int, pages: int, concurrency: int) -> float:
    """Pages a second as the site sees them, from when all workers are up."""
    with (
        closing(RedisServer()) as server,
        tempfile.TemporaryDirectory() as folder,
        closing(User(folder)) as user,
        closing(Site(tree(pages, fanout=20), latency=0.1)) as site,
    ):
        backend = RedisBackend(server.url, "scale")
        site.pages["/"] = lambda _: wait_until(lambda: backend.status().workers == workers) and listing([story(0)])
        options = {"CONCURRENT_REQUESTS": concurrency, "CONCURRENT_REQUESTS_PER_DOMAIN": 1000, "REDIS_URL": server.url}
        for run in [user.start_crawl(url=site.url, crawl="scale", **options) for _ in range(workers)]:
            run.wait()
        assert len(site.hits) == pages + 1
        return pages / (site.times()[-1] - site.times(story(0))[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--urls", type=int, nargs="*", default=[10_000, 1_000_000], help="sizes of the queue")
    parser.add_argument("--pages", type=int, default=1000, help="of the slow site, or 0 for none (default: 1000)")
    parser.add_argument("--concurrency", type=int, default=2, help="of each worker (default: 2)")
    options = parser.parse_args()
    for urls in options.urls:
        asyncio.run(measure_queue(urls))
    if options.pages:
        one, four = (crawl_rate(workers, options.pages, options.concurrency) for workers in (1, 4))
        print(f"100 ms latency: one worker {one:.1f} pages a second, four {four:.1f}: {four / one:.2f} times as fast")


if __name__ == "__main__":
    main()
