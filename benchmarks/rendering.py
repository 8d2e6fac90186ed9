"""The row `render`: what it is worth to know which pages need a browser. It needs the dev extra."""

from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks.measure import BenchmarkError, Usage, measure
from benchmarks.rows import MAINBLOCK, NO_DELAYS, Bench

PAGES = 100


def rendering(bench: Bench) -> None:
    """A made site on which one page in ten needs its scripts, delays off"""
    auto, always = (bench.run(f"render={mode}", partial(_crawl, mode)) for mode in ("auto", "always"))
    print(f"  auto is {auto.rate / always.rate:.1f} times as fast")


def _crawl(mode: str, folder: Path) -> tuple[int, Usage]:
    from tests.support.scripted import mixed_site
    from tests.support.sites import Site

    with closing(Site(mixed_site(PAGES))) as site:
        arguments = ["-a", f"url={site.url}", "-a", f"render={mode}", "-O", "pages.jsonl", "-L", "INFO"]
        usage = measure([MAINBLOCK, "crawl", "site", *arguments, *NO_DELAYS], folder)
    if (records := len((folder / "pages.jsonl").read_bytes().splitlines())) != PAGES:
        raise BenchmarkError(f"render={mode} gave {records} of {PAGES} records")
    rendered = PAGES // 10 if mode == "auto" else PAGES + 1
    if f"'pages/rendered': {rendered}," not in (folder / "stderr").read_text():
        raise BenchmarkError(f"render={mode} did not render exactly {rendered} pages")
    return PAGES, usage
