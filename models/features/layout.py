"""How a page's blocks are grouped: by container, by look and by wording. Arrays only, so training can keep many."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, repeat
from operator import itemgetter

import numpy as np
from lxml import etree

from mainblock.models.features.grams import Grams, hash_grams
from mainblock.models.page.climb import first_containers
from mainblock.models.page.tree import TAG_CODES, Bools, Ints
from mainblock.models.page.walk import Page

LEVELS = 4
_TAG_NAMES = list(TAG_CODES)
_FIRST_WORD = re.compile(r"\0\s*([^\s\d\0]*)")


@dataclass(frozen=True)
class Layout:
    """Nodes are the elements that hold some block, in document order."""

    # For each node
    element: Ints
    parent: Ints
    first_block: Ints
    stop_block: Ints
    name: Ints  # which of `names` it has: its tag, id, role, classes and style
    look: Ints  # the same for nodes with the same tag and first class
    path: Ints  # the same for nodes whose ancestors all look alike too
    # For each block
    box: Ints
    leaf: Ints
    containers: Ints  # LEVELS rows: its ancestors, leaving out those that add no block
    wording: Ints  # the first block with the same text
    name_texts: list[str]
    names: Grams
    openings: Grams

    @cached_property
    def leaps(self) -> list[Ints]:
        """Each node's parent, grandparent, fourth ancestor and so on. Together they reach every ancestor."""
        leaps = [self.parent]
        while (further := leaps[-1].take(leaps[-1])).any():
            leaps.append(further)
        return leaps

    def find_named(self, words: tuple[str, ...]) -> Bools:
        """The nodes that have one of these words in their name. One search of all names spares most of the rest."""
        found = np.zeros(len(self.name_texts), bool)
        for word in filter(self._all_names.__contains__, words):
            found[[number for number, name in enumerate(self.name_texts) if word in name]] = True
        return found[self.name]

    def blocks_in(self, nodes: Bools) -> Bools:
        """The blocks whose text lies in these nodes."""
        if nodes.any():
            for above in self.leaps:
                nodes = nodes | nodes.take(above)
        return nodes[self.leaf]

    @cached_property
    def _all_names(self) -> str:
        return " ".join(self.name_texts)


def read_layout(page: Page, above: Ints) -> Layout:
    """`above` is each element's container."""
    tree = page.tree
    is_leaf = np.zeros(len(tree.tags), bool)
    is_leaf[page.leaf] = True
    is_node = tree.count_inside(is_leaf) > 0
    element, node_of = np.flatnonzero(is_node), is_node.cumsum() - 1

    name, names, look = _read_names(page, element)
    # Summing scrambled numbers along the ancestry gives one number for each sequence of looks.
    scrambled = np.zeros(len(is_node), np.int64)
    scrambled[element] = (look + 1) ** 3 * 0x9E3779B97F4A7C1 >> 20
    path = np.unique(tree.inherited(scrambled)[element], return_inverse=True)[1]

    containers = [first_containers(page, above)]
    for _ in range(LEVELS - 1):
        containers.append(above[containers[-1]])
    return Layout(
        element=element,
        parent=node_of[tree.parent[element]],
        first_block=page.first_block[element],
        stop_block=page.stop_block[element],
        name=name,
        look=look,
        path=path,
        box=node_of[page.box],
        leaf=node_of[page.leaf],
        containers=node_of[np.array(containers)],
        wording=_first_places(page.texts),
        name_texts=names,
        names=hash_grams(names),
        openings=hash_grams(page.heads),
    )


def _read_names(page: Page, elements: Ints) -> tuple[Ints, list[str], Ints]:
    """Each node's name, the distinct names, and each node's look. Work on a name is done once, not for each node."""
    places = elements.tolist()
    nodes = list(map(page.tree.elements.__getitem__, places))
    ids, properties = (map(etree._Element.get, nodes, repeat(key), repeat("")) for key in (b"id", b"itemprop"))
    classes, styles = (map(values.__getitem__, places) for values in (page.classes, page.styles))
    keys = zip(page.tree.tags[elements].tolist(), classes, ids, properties, styles, strict=True)
    distinct: dict[tuple[int, str, str, str, str], int] = defaultdict(count().__next__)
    name = np.fromiter(map(distinct.__getitem__, keys), np.intp, len(places))
    names = [
        f"{_TAG_NAMES[tag]} {id_[:30]} {role[:20]} {names[:70]} {style[:30]}".lower()
        for tag, names, id_, role, style in distinct
    ]
    first_words = _FIRST_WORD.findall("".join([f"\0{key[1]}" for key in distinct]))
    looks = list(zip(map(itemgetter(0), distinct), first_words, strict=True))
    return name, names, _first_places(looks)[name]


def _first_places(values: Sequence[Hashable]) -> Ints:
    """For each value, the first place at which it stands."""
    places: dict[Hashable, int] = {}
    return np.fromiter(map(places.setdefault, values, range(len(values))), np.intp, len(values))
