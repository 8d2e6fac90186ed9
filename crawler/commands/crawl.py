"""Scrapy's `crawl`, with a quiet log and one line for bad input."""

import argparse
import asyncio
import gc
import logging
import sys
import warnings

from scrapy import Spider
from scrapy.commands import crawl
from scrapy.settings import SETTINGS_PRIORITIES


class Command(crawl.Command):
    def short_desc(self) -> str:
        return "Crawl a site (site -a url=URL) or replay archives (warc -a path=PATH)"

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        super().process_options(args, opts)
        assert self.settings is not None
        if (self.settings.getpriority("LOG_LEVEL") or 0) <= SETTINGS_PRIORITIES["project"]:
            # Scrapy's account of its own components and stats is for those who ask for a log level.
            self.settings.set("LOG_LEVELS", {"scrapy": "WARNING", **self.settings.getdict("LOG_LEVELS")}, "project")

    def _run_crawler(self, spidercls: type[Spider] | str, opts: argparse.Namespace) -> None:
        from models.errors import ModelError
        from pipelines.components import ERROR_STAT
        from pipelines.options import OptionError
        from pipelines.outages import ServiceError

        assert self.crawler_process is not None and self.settings is not None
        if spidercls not in (known := self.crawler_process.spider_loader.list()):
            return self._fail(f"unknown spider {spidercls!r}; use {' or '.join(sorted(known))}")
        crawler = self.crawler_process.create_crawler(spidercls)
        crawling = self.crawler_process.crawl(crawler, **opts.spargs)
        _quieten_twisted()
        gc.freeze()  # what is imported stays for good, and need not be scanned again and again
        gc.set_threshold(10_000)
        self.crawler_process.start()
        error = crawling.exception() if isinstance(crawling, asyncio.Task) and _has_ended(crawling) else None
        if isinstance(error, OptionError | ModelError | ServiceError):
            return self._fail(str(error))
        if error:
            raise error
        cause = crawler.stats.get_value(ERROR_STAT)
        if cause and (self.settings.get("LOG_FILE") or not self.settings.getbool("LOG_ENABLED")):
            print(f"error: {cause}", file=sys.stderr)
        if cause or self.crawler_process.bootstrap_failed or crawler.stats.get_value("finish_reason_error"):
            self.exitcode = 1

    def _fail(self, cause: str) -> None:
        assert self.settings is not None
        if self.settings.get("LOG_FILE"):
            logging.getLogger("mainblock").error("%s", cause)
        print(f"error: {cause}", file=sys.stderr)
        self.exitcode = 2


def _quieten_twisted() -> None:
    """It greets some bad certificates with a traceback, twice, though the page's failure already names the cause."""
    from twisted.logger import globalLogBeginner

    with warnings.catch_warnings():
        globalLogBeginner.beginLoggingTo([], discardBuffer=True, redirectStandardIO=False)
    logging.getLogger("twisted").addFilter(lambda record: "while verifying certificate" not in record.getMessage())


def _has_ended(task: asyncio.Task[None]) -> bool:
    return task.done() and not task.cancelled()
