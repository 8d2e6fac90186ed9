"""`scrapy crawl files`: reads a folder of saved pages. A piece of work is a file."""

import os
import time
from dataclasses import replace
from functools import partial
from http import HTTPStatus
from typing import ClassVar

from mainblock.crawler.folder.listing import find_folder
from mainblock.crawler.folder.reading import inspect_file, is_gone, read_document_file, read_page_file
from mainblock.crawler.frontier.policy import Lease, Work
from mainblock.crawler.passes.source import Haul
from mainblock.crawler.site.urls import clean_url
from mainblock.crawler.spiders.base import short_hash
from mainblock.crawler.spiders.offline import ADDED_AT_ONCE, OfflineSpider
from mainblock.models.errors import PageError
from mainblock.pipelines.documents.kinds import DOCUMENT
from mainblock.pipelines.items import FetchedPage
from mainblock.pipelines.options import OptionError
from mainblock.pipelines.results import visit_without_content
from mainblock.pipelines.store import FAILED, SKIPPED, Visit

FILE, DOCUMENT_FILE = "file", "document"
GONE = "no longer in the folder"


class FilesSpider(OfflineSpider):
    name = "files"
    defaults: ClassVar[dict[str, str]] = {**OfflineSpider.defaults, "base_url": ""}

    def configure(self) -> str:
        name = super().configure()
        self._folder = find_folder(self.given["path"])
        self._real_root = os.path.realpath(self._folder.root)
        self._base_url = _read_base_url(self.given["base_url"].strip())
        if not self._base_url:
            return name
        # Under other URLs the same files are other pages, which must not mix with these.
        self.input_signature += short_hash(self._base_url, 16)
        return f"{name}-{short_hash(self._base_url)}"

    def room(self) -> int:
        """Files are leased many at a time, which keeps the exchanges few and the pool's batches full."""
        free = self.free_room()
        return free if free >= self.analysis.pool.appetite // 4 else 0

    async def supply_input(self) -> None:
        for count, name in enumerate(self._folder.names(), 1):
            self.frontier.add(Work(FILE, name), name)
            if count % ADDED_AT_ONCE == 0:
                await self.worker.next_turn()
        if self.has_history:
            await self._supply_gone_files()

    def add_document(self, key: str, place: str, linked_from: str, link_text: str) -> None:
        work = Work(DOCUMENT_FILE, place, linked_from=linked_from, link_text=link_text)
        self.frontier.add(work, f"{DOCUMENT_FILE} {place}")

    async def fetch(self, lease: Lease) -> Haul:
        work = lease.work
        path, url = self._folder.path_of(work.url), self._url_of(work)
        try:
            status = inspect_file(path, self._real_root)
        except PageError as error:
            if not is_gone(path):
                return Haul([visit_without_content(FetchedPage(url), error)])
            return Haul([Visit(url, url, SKIPPED, GONE, status=HTTPStatus.GONE.value)])
        is_document = work.kind == DOCUMENT_FILE
        saved_at = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(status.st_mtime))
        read = partial(read_document_file if is_document else read_page_file, path)
        page = self.page(
            url, status, work, fetched_at=saved_at, decode=read, size=status.st_size, is_document=is_document
        )
        return await self.haul([page])

    async def review(self, lease: Lease, visit: Visit) -> Visit:
        if visit.cause == DOCUMENT:
            return replace(visit, detail=lease.work.url)
        # A mirror that was brought up to date while the site blocked it must not cost the stored articles.
        if visit.wall and self.has_history and (known := await self.storage.recall(visit.key)) and known.is_topic:
            return Visit(visit.key, visit.url, FAILED, "a block page", visit.wall)
        return visit

    def visit_of(self, work: Work, outcome: str, cause: str) -> Visit:
        return Visit(self._url_of(work), self._url_of(work), outcome, cause)

    def left(self) -> str:
        return f"{self.worker.reply.queued + self.worker.reply.leased:,} files"

    def trouble(self) -> str | None:
        if self.worker.reply.amount or self.worker.reply.is_capped:
            return None
        return f"{self.given['path']}: no HTML page could be read there; for archives, use: crawl warc -a path=PATH"

    async def _supply_gone_files(self) -> None:
        """A page of an earlier pass whose file is gone has been removed, as by a 404."""
        prefix = self._folder.url_of("", self._base_url)
        async for _, url in self.stored("url", "signature IS NOT NULL AND removed_at IS NULL"):
            name = url.removeprefix(prefix).replace("?", "%3F")
            if is_gone(self._folder.path_of(name)):
                self.frontier.add(Work(FILE, name), name)

    def _url_of(self, work: Work) -> str:
        return self._folder.url_of(work.url, self._base_url)


def _read_base_url(given: str) -> str | None:
    if not given:
        return None
    url = clean_url(given if "://" in given else f"http://{given}")
    if url is None or "?" in given or "#" in given:
        raise OptionError(f"base_url: {given!r} is not the address of a folder, such as https://example.com/docs/")
    return url.rstrip("/") + "/"
