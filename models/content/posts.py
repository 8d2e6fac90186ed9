"""Posts: the repeated elements that hold what each person wrote, in a thread or under an article."""

from dataclasses import dataclass

import numpy as np

from mainblock.models.features import running_sums
from mainblock.models.features.structure import Structure
from mainblock.models.page.tree import Bools, Floats, Ints

_GROUPS_A_KEY = 8
_LEAST_SHARE, _LONE_COST = 0.25, 0.3  # of the wanted text that a group must hold; a group of one must hold more
_LENGTH_POWER = 0.4  # so that one pasted log does not outweigh the other posts
_FEW_POSTS_COST = 0.6
_CARD_BLOCKS, _HEADER_BLOCKS = 25, 8  # that may stand before or after a post's text


@dataclass(frozen=True)
class PostBlocks:
    body: range
    span: range  # with the author's card and the buttons


def find_bodies(structure: Structure, length: Floats, wanted: Floats) -> Ints:
    """The group of like nodes that best cuts the wanted blocks into posts.

    Such a group holds nearly all of them and little else, and other blocks, such as names and dates, stand between
    its members. That is what tells posts from the paragraphs of one post.
    """
    chosen = np.flatnonzero(wanted > 0.5)
    if not len(chosen):
        return chosen
    worth = length**_LENGTH_POWER
    sums = running_sums(np.array([wanted * worth, worth, wanted > 0.5]))
    before, after = sums[:, structure.first_block], sums[:, structure.stop_block]
    mass, size, filled = after - before
    best, best_score = np.empty(0, np.intp), 0.0
    for group in _groups(structure, mass, sums[0, -1]):
        group = group[size[group] > 0]
        # A member inside another is a quote or a wrapper.
        group = group[
            np.append(True, structure.first_block[group[1:]] >= np.maximum.accumulate(structure.stop_block[group])[:-1])
        ]
        if not len(full := group[filled[group] > 0]):
            continue
        first, last = chosen[before[2, full].astype(np.intp)], chosen[after[2, full].astype(np.intp) - 1]
        posts = 1 + int((first[1:] - last[:-1] > 1).sum())  # members that other blocks part from each other
        held = mass[group].sum()
        recall, precision = held / sums[0, -1], held / size[group].sum()
        score = recall * precision * posts / len(full) * (1 - _FEW_POSTS_COST / posts)
        if score > best_score:
            best, best_score = group, score
    return best


def _groups(structure: Structure, mass: Floats, total: float) -> list[Ints]:
    """The likeliest groups of nodes that share a path, a look and their parent's, or a look alone."""
    groups = []
    for key in (
        structure.path,
        structure.look * (structure.look.max() + 1) + structure.look[structure.parent],
        structure.look,
    ):
        _, group_of = np.unique(key, return_inverse=True)
        counts = np.bincount(group_of)
        worth = np.minimum(np.bincount(group_of, mass) / total, 1) - _LONE_COST * (counts == 1)
        # Of groups that hold as much, the later ones are deeper, and so closer to the text.
        ranked = np.argsort(worth.round(1), kind="stable")[-_GROUPS_A_KEY:]
        groups += [np.flatnonzero(group_of == group) for group in ranked[worth[ranked] > _LEAST_SHARE]]
    return groups


def place_posts(structure: Structure, bodies: list[range], chosen: Bools) -> list[PostBlocks]:
    """Trim each body to its chosen blocks, and give it the widest node around it that reaches into no other body."""
    posts, bodies = [], _trimmed(bodies, chosen)
    node_at = np.searchsorted(structure.first_block, [body.start for body in bodies], "right") - 1
    parent, first, stop = structure.parent.tolist(), structure.first_block.tolist(), structure.stop_block.tolist()
    for number, (body, node) in enumerate(zip(bodies, node_at.tolist(), strict=True)):
        low = bodies[number - 1].stop if number else max(0, body.start - _CARD_BLOCKS)
        high = bodies[number + 1].start if number + 1 < len(bodies) else body.stop + _CARD_BLOCKS
        span = body
        while node and first[node] >= low and stop[node] <= high:
            span, node = range(min(first[node], span.start), max(stop[node], span.stop)), parent[node]
        # In a flat list, the line with the author and date is the sibling before the text.
        posts.append(
            PostBlocks(body, span if span != body else range(max(low, body.start - _HEADER_BLOCKS), body.stop))
        )
    return posts


def _trimmed(bodies: list[range], chosen: Bools) -> list[range]:
    """The bodies that have chosen blocks, from the first of these to the last."""
    blocks = np.flatnonzero(chosen)
    bounds = np.searchsorted(blocks, [(body.start, body.stop) for body in bodies]).tolist()
    return [range(blocks[first], blocks[stop - 1] + 1) for first, stop in bounds if stop > first]
