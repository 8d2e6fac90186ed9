"""The commands that read a large store: report, show, changes and export --chunks."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from benchmarks.measure import BenchmarkError, Usage, measure
from benchmarks.rows import MAINBLOCK, Bench
from mainblock.pipelines.record import Record, record_id
from mainblock.pipelines.store import TOPIC, Crawl, Store, Visit, open_store, read_records
from mainblock.pipelines.store.content import content_of

EDITED = 10  # one page in so many changes between the two passes
_BATCH = 500


def views(bench: Bench) -> None:
    """Read a store of two passes"""
    path = bench.work / "views.db"
    url = fill_store(path, bench.ours.folder / "mainblock.db", bench.records)

    def row(name: str, *arguments: str, says: str) -> None:
        def once(folder: Path) -> tuple[int, Usage]:
            usage = measure([MAINBLOCK, *arguments, "--store", str(path)], folder)
            if says not in (folder / "stdout").read_text() + (folder / "stderr").read_text():
                raise BenchmarkError(f"{name} did not say {says!r}")
            for output in folder.glob("out.*"):
                output.unlink()
            return bench.records, usage

        bench.run(name, once)

    row("mainblock report", "report", "-o", "out.html", says=f"{bench.records:,} URLs")
    row("mainblock show", "show", url, says=str(record_id(url)))
    row("mainblock changes", "changes", "-O", "out.jsonl", says=f"{len(range(0, bench.records, EDITED)):,} changed")
    row(
        "mainblock export --chunks 2000",
        "export",
        "--chunks=2000",
        "-O",
        "out.jsonl",
        says=f"{bench.records:,} records",
    )
    path.unlink()


def fill_store(path: Path, replayed: Path, size: int) -> str:
    """Two passes over a replay's records, repeated under new URLs. Gives one of those URLs."""
    with closing(open_store(str(path), create=True)) as store:
        for day in (1, 2):
            visits = (_visit(record, number, day) for number, record in enumerate(_repeat(replayed, size)))
            url = _save_pass(store, f"2025-03-0{day}T08:00:00Z", visits)
    return url


def _repeat(replayed: Path, size: int) -> Iterator[Record]:
    with closing(open_store(str(replayed))) as store:
        records = [page.record for crawl in store.crawls() for page in read_records([store], crawl.name)]
    return islice(cycle(records), size)


def _visit(record: Record, number: int, day: int) -> Visit:
    url = f"{record['url']}?copy={number}"
    if day == 2 and number % EDITED:
        return Visit(url, url, TOPIC)
    text = f"{record['text']}\nThe harbour is {'open' if day == 1 else 'closed to all boats'} today."
    copy = record | {"url": url, "id": record_id(url), "text": text}
    return Visit(url, url, TOPIC, content=content_of(copy, "benchmark", is_kept=True))


def _save_pass(store: Store, moment: str, visits: Iterator[Visit]) -> str:
    store.note_crawl(crawl := Crawl("views", "site", moment, moment, stores={store.id: store.label}))
    while batch := list(islice(visits, _BATCH)):
        store.save(crawl, batch)
        url = batch[-1].url
    store.note_crawl(replace(crawl, finished_at=moment))
    return url
