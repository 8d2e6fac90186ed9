"""Every feature of every model, each with its name, for training and for use alike."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mainblock.models.page.tree import Floats


class Features:
    """Named rows of numbers, with a column for each block (or element)."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._groups: list[tuple[str, list[str] | tuple[str, ...], NDArray[Any] | float]] = []

    def add(self, **rows: NDArray[Any] | float) -> None:
        self._groups += [("", (name,), row) for name, row in rows.items()]

    def add_group(self, prefix: str, names: list[str] | tuple[str, ...], rows: NDArray[Any]) -> None:
        self._groups.append((prefix, names, rows))

    @property
    def names(self) -> list[str]:
        return [prefix + name for prefix, names, _ in self._groups for name in names]

    def __add__(self, other: "Features") -> "Features":
        both = Features(self._count)
        both._groups = self._groups + other._groups
        return both

    def matrix(self) -> Floats:
        out = np.empty((sum(len(names) for _, names, _ in self._groups), self._count), np.float32)
        row = 0
        for _, names, rows in self._groups:
            out[row : row + len(names)] = rows
            row += len(names)
        return out

    def packed(self) -> "Features":
        """The same features in little memory, for training."""
        packed = Features(self._count)
        packed.add_group("", self.names, self.matrix().astype(np.float16))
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
