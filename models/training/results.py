"""The figures of labelled collections, as `evaluate` prints them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from statistics import fmean
from typing import Any

from mainblock.models.training.labels import LabelledPage
from mainblock.models.training.scoring import Tally


class Results:
    def __init__(self) -> None:
        self._tallies: dict[str, dict[str, Tally]] = defaultdict(lambda: defaultdict(Tally))
        self._stages: Counter[tuple[int, bool, bool | None]] = Counter()
        """Pages by the stage that settled them, its verdict, and whether that is right."""

    def add(self, page: LabelledPage, record: Mapping[str, Any] | None) -> None:
        self._tallies[page.collection][page.subset].add(page.label, record or {})
        if record:
            is_right = record["is_topic"] == page.label["topic"] if "topic" in page.label else None
            self._stages[record["stage"], record["is_topic"], is_right] += 1

    def lines(self) -> Iterator[str]:
        for collection, tallies in self._tallies.items():
            yield from _collection_lines(collection, tallies)
        yield f"{'settled by':12}{'topic':>8}{'non-topic':>11}{'share':>8}{'right':>8}"
        stages = self._stages
        for stage in (1, 2, 3):
            topic, other = (sum(stages[stage, side, one] for one in (True, False, None)) for side in (True, False))
            right, wrong = (sum(stages[stage, side, one] for side in (True, False)) for one in (True, False))
            share = (topic + other) / max(stages.total(), 1)
            precision = f"{right / (right + wrong):.1%}" if right + wrong else "-"
            yield f"{f'stage {stage}':12}{topic:8,}{other:11,}{share:8.0%}{precision:>8}"


def _collection_lines(collection: str, tallies: dict[str, Tally]) -> Iterator[str]:
    """Each figure is the mean over the subsets that have it, so that a large site counts like a small one."""
    yield f"{collection}: {sum(tally.pages for tally in tallies.values()):,} pages"
    figures = {subset: tally.figures() for subset, tally in tallies.items()}
    for name in sorted({name for of_subset in figures.values() for name in of_subset}):
        yield f"  {name:24}{fmean(one[name] for one in figures.values() if name in one):.3f}"
    for subset, of_subset in figures.items():
        if subset and "flawless" in of_subset:
            yield f"  {f'flawless, {subset}':32}{of_subset['flawless']:.3f}"
