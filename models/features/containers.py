"""Features of a block's containers, and of the blocks that look like it."""

import numpy as np

from mainblock.models.features import Features, shifted, signed_log
from mainblock.models.features.position import IS_CONTROL
from mainblock.models.features.structure import LEVELS, Structure
from mainblock.models.features.wording import NEIGHBOUR
from mainblock.models.page.tree import TAG_CODES, Floats
from mainblock.models.page.walk import Page

_CONTAINER = (
    "length", "prose_share", "link_share", "punctuation", "digits", "headings", "stock", "repeated", "blocks",
    "direct_prose", "twins", "has_headline", "images", "controls", "block_share", "position",
)  # fmt: skip


def add_groups(
    features: Features, page: Page, structure: Structure, prose: Floats, near: Floats, headline: int | None
) -> None:
    """Sums over each block's containers, and over the blocks that look like it."""
    tree, nodes, count = page.tree, len(structure.element), len(prose)
    linked = page.length * page.link_share
    of_blocks = dict(zip(NEIGHBOUR, near, strict=True))
    marks = [of_blocks["digits"] * page.length, of_blocks["heading"], of_blocks["stock"], of_blocks["repeated"]]
    inside = np.abs(structure.sum_inside(np.array([page.length, linked, page.punctuation, prose, *marks])))
    all_prose = prose.sum() + 1
    length, links, punctuation, sentences, digits, headings, stock, repeated = inside
    blocks = structure.stop_block - structure.first_block
    # The best container has the most sentences directly inside it.
    direct = np.bincount(structure.containers[0], prose, nodes) + np.bincount(structure.containers[1], prose, nodes) / 2
    best = int(direct.argmax())
    per_letter, per_block = 1 / (length + 1), 1 / np.maximum(blocks, 1)
    head = -1 if headline is None else headline
    of_nodes = np.array(
        [
            np.log1p(length),
            sentences / all_prose,
            links * per_letter,
            np.sqrt(punctuation * per_letter),
            digits * per_letter,
            headings * per_block,
            stock * per_block,
            repeated * per_block,
            np.log1p(blocks),
            direct / (direct[best] + 1),
            np.log(np.bincount(structure.path)[structure.path]),
            (structure.first_block <= head) & (head < structure.stop_block),
            np.log1p(tree.count_inside(tree.tags == TAG_CODES["img"])[structure.element] * per_block),
            np.log1p(tree.count_inside(IS_CONTROL[tree.tags])[structure.element] * per_block),
            per_letter,
            per_block,
        ],
        np.float32,
    )
    position = np.arange(count)
    for level in range(LEVELS):
        container = structure.containers[level]
        rows = of_nodes.take(container, axis=1)
        # The last two rows become the block's share of the container's letters, and its place among its blocks.
        rows[-2] *= page.length
        rows[-1] *= position - structure.first_block[container] + 0.5
        features.add_group(f"container{level}.", _CONTAINER, rows)

    first, stop = structure.first_block[best], structure.stop_block[best]
    alike = structure.alike
    alike_blocks, alike_length = np.bincount(alike)[alike], np.bincount(alike, page.length)[alike]
    alike_prose = np.bincount(alike, prose)[alike]
    like_previous = np.zeros(count, bool)
    like_previous[1:] = alike[1:] == alike[:-1]
    features.add(
        in_best=(first <= position) & (position < stop),
        before_best=np.log1p(np.maximum(first - position, 0)),
        after_best=np.log1p(np.maximum(position - stop + 1, 0)),
        depth_from_best=signed_log(tree.depth[page.box] - tree.depth[structure.element[best]]),
        best_share=of_nodes[1, best],
        alike_blocks=np.log(alike_blocks),
        alike_length=np.log1p(alike_length / alike_blocks),
        alike_prose=alike_prose / all_prose,
        alike_best=alike_prose / (alike_prose.max() + 1),
        alike_link_share=np.bincount(alike, linked)[alike] / alike_length,
        alike_repeated=np.bincount(alike, of_blocks["repeated"])[alike] / alike_blocks,
        alike_adjacent=np.bincount(alike, like_previous)[alike] / alike_blocks,
        like_previous=like_previous,
        like_next=shifted(like_previous, 1),
    )
