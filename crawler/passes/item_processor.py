"""Scrapy's ITEM_PROCESSOR, for pages that come from leases and not from a callback."""

import logging
from collections.abc import Awaitable, Callable
from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.pipelines import ItemPipelineManager
from twisted.python.failure import Failure

logger = logging.getLogger("scrapy.core.scraper")


class ItemProcessor(ItemPipelineManager):
    wind_down: Callable[[], Awaitable[None]] | None = None
    """Waits for the pages in hand. The item pipelines stay open until they have gone through."""

    async def close_spider_async(self) -> None:
        if self.wind_down:
            await self.wind_down()
        await super().close_spider_async()


def item_processor(crawler: Crawler) -> ItemProcessor:
    processor = crawler.engine.scraper.itemproc
    assert isinstance(processor, ItemProcessor)
    return processor


async def send_item(crawler: Crawler, item: Any) -> None:
    """Send an item through the item pipelines and on to the feeds, with the signals that Scrapy documents.

    Scrapy's scraper would do this too, but takes no items once the spider has begun to close.
    """
    signal: object
    details: dict[str, Any] = {}
    try:
        item = await item_processor(crawler).process_item_async(item)
        signal = signals.item_scraped
        logger.debug("Scraped %s", item)
    except DropItem as drop:
        signal, details = signals.item_dropped, {"exception": drop}
        level = drop.log_level or crawler.settings["DEFAULT_DROPITEM_LOG_LEVEL"]
        logger.log(logging.getLevelName(level) if isinstance(level, str) else level, "Dropped: %s\n%s", drop, item)
    except Exception:
        signal, details = signals.item_error, {"failure": Failure()}  # type: ignore[no-untyped-call]
        logger.exception("Error processing %s", item)
    await crawler.signals.send_catch_log_async(signal, item=item, response=None, spider=crawler.spider, **details)
