"""`scrapy report`: one HTML page on what the crawls in the store did."""

import argparse
from typing import TYPE_CHECKING

from mainblock.crawler.cli.store_reader import StoreReader

if TYPE_CHECKING:
    from mainblock.pipelines.export.crawls import StoredCrawls


class Command(StoreReader):
    def short_desc(self) -> str:
        return "Write an HTML page on the stored crawls, with each URL's outcome and text"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "-o", "-O", "--output", metavar="FILE", default="report.html", help="write FILE (default: report.html)"
        )

    def read(self, stored: StoredCrawls, opts: argparse.Namespace) -> str:
        from mainblock.pipelines.export.output import open_output
        from mainblock.pipelines.report.summary import write_report

        with open_output(opts.output) as file:
            urls = write_report(stored, file)
        return f"Wrote the report on {urls:,} URLs to {opts.output}."
