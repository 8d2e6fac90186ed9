"""Training models on labelled pages, and scoring them through the same analysis that a crawl runs."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from mainblock.models.errors import ModelError, PageError
from mainblock.models.page.document import parse
from mainblock.models.site import SAMPLE_PAGES, site_of
from mainblock.models.site.learning import learn_template
from mainblock.models.site.template import read_template
from mainblock.models.training.labels import LabelledPage
from mainblock.models.training.made.sites import make_sites
from mainblock.models.training.samples import FOLDS, assign_folds, fold_of, make_samples
from mainblock.models.training.trainer import Trainer
from mainblock.models.weights import Models
from mainblock.pipelines.analysis import Analysis, examine, record_of
from mainblock.pipelines.options import Options
from mainblock.pipelines.record import Record

Judged = tuple[LabelledPage, Record | None]
"""A page, and its record unless it is past a limit."""


def train(pages: Iterable[LabelledPage], classifier: str, say: Callable[[str], None], by_site: bool = False) -> Trainer:
    """With `by_site`, it is an error if the folds cannot keep each site's pages together."""
    samples = [sample for page in pages for sample in make_samples(page)]
    assign_folds(samples)
    say(f"Read {sum(sample.is_real for sample in samples):,} pages.")
    if by_site and any(sample.fold != fold_of(sample.site) for sample in samples):
        raise ModelError(f"scoring out of fold needs pages of at least {4 * FOLDS} sites")
    trainer = Trainer([*samples, *make_sites(samples)], say)
    trainer.train(classifier)
    return trainer


class Replay:
    """Judges labelled pages as a crawl with `keep=all` would: a site's first pages wait for its template."""

    def __init__(self, options: Options, by_fold: list[Models] | None, with_templates: bool) -> None:
        self._options, self._by_fold, self._with_templates = replace(options, keep_all=True), by_fold, with_templates
        self._templates: dict[tuple[str, str], bytes] = {}
        self._waiting: dict[tuple[str, str], list[tuple[Judged, bytes]]] = defaultdict(list)

    def run(self, pages: Iterable[LabelledPage]) -> Iterator[Judged]:
        for page in pages:
            site = page.collection, site_of(page.url)
            analysis = self._examine(page, self._templates.get(site))
            observation = analysis.observation() if analysis and self._with_templates else None
            if observation is None:
                yield self._judge(page, analysis)
                continue
            self._waiting[site].append((self._judge(page, analysis), observation))
            if len(self._waiting[site]) == SAMPLE_PAGES:
                yield from self._learn(site)
        for site in list(self._waiting):
            yield from self._learn(site)

    def _learn(self, site: tuple[str, str]) -> Iterator[Judged]:
        waiting = self._waiting.pop(site)
        if template := learn_template([observation for _, observation in waiting], self._templates.get(site)):
            self._templates[site] = template
        for alone, _ in waiting:
            yield self._judge(alone[0], self._examine(alone[0], template)) if template else alone

    def _examine(self, page: LabelledPage, template: bytes | None) -> Analysis | None:
        models = self._by_fold[fold_of(page.site)] if self._by_fold else None
        try:
            document = parse(page.body, page.url, page.content_type)
            return examine(document, self._options, read_template(template) if template else (), models)
        except PageError:
            return None

    def _judge(self, page: LabelledPage, analysis: Analysis | None) -> Judged:
        return page, record_of(analysis, self._options) if analysis else None
