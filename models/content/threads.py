"""Threads: cutting a forum page into its posts, without signatures, user cards and buttons."""

from itertools import pairwise

import numpy as np

from mainblock.models.content.posts import PostBlocks, find_bodies, place_posts
from mainblock.models.features import running_sums
from mainblock.models.features.sketch import ANCESTORS, Sketch
from mainblock.models.page.tree import Bools, Floats
from mainblock.models.words.stock import CREDIT, LEGAL

_EVEN = 0.5
_TEXT_LOOK = 0.35  # the mean chance from which blocks of one look are posts' text
_UNLIKELY = 0.04
_OPENING_LETTERS, _OPENING_CHANCE = 60, 0.75
_STRAY_LETTERS, _STRAY_CHANCE = 80, 0.9
_SIGNATURE_LETTERS = 500
_DATE_DIGITS, _DATELINE_LETTERS = 8, 160
_LINES_ABOVE, _LINES_BELOW = 6, 3
_FEWEST_GAPS, _DATED_SHARE = 5, 0.3


def find_thread(sketch: Sketch, chance: Floats, kept: Bools) -> tuple[list[PostBlocks], Bools]:
    """A thread's posts, and the blocks to keep: the whole of each post, and nothing between them."""
    structure, length = sketch.structure, sketch.length
    if (is_copy := _find_copy(sketch)).any():
        chance, kept = chance.copy(), kept.copy()
        np.maximum.at(chance, structure.wording[is_copy], chance[is_copy])
        kept[structure.wording[is_copy & kept]] = True
        chance[is_copy], kept[is_copy] = 0, False
    chance = chance * ~(_find_signatures(sketch) | _find_datelines(sketch))
    kept = kept & (chance > 0)
    wanted = np.where(kept, np.maximum(chance, _EVEN + _UNLIKELY), np.minimum(chance, _EVEN))
    nodes = find_bodies(structure, length, wanted)
    if len(nodes) < 2:
        return place_posts(structure, [range(len(kept))], kept), kept
    bodies = list(map(range, structure.first_block[nodes].tolist(), structure.stop_block[nodes].tolist(), strict=True))
    in_body = np.zeros(len(kept), bool)
    for body in bodies:
        in_body[body.start : body.stop] = True

    # Within the bodies, blocks of one look are all text or all furniture, so short answers follow the long ones.
    alike = structure.alike
    mean = np.bincount(alike, chance * length * in_body) / (np.bincount(alike, length * in_body) + 1)
    is_possible = in_body & ~sketch.hidden & (chance > 0)
    is_code = is_possible & sketch.preformatted  # an answer may be nothing else
    chosen = (in_body & kept) | (is_possible & (mean[alike] > _TEXT_LOOK)) | is_code
    _trim_bodies(bodies, np.maximum(chance, is_code), chosen)

    for body in _find_other_bodies(sketch, chance, kept & ~in_body, bodies[0].start):
        chosen[body.start : body.stop] = kept[body.start : body.stop]
        bodies.append(body)
    return place_posts(structure, sorted(bodies, key=lambda body: body.start), chosen), chosen


def are_dated(sketch: Sketch, posts: list[PostBlocks], kept: Bools) -> bool:
    """Posts have dates or counters between them. The entries of a manual, which may be named like posts, have none."""
    digits = running_sums(sketch.digits)
    between = [digits[after.body.start] > digits[before.body.stop] for before, after in pairwise(posts)]
    if len(between) >= _FEWEST_GAPS:
        return bool(sum(between) > _DATED_SHARE * len(between))
    # A few posts have at least one such line above, among or right below them.
    if not (text := np.flatnonzero(kept).tolist()):
        return False
    top = text[0] - _LINES_ABOVE if sketch.headline is None else min(text[0], sketch.headline) - 1
    has_figure = (sketch.digits > 0) & ~kept & ~sketch.is_heading & (sketch.marks[:, LEGAL] == 0)
    return bool(has_figure[max(0, top) : text[-1] + _LINES_BELOW + 1].any())


def _find_copy(sketch: Sketch) -> Bools:
    """Some forums hold the whole thread again for readers without scripts."""
    in_noscript: Bools = sketch.inside[ANCESTORS.index("noscript")]
    again = in_noscript & (sketch.structure.wording != np.arange(len(in_noscript)))
    return in_noscript & bool(2 * (sketch.length @ again) > sketch.length @ in_noscript)


def _find_signatures(sketch: Sketch) -> Bools:
    """A few lines below a rule of underscores, at the end of their box. A rule with more below it is the post's own."""
    ruled = sketch.below_rule
    run = (~ruled).cumsum()
    is_short: Bools = np.bincount(run, sketch.length * ruled)[run] < _SIGNATURE_LETTERS
    return ruled & is_short


def _find_datelines(sketch: Sketch) -> Bools:
    """The line that says when a post was written or edited."""
    is_dated: Bools = (sketch.digits >= _DATE_DIGITS) & (sketch.length < _DATELINE_LETTERS)
    return is_dated & (sketch.marks[:, CREDIT] > 0)


def _trim_bodies(bodies: list[range], chance: Floats, chosen: Bools) -> None:
    """Where no names tell them apart, a body has the user's card, the time and the buttons at its ends."""
    worth = (chance * chosen).tolist()
    for body in bodies:
        least = max(_UNLIKELY, min(_TEXT_LOOK, max(worth[body.start : body.stop])))
        likely = [block for block in body if worth[block] >= least] or [body.stop, body.start - 1]
        chosen[body.start : likely[0]] = chosen[likely[-1] + 1 : body.stop] = False


def _find_other_bodies(sketch: Sketch, chance: Floats, outside: Bools, start: int) -> list[range]:
    """Posts that do not look like the rest: often the opening one, at times a best answer."""
    is_stray = outside & (chance > _STRAY_CHANCE) & ((sketch.length > _STRAY_LETTERS) | sketch.preformatted)
    is_stray[:start] = False
    edges = np.flatnonzero(np.diff(is_stray, prepend=False, append=False))
    bodies = [range(first, stop) for first, stop in edges.reshape(-1, 2).tolist()]
    opening = np.flatnonzero(outside[:start])
    if sketch.length[opening].sum() > _OPENING_LETTERS and chance[opening].max() > _OPENING_CHANCE:
        bodies.append(range(opening[0], opening[-1] + 1))
    return bodies
