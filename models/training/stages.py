"""Fitting the three stages."""

from dataclasses import fields, replace
from itertools import product
from math import inf
from types import SimpleNamespace
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from mainblock.models.content.block_model import BlockModel, score_blocks
from mainblock.models.content.choice import choose_blocks
from mainblock.models.errors import ModelError
from mainblock.models.features.grams import BITS
from mainblock.models.features.pages import Counts, yield_features
from mainblock.models.features.scores import score_words
from mainblock.models.network import Network
from mainblock.models.page.tree import Bools, Floats
from mainblock.models.stages.classifier import NEIGHBOURS, Classifier, classifier_features
from mainblock.models.stages.feedback import HOPELESS, feedback_features
from mainblock.models.stages.thresholds import (
    Thresholds,
    decide_by_thresholds,
    has_index_url,
    has_little_text,
    has_much_text,
)
from mainblock.models.training.linear import Rows, bag_row, gram_matrix
from mainblock.models.training.samples import VARIANT_WEIGHT, Sample, page_weights

FEWEST_PAGES = 5  # of each class
# One wrong verdict costs a rule as much as this many right ones gain it.
_COST_OF_ERROR = 200
_NEVER = Thresholds(topic_punctuation=inf, reject_punctuation=0, reject_url_levels=0, reject_directory=0)
_CHOICES = {
    has_much_text: {
        "topic_punctuation": (20, 30, 40, 60, 80),
        "topic_run": (500, 1000, 1500, 2000, 3000, 5000),
        "topic_link_share": (0.2, 0.3, 0.4, 0.5, 0.6, 1),
        "topic_headline_links": (20, 40, 80, inf),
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
    limits, is_variant = _NEVER, np.array([sample.is_variant for sample in samples])
    for rule, choices in _CHOICES.items():
        gains = np.where(is_topic == (rule is has_much_text), 1.0, -_COST_OF_ERROR)
        gains[is_variant] *= 0 if rule is has_index_url else VARIANT_WEIGHT  # a variant's URL is another page's
        tried = [replace(limits, **dict(zip(choices, values, strict=True))) for values in product(*choices.values())]
        limits = max([limits, *tried], key=lambda option: gains @ rule(counts, option))
    return limits


def fit_svm(samples: list[Sample]) -> tuple[Classifier, Floats]:
    """The classifier, and each labelled page's score from a classifier that did not see its site."""
    known, is_topic, weights = topic_labels(samples)
    folds = np.array([sample.fold for sample in known])
    words = _word_rows(known, is_topic, weights)
    apart = {fold: _fit_words(words, frozenset({fold})) for fold in set(folds.tolist())}
    # Each page counts twice: with its URL, and as a page that comes without one.
    rows = np.array(
        [_row(s, url, apart[s.fold]) for with_url in (True, False) for s in known for url in [s.url * with_url]]
    )
    is_topic, weights, folds = np.tile(is_topic, 2), np.append(weights, weights / 2), np.tile(folds, 2)
    mean, scale = rows.mean(axis=0), rows.std(axis=0) + 0.05
    rows, gamma = (rows - mean) / scale, _GAMMA / rows.shape[1]

    def fit(used: Any) -> SVC:
        return SVC(C=_C, gamma=gamma).fit(rows[used], is_topic[used], weights[used])

    svm = fit(slice(None))
    margins = svm.decision_function(rows)
    for fold in apart:
        if len(set(is_topic[folds != fold])) == 2:
            margins[folds == fold] = fit(folds != fold).decision_function(rows[folds == fold])
    platt = LogisticRegression().fit(margins[:, None], is_topic, weights)
    slope = platt.coef_[0, 0]
    kernel = np.array([gamma, slope, slope * svm.intercept_[0] + platt.intercept_[0]])
    arrays = (array.astype(np.float32) for array in (mean, scale, svm.support_vectors_, svm.dual_coef_[0], kernel))
    return Classifier(_fit_words(words, frozenset()), *arrays), platt.predict_proba(margins[: len(known), None])[:, 1]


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
    rows = np.array([_row(sample, sample.url, words) for sample in chosen], np.float32)
    mean, scale = rows.mean(axis=0), rows.std(axis=0) + 0.5
    return Classifier(words, mean, scale, (rows - mean) / scale, np.repeat([0.0, 1.0], size), np.empty(0))


def fit_feedback(samples: list[Sample], scores: Floats, thresholds: Thresholds, blocks: BlockModel) -> Network | None:
    """`scores` are stage 2's, for the samples that `topic_labels` gives.

    None if the first two stages leave it too few pages of either class to learn from.
    """
    rows, used = [], []
    known, is_topic, weights = topic_labels(samples)
    for number, (sample, score) in enumerate(zip(known, scores.tolist(), strict=True)):
        first = decide_by_thresholds(sample.counts, thresholds)
        if (earlier := score if first.is_topic is None else first.score) >= HOPELESS:
            words = score_words(evidence := sample.evidence, blocks.words)
            chance = score_blocks(evidence, words, blocks)
            yielded = yield_features(evidence, chance, choose_blocks(evidence, chance), words.is_thread)
            rows.append(list(feedback_features(earlier, yielded).values()))
            used.append(number)
    if np.bincount(is_topic[used], minlength=2).min() < FEWEST_PAGES:
        return None
    features = np.array(rows)
    mean, scale = features.mean(axis=0), features.std(axis=0) + 0.1
    model = LogisticRegression(C=0.3).fit((features - mean) / scale, is_topic[used], weights[used])
    slopes = model.coef_[0] / scale
    return Network([np.append(slopes, model.intercept_[0] - slopes @ mean)[None]], features.max(axis=0))


def _row(sample: Sample, url: str, words: Floats) -> list[float]:
    return list(classifier_features(sample.of_page, url, sample.telling, sample.evidence.vocabulary, words).values())


def _word_rows(samples: list[Sample], is_topic: Bools, weights: Floats) -> list[Rows]:
    regressions = [Rows(1), Rows(1), Rows(0.5)]
    for sample, target, weight in zip(samples, is_topic, weights, strict=True):
        matrix = gram_matrix(sample.telling)
        rows = matrix[[0]], matrix[[1]], bag_row(sample.evidence.vocabulary)
        for row, regression in zip(rows, regressions, strict=True):
            regression.add(row, np.array([[target]], float), np.array([weight * (not sample.is_variant)]), sample.fold)
    return regressions


def _fit_words(regressions: list[Rows], left_out: frozenset[int]) -> Floats:
    return np.vstack([regression.fit(left_out) for regression in regressions])
