"""Features for the second pass: what a block is, and how it stands to the blocks that a first guess calls content."""

from dataclasses import dataclass

import numpy as np

from mainblock.models.features import Features, running_sums, shifted, signed_log
from mainblock.models.features.sketch import ANCESTORS, LINK_KINDS, Sketch
from mainblock.models.features.structure import Structure
from mainblock.models.network import log_odds
from mainblock.models.page.characters import Character
from mainblock.models.page.tree import Bools, Floats, tag_set
from mainblock.models.words.stock import COMMENTS, MARKS, RELATED

SURE = 0.6  # a block with a higher chance marks where the body is
MAIN_SHARE = 0.9  # of the sure text, which the main node holds
_TAGS = ("p", "li", "dt dd", "td th", "pre", "h1", "h2 h3 h4 h5 h6")
_IS_TAG = np.array(list(map(tag_set, _TAGS)))
_OWN = ("odds", "length", "link_share", "heading", "ends_sentence", "ends_colon", "stock", "digits")
_GROUP = ("chance", "sure_share", "link_share", "blocks", "length")
_FAR = 12  # blocks; any greater distance is as far as this
# Names of small boxes beside the text, and of what forums add to a post.
_INSETS = ("caption", "author-bio", "author-box", "about-author", "newsletter")
_INSET_BLOCKS = 4
_EMBEDS = ("tweet", "instagram-media", "bluesky", "mastodon")
_POST_EXTRAS = ("signature", "onebox", "unfurl")


@dataclass(frozen=True)
class Guess:
    """A first opinion of a page: from the first pass over it, or from its site's template."""

    chance: Floats  # for each block, of being main content
    main: int  # the node that holds the body
    forum: float  # how much the page looks like a thread
    commercial: float  # how much it looks like a shop's or a company's page, from 0 to 1
    is_own: bool = True  # whether the chances come from the page itself


def sure_letters(length: Floats, chance: Floats) -> Floats:
    """On a page where nothing is sure, the likeliest blocks stand in."""
    return length * chance * (chance >= min(SURE, float(chance.max())))


def find_main(structure: Structure, sure: Floats) -> int:
    """The lowest node that holds nearly all of the sure text."""
    inside = structure.sum_inside(sure)
    return int(np.flatnonzero(inside >= MAIN_SHARE * inside[0])[-1]) if inside[0] else 0


def find_insets(structure: Structure) -> Bools:
    is_small = structure.stop_block - structure.first_block < _INSET_BLOCKS
    return structure.blocks_in(structure.find_named(_INSETS) & is_small)


def context_features(sketch: Sketch, guess: Guess) -> Features:
    features, sure = Features(len(sketch.length)), sure_letters(sketch.length, guess.chance)
    _add_own(features, sketch, guess)
    _add_order(features, sketch, guess, sure)
    _add_groups(features, sketch, guess, sure)
    return features


def _add_own(features: Features, sketch: Sketch, guess: Guess) -> None:
    """The block itself, and its two neighbours."""
    structure = sketch.structure
    own = np.array(
        [
            log_odds(guess.chance),
            np.log1p(sketch.length),
            sketch.link_share,
            sketch.is_heading,
            sketch.ending == Character.STOP,
            sketch.ending == Character.COLON,
            sketch.marks.any(axis=1),
            sketch.digits / sketch.length,
        ],
        np.float32,
    )
    features.add_group("", _OWN, own)
    features.add_group("previous.", _OWN, shifted(own, -1))
    features.add_group("next.", _OWN, shifted(own, 1))
    features.add_group("box.", _TAGS, _IS_TAG.take(sketch.tags, axis=1))
    features.add_group("in.", ANCESTORS, sketch.inside)
    features.add_group("stock.", MARKS, sketch.marks.T)
    features.add_group("link.", LINK_KINDS, sketch.link_kinds)
    is_small = structure.stop_block - structure.first_block < _INSET_BLOCKS
    features.add(
        chance=guess.chance,
        prose=np.log1p(sketch.prose),
        hidden=sketch.hidden,
        in_data_table=sketch.in_table,
        echoes_headline=sketch.echoes,
        below_rule=sketch.below_rule,
        repeats=np.log(np.bincount(structure.wording)[structure.wording]),
        in_inset=find_insets(structure),
        in_post_extra=structure.blocks_in(structure.find_named(_POST_EXTRAS)) * guess.forum,
        in_embed=structure.blocks_in(structure.find_named(_EMBEDS)),
        in_comments=structure.blocks_in(structure.find_named(("comment",)) & ~is_small) * (1 - min(guess.forum, 1)),
        forum=guess.forum,
        is_own_guess=guess.is_own,
    )


