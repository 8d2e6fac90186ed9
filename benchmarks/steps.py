"""Split a replay's CPU time by step: python -m benchmarks.steps FOLDER

A profiler would inflate the steps that make many small calls, so only the steps themselves are timed: each function
that the analysis and the building of the record call in other modules.
"""

import inspect
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from types import ModuleType
from typing import Any

from threadpoolctl import threadpool_limits

import mainblock.pipelines.analysis
import mainblock.pipelines.render.record
import mainblock.pipelines.results
from mainblock.crawler.archive import Capture, decode_body, find_archives, read_archive
from mainblock.models.errors import PageError
from mainblock.models.page import document
from mainblock.models.weights import load_models
from mainblock.pipelines.items import FetchedPage
from mainblock.pipelines.options import Options
from mainblock.pipelines.results import Question

MIN_SHARE = 0.01


class Timer:
    """Counts each step's own time, without that of the timed steps inside it."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)
        self._inner = 0.0

    def timed(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            outer, self._inner, start = self._inner, 0.0, time.process_time()
            try:
                return function(*args, **kwargs)
            finally:
                spent = time.process_time() - start
                self.seconds[name] += spent - self._inner
                self._inner = outer + spent

        return call

    def watch(self, module: ModuleType) -> None:
        for name, value in list(vars(module).items()):
            home = getattr(value, "__module__", "")
            if (
                inspect.isfunction(value)
                and home.startswith(("mainblock.models", "mainblock.pipelines"))
                and home != module.__name__
            ):
                setattr(module, name, self.timed(name, value))


def main(folder: str) -> None:
    timer, options, pages = Timer(), Options(), 0
    load_models(options.model_dir)
    for module in (mainblock.pipelines.results, mainblock.pipelines.analysis, mainblock.pipelines.render.record):
        timer.watch(module)
    # A pool's task imports this only when it runs, so it is timed at its home.
    document.parse = timer.timed("parse", document.parse)
    read, decode = timer.timed("read_archive", next), timer.timed("decode_body", decode_body)
    analyse = timer.timed("JSON and the rest", mainblock.pipelines.results.analyse_pages)
    for path in find_archives(folder):
        captures = read_archive(path)
        while capture := read(captures, None):
            if isinstance(capture, Capture) and capture.body:
                pages += 1
                try:
                    body = decode(capture.body, capture.content_encoding, capture.chunked)
                    analyse(options, "", [Question(FetchedPage(capture.url, body, capture.content_type))])
                except PageError as error:
                    print(f"{capture.url}: {error}", file=sys.stderr)
    total = sum(timer.seconds.values())
    large = {name: spent for name, spent in timer.seconds.items() if spent >= MIN_SHARE * total}
    ranked = sorted(large.items(), key=lambda step: -step[1])
    for name, spent in [*ranked, ("smaller steps", total - sum(large.values())), (f"all, for {pages:,} pages", total)]:
        print(f"  {name:32}{spent / pages * 1000:8.2f} ms{spent / total:6.0%}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*sys.argv[1:])
