"""Training the models in the order in which a page meets them.

Each model learns from what the earlier ones say of pages whose site they have not seen, since that is what it will meet
in use. So each is fitted once for every fold, without that fold, and once on all pages.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from mainblock.models.content.choice import choose
from mainblock.models.content.passes import (
    BlockModel,
    as_thread,
    first_features,
    first_pass,
    second_features,
    second_pass,
)
from mainblock.models.errors import ModelError
from mainblock.models.features import Features
from mainblock.models.features.context import Guess
from mainblock.models.features.scores import WordScores, score_words
from mainblock.models.features.yields import yield_features
from mainblock.models.site.opinion import site_features, site_signs
from mainblock.models.stages import Verdict
from mainblock.models.stages.classifier import decide_by_classifier
from mainblock.models.stages.feedback import HOPELESS, decide_by_yield, feedback_features
from mainblock.models.stages.thresholds import decide_by_thresholds
from mainblock.models.training.labels import convention_of, is_forum
from mainblock.models.training.linear import WordRows
from mainblock.models.training.networks import Examples, Recipe
from mainblock.models.training.samples import FOLDS, Sample, page_weights
from mainblock.models.training.sites import Judged, draw_fits
from mainblock.models.training.stages import (
    FEWEST_PAGES,
    SvmTrainer,
    figures_of,
    fit_neighbours,
    fit_thresholds,
    topic_labels,
)
from mainblock.models.weights import Model, load_models

FIRST_PASS = Recipe(hidden=(40, 16), members=3, rounds=40, rows_a_round=30_000, dropped=0.22, alpha=0.07)
SECOND_PASS = Recipe(hidden=(32, 12), members=2, rounds=30, rows_a_round=30_000, dropped=0.14, alpha=0.05)
SITE_PASS = Recipe(hidden=(24, 8), members=5, rounds=16, rows_a_round=20_000, dropped=0.2, alpha=0.1)
FEEDBACK = Recipe(hidden=(16, 8), members=6, rounds=20, rows_a_round=6000, dropped=0.08, alpha=0.3)
_FEWEST_FOR_THRESHOLDS = 100  # pages of each class: fewer cannot show that a rule errs once in a hundred
_BLINDED, _BLUR = 0.12, 0.8
_TOLD_THREAD = 0.7


class Trainer:
    def __init__(self, samples: list[Sample], say: Callable[[str], None]) -> None:
        self.trained: dict[str, Model] = {}
        """The models, by name, for which the samples have labels."""
        self.by_fold = [load_models()] * FOLDS
        """For each fold, the models that were fitted without it."""
        self._samples, self._say = samples, say

    def train(self, classifier: str) -> None:
        pages = [sample for sample in self._samples if sample.is_real]
        topics = [page.label["topic"] for page in pages if "topic" in page.label]
        fewest = min(topics.count(True), topics.count(False))
        has_texts = sum(bool(page.weights.any()) for page in pages) >= FEWEST_PAGES
        has_verdicts = classifier == "svm" and fewest >= FEWEST_PAGES
        if not (has_texts or has_verdicts or classifier == "knn"):
            raise ModelError(
                f"too few labels to train: give `text` for {FEWEST_PAGES} pages, or `topic` for {FEWEST_PAGES} of each "
                "class, or use --classifier knn"
            )
        if fewest >= _FEWEST_FOR_THRESHOLDS:
            self._fit("thresholds", lambda left_out: fit_thresholds(_outside(self._samples, left_out)))
        if classifier == "knn":
            self._fit("classifier", lambda fold: self._fit_neighbours(pages, fold))
        elif has_verdicts:
            self._fit("classifier", SvmTrainer(self._samples).fit)
        if has_texts:
            self._train_first_pass()
        if has_texts or has_verdicts:
            guesses = [first_pass(sample.evidence, self.by_fold[sample.fold].blocks) for sample in self._samples]
            if has_texts:
                self._train_second_pass(guesses)
            self._train_sites(self._train_feedback(guesses, has_verdicts), has_texts, has_verdicts)

    def _fit(self, name: str, fit: Callable[[int | None], Model | None]) -> None:
        if (whole := fit(None)) is not None:
            self._say(f"Training {name}.")
            self.trained[name] = whole
            apart = [{name: fit(fold) or whole} for fold in range(FOLDS)]
            self.by_fold = [replace(models, **one) for models, one in zip(self.by_fold, apart, strict=True)]  # type: ignore[arg-type]

    def _fit_neighbours(self, pages: list[Sample], left_out: int | None) -> Model | None:
        thresholds = self.trained.get("thresholds") or load_models().thresholds
        try:
            return fit_neighbours(_outside(pages, left_out), thresholds)  # type: ignore[arg-type]
        except ModelError:
            if left_out is None:
                raise
            return None

    def _train_first_pass(self) -> None:
        words, examples, random = cache(WordRows(self._samples).fit), Examples(FIRST_PASS), np.random.default_rng(0)
        for sample, weight in zip(self._samples, page_weights(self._samples), strict=True):
            if sample.weights.any():
                scores = _blinded(score_words(sample.evidence, words(sample.fold)), random)
                # A bare page may be taken for a thread, rightly or not.
                if not sample.is_real and (
                    scores.is_thread or (is_forum(sample.label) and random.random() < _TOLD_THREAD)
                ):
                    scores = as_thread(scores)
                features = first_features(sample.evidence, scores, convention_of(sample.label))
                examples.add(features, sample.targets, sample.weights * weight, sample.fold)
        self._fit("blocks", lambda fold: (network := examples.fit(fold)) and BlockModel(words(fold), network))

    def _train_second_pass(self, guesses: list[Guess]) -> None:
        examples = Examples(SECOND_PASS)
        for sample, guess, weight in zip(self._samples, guesses, page_weights(self._samples), strict=True):
            if sample.weights.any():
                features = second_features(sample.sketch, guess, convention_of(sample.label))
                examples.add(features, sample.targets, sample.weights * weight, sample.fold)
        self._fit("context", examples.fit)

    def _train_feedback(self, guesses: list[Guess], has_verdicts: bool) -> list[Judged]:
        """Gives what each page, judged alone, tells about its site."""
        examples, judged = Examples(FEEDBACK), []
        labels = {
            id(sample): (is_topic, weight)
            for sample, is_topic, weight in zip(*topic_labels(self._samples), strict=True)
        }
        for sample, guess in zip(self._samples, guesses, strict=True):
            earlier, signs = self._earlier_verdict(sample), None
            if earlier.score >= HOPELESS and (id(sample) in labels or not sample.is_variant):
                chance = second_pass(sample.sketch, guess, self.by_fold[sample.fold].context)
                choice = choose(sample.sketch, chance, guess.forum)
                signs = sample.signs | yield_features(sample.sketch, choice.chance, choice.kept, choice.is_thread)
                if id(sample) in labels:
                    _add_page(examples, feedback_features(earlier, signs), *labels[id(sample)], sample.fold)
            judged.append((sample, guess, earlier, signs))
        if has_verdicts:
            self._fit("feedback", lambda fold: examples.fit(fold, FEWEST_PAGES))
        observed = []
        for sample, guess, earlier, signs in judged:
            if not sample.is_variant:
                last = decide_by_yield(earlier, signs, self.by_fold[sample.fold].feedback) if signs else earlier
                observed.append(Judged(sample, guess, last.score, signs is not None))
        return observed

    def _train_sites(self, observed: list[Judged], has_texts: bool, has_verdicts: bool) -> None:
        fits = list(draw_fits(observed))
        blocks, verdicts = Examples(SITE_PASS), Examples(FEEDBACK)
        for sample, sketch, fit, guess in fits:
            if has_texts and sample.weights.any():
                features = second_features(sketch, guess, convention_of(sample.label)) + site_features(fit)
                blocks.add(features, sample.targets, sample.weights, sample.fold)
        self._fit("site_context", blocks.fit)
        for sample, sketch, fit, guess in fits:
            earlier = self._earlier_verdict(sample)
            if has_verdicts and "topic" in sample.label and (earlier.stage > 1 or earlier.is_topic):
                chance = second_pass(sketch, guess, self.by_fold[sample.fold].site_context, site_features(fit))
                choice = choose(sketch, chance, guess.forum)
                signs = sample.signs | yield_features(sketch, choice.chance, choice.kept, choice.is_thread)
                figures = feedback_features(earlier, signs | site_signs(fit, sketch, choice.kept))
                _add_page(verdicts, figures, sample.label["topic"], 1, sample.fold)
        self._fit("site_feedback", lambda fold: verdicts.fit(fold, FEWEST_PAGES))

    def _earlier_verdict(self, sample: Sample) -> Verdict:
        models = self.by_fold[sample.fold]
        first = decide_by_thresholds(sample.counts, models.thresholds)
        if first.is_topic is not None:
            return first
        return decide_by_classifier(figures_of(sample, models.classifier.words), models.classifier)


def _outside(samples: list[Sample], left_out: int | None) -> list[Sample]:
    return [sample for sample in samples if sample.fold != left_out]


def _add_page(examples: Examples, figures: dict[str, float], is_topic: bool, weight: float, fold: int) -> None:
    examples.add(Features.of_page(figures), np.array([is_topic], float), np.array([weight], float), fold)


def _blinded(scores: WordScores, random: np.random.Generator) -> WordScores:
    """Some pages lose their names or their words, as a site without classes or in another language does."""
    if random.random() < _BLINDED:
        scores = replace(scores, nodes=(1 - _BLUR) * scores.nodes + _BLUR * scores.nodes.mean(axis=1, keepdims=True))
    if random.random() < _BLINDED:
        scores = replace(scores, blocks=(1 - _BLUR) * scores.blocks + _BLUR * scores.blocks.mean())
    return scores
