"""Threads: cutting a forum page into its posts, without signatures, user cards and buttons."""

from itertools import pairwise

import numpy as np

from mainblock.models.content.posts import PostBlocks, find_bodies, place_posts
from mainblock.models.features import running_sums
from mainblock.models.features.blocks import Evidence
from mainblock.models.network import shift_odds
from mainblock.models.page.characters import Character
from mainblock.models.page.tree import TAG_CODES, Bools, Floats
from mainblock.models.page.walk import Page


def rescore_thread(page: Page, evidence: Evidence, chance: Floats) -> Floats:
    """What the block model, which judges each block alone, cannot know of a thread."""
    layout = evidence.layout
    # Boxes that look alike hold posts all of them, or none: the likeliest speaks for the rest.
    looks = layout.look[layout.box] * len(layout.look) + layout.look[layout.parent[layout.box]]
    kin = np.unique(looks, return_inverse=True)[1]
    likeliest = np.zeros(kin.max() + 1)
    np.maximum.at(likeliest, kin, chance * (page.length > 40))
    chance = shift_odds(chance, 3 * (likeliest[kin] - 0.6) * (1 - page.link_share) * ~evidence.hidden)

    # Some forums hold the whole thread again for readers without scripts.
    in_noscript = page.tree.within(page.tree.tags == TAG_CODES["noscript"])[page.leaf]
    again = in_noscript & (layout.wording != np.arange(len(chance)))
    if page.length @ again > 0.5 * (page.length @ in_noscript):
        np.maximum.at(chance, layout.wording[again], chance[again])
        chance[in_noscript] = 0
    if evidence.headline is not None:  # and each reply's "Re: …"
        title = page.texts[evidence.headline]
        chance[[len(text) < len(title) + 12 and text.endswith(title) for text in page.texts]] = 0
    for block in _signature_rules(page):
        chance[block : page.stop_block[page.box[block]]] = 0
    return chance


def _signature_rules(page: Page) -> list[int]:
    """Lines of underscores that open a box, below which forums put signatures. A rule inside a post is the post's."""
    rules = [block for block, text in enumerate(page.texts) if text.startswith("_" * 12) and not text.strip("_")]
    opening = [block for block in rules if page.first_block[page.box[block]] == block]
    return [block for block in opening if page.stop_block[page.box[block]] - block < 12]


def find_thread(
    page: Page, evidence: Evidence, chance: Floats, alone: Floats, kept: Bools
) -> tuple[list[PostBlocks], Bools]:
    """A thread's posts, and the blocks to keep: the whole of each post, and nothing between them.

    `alone` is each block's chance before the thread was rescored.
    """
    layout, length = evidence.layout, evidence.length
    nodes = find_bodies(layout, length, np.where(kept, np.maximum(chance, 0.51), np.minimum(chance, 0.5)))
    if len(nodes) < 2:
        return place_posts(layout, [range(len(kept))], kept), kept
    first, stop = layout.first_block[nodes], layout.stop_block[nodes]
    inside = np.zeros(len(kept) + 1, int)
    inside[first] += 1
    inside[stop] -= 1
    in_body = inside.cumsum()[:-1] > 0
    # Within the bodies, blocks of one look are all text or all furniture, so short answers follow the long ones.
    alike = layout.path[layout.box]
    mean = np.bincount(alike, chance * length * in_body) / (np.bincount(alike, length * in_body) + 1)
    chosen = in_body & (kept | ((mean[alike] > 0.35) & ~evidence.hidden & (chance > 0)))
    is_code = in_body & page.preformatted & ~evidence.hidden & (chance > 0)  # an answer may be nothing else
    chosen |= is_code
    bodies = [range(a, b) for a, b in zip(first.tolist(), stop.tolist(), strict=True)]
    _trim_bodies(page, bodies, np.maximum(np.minimum(chance, alone), is_code), chosen)
    # The opening post often has a template of its own.
    opening = np.flatnonzero(kept[: first[0]])
    if length[opening].sum() > 60 and alone[opening].max() > 0.75:
        chosen[opening] = True
        bodies.insert(0, range(opening[0], opening[-1] + 1))
    others = kept & ~in_body & (chance > 0.9) & ((length > 80) | page.preformatted)
    others[: first[0]] = False
    chosen |= others
    bodies += [range(a, b) for a, b in np.flatnonzero(np.diff(others, prepend=False, append=False)).reshape(-1, 2)]
    return place_posts(layout, sorted(bodies, key=lambda body: body.start), chosen), chosen


def are_dated(page: Page, posts: list[PostBlocks]) -> bool:
    """Posts have dates or counters between them. The entries of a manual, which may be named like posts, have none."""
    digits = running_sums(page.characters[:, Character.DIGIT])
    between = [digits[after.body.start] > digits[before.body.stop] for before, after in pairwise(posts)]
    return len(between) < 5 or sum(between) > 0.3 * len(between)


def _trim_bodies(page: Page, bodies: list[range], chance: Floats, chosen: Bools) -> None:
    """Where no names tell them apart, a body has the user's card, the time and the buttons at its ends."""
    digits = page.characters[:, Character.DIGIT]
    is_time = (
        (digits >= 8) & (2 * digits > page.length) & (page.characters[:, Character.COLON] > 0) & (page.length < 32)
    )
    worth = (chance * chosen * ~(is_time & ~page.preformatted)).tolist()
    for body in bodies:
        least = max(0.04, min(0.35, max(worth[body.start : body.stop])))
        likely = [block for block in body if worth[block] >= least] or [body.stop, body.start - 1]
        chosen[body.start : likely[0]] = chosen[likely[-1] + 1 : body.stop] = False
