"""Decides which of the URLs that a crawl comes upon go into the frontier, and in what order."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from mainblock.crawler.frontier.policy import Work
from mainblock.crawler.passes.worker import Worker
from mainblock.crawler.site import scope as ranks
from mainblock.crawler.site.findings import Findings
from mainblock.crawler.site.robots import Robots
from mainblock.crawler.site.scope import Scope, names_binary, rank
from mainblock.crawler.site.sessions import Sessions
from mainblock.crawler.site.traps import Traps, inherent_trap, pattern_of
from mainblock.crawler.site.urls import identity, origin_of, path_of, resolve, site_of
from mainblock.crawler.site.work import DENIED, GUESS, LISTING, NOT_HTML, PAGE, SKIP, START, linking_page, shorten
from mainblock.pipelines.documents.kinds import DOCUMENT, is_document_name

MAX_REMEMBERED = 100_000
ADDED_AT_ONCE = 1000


@dataclass(frozen=True)
class Reach:
    """How far a pass goes."""

    follows: bool
    reads_documents: bool
    depth_limit: int
    longest_url: int


class Discovery:
    def __init__(self, worker: Worker, scope: Scope, traps: Traps, robots: Robots, reach: Reach) -> None:
        self.scope = scope
        self.traps = traps
        self.reach = reach
        self.sessions = Sessions()
        self._worker = worker
        self._frontier = worker.frontier
        self._robots = robots
        # Most of a page's links are its site's menus. These need not be judged, nor sent to the frontier, again.
        self._settled: set[str] = set()
        self._gaps = 0
        self._cut_patterns: set[str] = set()

    def widen(self, site: str, root: str) -> None:
        self.scope.extend(site, root)
        self._settled.clear()

    async def follow(self, work: Work, is_topic: bool, findings: Findings, is_stored: bool) -> None:
        """Queue what a page leads to."""
        source = self.traps.learn(work.url, work.source, is_topic, findings, is_stored)
        onward = Work(PAGE, work.url, work.depth + 1, source, linked_from=work.url)
        # Each article of a blog has a feed of its comments, which lists no other page.
        if findings.feeds and (not is_topic or work.depth == 0):
            await self.add_all(onward._replace(kind=LISTING), findings.feeds)
        # An endless calendar has rows too.
        if findings.entries and not self.traps.is_wearing_out(source):
            entries = self.sessions.strip([url for url, _, _ in findings.entries])
            await self.add_all(onward, entries, findings.link_texts, are_entries=True)
        await self.add_all(onward, self.sessions.strip(findings.links), findings.link_texts)
        if work.kind == START:
            await self._add_sitemaps(origin_of(work.url))

    async def add_all(
        self, like: Work, urls: Iterable[str], link_texts: Mapping[str, str] | None = None, are_entries: bool = False
    ) -> None:
        """Queue each URL as work like the given one, whose `linked_from` is a whole URL."""
        if 0 < self.reach.depth_limit < like.depth:
            return
        if len(self._settled) > MAX_REMEMBERED or self._gaps != self._frontier.gaps:
            self._settled, self._gaps = set(), self._frontier.gaps
        settled = self._settled if like.kind == PAGE else ()
        for number, url in enumerate([url for url in urls if url not in settled], 1):
            link_text = link_texts.get(url, "") if link_texts else ""
            work = Work(like.kind, url, like.depth, like.source, "", 0, shorten(like.linked_from, url), link_text)
            if not self.admits(work) or self.add(work, are_entries):
                self._settled.add(url)
            if number % ADDED_AT_ONCE == 0:
                await self._worker.next_turn()

    def admits(self, work: Work) -> bool:
        """Besides the scope: a sitemap that robots.txt names elsewhere, and a document on a sibling host."""
        url, linked_from = work.url, linking_page(work)
        is_file = self.reach.reads_documents and (is_document_name(path_of(url)) or is_document_name(work.link_text))
        if self.scope.holds(url, spares_allow=work.kind != PAGE or is_file):
            return True
        if linked_from is None or self.scope.denies(url):
            return False
        if is_file:
            return self.scope.are_siblings(url, linked_from)
        return work.kind == LISTING and linked_from.endswith("/robots.txt")

    def add(self, work: Work, is_entry: bool = False) -> bool:
        """Queue work that is in scope, or its skip. False if a link from another page might yet get it fetched."""
        key = identity(work.url)
        cut = self.traps.cut(work.url, work.source)
        if cause := cut or self._why_not(work):
            if work.kind != GUESS and not (cut and self._is_told_enough(work.url)):
                skip = Work(SKIP, work.url, work.depth, note=cause, linked_from=work.linked_from)
                self._frontier.add(skip, f"skip {key}")
            return not cut
        self._frontier.add(work, key, site_of(work.url), self._priority(work, is_entry))
        return True

    async def _add_sitemaps(self, origin: str) -> None:
        robots_url = f"{origin}/robots.txt"
        lines: Sequence[str] = self._robots.at_hand(robots_url).sitemaps
        if named := [url for line in lines if (url := resolve(robots_url, line))]:
            await self.add_all(Work(LISTING, robots_url, 1, linked_from=robots_url), named)
        else:
            await self.add_all(Work(GUESS, robots_url, 1), [f"{origin}/sitemap.xml"])

    def _is_told_enough(self, url: str) -> bool:
        """A known trap makes up new URLs in each pass. One of them is stored, so that the summary names the trap."""
        if not self.traps.is_known(url):
            return False
        is_told = pattern_of(url) in self._cut_patterns
        self._cut_patterns.add(pattern_of(url))
        return is_told

    def _why_not(self, work: Work) -> str | None:
        if work.kind == START:
            return None
        if work.kind == PAGE and names_binary(work.url):
            if not is_document_name(path_of(work.url)):
                return NOT_HTML
            if not self.reach.reads_documents:
                return DOCUMENT
        if not self._robots.at_hand(work.url).allows(work.url):
            return DENIED
        return inherent_trap(work.url, self.reach.longest_url)

    def _priority(self, work: Work, is_entry: bool) -> int:
        if work.kind == START or work.hops:
            return ranks.FIRST
        if self.reach.depth_limit:
            return ranks.ORDINARY  # breadth first, so that each page is found at its least depth
        if is_entry:
            return ranks.FIRST
        if work.kind != PAGE:
            # A sitemap waits for the lists. They tell which pages are new, and their dates.
            is_feed = work.kind == LISTING and not work.linked_from.endswith("/robots.txt")
            return ranks.ORDINARY if is_feed else ranks.BARREN
        return max(rank(work.url), ranks.BARREN if self.traps.is_wearing_out(work.source) else 0)
