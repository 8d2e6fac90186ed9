"""From each block's chance to the blocks that are kept."""

from dataclasses import dataclass

import numpy as np

from mainblock.models.content.asides import doubt_insets, find_asides
from mainblock.models.content.comments import find_comments
from mainblock.models.content.posts import PostBlocks
from mainblock.models.content.threads import are_dated, find_thread
from mainblock.models.features.scores import THREAD
from mainblock.models.features.sketch import Sketch
from mainblock.models.page.characters import Character
from mainblock.models.page.tree import TAG_CODES, Bools, Floats

_SURE, _SURE_BODY = 0.9, 300  # a body with so many letters of such a chance needs no unlikely text
_LIKELY, _LEAST_BESIDE_BODY = 0.5, 0.35
_KEPT_ANYWAY = 0.46  # below a half, since a missing line is worse than a needless one
_SOMEWHAT_FORUM, _REPLY_CHANCE = 0.25, 0.85
_HOLE_BLOCKS, _HOLE_CHANCE, _HEADING_CHANCE = 4, 0.33, 0.18
_CLOSING_BLOCKS, _CLOSING_CHANCE = 2, 0.33
_UNLIKELY, _DOUBTFUL = 0.03, 0.15
_DATE_DIGITS, _DATE_LETTERS = 6, 20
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
    chance = _follow_kin(sketch, chance)
    kept = likeliest_blocks(sketch.length, chance)
    comments = find_comments(sketch, kept)
    # A blog's post with many comments looks like a thread.
    is_blog = comments and comments.are_a_blogs and sketch.length @ (kept & ~comments.region) > _SURE_BODY
    forum *= sketch.has_forum_url or not is_blog
    if forum > THREAD:
        thread = _choose_thread(sketch, chance, kept)
        if sketch.has_forum_url or are_dated(sketch, thread.posts):
            return thread
    holes = find_holes(sketch, chance, kept) | _closing_date(sketch, chance, kept)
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


def _follow_kin(sketch: Sketch, chance: Floats) -> Floats:
    """Replies and sections nest to any depth. Among boxes of one class, a sure one speaks for those in doubt."""
    structure = sketch.structure
    is_doubted = (
        (chance > _DOUBTFUL) & (chance < _LIKELY) & (sketch.ending == Character.STOP) & (sketch.link_share == 0)
    )
    if not is_doubted.any():
        return chance
    holder = structure.parent[structure.box]
    looks, is_sure = structure.look[holder], chance > _SURE
    has_class = np.array([bool(classes) for _, classes, *_ in structure.names])[looks]
    has_sure_kin = (np.bincount(looks, is_sure)[looks] > 0) & (np.bincount(holder, is_sure)[holder] == 0)
    return np.where(is_doubted & has_class & has_sure_kin, _REPLY_CHANCE, chance)


def likeliest_blocks(length: Floats, chance: Floats) -> Bools:
    """The likeliest blocks, as many as give the best expected F1. So a doubtful page still yields its best part."""
    order = np.argsort(-chance, kind="stable")
    gains = (chance * length)[order].cumsum()
    expected = gains / (length[order].cumsum() + gains[-1])
    has_sure_body = length @ (chance > _SURE) > _SURE_BODY
    least = max(chance[order[expected.argmax()]], _LEAST_BESIDE_BODY * has_sure_body)
    chosen: Bools = (chance >= min(_KEPT_ANYWAY, least)) & (chance > 0)
    return chosen


def find_holes(sketch: Sketch, chance: Floats, kept: Bools) -> Bools:
    """Inside the text, a doubtful line stays, and so do its last sentence and the heading over a kept line."""
    place = np.arange(len(kept))
    last = np.maximum.accumulate(np.where(kept, place, -len(kept) - _HOLE_BLOCKS))
    following = np.minimum.accumulate(np.where(kept, place, 2 * len(kept) + _HOLE_BLOCKS)[::-1])[::-1]
    is_amid = following - last <= _HOLE_BLOCKS + 1
    heads_text = sketch.is_heading & (last >= 0) & (following - place <= _HOLE_BLOCKS)
    is_closing = (place - last <= _CLOSING_BLOCKS) & (sketch.ending == Character.STOP) & (sketch.link_share == 0)
    is_line = (is_amid & (chance > _HOLE_CHANCE)) | (is_closing & (chance > _CLOSING_CHANCE))
    holes: Bools = (
        (is_line & ~sketch.marks.any(axis=1))
        | _like_the_text(sketch, chance, kept)
        | (heads_text & (chance > _HEADING_CHANCE))
    )
    return holes


def _closing_date(sketch: Sketch, chance: Floats, kept: Bools) -> Bools:
    """A notice ends with who issued it and when, in paragraphs like its others. A bare date looks like a byline."""
    closing, body = np.zeros(len(kept), bool), np.flatnonzero(kept)
    if len(body):
        after = slice(body[-1] + 1, body[-1] + 1 + _CLOSING_BLOCKS)
        parents = sketch.structure.parent[sketch.structure.box]
        is_paragraph = (parents[after] == parents[body[-1]]) & (sketch.tags[after] == sketch.tags[body[-1]])
        is_plain = (sketch.link_share[after] == 0) & ~sketch.marks[after].any(axis=1) & (chance[after] > _UNLIKELY)
        is_date = (sketch.digits[after] >= _DATE_DIGITS) & (sketch.length[after] < _DATE_LETTERS)
        unbroken = np.logical_and.accumulate(is_paragraph & is_plain)
        closing[after] = unbroken & (unbroken & is_date).any()
    return closing


def _like_the_text(sketch: Sketch, chance: Floats, kept: Bools) -> Bools:
    """Sentences in a box that looks like those of the text's own paragraphs, and soon after them."""
    structure = sketch.structure
    looks = structure.look[structure.box]
    is_sentence = (sketch.ending == Character.STOP) & (sketch.link_share == 0) & ~sketch.marks.any(axis=1)
    sure = np.flatnonzero(is_sentence & (chance > _SURE))
    if not len(sure):
        return kept
    usual = np.bincount(looks[sure]).argmax()
    tag, classes, *_ = structure.names[usual]
    is_telling = bool(classes) or tag == TAG_CODES["section"]  # a bare <p> may be anything
    is_near = np.arange(len(kept)) <= sure[-1] + _HOLE_BLOCKS
    like: Bools = is_telling & is_sentence & is_near & (looks == usual) & (chance > _UNLIKELY)
    return like


def whole_tables(sketch: Sketch, chance: Floats, kept: Bools) -> Bools:
    """A data table is kept or left as a whole."""
    if not len(sketch.tables):
        return kept
    group = sketch.table + 1
    likely = np.bincount(group, sketch.length * np.maximum(chance, _LIKELY * kept))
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
    is_much = run_length > max(_MUCH_LETTERS, _MUCH_SHARE * length.sum())
    once = kept.copy()
    once[lines[again & (follows_at_once | looks_different | sketch.hidden[lines] | is_much)]] = False
    return once
