"""A tree's elements in document order, with its shape as arrays, so that NumPy can do what a recursion would."""

from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from operator import attrgetter
from typing import Any

import numpy as np
from lxml import etree
from numpy.typing import NDArray

Ints = NDArray[np.intp]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]

BLOCK_TAGS = [
    "html", "head", "body", "div", "p", "li", "ul", "ol", "dl", "dt", "dd", "h1", "h2", "h3", "h4", "h5", "h6", "table",
    "caption", "thead", "tbody", "tfoot", "tr", "td", "th", "pre", "blockquote", "article", "main", "section", "header",
    "footer", "nav", "aside", "form", "figure", "figcaption", "address", "details", "summary", "center", "fieldset",
    "legend", "hgroup", "menu", "dir", "dialog", "hr", "br", "xmp", "listing", "plaintext", "marquee", "search",
]  # fmt: skip
INLINE_TAGS = [
    "a", "span", "b", "strong", "i", "em", "u", "font", "small", "big", "sub", "sup", "code", "kbd", "samp", "tt",
    "var", "cite", "q", "abbr", "time", "label", "button", "input", "img", "picture", "source", "noscript", "mark",
    "del", "s", "strike", "ins", "ruby", "wbr", "nobr", "bdi", "bdo", "dfn", "math",
]  # fmt: skip
TAG_CODES = {tag: code for code, tag in enumerate(["other", *BLOCK_TAGS, *INLINE_TAGS])}


def tag_set(tags: str) -> Bools:
    """A table that says, for each tag code, whether it is one of these tags."""
    table = np.zeros(len(TAG_CODES), bool)
    table[[TAG_CODES[tag] for tag in tags.split()]] = True
    return table


IS_BLOCK = tag_set(" ".join(BLOCK_TAGS))
IS_PREFORMATTED = tag_set("pre xmp listing plaintext")
IS_CODE = IS_PREFORMATTED | tag_set("code")


@dataclass(frozen=True)
class Tree:
    """Element `i` holds the elements `i` to `end[i]`. The root is element 0, and its own parent.

    Reading the page gives two events for each element: it opens, and it closes.
    """

    elements: list[etree._Element]
    tags: Ints
    parent: Ints
    end: Ints
    depth: Ints
    opens: Ints
    closes: Ints
    height: int

    @cached_property
    def numbers(self) -> Ints:
        """Each element's own number."""
        return np.arange(len(self.tags))

    def find(self, tag: str) -> Ints:
        """The elements with this tag."""
        found: Ints = (self.tags == TAG_CODES[tag]).nonzero()[0]
        return found

    def attribute(self, name: bytes) -> list[str]:
        """Each element's value, or an empty one. `map` and a name in bytes spare Python's work for each element."""
        return list(map(etree._Element.get, self.elements, repeat(name), repeat("")))

    def inherited(self, values: NDArray[Any]) -> NDArray[Any]:
        """For each element, the sum of the values of itself and its ancestors."""
        steps = np.empty((2 * len(values), *values.shape[1:]), values.dtype)
        steps[self.opens], steps[self.closes] = values, -values
        sums: NDArray[Any] = steps.cumsum(axis=0, dtype=values.dtype)[self.opens]
        return sums

    def inherited_flags(self, flags: Ints) -> Ints:
        """For each element, its own flags and those of its ancestors. Each round doubles the distance covered."""
        above = self.parent
        for _ in range(self.height.bit_length()):
            flags, above = flags | flags.take(above), above.take(above)
        return flags

    def within(self, marked: Bools) -> Bools:
        """Whether each element is marked or has a marked ancestor."""
        return np.maximum.accumulate(self.end * marked) > self.numbers

    def nearest(self, marked: Bools) -> Ints:
        """For each element, the closest marked one of itself and its ancestors, or else the root."""
        return follow(np.where(marked, self.numbers, self.parent), self.height)

    def count_inside(self, marked: Bools) -> Ints:
        """How many marked elements each element holds, itself included."""
        so_far = marked.cumsum()
        inside: Ints = so_far.take(self.end - 1) - so_far + marked
        return inside

    def common_ancestor(self, first: int, last: int) -> int:
        """The lowest element above both of these."""
        first, last = min(first, last), max(first, last)
        return int(np.flatnonzero(self.end[: first + 1] > last)[-1])


def follow(pointers: Ints, longest: int) -> Ints:
    """Where each chain of pointers ends. Each round doubles the distance covered."""
    for _ in range(longest.bit_length()):
        pointers = pointers.take(pointers)
    return pointers


def flatten(root: etree._Element) -> Tree:
    """Only tags and numbers of children are read from lxml, where each call costs. The shape follows from those."""
    elements = list(root.iter())
    count = len(elements)
    position = np.arange(count)
    tags = np.fromiter(map(TAG_CODES.get, map(attrgetter("tag"), elements), repeat(0)), np.intp, count)
    children = np.fromiter(map(len, elements), np.intp, count)
    end = _find_ends(children)
    depth = position - np.bincount(end, minlength=count + 1).cumsum()[:count]
    # Taken level by level, the elements are the children of the elements taken in that same order.
    by_level = _stable_order(depth)
    parent = np.zeros(count, np.intp)
    parent[by_level[1:]] = by_level.repeat(children.take(by_level))
    return Tree(elements, tags, parent, end, depth, 2 * position - depth, 2 * end - depth - 1, int(depth.max()))


def _find_ends(children: Ints) -> Ints:
    """Each element announces its children. Its subtree ends where one element fewer is still due than at its start."""
    due = np.ones(len(children) + 1, np.intp)
    due[1:] += (children - 1).cumsum()
    order = _stable_order(due)
    keys = due.take(order) * len(due) + order
    end = np.empty_like(order)
    end[order] = order.take(keys.searchsorted(keys - len(due)))
    return end[:-1]


def _stable_order(values: Ints) -> Ints:
    """NumPy sorts short numbers by radix, which is several times as fast."""
    return values.astype(np.min_scalar_type(values.max())).argsort(kind="stable")
