"""What `export` and `report` have in common: choosing stores and crawls, and failing in one line."""

import argparse
import os
import sys
from abc import abstractmethod
from typing import TYPE_CHECKING

from scrapy.commands import ScrapyCommand
from scrapy.exceptions import UsageError

if TYPE_CHECKING:
    from pipelines.export.source import Source


class StoreReader(ScrapyCommand):
    """It lives outside `commands`, where Scrapy would take it for one."""

    requires_crawler_process = False

    def syntax(self) -> str:
        return "[options] [CRAWL ...]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--crawl", action="append", default=[], metavar="NAME", help="only this crawl, like CRAWL (may be repeated)"
        )
        parser.add_argument(
            "--store",
            action="append",
            metavar="URL",
            help="read this store or SQLite file instead of STORE_URL; repeat it to merge several",
        )

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        # Scrapy imports every command at each start, so what only these two need is imported here.
        from pipelines.export.errors import ExportError
        from pipelines.export.source import open_source
        from pipelines.store import ServiceError

        assert self.settings is not None
        if unknown := [argument for argument in args if argument.startswith("-")]:
            raise UsageError(f"unknown option {unknown[0]}", print_help=False)
        try:
            with open_source(opts.store or [self.settings["STORE_URL"]], [*args, *opts.crawl]) as source:
                summary = self.read(source, opts)
        except BrokenPipeError:  # as after `| head`; Python would complain again when it flushes at exit
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            self.exitcode = 1
        except KeyboardInterrupt:
            self._fail("interrupted")
        except OSError as error:
            self._fail(f"cannot write {opts.output or 'the output'}: {error.strerror or error}")
        except (ExportError, ServiceError) as error:
            self._fail(str(error))
        else:
            for crawl in source.crawls:
                if not crawl.finished_at:
                    print(f"Warning: the crawl {crawl.name} has not finished, so this is part of it.", file=sys.stderr)
            print(summary, file=sys.stderr)

    @abstractmethod
    def read(self, source: "Source", opts: argparse.Namespace) -> str:
        """Do the command's work, and give its closing line."""

    def _fail(self, cause: str) -> None:
        print(f"Error: {cause}", file=sys.stderr)
        self.exitcode = 1
