"""`scrapy extract URL|FILE`: one page, to standard output."""

import argparse
from functools import partial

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
        if opts.render and not args:  # in `--render URL`, the URL was taken for the option's value
            args, opts.render = [opts.render], "always"
        if len(args) != 1:
            raise UsageError("give one URL or HTML file, or - for standard input")
        one_page.extract(args[0], opts, self.settings, partial(self._fetch, opts.render or "auto"))

    def _fetch(self, render: str, url: str) -> one_page.Input:
        from mainblock.crawler.site.single import fetch_page

        page = fetch_page(url, self.settings, render)
        return one_page.Input(page.content(), page.url, page.content_type, page.fetched_at, page.robots_headers)
