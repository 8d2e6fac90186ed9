"""Runs one spider to its end in this process, with a quiet log."""

import asyncio
import gc
import logging
import warnings

from scrapy import Spider
from scrapy.crawler import Crawler, CrawlerProcessBase
from scrapy.settings import SETTINGS_PRIORITIES, Settings


def is_log_level_chosen(settings: Settings) -> bool:
    return (settings.getpriority("LOG_LEVEL") or 0) > SETTINGS_PRIORITIES["project"]


def run_spider(process: CrawlerProcessBase, spider: type[Spider] | str, arguments: dict[str, str]) -> Crawler:
    """Raises the error that kept the spider from starting. One that ended it later is in the stats."""
    crawler = process.create_crawler(spider)
    crawling = process.crawl(crawler, **arguments)
    _quieten_twisted()
    gc.freeze()  # what is imported stays for good, and need not be scanned again and again
    gc.set_threshold(10_000)
    gc.enable()
    process.start()
    gc.freeze()  # spares the exit a last scan
    if isinstance(crawling, asyncio.Task) and crawling.done() and not crawling.cancelled():
        crawling.result()
    return crawler


def _quieten_twisted() -> None:
    """It greets some bad certificates with a traceback, twice, though the page's failure already names the cause."""
    from twisted.logger import globalLogBeginner

    with warnings.catch_warnings():
        globalLogBeginner.beginLoggingTo([], discardBuffer=True, redirectStandardIO=False)
    logging.getLogger("twisted").addFilter(lambda record: "while verifying certificate" not in record.getMessage())
