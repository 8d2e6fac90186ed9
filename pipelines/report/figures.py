"""What the report counts: the latest pass of each crawl."""

import sqlite3
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

from mainblock.pipelines.export.crawls import StoredCrawls
from mainblock.pipelines.report.census import read_page
from mainblock.pipelines.store import FAILED, NON_TOPIC, OUTCOMES, SKIPPED, TOPIC, StoredPage

ROWS = 12  # of a ranking
# The kinds of doubt take turns, and within one the groups of siblings do, so that none fills the list.
_DOUBTS = """
    SELECT doubt, store, crawl, id FROM (
        SELECT *, ROW_NUMBER() OVER (PARTITION BY siblings, doubt_kind ORDER BY length) AS turn
        FROM (SELECT *, substr(doubt, 1, 7) AS doubt_kind FROM urls WHERE doubt NOTNULL)
    ) ORDER BY ROW_NUMBER() OVER (PARTITION BY doubt_kind ORDER BY turn, length), doubt_kind LIMIT ?"""


class Cause(NamedTuple):
    name: str
    urls: int
    example: StoredPage


@dataclass(frozen=True)
class Figures:
    """Kinds and languages are those of topic pages."""

    by_crawl: dict[str, Counter[str]]
    by_host: dict[str, Counter[str]]
    by_stage: dict[int, Counter[str]]
    kinds: Counter[str]
    languages: Counter[str]
    causes: dict[str, list[Cause]]
    earlier: int  # URLs that the latest pass did not come to
    doubts: list[tuple[str, StoredPage]]
    doubtful: int

    @property
    def host_totals(self) -> list[tuple[str, int]]:
        return [(host, counts.total()) for host, counts in self.by_host.items()]

    @property
    def outcomes(self) -> Counter[str]:
        return sum(self.by_crawl.values(), Counter())


def gather_figures(stored: StoredCrawls, census: sqlite3.Connection) -> Figures:
    def outcomes_by(column: str, where: str = "1", most: int = -1) -> dict[Any, Counter[str]]:
        sums = ", ".join(f"SUM(outcome = '{outcome}')" for outcome in OUTCOMES)
        sql = f"SELECT {column}, {sums} FROM urls WHERE in_pass AND {where}"
        sql += " GROUP BY 1 ORDER BY COUNT(*) DESC, 1 LIMIT ?"
        counts = {value: Counter(dict(zip(OUTCOMES, row, strict=True))) for value, *row in census.execute(sql, [most])}
        return defaultdict(Counter, counts)

    def topics_by(column: str) -> Counter[str]:
        groups = outcomes_by(f"COALESCE({column}, 'unknown')", f"outcome = '{TOPIC}'")
        return Counter({value: counts.total() for value, counts in groups.items()})

    def causes_of(outcome: str) -> list[Cause]:
        # Beside MIN, SQLite gives the other columns from the same row.
        sql = """SELECT COALESCE(cause, 'unknown'), COUNT(*), store, crawl, MIN(id) FROM urls
                 WHERE in_pass AND outcome = ? GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT ?"""
        rows = census.execute(sql, [outcome, ROWS])
        return [Cause(name, count, read_page(stored, *place)) for name, count, *place in rows]

    [(earlier, doubtful)] = census.execute("SELECT COUNT(*) FILTER (WHERE NOT in_pass), COUNT(doubt) FROM urls")
    return Figures(
        by_crawl=outcomes_by("crawl"),
        by_host=outcomes_by("host", most=ROWS),
        by_stage=outcomes_by("stage", f"outcome IN ('{TOPIC}', '{NON_TOPIC}')"),
        kinds=topics_by("kind"),
        languages=topics_by("language"),
        causes={outcome: causes_of(outcome) for outcome in (FAILED, SKIPPED)},
        earlier=earlier,
        doubts=[(doubt, read_page(stored, *place)) for doubt, *place in census.execute(_DOUBTS, [ROWS])],
        doubtful=doubtful,
    )
