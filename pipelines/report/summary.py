"""The report on a store, as one HTML page whose size does not grow with the store's."""

from collections import Counter
from collections.abc import Mapping

from mainblock.pipelines.report.figures import Figures, Sample
from mainblock.pipelines.report.markup import STAGES, Child, Html, link, render_page, shorten, tag, verdict_badge
from mainblock.pipelines.store import FAILED, NON_TOPIC, OUTCOMES, SKIPPED, TOPIC, Crawl

_ROWS = 16


def render_report(figures: Figures) -> str:
    names = [crawl.name for crawl in figures.crawls]
    title = shorten(names[0], 120) if len(names) == 1 else f"{len(names)} crawls"
    topics = figures.outcomes[TOPIC]
    return render_page(
        f"{title} · mainblock report",
        "summary",
        tag("header", tag("p.brand", "mainblock report"), tag("h1", title), _crawls(figures.crawls)),
        tag(
            "main",
            _totals(figures.outcomes),
            _card("The three stages", _funnel(figures)),
            tag(
                "div.columns",
                _card("Pages by host", _hosts(figures)),
                tag(
                    "div",
                    _card("Topic pages by kind", _ranking(figures.kinds, topics)),
                    _card("Topic pages by language", _ranking(figures.languages, topics)),
                ),
                _card("Failures by cause", _causes(figures, FAILED)),
                _card("Skips by cause", _causes(figures, SKIPPED)),
            ),
            _card("Sample, the least certain first", _sample(figures)),
        ),
        has_script=True,
    )


def _card(heading: str, content: Child) -> Html:
    return tag("section.card", tag("h2", heading), content, id=heading.lower().replace(",", "").replace(" ", "-"))


def _crawls(crawls: list[Crawl]) -> list[Html]:
    def describe(crawl: Crawl) -> Html:
        started = f"{crawl.started_at[:16].replace('T', ' ')} UTC"
        return tag(
            "p.note",
            tag("b", shorten(crawl.name, 120), ": ") if len(crawls) > 1 else None,
            f"the latest pass, started {started}, ",
            "finished" if crawl.finished_at else tag("b.warning", "not finished"),
        )

    more = [tag("p.note", f"and {len(crawls) - _ROWS} more")] if len(crawls) > _ROWS else []
    return [*map(describe, crawls[:_ROWS]), *more]


def _totals(outcomes: Counter[str]) -> Html:
    total = outcomes.total()
    tiles = (
        tag(
            f"div.card.tile.{outcome}",
            tag("b", f"{outcomes[outcome]:,}"),
            tag("span", outcome, tag("span.note", " ", _share(outcomes[outcome], total))),
        )
        for outcome in OUTCOMES
    )
    return tag("div.tiles", tag("div.card.tile", tag("b", f"{total:,}"), tag("span", "URLs")), tiles)


def _share(count: int, total: int) -> str:
    return "<1%" if 0 < count < total / 100 else f"{count / max(total, 1):.0%}"


def _bar(counts: Mapping[str, int], whole: int, indent: int = 0) -> Html:
    parts = (
        tag(f"i.{outcome}", style=f"width:{count / whole:.2%}", title=f"{count:,} {outcome}")
        for outcome, count in counts.items()
        if count
    )
    return tag("div.bar", tag("span", style=f"width:{indent / max(whole, 1):.2%}") if indent else None, parts)


def _funnel(figures: Figures) -> list[Html]:
    """Each stage's bar starts where the earlier ones stopped, so what is left to settle narrows step by step."""
    rows, settled = [], 0
    for stage, (name, what) in STAGES.items():
        counts = {outcome: figures.stages[stage, outcome] for outcome in (TOPIC, NON_TOPIC)}
        here = sum(counts.values())
        rows.append(
            tag(
                "div.stage",
                tag("div", tag("b", f"{stage}. {name}"), tag("p.note", what)),
                tag(
                    "div",
                    _bar(counts, figures.analysed, settled),
                    tag(
                        "p.counts",
                        tag("b", f"{here:,} settled ({_share(here, figures.analysed)})"),
                        (tag(f"span.key.{outcome}", f"{count:,} {outcome}") for outcome, count in counts.items()),
                    ),
                ),
            )
        )
        settled += here
    return [
        tag("p.note", f"{figures.analysed:,} pages were analysed. Each counts at the stage that settled it."),
        *rows,
    ]


def _table(rows: list[tuple[Child, Child, int]], total: int) -> Html:
    """The largest rows, and one for all the others, so that the counts always add up."""
    if not total:
        return tag("p.note", "None.")
    if others := total - sum(count for *_, count in rows):
        rows = [*rows, (tag("span.note", "all others"), None, others)]
    cells = ([tag("td", label), tag("td.chart", bar), tag("td.count", f"{count:,}")] for label, bar, count in rows)
    return tag("table", (tag("tr", row) for row in cells))


def _ranking(counts: Counter[str], total: int) -> Html:
    largest = counts.most_common(_ROWS // 2)
    return _table([(shorten(name, 40), _bar({TOPIC: count}, largest[0][1]), count) for name, count in largest], total)


def _hosts(figures: Figures) -> Html:
    largest = sorted(figures.hosts.items(), key=lambda host: (-host[1].total(), host[0]))[:_ROWS]
    rows: list[tuple[Child, Child, int]] = [
        (shorten(host, 80) or "no host", _bar(counts, largest[0][1].total()), counts.total())
        for host, counts in largest
    ]
    return _table(rows, figures.outcomes.total())


def _causes(figures: Figures, outcome: str) -> Html:
    rows: list[tuple[Child, Child, int]] = []
    for cause, count in figures.causes[outcome].most_common(_ROWS):
        url, detail = figures.examples[outcome, cause]
        example = tag("p.note", "such as ", link(url, shorten(url, 80)), detail and f" ({shorten(detail, 200)})")
        rows.append(([shorten(cause, 200), example], None, count))
    return tag("div.causes", _table(rows, figures.outcomes[outcome]))


def _sample(figures: Figures) -> list[Html]:
    choices = [
        tag("option", label, value=value) for value, label in (("", "all verdicts"), *((o, o) for o in OUTCOMES[:2]))
    ]
    size = f"{len(figures.sample):,} of {figures.analysed:,} pages. A score near 0.5 is a close call."
    return [
        tag("p.note", size),
        tag(
            "div.search",
            tag(
                "input", id="search", type="search", placeholder="Search URL, title, reason, text", aria_label="Search"
            ),
            tag("select", choices, id="verdict", aria_label="Verdict"),
            tag("output.note", id="shown", aria_live="polite"),
        ),
        tag("ol", map(_record, figures.sample), id="records"),
    ]


def _record(sample: Sample) -> Html:
    return tag(
        "li",
        tag(
            "div.verdict",
            verdict_badge(sample.is_topic),
            tag("b", f" {sample.score:.2f} "),
            tag("span.note", f"stage {sample.stage} "),
        ),
        tag(
            "div",
            tag("h3", sample.title, dir="auto") if sample.title else None,
            tag("p.url", link(sample.url), tag("span.note", f" {sample.facts} ")),
            tag("p.reason", sample.reason, " "),
            tag("p.note", sample.opening, dir="auto") if sample.opening else None,
        ),
        data_verdict=TOPIC if sample.is_topic else NON_TOPIC,
    )
