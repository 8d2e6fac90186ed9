"""How a page's blocks are grouped: by container, by look and by wording."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, repeat
from operator import itemgetter
from typing import Any

import numpy as np
from lxml import etree
from numpy.typing import NDArray

from mainblock.models.features import running_sums
from mainblock.models.features.grams import Grams, hash_grams
from mainblock.models.page.tree import TAG_CODES, Bools, Floats, Ints, follow
from mainblock.models.page.walk import Page

LEVELS = 4  # of containers around a block
TAG_NAMES = list(TAG_CODES)
_TITLED, _SLUG_HYPHENS = ("section", "h2", "h3", "h4"), 2
_SECTION_CLASSES = ("section", "sect1", "sect2", "subsection")
_FIRST_WORD = re.compile(r"\0\s*([^\s\d\0]*)")

Name = tuple[int, str, str, str, str]
"""An element's tag code, classes, id, itemprop and style."""


@dataclass(frozen=True)
class Structure:
    """Nodes are the elements that hold some block, in document order. Node `i` holds the nodes `i` to `end[i]`."""

    # For each node
    element: Ints
    parent: Ints
    end: Ints
    depth: Ints
    first_block: Ints
    stop_block: Ints
    name: Ints  # which of `names` it has
    look: Ints  # the same for nodes with the same tag and first class
    path: Ints  # the same for nodes whose ancestors all look alike too
    # For each block
    box: Ints
    leaf: Ints
    wording: Ints  # the first block with the same text
    names: list[Name]

    @cached_property
    def leaps(self) -> list[Ints]:
        """Each node's parent, grandparent, fourth ancestor and so on. Together they reach every ancestor."""
        leaps = [self.parent]
        while (further := leaps[-1].take(leaps[-1])).any():
            leaps.append(further)
        return leaps

    @cached_property
    def containers(self) -> Ints:
        """LEVELS rows: each block's ancestors, leaving out those that add no block."""
        sizes = self.stop_block - self.first_block
        above = self.parent[self.nearest(sizes[self.parent] > sizes)]
        containers = [np.where(sizes[self.box] > 1, self.box, above[self.box])]
        for _ in range(LEVELS - 1):
            containers.append(above[containers[-1]])
        return np.array(containers)

    @cached_property
    def alike(self) -> Ints:
        """The same for blocks whose boxes have the same path."""
        return self.path[self.box]

    @cached_property
    def name_texts(self) -> list[str]:
        return [
            f"{TAG_NAMES[tag]} {id_[:30]} {role[:20]} {classes[:70]} {style[:30]}".lower()
            for tag, classes, id_, role, style in self.names
        ]

    @cached_property
    def name_grams(self) -> Grams:
        return hash_grams(self.name_texts)

    @cached_property
    def vocabulary(self) -> Ints:
        """The grams of all the page's names."""
        return self.name_grams.bag()

    @cached_property
    def _all_names(self) -> str:
        return " ".join(self.name_texts)

    def nearest(self, marked: Bools) -> Ints:
        """For each node, the closest marked one of itself and its ancestors, or else the root."""
        return follow(np.where(marked, np.arange(len(marked)), self.parent), 1 << len(self.leaps))

    def sum_inside(self, values: NDArray[Any]) -> Floats:
        """For each node, the sum of a value over the blocks that start in it. There may be a row for each value."""
        sums = running_sums(values)
        return sums.take(self.stop_block, axis=-1) - sums.take(self.first_block, axis=-1)

    def find_named(self, words: tuple[str, ...]) -> Bools:
        """The nodes that have one of these words in their name. One search of all names spares most of the rest."""
        present = list(filter(self._all_names.__contains__, words))
        if not present:
            return np.zeros(len(self.name), bool)
        found = np.zeros(len(self.names), bool)
        for word in present:
            numbers = [number for number, name in enumerate(self.name_texts) if word in name]
            found[numbers] = [not self._is_slug(number) for number in numbers]
        return found[self.name]

    def _is_slug(self, name: int) -> bool:
        """Whether this name is a section's, whose id is its title in words. That may be about anything."""
        tag, classes, id_, *_ = self.names[name]
        is_titled = TAG_NAMES[tag] in _TITLED and id_.count("-") >= _SLUG_HYPHENS
        return is_titled or (bool(id_) and classes in _SECTION_CLASSES)

    def blocks_in(self, nodes: Bools) -> Bools:
        """The blocks whose text lies in these nodes."""
        if not nodes.any():
            return np.zeros(len(self.leaf), bool)
        reach: Ints = np.maximum.accumulate(self.end * nodes)
        return reach[self.leaf] > self.leaf


def read_structure(page: Page) -> Structure:
    """The page must have at least one block."""
    tree = page.tree
    is_leaf = np.zeros(len(tree.tags), bool)
    is_leaf[page.leaf] = True
    is_node = tree.count_inside(is_leaf) > 0
    element, node_of = np.flatnonzero(is_node), is_node.cumsum() - 1

    name, names, look = _read_names(page, element)
    # Summing scrambled numbers along the ancestry gives one number for each sequence of looks.
    scrambled = np.zeros(len(is_node), np.int64)
    scrambled[element] = (look + 1) ** 3 * 0x9E3779B97F4A7C1 >> 20
    return Structure(
        element=element,
        parent=node_of[tree.parent[element]],
        end=node_of[tree.end[element] - 1] + 1,
        depth=tree.depth[element],
        first_block=page.first_block[element],
        stop_block=page.stop_block[element],
        name=name,
        look=look,
        path=np.unique(tree.inherited(scrambled)[element], return_inverse=True)[1],
        box=node_of[page.box],
        leaf=node_of[page.leaf],
        wording=first_places(page.texts),
        names=names,
    )


def _read_names(page: Page, elements: Ints) -> tuple[Ints, list[Name], Ints]:
    """Each node's name, the distinct names, and each node's look. Work on a name is done once, not for each node."""
    places = elements.tolist()
    nodes = list(map(page.tree.elements.__getitem__, places))
    ids, properties = (map(etree._Element.get, nodes, repeat(key), repeat("")) for key in (b"id", b"itemprop"))
    classes, styles = (map(values.__getitem__, places) for values in (page.classes, page.styles))
    keys = zip(page.tree.tags[elements].tolist(), classes, ids, properties, styles, strict=True)
    distinct: dict[Name, int] = defaultdict(count().__next__)
    name = np.fromiter(map(distinct.__getitem__, keys), np.intp, len(places))
    first_words = _FIRST_WORD.findall("".join([f"\0{key[1]}" for key in distinct]))
    looks = list(zip(map(itemgetter(0), distinct), first_words, strict=True))
    return name, list(distinct), first_places(looks)[name]


def first_places(values: Sequence[Hashable]) -> Ints:
    """For each value, the first place at which it stands."""
    places: dict[Hashable, int] = {}
    return np.fromiter(map(places.setdefault, values, range(len(values)), strict=True), np.intp, len(values))
