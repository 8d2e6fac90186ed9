"""Fitting the linear scores of names, openings and addresses."""

import numpy as np
from scipy import sparse
from sklearn.linear_model import Ridge

from mainblock.models.features import running_sums
from mainblock.models.features.grams import BITS, Grams
from mainblock.models.features.scores import WordWeights
from mainblock.models.page.tree import Floats, Ints
from mainblock.models.training.labels import is_forum
from mainblock.models.training.samples import Sample, page_weights

_COMMERCIAL_KINDS = ("service", "product", "collection", "listing")
_OPENINGS_A_PAGE = 80


def bag_row(bag: Ints) -> sparse.csr_array:
    """The row whose product with weights is `score_bag` without the intercept."""
    return gram_matrix(Grams(bag.astype(np.uint16), np.array([0]), np.array([len(bag)])))


def gram_matrix(grams: Grams) -> sparse.csr_array:
    """A row for each text, such that a product with weights is `Grams.score` without the intercept."""
    values = np.repeat(1 / np.sqrt(grams.sizes, dtype=np.float32), grams.sizes)
    pointers = np.append(grams.starts, len(values)).astype(np.int32)
    return sparse.csr_array((values, grams.buckets.astype(np.int32), pointers), shape=(len(grams.sizes), 1 << BITS))


class Rows:
    """The rows of a regression, gathered page by page, that can be fitted on any choice of folds."""

    def __init__(self, penalty: float) -> None:
        self._penalty = penalty
        self._parts: list[tuple[sparse.csr_array, Floats, Floats, Ints]] = []

    def add(self, rows: sparse.csr_array, targets: Floats, weights: Floats, fold: int) -> None:
        self._parts.append((rows, targets, weights, np.full(len(weights), fold)))

    def fit(self, left_out: int | None) -> Floats:
        """A row of weights for each target, with its intercept last."""
        if len(self._parts) > 1:
            rows, *others = zip(*self._parts, strict=True)
            self._parts = [(sparse.vstack(rows, "csr"), *map(np.concatenate, others))]  # type: ignore[list-item]
        matrix, targets, weights, folds = self._parts[0]
        used = np.flatnonzero((folds != left_out) & (weights > 0))
        if not len(used):
            return np.zeros((targets.shape[1], (1 << BITS) + 1), np.float32)
        ridge = Ridge(self._penalty, solver="lsqr", max_iter=25, tol=1e-3, copy_X=False)
        ridge.fit(matrix[used], targets[used].astype(np.float32), weights[used].astype(np.float32))
        fitted = np.column_stack((ridge.coef_.reshape(targets.shape[1], -1), ridge.intercept_))
        return fitted.astype(np.float16).astype(np.float32)  # as they are stored


class WordRows:
    def __init__(self, samples: list[Sample]) -> None:
        self._names, self._pages, self._openings, self._address = Rows(2), Rows(0.3), Rows(2), Rows(1)
        random = np.random.default_rng(0)
        for sample, weight in zip(samples, page_weights(samples), strict=True):
            if sample.is_real:
                self._add(sample, weight, random)

    def fit(self, left_out: int | None) -> WordWeights:
        return WordWeights(*(rows.fit(left_out) for rows in (self._names, self._pages, self._openings, self._address)))

    def _add(self, sample: Sample, weight: float, random: np.random.Generator) -> None:
        structure, kind = sample.sketch.structure, sample.label.get("kind")
        names = gram_matrix(structure.name_grams)
        of_page = np.array([[is_forum(sample.label), kind in _COMMERCIAL_KINDS]], float)
        page_weight = np.array([weight * (sample.label.get("topic") is not False)])
        self._pages.add(bag_row(structure.vocabulary), of_page, page_weight, sample.fold)
        self._address.add(
            gram_matrix(sample.evidence.address), of_page.repeat(2, 0), page_weight.repeat(2), sample.fold
        )

        targets, weights = _name_targets(sample)
        self._names.add(names[weights > 0], targets[weights > 0], weights[weights > 0] * weight, sample.fold)
        known = np.flatnonzero((sample.weights > 0) & (structure.wording == np.arange(len(structure.wording))))
        chosen = np.sort(random.permutation(known)[:_OPENINGS_A_PAGE])
        rows = gram_matrix(sample.evidence.openings)[chosen]
        self._openings.add(rows, sample.targets[chosen, None], np.full(len(chosen), weight), sample.fold)


def _name_targets(sample: Sample) -> tuple[Floats, Floats]:
    """For each name on the page, the mean of its nodes' NAME_SCORES, and how much that is worth."""
    structure, length = sample.sketch.structure, sample.sketch.length * (sample.weights > 0)
    sums = running_sums(np.array([length * sample.targets, length]))
    # An inline node in which no block starts stands for the block that it is in.
    first = np.minimum(structure.first_block, structure.stop_block - 1).clip(0)
    content, size = sums[:, structure.stop_block] - sums[:, first]
    share = content / size.clip(1)
    above = np.arange(len(share))
    for _ in range(12):
        above = np.where(size[above] < 3 * size, structure.parent[above], above)
    main = 2 * content / (size + sums[0, -1] + 1) * sample.is_whole
    scores = np.array([share, main, share - share[above], share * is_forum(sample.label)])
    known = (size > 0) * 1.0
    nodes = np.bincount(structure.name, known)
    means = np.array([np.bincount(structure.name, row * known) for row in scores]) / nodes.clip(1)
    return means.T, (nodes > 0) * (1 if sample.is_whole else 0.3)
