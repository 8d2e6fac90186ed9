"""Posts: the repeated elements that hold what each person wrote, in a thread or under an article."""

import re
from dataclasses import dataclass

import numpy as np

from models.characters import Character
from models.features import running_sums
from models.features.blocks import Evidence
from models.features.layout import Layout
from models.features.scores import WordScores
from models.page import IS_HEADING, Page
from models.tree import TAG_CODES, Bools, Floats, Ints

_MOST_GROUPS = 24
_COMMENT_NAME = re.compile(
    r"comm?ent(?!ary)|[ck]omm?ent|repl(?:y|ies)|pinglun|liuyan|\bcmt|yorum|reacties|discussion", re.IGNORECASE
)


@dataclass(frozen=True)
class PostBlocks:
    body: range
    span: range  # with the author's card and the buttons


def find_bodies(layout: Layout, length: Floats, wanted: Floats) -> Ints:
    """The group of like nodes that best cuts the wanted blocks into posts.

    Such a group holds nearly all of them and little else, and other blocks, such as names and dates, stand between
    its members. That is what tells posts from the paragraphs of one post.
    """
    chosen = np.flatnonzero(wanted > 0.5)
    if not len(chosen):
        return chosen
    sums = running_sums(np.array([wanted * length**0.7, length**0.7, wanted > 0.5]))
    before, after = sums[:, layout.first_block], sums[:, layout.stop_block]
    mass, size, filled = after - before
    best, best_score = np.empty(0, np.intp), 0.0
    for group in _groups(layout, mass, sums[0, -1]):
        group = group[size[group] > 0]
        # A member inside another is a quote or a wrapper.
        group = group[
            np.append(True, layout.first_block[group[1:]] >= np.maximum.accumulate(layout.stop_block[group])[:-1])
        ]
        if not len(full := group[filled[group] > 0]):
            continue
        first, last = chosen[before[2, full].astype(np.intp)], chosen[after[2, full].astype(np.intp) - 1]
        parted = int((first[1:] - last[:-1] > 1).sum())
        held = mass[group].sum()
        score = held / sums[0, -1] * (held / size[group].sum()) * (parted + 1) / len(full) * (1 - 0.6 / (parted + 1))
        if score > best_score:
            best, best_score = group, score
    return best


