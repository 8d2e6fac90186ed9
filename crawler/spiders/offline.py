"""What the spiders that read from disk share."""

import asyncio
import math
import os
from collections.abc import AsyncIterator, Sequence
from typing import Any, ClassVar

from scrapy.settings import BaseSettings

from mainblock.crawler.frontier.policy import Work
from mainblock.crawler.passes.document_links import NO_LINK, DocumentLink, address_of, links_to, survey_links
from mainblock.crawler.passes.source import Haul
from mainblock.crawler.spiders.base import FrontierSpider, short_hash, slug
from mainblock.pipelines.documents.kinds import DOCUMENT
from mainblock.pipelines.items import FetchedPage
from mainblock.pipelines.options import OptionError, number
from mainblock.pipelines.stopping import close_soon
from mainblock.pipelines.store import NON_TOPIC, TOPIC, Known, Visit

ADDED_AT_ONCE = 1000
DOCUMENTS_AT_ONCE = 50_000
"""How many documents one scan of the stored links serves."""


class OfflineSpider(FrontierSpider):
    """A document is first stored as a skip. It is read after all pages, when it is known which of them links it."""

    defaults: ClassVar[dict[str, str]] = {**FrontierSpider.defaults, "path": ""}
    has_fixed_order = True
    has_history = True
    """A first run need not ask the store about each page."""
    _recalling = 0

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        # Nothing is downloaded, and these are slow to load.
        for name in ("DOWNLOADER_MIDDLEWARES_BASE", "DOWNLOAD_HANDLERS_BASE"):
            settings.set(name, {}, "spider")

    def configure(self) -> str:
        if not self.given["path"].strip():
            raise OptionError(f"{self.name} needs -a path=FILE, FOLDER or GLOB")
        self._pages_allowed = int(number(self.settings, "CLOSESPIDER_PAGECOUNT")) or math.inf
        path = os.path.abspath(os.path.expanduser(self.given["path"]))
        self.input_signature = short_hash(path, 16)
        return f"{self.name}-{slug(os.path.basename(path))}-{short_hash(path)}"

    def free_room(self) -> int:
        """For how many more pages the pool has an appetite."""
        return self.analysis.pool.appetite - self.delivery.backlog - self._recalling

    async def supply_input(self) -> None:
        raise NotImplementedError

    def add_document(self, key: str, place: str, linked_from: str, link_text: str) -> None:
        """Queue a document. `place` is the `detail` that its skip was stored with."""
        raise NotImplementedError

    async def supply(self) -> None:
        self.has_history = bool(await self._query("SELECT 1 FROM pages WHERE crawl = ? LIMIT 1"))
        await self.supply_input()
        if self.reads_documents:
            await self.worker.run_dry()
            await self._supply_documents()

    async def stored(self, columns: str, where: str, *parameters: Any) -> AsyncIterator[Any]:
        """Some columns of this crawl's rows, after each row's id. The worker has its turns in between."""
        sql = f"SELECT id, {columns} FROM pages WHERE crawl = ? AND id > ? AND {where} ORDER BY id LIMIT ?"
        after = 0
        while rows := await self._query(sql, after, *parameters, ADDED_AT_ONCE):
            for row in rows:
                yield row
            after = rows[-1][0]
            await self.worker.next_turn()

    def page(self, url: str, status: os.stat_result, work: Work, **fields: Any) -> FetchedPage:
        """A page from the file with this status. Its validator changes with any write to that file."""
        etag = f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}-{self.reads_documents:d}"
        survey = survey_links if self.reads_documents else None
        linked_from, link_text = work.linked_from or None, work.link_text or None
        return FetchedPage(url, etag=etag, survey=survey, linked_from=linked_from, link_text=link_text, **fields)

    async def haul(self, found: Sequence[FetchedPage | Visit], size: int | None = None) -> Haul:
        # Scrapy counts responses for CLOSESPIDER_PAGECOUNT, and here there are none. So the pages are counted.
        allowed = [each for each in found if isinstance(each, Visit) or self._take_page()]
        if self.has_history:
            pages = {index: each for index, each in enumerate(allowed) if isinstance(each, FetchedPage)}
            self._recalling += len(pages)
            try:
                known = await asyncio.gather(*(self.storage.recall(page.key or page.url) for page in pages.values()))
            finally:
                self._recalling -= len(pages)
            for (index, page), before in zip(pages.items(), known, strict=True):
                allowed[index] = self._unless_unchanged(page, before)
        return Haul(allowed, size, is_whole=len(allowed) == len(found))

    def _unless_unchanged(self, page: FetchedPage, known: Known | None) -> FetchedPage | Visit:
        if not known or (known.signature, known.etag) != (self.analysis.signature, page.etag):
            return page
        if page.is_document and known.linked_from != page.linked_from:
            return page
        return Visit(page.key or page.url, page.url, TOPIC if known.is_topic else NON_TOPIC, None, "not modified")

    async def _supply_documents(self) -> None:
        documents = []
        async for _, *document in self.stored(
            "key, url, detail", "pass_id = ? AND cause = ?", self._pass_id(), DOCUMENT
        ):
            documents.append(document)
            if len(documents) == DOCUMENTS_AT_ONCE:
                await self._add_documents(documents)
                documents = []
        if documents:
            await self._add_documents(documents)

    async def _add_documents(self, documents: list[list[str]]) -> None:
        addresses = {address_of(url) for _, url, _ in documents}
        best: dict[str, DocumentLink] = {}
        surveyed = self.stored("url, is_topic, findings", "pass_id = ? AND findings IS NOT NULL", self._pass_id())
        async for _, url, is_topic, findings in surveyed:
            for address, link in links_to(addresses, url, is_topic, findings):
                best[address] = min(link, best.get(address, link))
        for count, (key, url, place) in enumerate(documents, 1):
            link = best.get(address_of(url), NO_LINK)
            self.add_document(key, place, link.page, link.text)
            if count % ADDED_AT_ONCE == 0:
                await self.worker.next_turn()

    def _pass_id(self) -> str:
        return self.storage.crawl.pass_id

    async def _query(self, sql: str, *parameters: Any) -> list[Any]:
        return await self.storage.call(lambda: self.storage.store.query(sql, [self.crawl, *parameters]))

    def _take_page(self) -> bool:
        self._pages_allowed -= 1
        if self._pages_allowed == -1:
            close_soon(self.crawler, "closespider_pagecount")
        return self._pages_allowed >= 0