def _add_order(features: Features, sketch: Sketch, guess: Guess, sure: Floats) -> None:
    """Where the block stands in reading order: before, amid or after the sure blocks, and under which heading."""
    count = len(sure)
    place, is_sure = np.arange(count), sure > 0
    last_sure = np.maximum.accumulate(np.where(is_sure, place, -count - _FAR))
    next_sure = np.minimum.accumulate(np.where(is_sure, place, 2 * count + _FAR)[::-1])[::-1]
    distances = np.array([place - last_sure, next_sure - place])
    features.add_group("sure.", ("since", "until"), np.log1p(np.minimum(distances, _FAR)))
    before = running_sums(sure)
    features.add_group("sure.", ("before", "after"), np.log1p(np.abs([before[:-1], before[-1] - before[1:]])))

    heading = np.maximum.accumulate(place * sketch.is_heading)
    headline = int(next_sure[0]) - 1 if sketch.headline is None else sketch.headline
    features.add(
        heading_chance=guess.chance[heading],
        under_related=sketch.marks[heading, RELATED],
        under_comments=sketch.marks[heading, COMMENTS],
        from_headline=signed_log(np.clip(place - headline, -_FAR, _FAR)),
    )


def _add_groups(features: Features, sketch: Sketch, guess: Guess, sure: Floats) -> None:
    """The containers around the block, its branch of the main node, and the blocks that look like it."""
    structure, main, length = sketch.structure, guess.main, sketch.length
    summed = np.array([length, length * guess.chance, sure, length * sketch.link_share])
    letters, likely, held, linked = np.abs(structure.sum_inside(summed))
    blocks = structure.stop_block - structure.first_block
    per_letter = 1 / (letters + 1)
    of_nodes = np.array(
        [likely * per_letter, held / (held[0] + 1), linked * per_letter, np.log1p(blocks), np.log1p(letters)],
        np.float32,
    )
    # The trunk leads from the root to the main node. A block's branch is where its own way leaves the trunk.
    on_trunk = (np.arange(len(blocks)) <= main) & (main < structure.end)
    branch = structure.nearest(on_trunk[structure.parent])[structure.leaf]
    fork = np.where(on_trunk[branch], branch, structure.parent[branch])
    groups = {"container0.": structure.containers[0], "container1.": structure.containers[1], "branch.": branch}
    for prefix, nodes in groups.items():
        features.add_group(prefix, _GROUP, of_nodes.take(nodes, axis=1))
    features.add_group("fork.", _GROUP[:3], of_nodes[:3].take(fork, axis=1))

    alike = structure.alike
    alike_blocks = np.bincount(alike)[alike]
    # The lines over a thread's posts all open with the same word.
    is_echo = (sketch.opening != np.arange(len(alike))) & (alike == alike[sketch.opening])
    opens_alike = np.bincount(sketch.opening, is_echo, len(alike))[sketch.opening] > 0
    likeliest = np.zeros(len(blocks), np.float32)
    np.maximum.at(likeliest, alike, guess.chance.astype(np.float32))
    features.add(
        in_main=fork == main,
        above_main=np.log1p(structure.depth[main] - structure.depth[fork]),
        below_fork=np.log1p(np.maximum(structure.depth[structure.box] - structure.depth[fork], 0)),
        alike_blocks=np.log(alike_blocks),
        alike_chance=np.bincount(alike, guess.chance)[alike] / alike_blocks,
        alike_likeliest=likeliest[alike],
        alike_openings=np.bincount(alike, opens_alike)[alike] / alike_blocks,
        opens_alike=opens_alike,
    )
