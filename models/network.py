"""A small neural network, as scikit-learn trained it, evaluated by NumPy."""

from dataclasses import dataclass, field, replace

import numpy as np

from mainblock.models.features import Features
from mainblock.models.page.tree import Floats

_SLICE = 4096  # blocks scored at once, so that a huge page needs little memory
_LEAST_CHANCE = 0.001


@dataclass(frozen=True)
class Network:
    """Each layer has a row for each of its outputs, with the bias last. Hidden layers are rectified."""

    layers: list[Floats]
    # For each feature
    features: list[str]  # its name
    typical: Floats  # its mean in training
    highest: Floats  # the most that training showed: a page of 20,000 links is judged like the largest one seen
    _matched: dict[int, Network] = field(default_factory=dict, init=False, compare=False, repr=False)

    def predict(self, features: Features) -> Floats:
        """The chance for each column of features."""
        if features.rows not in self._matched:
            self._matched[features.rows] = self._match(features.names)
        matched = self._matched[features.rows]
        slices = (slice(start, start + _SLICE) for start in range(0, features.count, _SLICE))
        return sigmoid(np.concatenate([matched._run(features.matrix(columns)) for columns in slices]))

    def _run(self, values: Floats) -> Floats:
        np.minimum(values, self.highest[:, None], out=values)
        for depth, layer in enumerate(self.layers):
            if depth:
                np.maximum(values, 0, out=values)
            values = layer[:, :-1] @ values
            values += layer[:, -1:]
        odds: Floats = values[0]
        return odds

    def _match(self, names: list[str]) -> Network:
        """The network for features of these names, in this order.

        So an older model still works. A feature that it never saw weighs nothing, and one that is no longer measured
        counts with its typical value.
        """
        weights, bias = self.layers[0][:, :-1], self.layers[0][:, -1]
        is_gone = ~np.isin(self.features, names)
        bias = bias + weights[:, is_gone] @ self.typical[is_gone]
        known = {name: column for column, name in enumerate(self.features)}
        columns = np.array([known.get(name, 0) for name in names])
        first = np.column_stack((weights[:, columns] * np.isin(names, self.features), bias))
        layers = [first, *self.layers[1:]]
        return replace(
            self, layers=layers, features=names, typical=self.typical[columns], highest=self.highest[columns]
        )


def sigmoid(odds: Floats) -> Floats:
    chance: Floats = 0.5 + 0.5 * np.tanh(0.5 * odds)
    return chance


def log_odds(chance: Floats) -> Floats:
    """The inverse of `sigmoid`, kept finite at 0 and 1."""
    odds: Floats = np.log((chance + _LEAST_CHANCE) / (1 + _LEAST_CHANCE - chance))
    return odds
