"""From each block's chance to the blocks that are kept."""

from dataclasses import dataclass

import numpy as np

from mainblock.models.content.asides import doubt_insets, find_asides
from mainblock.models.content.comments import find_comments
from mainblock.models.content.holes import LIKELY, SURE, find_holes, follow_kin
from mainblock.models.content.posts import PostBlocks
from mainblock.models.content.threads import are_dated, find_thread
from mainblock.models.features.scores import THREAD
from mainblock.models.features.sketch import Sketch
from mainblock.models.page.tree import Bools, Floats

_SURE_BODY = 300  # a body with so many sure letters needs no unlikely text
_LEAST_BESIDE_BODY = 0.35
_KEPT_ANYWAY = 0.46  # below a half, since a missing line is worse than a needless one
_SOMEWHAT_FORUM, _REPLY_CHANCE = 0.25, 0.85
_TABLE_SHARE = 0.35
_PASSAGE_LETTERS = 80
_MUCH_LETTERS, _MUCH_SHARE = 1000, 0.15


@dataclass(frozen=True)
class Choice:
    chance: Floats  # for each block, of being main content
    kept: Bools
    is_thread: bool
    posts: list[PostBlocks]  # a thread's posts, or an article's comments
    spoken: Bools  # the blocks of their text


def choose(sketch: Sketch, chance: Floats, forum: float) -> Choice:
    chance = doubt_insets(sketch, chance) * ~find_asides(sketch, chance, forum > THREAD)
    chance = follow_kin(sketch, chance)
    kept = likeliest_blocks(sketch.length, chance)
    comments = find_comments(sketch, kept)
    # A blog's post with many comments looks like a thread.
    is_blog = comments and comments.are_a_blogs and sketch.length @ (kept & ~comments.region) > _SURE_BODY
    if is_blog and not sketch.has_forum_url:
        forum = 0
    if forum > THREAD:
        thread = _choose_thread(sketch, chance, kept)
        if sketch.has_forum_url or are_dated(sketch, thread.posts, thread.kept):
            return thread
    holes = find_holes(sketch, chance, kept)
    if comments:
        kept, holes = kept & ~comments.region, holes & ~comments.region
        # On a page that looks somewhat like a forum, comments that far outweigh the body are the replies to it.
        are_many = len(comments.posts) > 2 and sketch.length @ comments.spoken > 2 * (sketch.length @ kept)
        if are_many and forum > _SOMEWHAT_FORUM:
            chance = np.maximum(chance, _REPLY_CHANCE * comments.spoken)
            return _choose_thread(sketch, chance, likeliest_blocks(sketch.length, chance))
    kept = whole_tables(sketch, chance, keep_once(sketch, kept | holes))
    return Choice(chance, kept, False, comments.posts if comments else [], comments.spoken if comments else kept)


def _choose_thread(sketch: Sketch, chance: Floats, kept: Bools) -> Choice:
    posts, kept = find_thread(sketch, chance, kept)
    return Choice(chance, kept, True, posts, kept)


def likeliest_blocks(length: Floats, chance: Floats) -> Bools:
    """The likeliest blocks, as many as give the best expected F1. So a doubtful page still yields its best part."""
    order = np.argsort(-chance, kind="stable")
    gains = (chance * length)[order].cumsum()
    expected = gains / (length[order].cumsum() + gains[-1])
    has_sure_body = length @ (chance > SURE) > _SURE_BODY
    least = max(chance[order[expected.argmax()]], _LEAST_BESIDE_BODY * has_sure_body)
    chosen: Bools = (chance >= min(_KEPT_ANYWAY, least)) & (chance > 0)
    return chosen


def whole_tables(sketch: Sketch, chance: Floats, kept: Bools) -> Bools:
    """A data table is kept or left as a whole."""
    if not len(sketch.tables):
        return kept
    group = sketch.table + 1
    likely = np.bincount(group, sketch.length * np.maximum(chance, LIKELY * kept))
    is_wanted = likely > _TABLE_SHARE * np.bincount(group, sketch.length)
    whole: Bools = kept | (is_wanted[group] & sketch.in_table)
    return whole


def keep_once(sketch: Sketch, kept: Bools) -> Bools:
    """A passage that the page holds twice, for two screen sizes or as a pull quote, is kept once.

    A manual says the same of several things in earnest. Such repeats are few, stand apart, and look like the first.
    """
    structure = sketch.structure
    lines = np.flatnonzero(kept & ~sketch.preformatted & ~sketch.in_table)
    if np.bincount(structure.wording[lines]).max(initial=0) < 2:
        return kept
    lines = lines[np.argsort(sketch.hidden[lines], kind="stable")]
    _, firsts, wording = np.unique(structure.wording[lines], return_index=True, return_inverse=True)
    first = firsts[wording]
    distance = np.arange(len(lines)) - first
    # A short line may well recur, as a heading does. So what counts is the length of a run that recurs in its order.
    run = (np.diff(first, prepend=-2) != 1).cumsum()
    length = sketch.length[lines]
    run_length = np.bincount(run, length * (distance > 0))[run]
    again = (distance > 0) & (run_length > _PASSAGE_LETTERS)

    follows_at_once = distance <= np.bincount(run)[run] + 1
    box, parent = structure.look[structure.box[lines]], structure.look[structure.parent[structure.box[lines]]]
    looks_different = (box != box[first]) | (parent != parent[first])
    is_much = run_length > max(_MUCH_LETTERS, _MUCH_SHARE * float(length.sum()))
    once = kept.copy()
    once[lines[again & (follows_at_once | looks_different | sketch.hidden[lines] | is_much)]] = False
    return once
