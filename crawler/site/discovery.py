"""Decides which of the URLs that a crawl comes upon go into the frontier, and in what order."""

from collections.abc import Iterable

from mainblock.crawler.frontier.policy import Work
from mainblock.crawler.passes.worker import Worker
from mainblock.crawler.site import scope as ranks
from mainblock.crawler.site.links import Findings
from mainblock.crawler.site.robots import Robots
from mainblock.crawler.site.scope import Scope, names_binary, rank
from mainblock.crawler.site.traps import Traps, inherent_trap
from mainblock.crawler.site.urls import identity, site_of

# The kinds of work. A guess is a sitemap that nobody named; a skip has only to be recorded.
START, PAGE, LISTING, GUESS, SKIP = "s", "p", "l", "g", "x"
DENIED = "denied by robots.txt"
NOT_HTML = "not HTML"

MAX_REMEMBERED = 100_000
ADDED_AT_ONCE = 1000


class Discovery:
    def __init__(
        self, worker: Worker, scope: Scope, traps: Traps, robots: Robots | None, depth_limit: int, longest_url: int
    ) -> None:
        self.scope = scope
        self.traps = traps
        self._worker = worker
        self._frontier = worker.frontier
        self._robots = robots
        self._depth_limit = depth_limit
        self._longest_url = longest_url
        # Most of a page's links are its site's menus. These need not be judged, nor sent to the frontier, again.
        self._settled: set[str] = set()
        self._gaps = 0

    def widen(self, site: str, root: str) -> None:
        self.scope.extend(site, root)
        self._settled.clear()

    async def follow(self, work: Work, is_topic: bool, findings: Findings) -> None:
        source = self.traps.learn(work.url, work.source, is_topic, findings)
        # Each article of a blog has a feed of its comments, which lists no other page.
        if not is_topic or work.depth == 0:
            await self.add_all(LISTING, findings.feeds, work.depth + 1, source)
        await self.add_all(PAGE, findings.links, work.depth + 1, source)

    async def add_all(self, kind: str, urls: Iterable[str], depth: int, source: int = 0) -> None:
        if self._depth_limit and depth > self._depth_limit:
            return
        if len(self._settled) > MAX_REMEMBERED or self._gaps != self._frontier.gaps:
            self._settled, self._gaps = set(), self._frontier.gaps
        settled = self._settled if kind == PAGE else ()
        for number, url in enumerate([url for url in urls if url not in settled], 1):
            if not self.scope.holds(url, is_listing=kind != PAGE) or self.add(Work(kind, url, depth, source)):
                self._settled.add(url)
            if number % ADDED_AT_ONCE == 0:
                await self._worker.next_turn()

    def add(self, work: Work) -> bool:
        """Queue work that is in scope, or its skip. False if a link from another page might yet get it fetched."""
        key = identity(work.url)
        cut = self.traps.cut(work.url, work.source)
        if cause := cut or self._why_not(work):
            if work.kind != GUESS:
                self._frontier.add(Work(SKIP, work.url, work.depth, note=cause), f"skip {key}")
            return not cut
        self._frontier.add(work, key, site_of(work.url), self._priority(work))
        return True

    def _why_not(self, work: Work) -> str | None:
        if work.kind == START:
            return None
        if work.kind == PAGE and names_binary(work.url):
            return NOT_HTML
        if (rules := self._robots and self._robots.at_hand(work.url)) and not rules.allows(work.url):
            return DENIED
        return inherent_trap(work.url, self._longest_url)

    def _priority(self, work: Work) -> int:
        if work.kind == START or work.hops:
            return ranks.START
        if self._depth_limit:
            return ranks.ORDINARY  # breadth first, so that each page is found at its least depth
        if work.kind != PAGE:
            return ranks.ORDINARY
        return max(rank(work.url), ranks.BARREN if self.traps.is_wearing_out(work.source) else 0)
