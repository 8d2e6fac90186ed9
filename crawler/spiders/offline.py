"""What the spiders that read from disk share."""

import math
import os
from collections.abc import Sequence
from typing import ClassVar

from scrapy.settings import BaseSettings

from mainblock.crawler.passes.source import Haul
from mainblock.crawler.spiders.base import FrontierSpider, short_hash, slug
from mainblock.pipelines.items import FetchedPage
from mainblock.pipelines.options import OptionError, number
from mainblock.pipelines.stopping import close_soon
from mainblock.pipelines.store import Visit

ADDED_AT_ONCE = 1000


class OfflineSpider(FrontierSpider):
    defaults: ClassVar[dict[str, str]] = {**FrontierSpider.defaults, "path": ""}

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

    def haul(self, found: Sequence[FetchedPage | Visit], size: int | None = None) -> Haul:
        """Scrapy counts responses for CLOSESPIDER_PAGECOUNT, and here there are none. So the pages are counted."""
        allowed = [each for each in found if isinstance(each, Visit) or self._take_page()]
        return Haul(allowed, size, is_whole=len(allowed) == len(found))

    def _take_page(self) -> bool:
        self._pages_allowed -= 1
        if self._pages_allowed == -1:
            close_soon(self.crawler, "closespider_pagecount")
        return self._pages_allowed >= 0
