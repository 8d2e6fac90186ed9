"""`scrapy forget NAME`: removes a crawl from the queue and the store."""

import argparse
import sys

from scrapy.commands import ScrapyCommand
from scrapy.exceptions import UsageError


class Command(ScrapyCommand):
    requires_project = True
    requires_crawler_process = False

    def syntax(self) -> str:
        return "[options] NAME"

    def short_desc(self) -> str:
        return "Remove a crawl from the queue, and its records from the store"

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.frontier.opening import forget_crawl
        from pipelines.outages import ServiceError

        if len(args) != 1:
            raise UsageError
        assert self.settings is not None
        try:
            print(f"Removed {args[0]} from {' and '.join(forget_crawl(self.settings, args[0]))}.")
        except ServiceError as error:
            print(f"error: {error}", file=sys.stderr)
            self.exitcode = 1