def _groups(layout: Layout, mass: Floats, total: float) -> list[Ints]:
    groups = []
    for key in (layout.path, layout.look * (layout.look.max() + 1) + layout.look[layout.parent], layout.look):
        _, group_of = np.unique(key, return_inverse=True)
        counts = np.bincount(group_of)
        worth = np.minimum(np.bincount(group_of, mass) / total, 1) - 0.3 * (counts == 1)
        # Of groups that hold as much, the later ones are deeper, and so closer to the text.
        ranked = np.argsort(worth.round(1), kind="stable")[-_MOST_GROUPS // 3 :]
        groups += [np.flatnonzero(group_of == group) for group in ranked[worth[ranked] > 0.25]]
    return groups


def place_posts(layout: Layout, bodies: list[range]) -> list[PostBlocks]:
    """Give each body the widest node around it that reaches into no other body."""
    posts = []
    node_at = np.searchsorted(layout.first_block, [body.start for body in bodies], "right") - 1
    parent, first, stop = layout.parent.tolist(), layout.first_block.tolist(), layout.stop_block.tolist()
    for number, (body, node) in enumerate(zip(bodies, node_at.tolist(), strict=True)):
        low = bodies[number - 1].stop if number else max(0, body.start - 25)
        high = bodies[number + 1].start if number + 1 < len(bodies) else body.stop + 25
        span = body
        while node and first[node] >= low and stop[node] <= high:
            span, node = range(min(first[node], span.start), max(stop[node], span.stop)), parent[node]
        # In a flat list, the line with the author and date is the sibling before the text.
        posts.append(PostBlocks(body, span if span != body else range(max(low, body.start - 8), body.stop)))
    return posts


def find_thread(evidence: Evidence, chance: Floats, kept: Bools) -> tuple[list[PostBlocks], Bools]:
    """A thread's posts, and the blocks to keep: the whole of each post, and nothing between them."""
    layout, length = evidence.layout, evidence.length
    nodes = find_bodies(layout, length, np.where(kept, np.maximum(chance, 0.51), np.minimum(chance, 0.5)))
    first, stop = layout.first_block[nodes], layout.stop_block[nodes]
    if len(nodes) < 2:
        blocks = np.flatnonzero(kept)
        return place_posts(layout, [range(blocks[0], blocks[-1] + 1)] if len(blocks) else []), kept
    inside = np.zeros(len(kept) + 1, int)
    inside[first] += 1
    inside[stop] -= 1
    in_body = inside.cumsum()[:-1] > 0
    # Within the bodies, blocks of one look are all text or all furniture, so short answers follow the long ones.
    alike = layout.path[layout.box]
    mean = np.bincount(alike, chance * length * in_body) / (np.bincount(alike, length * in_body) + 1)
    chosen = in_body & (kept | ((mean[alike] > 0.5) & ~evidence.hidden))
    if evidence.headline is not None:
        chosen[evidence.headline] = False
    bodies = [range(a, b) for a, b in zip(first.tolist(), stop.tolist(), strict=True)]
    # The opening post often has a template of its own.
    opening = np.flatnonzero(kept[: first[0]])
    if length[opening].sum() > 60:
        chosen[opening] = True
        bodies.insert(0, range(opening[0], opening[-1] + 1))
    others = kept & ~in_body & (chance > 0.8) & (length > 80)
    others[: first[0]] = False
    chosen |= others
    bodies += [range(a, b) for a, b in np.flatnonzero(np.diff(others, prepend=False, append=False)).reshape(-1, 2)]
    return place_posts(layout, _trimmed(sorted(bodies, key=lambda body: body.start), chosen)), chosen


def find_comments(page: Page, evidence: Evidence, scores: WordScores, kept: Bools) -> tuple[list[PostBlocks], Bools]:
    """Readers' comments after the start of an article, and the blocks of their text."""
    region = comment_region(page, evidence, kept)
    if not region.any():
        return [], region
    layout, length = evidence.layout, page.length
    digits = page.characters[:, Character.DIGIT] / length
    spoken = region & (page.link_share < 0.5) & ~IS_HEADING[page.tree.tags[page.box]] & (digits < 0.12)
    spoken &= (np.bincount(layout.wording)[layout.wording] == 1) & ~evidence.hidden
    spoken &= (length > 60) | ((page.punctuation > 0) & (length > 12) & ~page.stock.any(axis=1))
    nodes = find_bodies(layout, length, spoken * 1.0)
    bodies = [range(layout.first_block[node], layout.stop_block[node]) for node in nodes]
    alike = layout.path[layout.box]
    mean = np.bincount(alike, spoken * length) / np.bincount(alike, length).clip(1)
    chosen = region & (spoken | (mean[alike] > 0.6))
    return place_posts(layout, _trimmed(bodies, chosen)), chosen


def comment_region(page: Page, evidence: Evidence, kept: Bools) -> Bools:
    """Blocks in elements that are named for comments and start after most of the kept text."""
    layout, tree = evidence.layout, page.tree
    named = np.array([bool(_COMMENT_NAME.search(name)) for name in layout.name_texts])[layout.name]
    marked = np.zeros(len(tree.tags), bool)
    before = running_sums(page.length * kept)
    marked[layout.element[named & (before[layout.first_block] > 0.5 * before[-1])]] = True
    return (tree.within(marked) & ~tree.within(tree.tags == TAG_CODES["aside"]))[page.leaf] & ~kept


def _trimmed(bodies: list[range], chosen: Bools) -> list[range]:
    """The bodies that have chosen blocks, from the first of these to the last."""
    blocks = np.flatnonzero(chosen)
    bounds = np.searchsorted(blocks, [(body.start, body.stop) for body in bodies]).tolist()
    return [range(blocks[first], blocks[stop - 1] + 1) for first, stop in bounds if stop > first]
