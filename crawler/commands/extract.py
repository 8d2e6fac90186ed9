"""`scrapy extract URL|FILE`: one page, to standard output."""

import argparse

from scrapy.exceptions import UsageError

from mainblock.crawler.cli import one_page
from mainblock.crawler.cli.base import PlainCommand


class Command(PlainCommand):
    def syntax(self) -> str:
        return "[options] URL|FILE|-"

    def short_desc(self) -> str:
        return "Classify and extract one page, from a URL, a file or standard input (-)"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        one_page.add_options(parser)

    def work(self, args: list[str], opts: argparse.Namespace) -> None:
        if len(args) != 1:
            raise UsageError("give one URL or HTML file, or - for standard input")
        one_page.extract(args[0], opts, self.settings, self._fetch)

    def _fetch(self, url: str) -> one_page.Input:
        from mainblock.crawler.site.single import fetch_page

        page = fetch_page(url, self.settings)
        return one_page.Input(page.content(), page.url, page.content_type, page.fetched_at, page.robots_headers)
