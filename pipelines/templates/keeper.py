"""Each site's current template: read from the store, learned in the pool, and agreed on with the other workers."""

import logging
from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import Protocol

from mainblock.models.errors import PageError
from mainblock.pipelines.pool.pool import Pool
from mainblock.pipelines.results import learn
from mainblock.pipelines.store_pipeline import StorePipeline

logger = logging.getLogger("mainblock")

CACHED_BYTES = 32 * 2**20


class Colleagues(Protocol):
    """The other workers of a pass, who may each have a store of their own."""

    async def successor(self, site: str, known: bytes | None) -> bytes | None:
        """The template that has replaced the known one, if any has."""

    async def propose(self, site: str, known: bytes | None, learned: bytes) -> bytes:
        """Offer a successor. The first offer wins, and is the answer."""


class TemplateKeeper:
    def __init__(self, pool: Pool, storage: StorePipeline, signature: str, colleagues: Colleagues | None) -> None:
        self.on_change: Callable[[str], None] = lambda site: None
        self._pool = pool
        self._colleagues = colleagues
        self._storage = storage
        self._signature = signature
        self._revisions: dict[str, int] = {}
        """Of the stored templates. So a site without one costs no query."""
        self._outdated: set[str] = set()
        """Sites whose stored template was learned with other options, models or code."""
        self._cache = OrderedDict[str, bytes]()

    async def open(self) -> None:
        store, crawl = self._storage.store, self._storage.crawl.name
        sql = "SELECT site, revision, signature FROM templates WHERE crawl = ?"
        for site, revision, signature in await self._storage.call(lambda: store.query(sql, [crawl])):
            self._revisions[site] = revision
            if signature != self._signature:
                self._outdated.add(site)

    def revision(self, site: str) -> int:
        """Changes whenever the site's template does. 0 while it has none."""
        return 0 if site in self._outdated else self._revisions.get(site, 0)

    async def template(self, site: str) -> bytes | None:
        if not self.revision(site):
            return None
        if site not in self._cache:
            store, crawl = self._storage.store, self._storage.crawl.name
            if (stored := await self._storage.call(lambda: store.template(crawl, site))) is None:
                return None
            self._remember(site, self._cache.get(site, stored.data))
        self._cache.move_to_end(site)
        return self._cache[site]

    async def learn(self, site: str, observations: Sequence[bytes]) -> bool:
        """Add a layout for these pages to the site's template, and say whether the template has changed."""
        revision, known = self.revision(site), await self.template(site)
        try:
            learned = await self._pool.run(learn, observations, known)
        except PageError as error:
            logger.warning("No template was learned for %s, so its pages are judged alone: %s", site, error)
            learned = None
        if learned and self._colleagues:
            learned = await self._colleagues.propose(site, known, learned)
        if learned and self.revision(site) == revision:
            await self._adopt(site, learned)
        return self.revision(site) != revision

    async def catch_up(self, site: str) -> None:
        """Take over what other workers have learned."""
        while self._colleagues and (newer := await self._colleagues.successor(site, await self.template(site))):
            await self._adopt(site, newer)

    async def _adopt(self, site: str, template: bytes) -> None:
        """If another process has just stored one, that one stands."""
        store, crawl, replacing = self._storage.store, self._storage.crawl.name, self._revisions.get(site, 0)
        stored = await self._storage.call(
            lambda: store.swap_template(crawl, site, replacing, self._signature, template)
        )
        self._revisions[site] = stored.revision
        self._outdated.discard(site)
        self._remember(site, stored.data if stored.signature == self._signature else template)
        self.on_change(site)

    def _remember(self, site: str, template: bytes) -> None:
        self._cache[site] = template
        self._cache.move_to_end(site)
        while len(self._cache) > 1 and sum(map(len, self._cache.values())) > CACHED_BYTES:
            self._cache.popitem(last=False)
