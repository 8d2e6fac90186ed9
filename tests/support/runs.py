"""Runs mainblock as a user does, in a folder of its own."""

import json
import os
import re
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from mainblock.pipelines.store import open_store

CHECKOUT = Path(__file__).parents[2]
QUICK = {"DOWNLOAD_DELAY": 0, "POOL_SIZE": 1}


def environment(**extra):
    kept = {name: value for name, value in os.environ.items() if not re.search("(?i)_proxy$|^MAINBLOCK_", name)}
    return {**kept, "PYTHONPATH": str(CHECKOUT), **extra}


class Run:
    def __init__(self, folder, arguments, env):
        self._output, self._log = tempfile.TemporaryFile(), tempfile.TemporaryFile()  # noqa: SIM115
        command = [sys.executable, "-c", "from mainblock import main; main()", *map(str, arguments)]
        self.process = subprocess.Popen(command, cwd=folder, env=env, stdout=self._output, stderr=self._log)

    @property
    def output(self):
        return os.pread(self._output.fileno(), 2**26, 0).decode()

    @property
    def log(self):
        return os.pread(self._log.fileno(), 2**26, 0).decode()

    def wait(self, status=0, seconds=300):
        """Expect an exit status, or with None any but 0."""
        found = self.process.wait(seconds)
        assert found == status or (status is None and found != 0), f"status {found}:\n{self.log}"
        assert "Traceback" not in self.log, self.log
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()


class User:
    """Keywords in capitals are settings, and the others are spider arguments."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.env = environment()
        self._runs = []

    def start(self, *arguments, **options):
        named = [
            word for name, value in options.items() for word in ("-s" if name.isupper() else "-a", f"{name}={value}")
        ]
        self._runs.append(Run(self.folder, [*arguments, *named], self.env))
        return self._runs[-1]

    def run(self, *arguments, status=0, **options):
        return self.start(*arguments, **options).wait(status)

    def start_crawl(self, *arguments, **options):
        return self.start("crawl", "warc" if "path" in options else "site", *arguments, **{**QUICK, **options})

    def crawl(self, *arguments, status=0, **options):
        return self.start_crawl(*arguments, **options).wait(status)

    def status(self, **settings):
        return json.loads(self.run("status", "--json", **settings).output)

    def records(self, name="pages.jsonl"):
        return [json.loads(line) for line in (self.folder / name).read_bytes().splitlines()]

    def paths(self, name="pages.jsonl"):
        return sorted(path_of(record["url"]) for record in self.records(name))

    def rows(self, store="mainblock.db"):
        with closing(open_store(store if "://" in store else str(self.folder / store))) as opened:
            return [page for crawl in opened.crawls() for page in opened.pages(crawl.name)]

    def stored(self, store="mainblock.db"):
        return {path_of(page.url): page for page in self.rows(store)}

    def close(self):
        for run in self._runs:
            run.kill()


def path_of(url):
    return "/" + url.split("/", 3)[3] if "://" in url else url
