"""`mainblock show URL`: what became of one URL."""

import argparse

from scrapy.exceptions import UsageError

from mainblock.crawler.cli.base import PlainCommand


class Command(PlainCommand):
    def syntax(self) -> str:
        return "[options] URL"

    def short_desc(self) -> str:
        return "Show what became of one URL: its outcome, how it was reached, and its record"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        from mainblock.crawler.cli import one_url

        super().add_options(parser)
        one_url.add_options(parser)

    def work(self, args: list[str], opts: argparse.Namespace) -> None:
        from mainblock.crawler.cli import one_url

        if len(args) != 1:
            raise UsageError("give one URL, in quotes if it has a & or a space")
        one_url.show(args[0], opts, self.settings)
