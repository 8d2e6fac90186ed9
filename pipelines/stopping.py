"""Ends a crawl from inside it."""

import asyncio
import logging

from scrapy.crawler import Crawler

logger = logging.getLogger("mainblock")

_ERROR_STAT = "mainblock/error"
_closings: set[asyncio.Task[None]] = set()


def abort(crawler: Crawler, cause: object) -> None:
    """End the crawl with a non-zero status. Only the first cause is told, since the rest follow from it."""
    if abort_cause(crawler) is None:
        crawler.stats.set_value(_ERROR_STAT, str(cause))
        logger.error("%s", cause)
        close_soon(crawler, "error")


def abort_cause(crawler: Crawler) -> str | None:
    """Why the crawl was aborted, if it was."""
    cause: str | None = crawler.stats.get_value(_ERROR_STAT)
    return cause


def close_soon(crawler: Crawler, reason: str) -> None:
    """Start closing without waiting for it. Closing waits for the pages in hand, and the caller may hold one."""
    closing = crawler.engine.close_spider_async(reason=reason, error=reason == "error")
    _closings.add(task := asyncio.create_task(closing))
    task.add_done_callback(_closings.discard)
