"""The paper's climb from the long plain-text leaves to the few nodes that hold the topic."""

import numpy as np

from mainblock.models.page.tree import Ints
from mainblock.models.page.walk import Page

MOST_NODES = 3
_ALLOWANCE = 0.999  # keeps leaves of one length from all falling below their own rounded mean


def find_containers(page: Page) -> Ints:
    """For each element, its closest ancestor that holds more blocks than it does, or else the root."""
    sizes = page.stop_block - page.first_block
    parent = page.tree.parent
    return parent[page.tree.nearest(sizes[parent] > sizes)]


def first_containers(page: Page, containers: Ints) -> Ints:
    """For each block, the lowest element that holds it and another block."""
    shared = page.stop_block[page.box] - page.first_block[page.box] > 1
    return np.where(shared, page.box, containers[page.box])


def climb(page: Page, containers: Ints) -> Ints:
    """The elements at which the climb ends."""
    plain = page.plain
    if not plain.any():
        return np.empty(0, np.intp)
    nodes = np.unique(first_containers(page, containers)[plain >= _ALLOWANCE * plain[plain > 0].mean()])
    lengths = page.sum_inside(plain)
    while len(nodes) > MOST_NODES:
        nodes = nodes[lengths[nodes] >= _ALLOWANCE * lengths[nodes].mean()]
        if len(nodes) > MOST_NODES:
            nodes = np.unique(containers[nodes])
    return nodes
