"""`scrapy status`: each crawl's queue, workers and rate."""

import argparse
import json
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from scrapy.exceptions import UsageError

from mainblock.crawler.cli.base import PlainCommand
from mainblock.crawler.cli.failures import CommandError

if TYPE_CHECKING:
    from mainblock.crawler.frontier.backend import Status

COLUMNS = ("name", "state", "queued", "leased", "done", "failed", "workers", "rate")


class Command(PlainCommand):
    def syntax(self) -> str:
        return "[options] [NAME]"

    def short_desc(self) -> str:
        return "Show each crawl's queued, leased, done and failed work, its live workers and its rate"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--json", action="store_true", help="print a JSON list with an object for each crawl")

    def work(self, args: list[str], opts: argparse.Namespace) -> None:
        from mainblock.crawler.frontier.location import list_crawls

        if len(args) > 1:
            raise UsageError("name one crawl, or none for all")
        crawls = [_describe(*crawl) for crawl in list_crawls(self.settings).items() if crawl[0] in args or not args]
        if args and not crawls:
            raise CommandError(f"there is no crawl named {args[0]!r}")
        print(json.dumps(crawls, ensure_ascii=False, indent=2) if opts.json else _table(crawls))


def _describe(name: str, status: Status | None) -> dict[str, Any]:
    if status is None:
        return {**dict.fromkeys(COLUMNS), "name": name, "state": "not in this queue"}
    return {
        "name": name,
        "state": "finished" if status.finished else "running" if status.workers else "interrupted",
        **{column: getattr(status, column) for column in COLUMNS[2:-1]},
        "rate": round(status.rate, 1),
        "spider": status.current.spider,
        "started_at": _moment(status.started),
        "finished_at": _moment(status.finished) if status.finished else None,
    }


def _moment(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


def _table(crawls: list[dict[str, Any]]) -> str:
    if not crawls:
        return "There are no crawls."
    rows: list[tuple[str, ...]] = [("crawl", *COLUMNS[1:-1], "pages/s")]
    rows += [tuple("-" if crawl[column] is None else str(crawl[column]) for column in COLUMNS) for crawl in crawls]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(cell.ljust(widths[at]) if at < 2 else cell.rjust(widths[at]) for at, cell in enumerate(row))
        for row in rows
    )
