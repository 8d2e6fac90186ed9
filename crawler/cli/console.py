"""The `mainblock` command. It is Scrapy's command line, with our own overview and a quicker start where it can."""

import argparse
import gc
import os
import pkgutil
import re
import sys
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any

from mainblock.crawler.cli.failures import exit_status, reject

_SETTINGS = "mainblock.crawler.settings"
_COMMANDS = "mainblock.crawler.commands"
_ARCHIVE_READER = "mainblock.crawler.archive.shelves"
_ORDER = ["crawl", "extract", "export", "changes", "report", "show", "status", "forget", "train", "evaluate"]
_OVERVIEW = """\
mainblock crawls sites or replays archives, finds the topic pages, and extracts their main content.

Usage
=====
  mainblock COMMAND [options]
  mainblock crawl site -a url=https://example.com/ -O pages.jsonl

Commands
========
{}

`mainblock COMMAND --help` has a command's options."""


def run() -> None:
    os.environ.setdefault("SCRAPY_SETTINGS_MODULE", _SETTINGS)
    first, *rest = sys.argv[1:] or ["--help"]
    if first in ("-h", "--help", "help"):
        if not rest:
            return print(_overview())
        sys.argv[1:] = [*rest, "--help"]
    elif first == "extract":
        from mainblock.crawler.cli import one_page

        _try_without_scrapy(rest, one_page.add_options, one_page.extract, one_page.is_file)
    elif first == "show":
        from mainblock.crawler.cli import one_url

        _try_without_scrapy(rest, one_url.add_options, one_url.show, lambda url: not url.startswith("-"))
    elif first == "crawl" and rest and not rest[0].startswith("-"):
        _get_ahead(rest)
    elif not first.startswith("-"):
        _require_known(first)
    from scrapy.cmdline import execute

    execute()


def _get_ahead(argv: list[str]) -> None:
    """Have the pool's processes load on the other cores, while this one loads Scrapy."""
    from mainblock.pipelines.pool.children import ANALYSIS, start_early, usable_cores

    gc.disable()  # imports make no garbage; `run_spider` turns it on again
    chosen = re.search(r"POOL_SIZE=(\d{1,3})\b", " ".join(argv))
    start_early(_ARCHIVE_READER, int(argv[0] == "warc"))
    start_early(ANALYSIS, (int(chosen[1]) if chosen else 0) or usable_cores())


def _commands_in(package: str) -> list[str]:
    return [module.name for module in pkgutil.iter_modules(import_module(package).__path__)]


def _require_known(name: str) -> None:
    """Scrapy's commands and those of its plugins work too, though the overview does not offer them."""
    if name in (ours := _commands_in(_COMMANDS)) or name in _commands_in("scrapy.commands"):
        return
    from difflib import get_close_matches
    from importlib.metadata import entry_points

    if os.environ["SCRAPY_SETTINGS_MODULE"] == _SETTINGS and name not in entry_points(group="scrapy.commands").names:
        nearest = get_close_matches(name.lower(), ours, 1)
        reject(f"unknown command {name!r}; " + (f"did you mean {nearest[0]}?" if nearest else "see mainblock --help"))


def _overview() -> str:
    names = sorted(_commands_in(_COMMANDS), key=lambda name: [*_ORDER, name].index(name))
    lines = (f"  {name:<10}{import_module(f'{_COMMANDS}.{name}').Command().short_desc()}" for name in names)
    return _OVERVIEW.format("\n".join(lines))


def _try_without_scrapy(
    argv: list[str],
    add_options: Callable[[argparse.ArgumentParser], None],
    work: Callable[[str, argparse.Namespace, Mapping[str, Any]], None],
    accepts: Callable[[str], bool],
) -> None:
    """Do a command of one argument, and exit. Importing Scrapy would take longer than all the rest of it.

    This returns if the command line has anything else, such as `--help` or an option of Scrapy's.
    """
    parser = argparse.ArgumentParser(add_help=False)
    parser.error = reject  # type: ignore[method-assign, assignment]
    parser.add_argument("-s", "--set", action="append", default=[])
    add_options(parser)
    opts, args = parser.parse_known_args(argv)
    if len(args) != 1 or not accepts(args[0]) or not all("=" in each for each in opts.set):
        return
    gc.disable()  # the process is about to end, and most of its objects come from imports
    settings = vars(import_module(os.environ["SCRAPY_SETTINGS_MODULE"])) | dict(each.split("=", 1) for each in opts.set)
    status = exit_status(lambda: work(args[0], opts, settings))
    gc.freeze()
    sys.exit(status)
