"""Fitting the first two stages."""

from collections import Counter
from dataclasses import fields, replace
from functools import cache
from itertools import product
from math import inf
from types import SimpleNamespace

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from mainblock.models.errors import ModelError
from mainblock.models.features.grams import BITS
from mainblock.models.features.pages import Counts, url_to_judge_by
from mainblock.models.page.tree import Bools, Floats
from mainblock.models.stages.classifier import NEIGHBOURS, Classifier, classifier_features
from mainblock.models.stages.thresholds import (
    Thresholds,
    decide_by_thresholds,
    has_index_url,
    has_little_text,
    has_much_text,
)
from mainblock.models.training.linear import Rows, bag_row, gram_matrix
from mainblock.models.training.samples import FOLDS, MADE, VARIANT_WEIGHT, Sample, page_weights

FEWEST_PAGES = 5  # of each class
# One wrong verdict costs a rule as much as this many right ones gain it. Stage 3 looks again at a page that is kept.
_COST_OF_REJECTING, _COST_OF_KEEPING = 200, 30
_NEVER = Thresholds(topic_punctuation=inf, reject_punctuation=0, reject_url_levels=0, reject_directory=0)
_CHOICES = {
    has_much_text: {
        "topic_punctuation": (20, 30, 40, 60, 80),
        "topic_run": (500, 1000, 1500, 2000, 3000, 5000),
        "topic_link_share": (0.2, 0.3, 0.4, 0.5, 0.6, 1),
        "topic_headline_links": (3, 10, 20, 40, 80, inf),
        "topic_url_levels": (2, 3),
    },
    has_little_text: {
        "reject_punctuation": (0.5, 1, 2, 3, 5),
        "reject_headline_links": (10, 20, 40),
        "reject_table_cells": (6,),
    },
    has_index_url: {
        "reject_url_levels": (1,),
        "reject_directory": (0, 1),
        "reject_link_share": (0.2, 0.3, 0.4, 0.5, 0.6),
    },
}
_LISTS = ("listing", "collection")
_LIST_WEIGHT = 0.05
_COST_OF_LOSS = 2  # losing a topic page is so many times as bad as keeping another
_MOST_OF_A_SITE, _MOST_OF_A_MADE_SITE = 40, 3
_C, _GAMMA = 1.0, 0.5


def topic_labels(samples: list[Sample]) -> tuple[list[Sample], Bools, Floats]:
    """The samples that say whether they are topic pages, what they say, and weights that balance the two classes.

    Listings that were left without a verdict count a little as non-topic.
    """
    known = [s for s in samples if "topic" in s.label or s.label.get("kind") in _LISTS]
    is_topic = np.array([s.label.get("topic", False) for s in known], bool)
    if not known:
        return known, is_topic, np.empty(0)
    weights = page_weights(known) * [1 if "topic" in s.label else _LIST_WEIGHT for s in known]
    shares = np.where(is_topic, _COST_OF_LOSS, 1) / (_COST_OF_LOSS + 1)
    return known, is_topic, weights * len(known) * shares / np.bincount(is_topic, weights)[is_topic * 1]


def fit_thresholds(samples: list[Sample]) -> Thresholds:
    """For each rule, the values that settle most pages with next to no errors."""
    samples = [sample for sample in samples if "topic" in sample.label]
    is_topic = np.array([sample.label["topic"] for sample in samples])
    counts = SimpleNamespace(**{f.name: np.array([getattr(s.counts, f.name) for s in samples]) for f in fields(Counts)})
    limits, is_variant = _NEVER, np.array([not sample.is_real for sample in samples])
    for rule, choices in _CHOICES.items():
        cost = _COST_OF_KEEPING if rule is has_much_text else _COST_OF_REJECTING
        gains = np.where(is_topic == (rule is has_much_text), 1.0, -cost)
        gains[is_variant] *= 0 if rule is has_index_url else VARIANT_WEIGHT  # a variant's URL is another page's
        tried = [replace(limits, **dict(zip(choices, values, strict=True))) for values in product(*choices.values())]
        limits = max([limits, *tried], key=lambda option: gains @ rule(counts, option))
    return limits


