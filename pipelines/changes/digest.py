"""The changes as one self-contained HTML page."""

from collections import Counter
from collections.abc import Iterable, Sequence

from mainblock.pipelines.changes.diffs import mark_up
from mainblock.pipelines.changes.rows import CHANGED, NEW, REMOVED, Change
from mainblock.pipelines.report.markup import render
from mainblock.pipelines.store import Crawl

SHOWN = 2000
"""Of each kind of change. A browser would choke on a whole large site."""


def render_digest(changes: Iterable[Change], crawls: Sequence[Crawl], since: str | None) -> str:
    groups: dict[str, list[Change]] = {NEW: [], CHANGED: [], REMOVED: []}
    counts = Counter[str]()
    for row in changes:
        counts[row["change"]] += 1
        if counts[row["change"]] <= SHOWN:
            groups[row["change"]].append(row)
    for rows in groups.values():
        rows.sort(key=lambda row: (row["published"] or "", row["seen_at"]), reverse=True)
    return render("changes.html", groups=groups, counts=counts, crawls=crawls, since=since, mark_up=mark_up)
