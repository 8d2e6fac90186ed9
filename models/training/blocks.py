"""Fitting the block model, so that the network learns from word scores such as it will meet on new sites."""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy.linalg import block_diag
from sklearn.neural_network import MLPClassifier

from mainblock.models.content.block_model import BlockModel, as_thread, block_features
from mainblock.models.features.scores import WordScores, score_words
from mainblock.models.network import Network
from mainblock.models.page.tree import Floats
from mainblock.models.training.labels import convention_of, is_forum
from mainblock.models.training.linear import WordRows
from mainblock.models.training.samples import Sample, page_weights

MEMBERS = 3
HIDDEN = (40, 16)
ROUNDS = 40
ROWS_A_ROUND = 30_000
ROWS_A_PAGE = 150  # about so many of a page's blocks are kept to draw from, the weighty ones first
DROPPED = 0.22  # of the features, at random, so that the network leans on none alone
BLINDED = 0.12
ALPHA = 0.07


class BlockTrainer:
    def __init__(self, samples: list[Sample]) -> None:
        self._samples = [sample for sample in samples if sample.weights.any()]
        self._words = cache(WordRows(samples).fit)

    def fit(self, left_out: frozenset[int]) -> BlockModel:
        return BlockModel(self._words(left_out), fit_network(*self.rows(left_out)))

    def rows(self, left_out: frozenset[int]) -> tuple[Floats, Floats, Floats]:
        """Features, targets and weights."""
        samples = [sample for sample in self._samples if sample.fold not in left_out]
        random, parts = np.random.default_rng(0), []
        for sample, weight in zip(samples, page_weights(samples), strict=True):
            scores = _blinded(score_words(sample.evidence, self._words(left_out | {sample.fold})), random)
            if sample.is_variant and (scores.is_thread or (is_forum(sample.label) and random.random() < 0.7)):
                scores = as_thread(scores)  # a bare page may be taken for a thread, rightly or not
            features = block_features(sample.evidence, scores, convention_of(sample.label)).matrix()
            least = sample.weights.sum() / ROWS_A_PAGE
            used = random.random(len(sample.weights)) * least < sample.weights
            weights = np.maximum(sample.weights[used], least) * weight
            parts.append((features[:, used].T, sample.targets[used], weights))
        features, targets, weights = map(np.concatenate, zip(*parts, strict=True))
        return np.ascontiguousarray(features), targets, weights


def _blinded(scores: WordScores, random: np.random.Generator) -> WordScores:
    """Some pages lose their names or their words, as a site without classes or in another language does."""
    if random.random() < BLINDED:
        scores = replace(scores, nodes=0.2 * scores.nodes + 0.8 * scores.nodes.mean(axis=1, keepdims=True))
    if random.random() < BLINDED:
        scores = replace(scores, blocks=0.2 * scores.blocks + 0.8 * scores.blocks.mean())
    return scores


def fit_network(features: Floats, targets: Floats, weights: Floats) -> Network:
    """Several small networks, joined as one that gives the mean of their odds. That errs less than one large one."""
    random, shares = np.random.default_rng(0), weights / weights.sum()
    typical = features[random.choice(len(targets), 20_000, p=shares)]
    mean, scale = typical.mean(axis=0), typical.std(axis=0) + 0.1
    features = (features - mean) / scale
    first, middle, last = zip(*(_fit_member(features, targets, shares, seed) for seed in range(MEMBERS)), strict=True)
    inputs = np.vstack(first)
    inputs[:, :-1] /= scale
    inputs[:, -1] -= inputs[:, :-1] @ mean
    hidden = np.column_stack((block_diag(*(one[:, :-1] for one in middle)), np.vstack(middle)[:, -1]))
    output = np.append([one[:, :-1] for one in last], sum(one[0, -1] for one in last))[None] / MEMBERS
    return Network([inputs, hidden, output], typical.max(axis=0))


def _fit_member(features: Floats, targets: Floats, shares: Floats, seed: int) -> list[Floats]:
    """Each round draws rows by their share. The result is the mean of the later rounds, which is steadier."""
    random, size = np.random.default_rng(seed), min(ROWS_A_ROUND, max(2000, len(targets)))
    mlp = MLPClassifier(HIDDEN, alpha=ALPHA, batch_size=500, learning_rate_init=0.003, shuffle=False, random_state=seed)
    # The same masks meet other rows in each round. Making new ones would cost more than the round.
    masks = (random.random((size, features.shape[1]), np.float32) > DROPPED) / np.float32(1 - DROPPED)
    later: list[list[Floats]] = []
    for number, rows in enumerate(random.choice(len(targets), (ROUNDS, size), p=shares)):
        mlp.partial_fit(features[rows] * masks, random.random(size) < targets[rows], classes=[False, True])
        if number >= ROUNDS / 2:
            later.append(layers_of(mlp))
    return [np.mean(layer, axis=0) for layer in zip(*later, strict=True)]


def layers_of(mlp: MLPClassifier) -> list[Floats]:
    return [np.column_stack((weights.T, bias)) for weights, bias in zip(mlp.coefs_, mlp.intercepts_, strict=True)]
