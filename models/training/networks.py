"""Fitting a network to examples that are gathered page by page."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag
from sklearn.neural_network import MLPClassifier

from mainblock.models.features import Features
from mainblock.models.network import Network
from mainblock.models.page.tree import Floats, Ints

_ROWS_A_PAGE = 150  # about so many of a page's blocks are kept to draw from, the weighty ones first
_TYPICAL_ROWS, _FEWEST_ROWS = 20_000, 2000
_BATCH, _LEARNING_RATE = 500, 0.003
_LEAST_SCALE = 0.1


@dataclass(frozen=True)
class Recipe:
    hidden: tuple[int, int]
    members: int  # several small networks err less than one large one
    rounds: int
    rows_a_round: int
    dropped: float  # the share of features that are hidden at random, so that the network leans on none alone
    alpha: float


class Examples:
    def __init__(self, recipe: Recipe) -> None:
        self._recipe, self._random = recipe, np.random.default_rng(0)
        self._names: list[str] = []
        self._parts: list[tuple[Floats, Floats, Floats, Ints]] = []

    def add(self, features: Features, targets: Floats, weights: Floats, fold: int) -> None:
        least = weights.sum() / _ROWS_A_PAGE
        used = np.flatnonzero(self._random.random(len(weights)) * least < weights)
        self._names = self._names or features.names
        rows = features.matrix()[:, used].T.astype(np.float16)
        self._parts.append((rows, targets[used], np.maximum(weights[used], least), np.full(len(used), fold)))

    def fit(self, left_out: int | None, fewest: int = 1) -> Network | None:
        """None if the other folds have fewer examples than that of either class."""
        if len(self._parts) > 1:
            self._parts = [tuple(map(np.concatenate, zip(*self._parts, strict=True)))]  # type: ignore[list-item]
        if not self._parts:
            return None
        rows, targets, weights, folds = self._parts[0]
        used = folds != left_out
        if np.bincount(targets[used] > 0.5, minlength=2).min() < fewest:
            return None
        return fit_network(self._names, rows, targets, weights * used, self._recipe)


def fit_network(names: list[str], rows: Floats, targets: Floats, weights: Floats, recipe: Recipe) -> Network:
    """The members are joined as one network that gives the mean of their odds, and takes its features unscaled."""
    shares = weights / weights.sum()
    typical = rows[np.random.default_rng(0).choice(len(targets), _TYPICAL_ROWS, p=shares)].astype(np.float32)
    mean, scale = typical.mean(axis=0), typical.std(axis=0) + _LEAST_SCALE
    members = [_fit_member(rows, targets, shares, (mean, scale), recipe, seed) for seed in range(recipe.members)]
    first, middle, last = zip(*members, strict=True)
    inputs = np.vstack(first)
    inputs[:, :-1] /= scale
    inputs[:, -1] -= inputs[:, :-1] @ mean
    hidden = np.column_stack((block_diag(*(one[:, :-1] for one in middle)), np.vstack(middle)[:, -1]))
    output = np.append([one[:, :-1] for one in last], [sum(one[0, -1] for one in last)])[None] / recipe.members
    return Network([layer.astype(np.float32) for layer in (inputs, hidden, output)], names, mean, typical.max(axis=0))


def _fit_member(
    rows: Floats, targets: Floats, shares: Floats, scaling: tuple[Floats, Floats], recipe: Recipe, seed: int
) -> list[Floats]:
    """Each round draws rows by their share. The result is the mean of the later rounds, which is steadier."""
    random, (mean, scale) = np.random.default_rng(seed), scaling
    size = min(recipe.rows_a_round, max(_FEWEST_ROWS, len(targets)))
    mlp = MLPClassifier(
        recipe.hidden,
        alpha=recipe.alpha,
        batch_size=_BATCH,
        learning_rate_init=_LEARNING_RATE,
        shuffle=False,
        random_state=seed,
    )
    # The same masks meet other rows in each round. Making new ones would cost more than the round.
    masks = (random.random((size, len(mean)), np.float32) > recipe.dropped) / np.float32(1 - recipe.dropped) / scale
    later: list[list[Floats]] = []
    for number, drawn in enumerate(random.choice(len(targets), (recipe.rounds, size), p=shares)):
        mlp.partial_fit((rows[drawn] - mean) * masks, random.random(size) < targets[drawn], classes=[False, True])
        if number >= recipe.rounds / 2:
            later.append(layers_of(mlp))
    return [np.mean(layer, axis=0) for layer in zip(*later, strict=True)]


def layers_of(mlp: MLPClassifier) -> list[Floats]:
    return [np.column_stack((weights.T, bias)) for weights, bias in zip(mlp.coefs_, mlp.intercepts_, strict=True)]
