"""Fitting the block model, so that each part learns from scores such as it will meet on new sites."""

from dataclasses import replace
from functools import cache

import numpy as np
from sklearn.neural_network import MLPClassifier

from models.block_model import BlockModel, first_pass_features
from models.features.scores import WordScores, context_features, score_words
from models.network import Network
from models.training.labels import convention_of
from models.training.linear import WordRows
from models.training.samples import Sample, page_weights
from models.tree import Floats

HIDDEN = (96, 32)
ROUNDS = 10
ROWS_A_ROUND = 120_000
BLINDED = 0.12
ALPHA = 0.02
DROP = 0.0


class BlockTrainer:
    def __init__(self, samples: list[Sample]) -> None:
        self._samples = [sample for sample in samples if sample.weights.any()]
        self.words = cache(WordRows(samples).fit)

    def fit(self, left_out: frozenset[int]) -> BlockModel:
        samples = [sample for sample in self._samples if sample.fold not in left_out]
        random = np.random.default_rng(0)
        matrices = []
        for sample in samples:
            scores = score_words(sample.evidence, self.words(left_out | {sample.fold}))
            scores = _blinded(scores, random)
            matrices.append(first_pass_features(sample.evidence, scores, convention_of(sample.label)).matrix().T)
        targets = np.concatenate([sample.targets for sample in samples])
        weights = np.concatenate([s.weights * w for s, w in zip(samples, page_weights(samples), strict=True)])
        first_pass = fit_network([np.concatenate(matrices)], targets, weights, random)
        contexts = [
            context_features(sample.evidence, first_pass.predict(matrix.T)).matrix().T
            for sample, matrix in zip(samples, matrices, strict=True)
        ]
        second_pass = fit_network([np.concatenate(matrices), np.concatenate(contexts)], targets, weights, random)
        return BlockModel(self.words(left_out), first_pass, second_pass)


def _blinded(scores: WordScores, random: np.random.Generator) -> WordScores:
    """Some pages lose their names or their words, as a site without classes or in another language does."""
    if random.random() < BLINDED:
        scores = replace(scores, nodes=0.2 * scores.nodes + 0.8 * scores.nodes.mean(axis=1, keepdims=True))
    if random.random() < BLINDED:
        scores = replace(scores, blocks=0.2 * scores.blocks + 0.8 * scores.blocks.mean())
    return scores


def fit_network(parts: list[Floats], targets: Floats, weights: Floats, random: np.random.Generator) -> Network:
    """Each round draws rows by their weight. The result is the mean of the later rounds, which is steadier."""
    size = min(ROWS_A_ROUND, max(20_000, 3 * len(targets)))
    draws = random.choice(len(targets), (ROUNDS, size), p=weights / weights.sum())
    mlp = MLPClassifier(HIDDEN, alpha=ALPHA, batch_size=512, learning_rate_init=0.002, shuffle=False, random_state=0)
    first = np.hstack([part[draws[0]] for part in parts])
    mean, scale = first.mean(axis=0), first.std(axis=0) + 0.1
    later: list[list[Floats]] = []
    for number, rows in enumerate(np.array_split(draws.ravel(), 4 * ROUNDS)):
        features = (np.hstack([part[rows] for part in parts]) - mean) / scale
        if DROP:
            features *= (random.random(features.shape, np.float32) > DROP) / np.float32(1 - DROP)
        mlp.partial_fit(features, random.random(len(rows)) < targets[rows], classes=[False, True])
        if number >= 2 * ROUNDS:
            later.append(layers_of(mlp))
    layers = [np.mean(layer, axis=0) for layer in zip(*later, strict=True)]
    layers[0][:, :-1] /= scale
    layers[0][:, -1] -= layers[0][:, :-1] @ mean
    return Network(layers)


def layers_of(mlp: MLPClassifier) -> list[Floats]:
    return [np.column_stack((weights.T, bias)) for weights, bias in zip(mlp.coefs_, mlp.intercepts_, strict=True)]
