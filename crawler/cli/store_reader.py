"""What `export` and `report` have in common: choosing stores and crawls."""

import argparse
import sys
from abc import abstractmethod
from typing import TYPE_CHECKING

from mainblock.crawler.cli.base import PlainCommand
from mainblock.crawler.cli.store_options import add_store_options

if TYPE_CHECKING:
    from mainblock.pipelines.export.crawls import StoredCrawls


class StoreReader(PlainCommand):
    if_unfinished = "so this is part of it"

    def syntax(self) -> str:
        return "[options] [CRAWL ...]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        add_store_options(parser)

    def work(self, args: list[str], opts: argparse.Namespace) -> None:
        from mainblock.pipelines.export.crawls import open_crawls

        with open_crawls(opts.store or [self.settings["STORE_URL"]], [*args, *opts.crawl]) as stored:
            summary = self.read(stored, opts)
        for crawl in stored.crawls:
            if not crawl.finished_at:
                print(f"Warning: the crawl {crawl.name} has not finished, {self.if_unfinished}.", file=sys.stderr)
        print(summary, file=sys.stderr)

    @abstractmethod
    def read(self, stored: StoredCrawls, opts: argparse.Namespace) -> str:
        """Do the command's work, and give its closing line."""
