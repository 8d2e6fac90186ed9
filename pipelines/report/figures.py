"""What the report shows, counted by the database: only the sampled records are ever read."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import orjson

from mainblock.pipelines.export.crawls import StoredCrawls
from mainblock.pipelines.report.markup import shorten
from mainblock.pipelines.store import FAILED, NON_TOPIC, SKIPPED, TOPIC, Crawl, Store

LEAST_CERTAIN = 300
SPREAD = 200
_HOSTS = 2000
_CAUSES = 200
_IN_PASS = "FROM pages WHERE crawl = ? AND pass_id = ?"
_ANALYSED = f"outcome IN ('{TOPIC}', '{NON_TOPIC}')"


@dataclass(frozen=True)
class Sample:
    url: str
    is_topic: bool
    score: float
    stage: int
    reason: str
    title: str
    facts: str
    opening: str


@dataclass
class Figures:
    """The latest pass of each crawl. Kinds and languages are those of topic pages."""

    crawls: list[Crawl]
    outcomes: Counter[str] = field(default_factory=Counter)
    stages: Counter[tuple[int, str]] = field(default_factory=Counter)
    kinds: Counter[str] = field(default_factory=Counter)
    languages: Counter[str] = field(default_factory=Counter)
    hosts: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    causes: dict[str, Counter[str]] = field(default_factory=lambda: {FAILED: Counter(), SKIPPED: Counter()})
    examples: dict[tuple[str, str], tuple[str, str | None]] = field(default_factory=dict)
    """For an outcome and a cause, one URL and what more is known of it."""
    sample: list[Sample] = field(default_factory=list)

    @property
    def analysed(self) -> int:
        return self.outcomes[TOPIC] + self.outcomes[NON_TOPIC]


def gather_figures(stored: StoredCrawls) -> Figures:
    figures = Figures(stored.crawls)
    parts = [(store, [crawl.name, crawl.pass_id]) for crawl in stored.crawls for store in stored.stores]
    for store, which in parts:
        _count_verdicts(figures, store, which)
        _count_hosts(figures, store, which)
        _count_causes(figures, store, which)
    figures.sample = _draw_sample(parts, figures.analysed)
    return figures


def _count_verdicts(figures: Figures, store: Store, which: list[str]) -> None:
    columns = "outcome, stage, kind, language"
    for outcome, stage, kind, language, count in store.query(
        f"SELECT {columns}, COUNT(*) {_IN_PASS} GROUP BY {columns}", which
    ):
        figures.outcomes[outcome] += count
        if outcome in (TOPIC, NON_TOPIC):
            figures.stages[stage, outcome] += count
        if outcome == TOPIC:
            figures.kinds[kind or "unknown"] += count
            figures.languages[language or "unknown"] += count


def _count_hosts(figures: Figures, store: Store, which: list[str]) -> None:
    outcomes = (TOPIC, NON_TOPIC, SKIPPED, FAILED)
    sums = ", ".join(f"COUNT(*) FILTER (WHERE outcome = '{outcome}')" for outcome in outcomes)
    sql = f"SELECT host, {sums} {_IN_PASS} GROUP BY host ORDER BY COUNT(*) DESC, host LIMIT {_HOSTS}"
    for host, *counts in store.query(sql, which):
        figures.hosts[host].update(dict(zip(outcomes, counts, strict=True)))


def _count_causes(figures: Figures, store: Store, which: list[str]) -> None:
    sql = f"""
        SELECT pages.outcome, pages.cause, total, url, detail FROM pages JOIN (
            SELECT COUNT(*) AS total, MIN(id) AS example {_IN_PASS} AND NOT {_ANALYSED}
            GROUP BY outcome, cause ORDER BY outcome, 1 DESC LIMIT {_CAUSES}
        ) AS causes ON id = example"""
    for outcome, cause, count, url, detail in store.query(sql, which):
        figures.causes[outcome][cause or "unknown"] += count
        figures.examples.setdefault((outcome, cause or "unknown"), (url, detail))


def _draw_sample(parts: list[tuple[Store, list[str]]], analysed: int) -> list[Sample]:
    """The least certain verdicts, and a spread of all the others, since a sure verdict can be wrong too."""
    select = f"SELECT ABS(score - 0.5), id {_IN_PASS} AND {_ANALYSED}"
    stride = 1 if analysed <= LEAST_CERTAIN + SPREAD else -(-analysed // SPREAD)
    doubtful, spread = [], []
    for part, (store, which) in enumerate(parts):
        doubtful += [(*row, part) for row in store.query(f"{select} ORDER BY 1, 2 LIMIT {LEAST_CERTAIN}", which)]
        # Division, because the two databases' drivers disagree on how to spell a remainder.
        sql = f"{select} AND id / {stride} * {stride} = id LIMIT {LEAST_CERTAIN + SPREAD}"
        spread += [(*row, part) for row in store.query(sql, which)]
    chosen = sorted({*sorted(doubtful)[:LEAST_CERTAIN], *spread[: LEAST_CERTAIN + SPREAD if stride == 1 else SPREAD]})
    rows = (parts[part][0].query("SELECT url, record FROM pages WHERE id = ?", [page]) for _, page, part in chosen)
    return [_summarise(url, record) for found in rows for url, record in found]


def _summarise(url: str, stored: str) -> Sample:
    record = orjson.loads(stored)
    facts = (record["kind"], record["language"], (record["published"] or "")[:10], record["author"])
    return Sample(
        url=url,
        is_topic=record["is_topic"],
        score=record["topic_score"],
        stage=record["stage"],
        reason=shorten(record["reason"], 300),
        title=shorten(record["title"] or "", 160),
        facts=shorten(" · ".join(filter(None, facts)), 100),
        opening=shorten(record["text"] or record["markdown"] or "", 200),
    )
