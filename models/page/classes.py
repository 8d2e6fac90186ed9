"""Finding elements by class. A page has far fewer distinct `class` values than elements, so each is read once."""

from collections.abc import Set
from functools import cached_property

import numpy as np

from mainblock.models.page.tree import Bools, Ints


class ClassIndex:
    def __init__(self, classes: list[str]) -> None:
        """`classes` has each element's attribute."""
        self._classes = classes
        self._values = list(set(classes))
        self.names = frozenset(" ".join(self._values).split())

    def having(self, names: Set[str]) -> Bools:
        """The elements that have any of these class names."""
        if self.names.isdisjoint(names):
            return np.zeros(len(self._classes), bool)
        is_named = ~np.fromiter(map(names.isdisjoint, self._split_values), bool, len(self._values))
        return is_named.take(self._value_numbers)

    @cached_property
    def _split_values(self) -> list[list[str]]:
        return list(map(str.split, self._values))

    @cached_property
    def _value_numbers(self) -> Ints:
        numbers = dict(zip(self._values, range(len(self._values)), strict=True))
        return np.fromiter(map(numbers.__getitem__, self._classes), np.intp, len(self._classes))
