"""Every feature of every model, each with its name, for training and for use alike."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mainblock.models.page.tree import Floats


class Features:
    """Named rows of numbers, with a column for each block. A single number stands for a whole row."""

    def __init__(self, count: int) -> None:
        self.count = count
        self.rows = 0
        self._groups: list[tuple[str, Sequence[str], Any]] = []

    @classmethod
    def of_page(cls, figures: Mapping[str, float]) -> Features:
        features = cls(1)
        features.add_group("", list(figures), np.array(list(figures.values()))[:, None])
        return features

    def add(self, **rows: NDArray[Any] | float) -> None:
        self._groups += [("", (name,), row) for name, row in rows.items()]
        self.rows += len(rows)

    def add_group(self, prefix: str, names: Sequence[str], rows: NDArray[Any]) -> None:
        self._groups.append((prefix, names, rows))
        self.rows += len(names)

    @property
    def names(self) -> list[str]:
        return [prefix + name for prefix, names, _ in self._groups for name in names]

    def __add__(self, other: Features) -> Features:
        both = Features(self.count)
        both._groups, both.rows = self._groups + other._groups, self.rows + other.rows
        return both

    def matrix(self, columns: slice = slice(None)) -> Floats:
        out = np.empty((self.rows, len(range(self.count)[columns])), np.float32)
        is_part, row = out.shape[1] < self.count, 0
        for _, names, rows in self._groups:
            has_columns = is_part and np.shape(rows)[-1:] == (self.count,)
            out[row : row + len(names)] = rows[..., columns] if has_columns else rows
            row += len(names)
        return out

    def packed(self) -> Features:
        """The same features in little memory, for training."""
        packed = Features(self.count)
        packed.add_group("", list(map(sys.intern, self.names)), self.matrix().astype(np.float16))
        return packed


def running_sums(rows: NDArray[Any]) -> Floats:
    """Sums before each column and after the last, so that the sum over any stretch is one subtraction."""
    sums = np.zeros((*rows.shape[:-1], rows.shape[-1] + 1))
    sums[..., 1:] = rows
    return sums.cumsum(axis=-1, out=sums)


def shifted(rows: NDArray[Any], by: int) -> Floats:
    """Each block's view of the block `by` places on; zero past the page's ends."""
    out = np.zeros(rows.shape, np.float32)
    if by > 0:
        out[..., :-by] = rows[..., by:]
    else:
        out[..., -by:] = rows[..., :by]
    return out


def signed_log(values: NDArray[Any]) -> Floats:
    return np.copysign(np.log1p(np.abs(values)), values)  # type: ignore[no-any-return]
