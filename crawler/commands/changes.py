"""`scrapy changes`: the pages that are new, changed or removed."""

import argparse
from collections import Counter
from typing import TYPE_CHECKING

from mainblock.crawler.cli.store_reader import StoreReader

if TYPE_CHECKING:
    from mainblock.pipelines.export.crawls import StoredCrawls


class Command(StoreReader):
    if_unfinished = "so only --since shows what its latest pass has found"

    def short_desc(self) -> str:
        return "Write what is new, changed or removed since the pass before, as a page, a feed or a table"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        output = parser.add_mutually_exclusive_group()
        output.add_argument(
            "-O",
            "--overwrite-output",
            dest="output",
            metavar="FILE",
            help="write FILE.html, .atom, .csv, .xlsx or .jsonl, or FILE:FORMAT "
            "(default: JSON Lines on standard output)",
        )
        output.add_argument(
            "-o", "--output", dest="append_to", metavar="FILE", help="like -O, but append to JSON Lines or CSV"
        )
        parser.add_argument(
            "--since", metavar="DATE", help="all that was seen from then on, such as 2025-03 or 2025-03-18 (UTC)"
        )

    def read(self, stored: StoredCrawls, opts: argparse.Namespace) -> str:
        from mainblock.pipelines.changes.job import read_since, select_changes, write_changes
        from mainblock.pipelines.changes.rows import CHANGES

        since, output = read_since(opts.since), opts.output or opts.append_to or "-"
        counts = Counter[str]()
        changes = select_changes(stored, since, counts)
        write_changes(changes, stored, since, output, bool(opts.append_to), self.settings)
        found = ", ".join(f"{counts[change]:,} {change}" for change in CHANGES)
        return f"Wrote the changes to {'standard output' if output == '-' else output}: {found}."
