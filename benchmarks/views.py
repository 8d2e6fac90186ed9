"""The commands that read a large store: report, show, changes and export --chunks."""

from pathlib import Path

from benchmarks.measure import BenchmarkError, Usage, measure
from benchmarks.rows import MAINBLOCK, MODULE, Bench

EDITED = 10  # one page in so many changes between the two passes


def views(bench: Bench) -> None:
    """Read a store of two passes"""
    path = bench.work / "views.db"
    replayed = bench.ours.folder / "mainblock.db"
    measure([*MODULE, "benchmarks.two_passes", str(path), str(replayed), str(bench.records)], bench.work)
    url = (bench.work / "stdout").read_text().strip()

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
    row("mainblock show", "show", url, says="outcome       topic")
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
