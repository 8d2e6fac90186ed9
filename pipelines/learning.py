"""Training models on labelled pages, and scoring them through the same analysis that a crawl runs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

from mainblock.models.errors import ModelError, PageError
from mainblock.models.page.document import parse
from mainblock.models.training.labels import LabelledPage
from mainblock.models.training.samples import FOLDS, Sample, assign_folds, fold_of, make_samples
from mainblock.models.training.scoring import Tally
from mainblock.models.training.trainer import Trainer
from mainblock.models.weights import Model, Models
from mainblock.pipelines.analysis import analyse
from mainblock.pipelines.options import Options
from mainblock.pipelines.record import Record

Say = Callable[[str], None]


@dataclass
class Results:
    sets: dict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))
    stages: Counter[tuple[int, bool, bool | None]] = field(default_factory=Counter)
    """Pages by the stage that settled them, its verdict, and whether that is right."""

    def add(self, page: LabelledPage, record: Record | None) -> None:
        self.sets[page.collection].add(page.label, record or {})
        if record:
            is_right = record["is_topic"] == page.label["topic"] if "topic" in page.label else None
            self.stages[record["stage"], record["is_topic"], is_right] += 1

    def lines(self) -> Iterator[str]:
        for name, tally in self.sets.items():
            yield f"{name}: {tally.pages:,} pages"
            yield from (f"  {figure:24}{value:.3f}" for figure, value in tally.figures().items())
        yield f"{'settled by':12}{'topic':>8}{'non-topic':>11}{'share':>8}{'right':>8}"
        for stage in (1, 2, 3):
            topic, other = (sum(self.stages[stage, side, one] for one in (True, False, None)) for side in (True, False))
            right, wrong = (sum(self.stages[stage, side, one] for side in (True, False)) for one in (True, False))
            share = (topic + other) / max(self.stages.total(), 1)
            precision = f"{right / (right + wrong):.1%}" if right + wrong else "-"
            yield f"{f'stage {stage}':12}{topic:8,}{other:11,}{share:8.0%}{precision:>8}"


def train(pages: Iterable[LabelledPage], classifier: str, say: Say) -> dict[str, Model]:
    """The models, by name, for which these pages have labels."""
    return Trainer(_measure(pages, say), classifier).fit()


def train_by_fold(pages: Iterable[LabelledPage], classifier: str, say: Say) -> list[Models]:
    """For each fold, models that have seen none of its sites."""
    samples = _measure(pages, say)
    if any(sample.fold != fold_of(sample.site) for sample in samples):
        raise ModelError(f"scoring out of fold needs pages of at least {4 * FOLDS} sites")
    trainer, models = Trainer(samples, classifier), []
    for fold in range(FOLDS):
        say(f"Training without fold {fold + 1} of {FOLDS}.")
        models.append(trainer.fit_all(frozenset({fold})))
    return models


def replay(page: LabelledPage, options: Options, by_fold: list[Models] | None) -> Record | None:
    """None for a page past a limit."""
    try:
        document = parse(page.body, page.url, page.content_type)
        return analyse(
            document, replace(options, keep_all=True), models=by_fold[fold_of(page.site)] if by_fold else None
        )
    except PageError:
        return None


def _measure(pages: Iterable[LabelledPage], say: Say) -> list[Sample]:
    samples = [sample for page in pages for sample in make_samples(page)]
    assign_folds(samples)
    say(f"Read {sum(not sample.is_variant for sample in samples):,} pages.")
    return samples
