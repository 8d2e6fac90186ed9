"""`scrapy export`: records from the store to a file or a folder."""

import argparse
from collections import Counter
from typing import TYPE_CHECKING

from mainblock.crawler.cli.store_reader import StoreReader

if TYPE_CHECKING:
    from mainblock.pipelines.export.crawls import StoredCrawls


class Command(StoreReader):
    def short_desc(self) -> str:
        return "Write the stored records as JSON Lines, CSV, XML, Parquet or Markdown files"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        output = parser.add_mutually_exclusive_group()
        output.add_argument(
            "-O",
            "--overwrite-output",
            dest="output",
            metavar="FILE",
            help="write FILE.jsonl, .csv, .xml or .parquet, FILE:FORMAT, or Markdown files in FOLDER/ "
            "(default: JSON Lines on standard output)",
        )
        output.add_argument(
            "-o", "--output", dest="append_to", metavar="FILE", help="like -O, but append to JSON Lines or CSV"
        )
        lists = parser.add_argument_group("Filters", "each may be repeated, or take a list with commas")
        lists.add_argument("--host", action="append", default=[], help="this host and its subdomains")
        lists.add_argument("--kind", action="append", default=[], help="article, forum, table, list or document")
        lists.add_argument("--language", action="append", default=[], metavar="CODE", help="such as zh or en")
        dates = parser.add_argument_group("Dates", "such as 2025, 2025-03 or 2025-03-18")
        dates.add_argument("--since", metavar="DATE", help="published then or later; leaves out undated records")
        dates.add_argument("--until", metavar="DATE", help="published then or earlier; leaves out undated records")
        dates.add_argument("--fetched-since", metavar="DATE", help="fetched then or later (UTC)")
        dates.add_argument("--fetched-until", metavar="DATE", help="fetched then or earlier (UTC)")
        parser.add_argument("--dedupe", action="store_true", help="of near-duplicates, keep the first published")
        parser.add_argument(
            "--join-pages", action="store_true", help="make one record of an article or thread of several pages"
        )

    def read(self, stored: "StoredCrawls", opts: argparse.Namespace) -> str:
        from mainblock.crawler.site.urls import clean_url
        from mainblock.pipelines.export.filters import read_filter
        from mainblock.pipelines.export.job import select_records, write_records

        opts.output = opts.output or opts.append_to
        dates = (opts.since, opts.until, opts.fetched_since, opts.fetched_until)
        wanted = read_filter(opts.host, opts.kind, opts.language, *dates)
        counts: Counter[str] = Counter()
        records = select_records(stored, wanted, counts, join=opts.join_pages, dedupe=opts.dedupe, identify=clean_url)
        write_records(records, opts.output or "-", bool(opts.append_to), self.settings)
        return (
            f"Wrote {counts['records']:,} records to {opts.output or 'standard output'}."
            + (f" Later pages joined to their first: {counts['joined']:,}." if opts.join_pages else "")
            + (f" Near-duplicates dropped: {counts['duplicates']:,}." if opts.dedupe else "")
        )