class SvmTrainer:
    """Its word scores, and the margins that calibrate it, come from models that did not see the page's site."""

    def __init__(self, samples: list[Sample]) -> None:
        known, is_topic, weights = topic_labels(_thinned(samples))
        regressions = _word_rows(known, is_topic, weights)
        self._words = cache(lambda left_out: np.vstack([regression.fit(left_out) for regression in regressions]))
        # Each page counts twice: with its URL, and as a page that comes without one.
        rows = [figures_of(s, self._words(s.fold), with_url) for with_url in (True, False) for s in known]
        self._names, matrix = list(rows[0]), np.array([list(row.values()) for row in rows])
        self._is_topic, self._weights = np.tile(is_topic, 2), np.append(weights, weights / 2)
        self._folds = np.tile([sample.fold for sample in known], 2)
        self._mean, self._scale = matrix.mean(axis=0), matrix.std(axis=0) + 0.05
        self._rows, self._gamma = (matrix - self._mean) / self._scale, _GAMMA / matrix.shape[1]
        self._svm = cache(self._fit_svm)
        self._margins = np.zeros(len(matrix))
        for fold in np.unique(self._folds).tolist():
            self._margins[self._folds == fold] = self._svm(fold).decision_function(self._rows[self._folds == fold])

    def fit(self, left_out: int | None) -> Classifier:
        svm, used = self._svm(left_out), self._used(left_out)
        platt = LogisticRegression().fit(self._margins[used, None], self._is_topic[used], self._weights[used])
        slope = platt.coef_[0, 0]
        kernel = np.array([self._gamma, slope, slope * svm.intercept_[0] + platt.intercept_[0]])
        arrays = self._mean, self._scale, svm.support_vectors_, svm.dual_coef_[0], kernel
        return Classifier(self._words(left_out), self._names, *(array.astype(np.float32) for array in arrays))

    def _fit_svm(self, left_out: int | None) -> SVC:
        used = self._used(left_out)
        return SVC(C=_C, gamma=self._gamma).fit(self._rows[used], self._is_topic[used], self._weights[used])

    def _used(self, left_out: int | None) -> Bools:
        """A small set may have all pages of one class in one fold."""
        used: Bools = self._folds != left_out
        return used | (len(set(self._is_topic[used])) < 2)


def _thinned(samples: list[Sample]) -> list[Sample]:
    """An SVM's time grows with the square of its pages, and those of one site and class are much alike."""
    seen, kept = Counter[tuple[str, str, object]](), []
    is_one_site = len({sample.site for sample in samples}) < FOLDS
    for sample in samples:
        seen[kind := (sample.collection, sample.site, sample.label.get("topic"))] += 1
        if is_one_site or seen[kind] <= (_MOST_OF_A_MADE_SITE if sample.collection == MADE else _MOST_OF_A_SITE):
            kept.append(sample)
    return kept


def fit_neighbours(samples: list[Sample], thresholds: Thresholds) -> Classifier:
    """The paper's choice without labels: the pages that stage 1 decides are the neighbours."""
    for limits in (thresholds, Thresholds()):  # the paper's are less sure, but decide more of a small set
        verdicts = [(sample, decide_by_thresholds(sample.counts, limits).is_topic) for sample in samples]
        sides = [[sample for sample, verdict in verdicts if verdict is side] for side in (False, True)]
        if (fewest := min(map(len, sides))) >= NEIGHBOURS:
            break
    else:
        raise ModelError(
            f"stage 1 decided {len(sides[1])} topic and {len(sides[0])} non-topic pages; knn needs {NEIGHBOURS} of each"
        )
    random, size = np.random.default_rng(0), min(fewest, 1000)
    chosen = [side[i] for side in sides for i in random.permutation(len(side))[:size]]
    words = np.zeros((3, (1 << BITS) + 1), np.float32)
    figures = [figures_of(sample, words) for sample in chosen]
    rows = np.array([list(one.values()) for one in figures], np.float32)
    mean, scale = rows.mean(axis=0), rows.std(axis=0) + 0.5
    return Classifier(
        words, list(figures[0]), mean, scale, (rows - mean) / scale, np.repeat([0.0, 1.0], size), np.empty(0)
    )


def figures_of(sample: Sample, words: Floats, with_url: bool = True) -> dict[str, float]:
    vocabulary = sample.sketch.structure.vocabulary
    url = url_to_judge_by(sample.url, sample.counts) if with_url else None
    return classifier_features(sample.of_page, url, sample.telling, vocabulary, words)


def _word_rows(samples: list[Sample], is_topic: Bools, weights: Floats) -> list[Rows]:
    regressions = [Rows(1), Rows(1), Rows(0.5)]
    for sample, target, weight in zip(samples, is_topic, weights, strict=True):
        matrix = gram_matrix(sample.telling)
        rows = matrix[[0]], matrix[[1]], bag_row(sample.sketch.structure.vocabulary)
        for row, regression in zip(rows, regressions, strict=True):
            regression.add(row, np.array([[target]], float), np.array([weight * sample.is_real]), sample.fold)
    return regressions
