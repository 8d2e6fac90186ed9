"""How a page's blocks are grouped: by container, by look and by wording. Arrays only, so training can keep many."""

import re
from dataclasses import dataclass

import numpy as np

from models.climb import find_containers, first_containers
from models.features.grams import Grams, hash_grams
from models.page import Page
from models.tree import TAG_CODES, Ints

LEVELS = 4
_TAG_NAMES = list(TAG_CODES)
_FIRST_WORD = re.compile(r"\s*([^\s\d]*)")


@dataclass(frozen=True)
class Layout:
    """Nodes are the elements that hold some block, in document order."""

    # For each node
    element: Ints
    parent: Ints
    first_block: Ints
    stop_block: Ints
    name: Ints  # which of `names` it has: its tag, classes, id and role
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


def read_layout(page: Page) -> Layout:
    tree = page.tree
    is_leaf = np.zeros(len(tree.tags), bool)
    is_leaf[page.leaf] = True
    is_node = tree.count_inside(is_leaf) > 0
    element, node_of = np.flatnonzero(is_node), is_node.cumsum() - 1

    seen: dict[tuple[int, str, str | None, str | None], int] = {}
    name = np.array(
        [
            seen.setdefault((tag, page.classes[i], get(b"id"), get(b"itemprop") or get(b"role")), len(seen))
            for i, tag in zip(element.tolist(), tree.tags[element].tolist(), strict=True)
            for get in [tree.elements[i].get]
        ]
    )
    names = [
        f"{_TAG_NAMES[tag]} {(id_ or '')[:40]} {role or ''} {classes}"[:90].lower() for tag, classes, id_, role in seen
    ]
    looks: dict[tuple[int, str], int] = {}
    look = np.array([looks.setdefault((key[0], _FIRST_WORD.match(key[1])[1]), len(looks)) for key in seen])[name]  # type: ignore[index]
    # Summing scrambled numbers along the ancestry gives one number for each sequence of looks.
    scrambled = np.zeros(len(is_node), np.int64)
    scrambled[element] = (look + 1) ** 3 * 0x9E3779B97F4A7C1 >> 20
    path = np.unique(tree.inherited(scrambled)[element], return_inverse=True)[1]

    above = find_containers(page)
    containers = [first_containers(page, above)]
    for _ in range(LEVELS - 1):
        containers.append(above[containers[-1]])
    wordings: dict[str, int] = {}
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
        wording=np.array([wordings.setdefault(text, block) for block, text in enumerate(page.texts)]),
        name_texts=names,
        names=hash_grams(names),
        openings=hash_grams(page.heads),
    )
