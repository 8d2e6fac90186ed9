"""`scrapy forget NAME`: removes a crawl from the queue and the store."""

import argparse

from scrapy.exceptions import UsageError

from mainblock.crawler.cli.base import PlainCommand


class Command(PlainCommand):
    def syntax(self) -> str:
        return "[options] NAME"

    def short_desc(self) -> str:
        return "Remove a crawl from the queue, and its records from the store"

    def work(self, args: list[str], opts: argparse.Namespace) -> None:
        from mainblock.crawler.frontier.location import forget_crawl

        if len(args) != 1:
            raise UsageError("name one crawl; `status` lists them")
        print(f"Removed {args[0]} from {' and '.join(forget_crawl(self.settings, args[0]))}.")
