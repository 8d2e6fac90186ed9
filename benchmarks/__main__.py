"""Time mainblock beside the usual tools, through every interface, start-up included.

mainblock runs with its default output and storage. Each line gives the CPU time of all processes for a page, the main
process's share of it, and the memory of the largest process.
"""

import argparse
import compileall
import platform
import sys
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from tempfile import TemporaryDirectory

PACKAGES = ("mainblock", "scrapy", "warcio", "trafilatura", "resiliparse", "psutil")


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _read_arguments(rows: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m benchmarks", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("corpus", type=Path, help="a folder with .warc.gz files in it or under it")
    add("--rows", type=lambda text: text.split(","), default=",".join(rows), help="the benchmarks to run")
    add("--pages", type=_count, default=2000, help="pages in a replay")
    add("--many-pages", type=_count, default=20_000, help="pages in the row `many`")
    add("--slow-on-many", action="store_true", help="time trafilatura on those too, which takes minutes")
    add("--site", type=Path, default="/usr/share/doc/python3.11/html", help="a folder of HTML pages to serve and crawl")
    add("--sites", type=Path, help="a folder with a folder of .warc.gz files for each site, for the row `sites`")
    add("--large-site", type=Path, default="/usr/share/doc/openjdk-17-jre-headless/api", help="for the row `one-site`")
    add("--site-pages", type=_count, default=5000, help="pages of that site")
    add("--files", type=_count, default=10, help="files in the row `extract`")
    add("--records", type=_count, default=100_000, help="records in the rows `export` and `views`")
    add("--repeat", type=_count, default=1, help="runs of each command, of which the median is shown")
    args = parser.parse_args()
    if unknown := set(args.rows) - set(rows):
        parser.error(f"unknown row {min(unknown)!r}; the rows are {', '.join(rows)}")
    return args


def main() -> None:
    try:
        versions = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    except PackageNotFoundError as error:
        sys.exit(f"{error.name} is not installed; run: pip install -e '.[bench]'")
    from benchmarks.measure import BenchmarkError, usable_cores
    from benchmarks.rendering import rendering
    from benchmarks.rows import HEADER, ROWS, Bench
    from benchmarks.sites import WHOLE_SITES
    from benchmarks.views import views

    known = ROWS | WHOLE_SITES | {"views": views, "render": rendering}
    args = vars(_read_arguments(list(known)))
    rows = [known[name] for name in args.pop("rows")]
    print(f"{usable_cores()} cores, {platform.machine()}, Python {platform.python_version()}, {versions}\n\n{HEADER}")
    # An installed package has its bytecode, as the baselines do; a fresh checkout may not.
    for package in ("crawler", "pipelines", "models", "benchmarks"):
        compileall.compile_dir(Path(__file__).parent.parent / package, quiet=1)
    failures = 0
    with TemporaryDirectory(prefix="mainblock-bench-") as work:
        bench = Bench(work=Path(work), **args)
        for row in rows:
            print(f"\n{row.__doc__}", flush=True)
            try:
                row(bench)
            except BenchmarkError as error:
                print(f"  failed: {error}", file=sys.stderr)
                failures += 1
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
