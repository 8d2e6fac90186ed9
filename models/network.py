"""A small neural network, as scikit-learn trained it, evaluated by NumPy."""

from dataclasses import dataclass

import numpy as np

from mainblock.models.page.tree import Floats


@dataclass(frozen=True)
class Network:
    """Each layer has a row for each of its outputs, with the bias last. Hidden layers are rectified."""

    layers: list[Floats]
    highest: Floats
    """For each feature, the most that training showed. A page of 20,000 links is judged like the largest one seen."""

    def predict(self, features: Floats) -> Floats:
        """The chance for each column of features."""
        values = np.minimum(features, self.highest[:, None])
        for depth, layer in enumerate(self.layers):
            if depth:
                np.maximum(values, 0, out=values)
            values = layer[:, :-1] @ values
            values += layer[:, -1:]
        return sigmoid(values[0])


def sigmoid(values: Floats) -> Floats:
    chance: Floats = 0.5 + 0.5 * np.tanh(0.5 * values)
    return chance


def shift_odds(chance: Floats, by: Floats) -> Floats:
    """Add to the logarithm of the odds. No chance is so near 0 or 1 that it cannot be moved."""
    return sigmoid(np.log((chance + 0.002) / (1.002 - chance)) + by)
