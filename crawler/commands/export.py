"""`scrapy export`: records from the store to a file or a folder."""

import argparse
from collections import Counter
from typing import TYPE_CHECKING

from mainblock.crawler.cli.store_reader import StoreReader

if TYPE_CHECKING:
    from mainblock.pipelines.export.crawls import StoredCrawls


class Command(StoreReader):
    def short_desc(self) -> str:
        return "Write the stored records as JSON Lines, CSV, Excel, XML, Parquet, Markdown or chunks"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        output = parser.add_mutually_exclusive_group()
        output.add_argument(
            "-O",
            "--overwrite-output",
            dest="output",
            metavar="FILE",
            help="write FILE.jsonl, .csv, .xlsx, .xml or .parquet, FILE:FORMAT, or Markdown files in FOLDER/ "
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
        parser.add_argument(
            "--chunks",
            type=_chunk_size,
            metavar="N",
            help="cut records along headings into rows of at most N characters",
        )

    def read(self, stored: StoredCrawls, opts: argparse.Namespace) -> str:
        from mainblock.crawler.site.urls import clean_url
        from mainblock.pipelines.export.chunks import Chunk
        from mainblock.pipelines.export.filters import read_filter
        from mainblock.pipelines.export.job import cut_records, select_records, write_records

        output, append = opts.output or opts.append_to or "-", bool(opts.append_to)
        dates = (opts.since, opts.until, opts.fetched_since, opts.fetched_until)
        wanted = read_filter(opts.host, opts.kind, opts.language, *dates)
        counts: Counter[str] = Counter()
        records = select_records(stored, wanted, counts, join=opts.join_pages, dedupe=opts.dedupe, identify=clean_url)
        if opts.chunks:
            write_records(cut_records(records, opts.chunks, counts), output, append, self.settings, Chunk)
        else:
            write_records(records, output, append, self.settings)
        return (
            "Wrote "
            + (f"{counts['chunks']:,} chunks of " if opts.chunks else "")
            + f"{counts['records']:,} records to {'standard output' if output == '-' else output}."
            + (f" Records without text: {counts['without text']:,}." if counts["without text"] else "")
            + (f" Later pages joined to their first: {counts['joined']:,}." if opts.join_pages else "")
            + (f" Near-duplicates dropped: {counts['duplicates']:,}." if opts.dedupe else "")
        )


def _chunk_size(text: str) -> int:
    from mainblock.pipelines.export.cutting import SMALLEST

    if not text.isdecimal() or int(text) < SMALLEST:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of characters from {SMALLEST} up, such as 2000")
    return int(text)
