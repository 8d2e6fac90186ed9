"""Scrapy's `crawl`, with a quiet log and one line for bad input."""

import argparse
import logging
from functools import partial
from typing import Any

from scrapy.commands import crawl
from scrapy.exceptions import UsageError

from mainblock.crawler.cli.base import PlainCommand
from mainblock.crawler.cli.failures import NOT_DONE, CommandError
from mainblock.crawler.cli.launch import is_log_level_chosen, run_spider

_SPIDERS = "mainblock.crawler.spiders"
_OWN_SPIDERS = ("site", "warc", "files")


class Command(PlainCommand, crawl.Command):
    requires_crawler_process = True

    def syntax(self) -> str:
        return "SPIDER -a NAME=VALUE ... [-O FILE] [options]"

    def short_desc(self) -> str:
        return "Crawl a site, or replay archives or saved pages, into the store and a file"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.print_help = partial(self._print_help, parser)  # type: ignore[method-assign]

    def _print_help(self, parser: argparse.ArgumentParser, file: Any = None) -> None:
        from mainblock.crawler.cli.spider_help import describe_spiders

        print(parser.format_help(), describe_spiders(self.settings), sep="\n", file=file)

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        super().process_options(args, opts)
        if self.settings.getlist("SPIDER_MODULES") == [_SPIDERS] and args and args[0] in _OWN_SPIDERS:
            self.settings.set("SPIDER_MODULES", [f"{_SPIDERS}.{args[0]}"], "project")  # or all of them are imported
        if not is_log_level_chosen(self.settings):
            # Scrapy's account of its own components and stats is for those who ask for a log level.
            self.settings.set("LOG_LEVELS", {"scrapy": "WARNING", **self.settings.getdict("LOG_LEVELS")}, "project")

    def work(self, args: list[str], opts: argparse.Namespace) -> None:
        from mainblock.pipelines.stopping import abort_cause

        process, has_log_file = self.crawler_process, bool(self.settings.get("LOG_FILE"))
        assert process
        if len(args) != 1:
            raise UsageError("name one spider, as in: crawl site -a url=URL, or: crawl warc -a path=PATH")
        if args[0] not in (known := process.spider_loader.list()):
            raise UsageError(f"unknown spider {args[0]!r}; use {' or '.join(sorted(known))}")
        try:
            crawler = run_spider(process, args[0], opts.spargs)
        except Exception as error:
            if has_log_file:
                logging.getLogger("mainblock").error("%s", error)
            raise
        cause = abort_cause(crawler)
        if cause and (has_log_file or not self.settings.getbool("LOG_ENABLED")):
            raise CommandError(cause)  # otherwise the log has said it already
        if cause or process.bootstrap_failed or crawler.stats.get_value("finish_reason_error"):
            self.exitcode = NOT_DONE
