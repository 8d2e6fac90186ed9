"""Lines that the block model doubts and that a reader would miss, since they plainly belong to the text."""

import numpy as np

from mainblock.models.features import shifted
from mainblock.models.features.sketch import LINK_KINDS, Sketch
from mainblock.models.page.characters import Character
from mainblock.models.page.tree import TAG_CODES, Bools, Floats

SURE, LIKELY = 0.9, 0.5
_DOUBTFUL, _UNLIKELY = 0.15, 0.03
_KIN_CHANCE = 0.85
_HOLE_BLOCKS, _CLOSING_BLOCKS = 4, 2
_LINE_CHANCE, _HEADING_CHANCE = 0.33, 0.18
_TITLE_LETTERS = 60
_HEADING_AND_LINE = 2  # blocks
_DATE_DIGITS, _DATE_LETTERS = 6, 20


def follow_kin(sketch: Sketch, chance: Floats) -> Floats:
    """Replies and sections nest to any depth. Among boxes of one class, a sure one speaks for those in doubt."""
    structure = sketch.structure
    is_doubted = _is_sentence(sketch) & (chance > _DOUBTFUL) & (chance < LIKELY)
    if not is_doubted.any():
        return chance
    holder = structure.parent[structure.box]
    looks, is_sure = structure.look[holder], chance > SURE
    has_class = np.array([bool(classes) for _, classes, *_ in structure.names])[looks]
    has_sure_kin = (np.bincount(looks, is_sure)[looks] > 0) & (np.bincount(holder, is_sure)[holder] == 0)
    return np.where(is_doubted & has_class & has_sure_kin, _KIN_CHANCE, chance)


def find_holes(sketch: Sketch, chance: Floats, kept: Bools) -> Bools:
    holes = _by_the_text(sketch, chance, kept) | _like_the_text(sketch, chance, kept)
    holes |= _closing_date(sketch, chance, kept) | _footnotes(sketch, chance, kept)
    holes |= _like_the_headings(sketch, chance, kept | holes)
    return holes | _lone_lines(sketch, chance, kept | holes) | _emptied_sections(sketch, chance, kept | holes)


def _is_sentence(sketch: Sketch) -> Bools:
    is_sentence: Bools = (sketch.ending == Character.STOP) & (sketch.link_share == 0)
    return is_sentence


def _by_the_text(sketch: Sketch, chance: Floats, kept: Bools) -> Bools:
    """A doubtful line inside the text, its last sentence, and the heading over a kept line."""
    place = np.arange(len(kept))
    last = np.maximum.accumulate(np.where(kept, place, -len(kept) - _HOLE_BLOCKS))
    following = np.minimum.accumulate(np.where(kept, place, 2 * len(kept) + _HOLE_BLOCKS)[::-1])[::-1]
    is_amid = following - last <= _HOLE_BLOCKS + 1
    is_closing = (place - last <= _CLOSING_BLOCKS) & _is_sentence(sketch)
    lines: Bools = (is_amid | is_closing) & ~sketch.marks.any(axis=1) & (chance > _LINE_CHANCE)
    heads_text: Bools = sketch.is_heading & (last >= 0) & (following - place <= _HOLE_BLOCKS)
    return lines | (heads_text & (chance > _HEADING_CHANCE))


def _like_the_headings(sketch: Sketch, chance: Floats, kept: Bools) -> Bools:
    """A short line between two kept ones, in a box like those of the text's other headings."""
    structure = sketch.structure
    is_title = (sketch.length < _TITLE_LETTERS) & (sketch.link_share == 0) & (sketch.ending != Character.STOP)
    is_hole = ~kept & is_title & (chance > _UNLIKELY)
    is_hole[1:-1] &= kept[:-2] & kept[2:]
    is_hole[[0, -1]] = False
    if not is_hole.any():
        return is_hole
    looks = structure.look[structure.box]
    has_kept_kin = np.bincount(looks, kept & is_title)[looks] > 0
    is_named = structure.find_named(("title", "heading"))[structure.box] & ~sketch.marks.any(axis=1)
    like: Bools = is_hole & has_kept_kin & (sketch.is_heading | is_named)
    return like


def _lone_lines(sketch: Sketch, chance: Floats, kept: Bools) -> Bools:
    """The one line of a section whose heading is kept, such as a manual's "See also"."""
    structure = sketch.structure
    section = structure.containers[0]
    is_lone = (structure.stop_block - structure.first_block)[section] == _HEADING_AND_LINE
    is_lone &= shifted(kept & sketch.is_heading, -1).astype(bool) & (shifted(section, -1) == section)
    lone: Bools = is_lone & (chance > _DOUBTFUL)
    return lone


def _emptied_sections(sketch: Sketch, chance: Floats, kept: Bools) -> Bools:
    """All that stands between two kept headings of one rank, such as a table of links to a manual's functions."""
    filled, body = np.zeros(len(kept), bool), np.flatnonzero(kept)
    before, after = body[:-1], body[1:]
    is_empty = (after - before > 1) & sketch.is_heading[before] & (chance[before] > LIKELY)
    is_empty &= sketch.structure.alike[before] == sketch.structure.alike[after]
    for start, stop in zip((before[is_empty] + 1).tolist(), after[is_empty].tolist(), strict=True):
        filled[start:stop] = chance[start:stop].mean() > _UNLIKELY
    return filled & (chance > 0)


def _footnotes(sketch: Sketch, chance: Floats, kept: Bools) -> Bools:
    """Notes below the text, in boxes of that name, where links within the page lead to them or back."""
    structure = sketch.structure
    notes: Bools = structure.blocks_in(structure.find_named(("footnote", "endnote")))
    if notes.any():
        are_cited = sketch.link_kinds[LINK_KINDS.index("in_page")] @ (kept | notes)
        notes &= are_cited & (kept.cumsum() > 0) & (sketch.link_share < 1) & (chance > _UNLIKELY)
    return notes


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
    is_sentence = _is_sentence(sketch) & ~sketch.marks.any(axis=1)
    sure = np.flatnonzero(is_sentence & (chance > SURE))
    if not len(sure):
        return kept
    usual = np.bincount(looks[sure]).argmax()
    tag, classes, *_ = structure.names[usual]
    is_telling = bool(classes) or tag == TAG_CODES["section"]  # a bare <p> may be anything
    is_near = np.arange(len(kept)) <= sure[-1] + _HOLE_BLOCKS
    like: Bools = is_telling & is_sentence & is_near & (looks == usual) & (chance > _UNLIKELY)
    return like
