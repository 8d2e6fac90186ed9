"""One function for each interface. Each runs mainblock and its baselines in turn, and prints what it finds."""

import shutil
import sqlite3
import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp

from benchmarks import inputs
from benchmarks.measure import BenchmarkError, Usage, measure

MAINBLOCK = str(Path(sys.executable).with_name("mainblock"))
MODULE = (sys.executable, "-m")
NO_DELAYS = ("-s", "DOWNLOAD_DELAY=0", "-s", "CONCURRENT_REQUESTS_PER_DOMAIN=16")
_LOOP_PAGES = 500
HEADER = f"{'':34}{'pages':>8}{'seconds':>9}{'pages/s':>9}{'CPU ms':>8}{'main':>6}{'peak MB':>9}"


@dataclass(frozen=True)
class Run:
    pages: int
    usage: Usage
    folder: Path

    @property
    def rate(self) -> float:
        return self.pages / self.usage.seconds


@dataclass
class Bench:
    """The inputs, and the runs that several rows share. Each is made when it is first needed."""

    corpus: Path
    work: Path
    site: Path
    sites: Path | None
    large_site: Path
    site_pages: int
    pages: int
    many_pages: int
    records: int
    files: int
    repeat: int
    slow_on_many: bool

    @cached_property
    def places(self) -> list[inputs.Place]:
        return inputs.find_pages(self.corpus)

    def archives(self, pages: int) -> Path:
        if not (folder := self.work / f"archives-{pages}").exists():
            inputs.write_archives(self.places, pages, folder)
        return folder

    def run(self, name: str, once: Callable[[Path], tuple[int, Usage]]) -> Run:
        """Print and return the median of several runs, each in a new folder."""
        folders = [Path(mkdtemp(dir=self.work)) for _ in range(self.repeat)]
        runs = sorted((Run(*once(folder), folder) for folder in folders), key=lambda run: run.rate)
        run = runs[(len(runs) - 1) // 2]
        usage = run.usage
        print(
            f"  {name:32}{run.pages:8,}{usage.seconds:9.2f}{run.rate:9.1f}{usage.cpu_seconds / run.pages * 1000:8.2f}"
            f"{usage.main_cpu_seconds / usage.cpu_seconds:6.0%}{usage.peak_bytes / 1e6:9.0f}",
            flush=True,
        )
        return run

    def replay(self, name: str, path: Path, pages: int, spider: str = "warc", *more: str) -> Run:
        def once(folder: Path) -> tuple[int, Usage]:
            usage = measure([MAINBLOCK, "crawl", spider, *more, "-a", f"path={path}", "-O", "pages.jsonl"], folder)
            _require(pages, _count_analysed(folder), "pages analysed by mainblock", slack=0.01)
            (folder / "pages.jsonl").unlink()
            return pages, usage

        return self.run(name, once)

    def replay_peer(self, peer: str, pages: int, archives: Path | None = None) -> Run:
        command = [*MODULE, "benchmarks.peers", peer, str(archives or self.archives(pages)), "-o", "pages.jsonl"]

        def once(folder: Path) -> tuple[int, Usage]:
            usage = measure(command, folder)
            _require(pages, _take_lines(folder / "pages.jsonl"), f"records from {peer}")
            return pages, usage

        return self.run(f"warcio + {peer}", once)

    def crawl(self, name: str, command: Callable[[str], Sequence[str]]) -> Run:
        def once(folder: Path) -> tuple[int, Usage]:
            with inputs.serve_site(self.site) as site:
                usage = measure(command(site.url), folder)
            if not _take_lines(folder / "pages.jsonl"):
                raise BenchmarkError(f"{name} wrote no records of {self.site}")
            return len(site.served), usage

        return self.run(name, once)

    @cached_property
    def ours(self) -> Run:
        return self.replay("mainblock", self.archives(self.pages), self.pages)

    @cached_property
    def trafilatura(self) -> Run:
        return self.replay_peer("trafilatura", self.pages)

    @cached_property
    def embedded(self) -> Run:
        return self.crawl("mainblock", crawl_command)


def warc(bench: Bench) -> None:
    """Replay archives"""
    _compare_replays(bench, bench.ours, bench.trafilatura)


def many(bench: Bench) -> None:
    """Replay more pages"""
    few = bench.ours
    ours = bench.replay("mainblock", bench.archives(bench.many_pages), bench.many_pages)
    slow = bench.replay_peer("trafilatura", bench.many_pages) if bench.slow_on_many else bench.trafilatura
    _compare_replays(bench, ours, slow)
    finding(f"peak memory against {few.pages:,} pages", ours.usage.peak_bytes / few.usage.peak_bytes)


def one_file(bench: Bench) -> None:
    """Replay one large file"""
    small_files, path = bench.ours, bench.work / "one.warc.gz"
    inputs.join_archives(bench.archives(bench.pages), path)
    finding(
        "rate against many small files", bench.replay("mainblock, one file", path, bench.pages).rate / small_files.rate
    )


def site(bench: Bench) -> None:
    """Crawl a site on loopback, delays off"""
    ours = bench.embedded
    peer = bench.crawl("CrawlSpider + trafilatura", lambda url: [*MODULE, "benchmarks.crawlspider", url, "pages.jsonl"])
    finding("rate against CrawlSpider, which uses one core", ours.rate / peer.rate)
    finding("its CPU time for a page against ours", cpu_a_page(peer) / cpu_a_page(ours))


def redis(bench: Bench) -> None:
    """Crawl the site with the queue in Redis"""
    embedded = bench.embedded
    with inputs.serve_redis(bench.work) as redis_url:
        shared = bench.crawl("mainblock, Redis", lambda url: [*crawl_command(url), "-s", f"REDIS_URL={redis_url}"])
    _require(embedded.pages, shared.pages, "pages crawled through Redis")
    finding("rate against the embedded queue", shared.rate / embedded.rate)


def extract(bench: Bench) -> None:
    """Extract one file, with a new process for each"""
    files = [bench.work / f"page-{number}.html" for number in range(min(bench.files, len(bench.places)))]
    for path, place in zip(files, bench.places, strict=False):
        with inputs.open_record(place) as record:
            path.write_bytes(record.content_stream().read())
    peer = [str(Path(sys.executable).with_name("trafilatura")), "--with-metadata", "--json"]
    ours = bench.run(
        "mainblock extract", lambda at: _total([measure([MAINBLOCK, "extract", str(f)], at) for f in files])
    )
    theirs = bench.run("trafilatura", lambda at: _total([measure(peer, at, stdin=path) for path in files]))
    finding("rate against trafilatura's command line", ours.rate / theirs.rate)


def loop(bench: Bench) -> None:
    """Call extract() in a Python loop"""
    pages = min(bench.pages, _LOOP_PAGES)
    ours, theirs = (
        bench.run(
            name,
            lambda at, name=name: (pages, measure([*MODULE, "benchmarks.loop", name, str(bench.archives(pages))], at)),
        )
        for name in ("mainblock", "trafilatura")
    )
    finding("rate against trafilatura, with metadata", ours.rate / theirs.rate)


def export(bench: Bench) -> None:
    """Export a store as JSON Lines"""
    store = bench.work / "export.db"
    shutil.copy(bench.ours.folder / "mainblock.db", store)

    def once(folder: Path) -> tuple[int, Usage]:
        usage = measure([MAINBLOCK, "export", "-s", f"STORE_URL=sqlite:///{store}", "-O", "pages.jsonl"], folder)
        _require(stored, _take_lines(folder / "pages.jsonl"), "exported records")
        return stored, usage

    runs = []
    for size in (bench.records // 10, bench.records):
        stored = _fill_store(store, size)
        runs.append(bench.run("mainblock export", once))
    store.unlink()
    finding(f"peak memory against {runs[0].pages:,} records", runs[1].usage.peak_bytes / runs[0].usage.peak_bytes)


def steps(bench: Bench) -> None:
    """CPU time by step, in one process"""
    measure([*MODULE, "benchmarks.steps", str(bench.archives(bench.pages))], bench.work)
    print((bench.work / "stdout").read_text(), end="")


ROWS = {
    row.__name__.replace("_", "-"): row for row in (warc, many, one_file, site, redis, extract, loop, export, steps)
}


def _compare_replays(bench: Bench, ours: Run, slow: Run) -> None:
    fast = bench.replay_peer("resiliparse", ours.pages)
    timed_on = "" if slow.pages == ours.pages else f", timed on {slow.pages:,} pages only, where start-up weighs more"
    finding(f"rate against trafilatura{timed_on}", ours.rate / slow.rate)
    finding("rate against resiliparse", ours.rate / fast.rate)


def crawl_command(url: str) -> list[str]:
    return [MAINBLOCK, "crawl", "site", "-a", f"url={url}", "-O", "pages.jsonl", *NO_DELAYS]


def finding(what: str, ratio: float) -> None:
    print(f"  => {ratio:.2f} x  {what}", flush=True)


def cpu_a_page(run: Run) -> float:
    return run.usage.cpu_seconds / run.pages


def _total(usages: list[Usage]) -> tuple[int, Usage]:
    return len(usages), Usage(
        seconds=sum(usage.seconds for usage in usages),
        cpu_seconds=sum(usage.cpu_seconds for usage in usages),
        main_cpu_seconds=sum(usage.main_cpu_seconds for usage in usages),
        peak_bytes=max(usage.peak_bytes for usage in usages),
    )


def _require(expected: int, found: int, what: str, slack: float = 0) -> None:
    """A run that skipped its work would look fast."""
    if abs(found - expected) > slack * expected:
        raise BenchmarkError(f"expected {expected:,} {what}, but found {found:,}")


def _take_lines(path: Path) -> int:
    """Count an output's records, and free its space."""
    with path.open("rb") as lines:
        count = sum(1 for _ in lines)
    path.unlink()
    return count


def _count_analysed(folder: Path) -> int:
    with closing(sqlite3.connect(folder / "mainblock.db")) as store:
        return int(store.execute("SELECT COUNT(*) FROM pages WHERE is_topic IS NOT NULL").fetchone()[0])


def _fill_store(path: Path, records: int) -> int:
    """Copy a replay's records under new keys until there are at least this many. Returns how many there are."""
    with closing(sqlite3.connect(path)) as store, store:
        names = ", ".join(row[1] for row in store.execute("PRAGMA table_info(pages)") if row[1] not in ("id", "key"))
        copy = f"INSERT INTO pages (key, {names}) SELECT key || ?, {names} FROM pages WHERE is_kept ORDER BY id LIMIT ?"
        count: int = store.execute("SELECT COUNT(*) FROM pages WHERE is_kept").fetchone()[0]
        if not count:
            raise BenchmarkError("the replay found no topic pages to export")
        while count < records:
            count += store.execute(copy, [f"+{count}", records - count]).rowcount
        return count
