"""The base of our commands."""

import argparse
import logging
from abc import abstractmethod
from pathlib import Path

from scrapy.commands import ScrapyCommand
from scrapy.settings import Settings

from mainblock.crawler.cli.failures import exit_status, reject


class PlainCommand(ScrapyCommand):
    """Fails in one line, as `crawler.cli.failures` has it.

    Scrapy imports every command at each start, so a command imports what it alone needs inside `work`.
    """

    requires_crawler_process = False
    settings: Settings

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.error = reject  # type: ignore[method-assign, assignment]
        parser.usage = str(parser.usage).replace("scrapy", "mainblock", 1)

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        """Scrapy sets up its log before `run`, and meets a wrong level or file there with a traceback."""
        super().process_options(args, opts)
        if isinstance(level := self.settings["LOG_LEVEL"], str):
            if level.upper() not in logging.getLevelNamesMapping():
                reject(f"unknown log level {level!r}; use DEBUG, INFO, WARNING or ERROR")
            self.settings.set("LOG_LEVEL", level.upper(), self.settings.getpriority("LOG_LEVEL") or 0)
        if (file := self.settings["LOG_FILE"]) and not Path(file).parent.is_dir():
            reject(f"the log file {file} has no folder to be written in")

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if unknown := [argument for argument in args if argument.startswith("-") and argument != "-"]:
            reject(f"unknown option {unknown[0]}")
        self.exitcode = exit_status(lambda: self.work(args, opts)) or self.exitcode

    @abstractmethod
    def work(self, args: list[str], opts: argparse.Namespace) -> None:
        """Do the job, or raise an error whose message is for users. `UsageError(cause)` is one."""
