"""What the store knows of a site crawl's earlier pages."""

from collections.abc import AsyncIterator
from functools import partial
from typing import Any

from mainblock.crawler.site.answers import Witness
from mainblock.crawler.site.findings import Findings
from mainblock.crawler.site.marks import sample_of
from mainblock.crawler.site.sessions import SESSION_URL
from mainblock.crawler.site.traps import CUT
from mainblock.crawler.site.urls import origin_of
from mainblock.pipelines.store import FAILED, TOPIC, Known, StoredPage
from mainblock.pipelines.store.rows import read_record, storable_key
from mainblock.pipelines.store_pipeline import StorePipeline

CUTS_READ = 20_000
WITNESSES_READ = 200
WITNESSES_GIVEN = 12


class History:
    def __init__(self, storage: StorePipeline) -> None:
        self._storage = storage
        self.is_empty = False
        """A first run need not ask the store before each fetch."""

    async def open(self) -> None:
        self.is_empty = not await self._query("SELECT 1 FROM pages WHERE crawl = ? LIMIT 1")

    async def recall(self, key: str) -> Known | None:
        return await self._storage.recall(key)

    async def with_sample(self, key: str, stored: Findings) -> Findings:
        """A document has no findings, and those of format 1 have no sample of the text. The record gives one."""
        rows = await self._query("SELECT record FROM pages WHERE crawl = ? AND key = ?", storable_key(key))
        record = read_record(rows[0][0])
        return stored._replace(sample=sample_of(record["text"] or record["markdown"] or ""))

    async def cut_urls(self) -> list[str]:
        """Some of the URLs that were cut as parts of a trap."""
        cuts = f"SELECT url FROM pages WHERE crawl = ? AND cause LIKE ? ORDER BY id DESC LIMIT {CUTS_READ}"
        return [] if self.is_empty else [url for (url,) in await self._query(cuts, CUT.format("%"))]

    async def unvisited(self) -> AsyncIterator[list[StoredPage]]:
        """The pages of earlier passes that this one has not reached, a few at a time."""
        store, crawl = self._storage.store, self._storage.crawl
        where = "pass_id <> ? AND (signature IS NOT NULL OR (cause NOT LIKE ? AND cause <> ?))"
        read = partial(store.pages_after, crawl.name, where=where, parameters=[crawl.pass_id, "trap:%", SESSION_URL])
        after = 0
        while not self.is_empty and (pages := await self._storage.call(partial(read, after))):
            yield pages
            after = pages[-1].id

    async def articles(self, url: str, least_depth: int) -> list[Witness]:
        """Some topic pages of a URL's site that were good when they were last fetched, in random order."""
        # All of an origin's keys lie between `origin/` and `origin0`, so the index finds them.
        rows = await self._query(
            "SELECT url, findings FROM (SELECT url, findings FROM pages WHERE crawl = ? AND key > ? AND key < ? AND "
            f"outcome = ? AND depth >= ? LIMIT {WITNESSES_READ}) AS few ORDER BY random() LIMIT {WITNESSES_GIVEN}",
            *(f"{origin_of(url)}/", f"{origin_of(url)}0", TOPIC, least_depth),
        )
        return [Witness(found, Findings.unpack(packed).look) for found, packed in rows if packed]

    async def failures(self) -> tuple[int, int, str]:
        """How many pages this pass has got and how many have failed, and the commonest cause.

        A dead link is no failure of the crawl, but a page that has gone in this pass is.
        """
        crawl = self._storage.crawl
        rows = await self._query(
            "SELECT outcome, cause, COUNT(*) FROM pages WHERE crawl = ? AND pass_id = ? AND outcome <> 'skipped' AND "
            "(COALESCE(status, 0) NOT IN (404, 410) OR outcome <> ? OR removed_at >= ?) GROUP BY 1, 2 ORDER BY 3 DESC",
            *(crawl.pass_id, FAILED, f"{crawl.started_at[:19]}Z"),
        )
        failed = [(cause, count) for outcome, cause, count in rows if outcome == FAILED]
        got = sum(count for outcome, _, count in rows if outcome != FAILED)
        return got, sum(count for _, count in failed), failed[0][0] if failed else ""

    async def _query(self, sql: str, *parameters: Any) -> list[Any]:
        storage = self._storage
        return await storage.call(lambda: storage.store.query(sql, [storage.crawl.name, *parameters]))
