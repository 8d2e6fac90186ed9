"""Blocks that stand by the text and are never part of it. Labelled pages have too few of them to learn from."""

import numpy as np

from mainblock.models.features.sketch import Sketch
from mainblock.models.page.tree import TAG_CODES, Bools, Floats

_NOTICES = (
    "disclaimer", "cookie-consent", "onetrust", "cookie-banner", "cookie-notice", "cookie-law", "cookiebot",
)  # fmt: skip
# The id of a heading or a section is often its title, which may be about any of these.
_TITLED = ("section", "h2", "h3", "h4")
_SURE = 0.8
_SENTENCE_LETTERS, _SPAM_LETTERS = 40, 150
_STORY_LETTERS = 200


def find_asides(sketch: Sketch, chance: Floats) -> Bools:
    asides = sketch.asks_for_scripts | _named_notices(sketch, chance) | _hidden_lines(sketch)
    asides[_next_story(sketch, chance) :] = True
    if sketch.headline is not None:
        asides[sketch.headline] = True
    return asides


def _named_notices(sketch: Sketch, chance: Floats) -> Bools:
    """Boxes whose names give them away, however well they read, beside a body that stands without them."""
    structure = sketch.structure
    named = structure.find_named(_NOTICES)
    if named.any():
        inside = structure.sum_inside(sketch.length * (chance > _SURE))
        named &= (inside[0] - inside > inside / 2) & (structure.stop_block > structure.first_block)
        named[named] = [not structure.name_texts[name].startswith(_TITLED) for name in structure.name[named]]
    return structure.blocks_in(named)


def _hidden_lines(sketch: Sketch) -> Bools:
    """One hidden line right behind visible sentences is spam or a watermark. A folded answer follows its question."""
    hidden, lines = sketch.hidden, np.zeros(len(sketch.hidden), bool)
    if hidden.any():
        stands_alone = hidden[1:-1] & ~hidden[:-2] & ~hidden[2:]
        lines[1:-1] = stands_alone & (sketch.prose[:-2] > _SENTENCE_LETTERS) & (sketch.length[1:-1] < _SPAM_LETTERS)
    return lines


def _next_story(sketch: Sketch, chance: Floats) -> int:
    """Where a page that scrolls on starts another <article> with a headline like ours; or else the page's end."""
    structure, headline = sketch.structure, sketch.headline
    if headline is None:
        return len(chance)
    looks = structure.look[structure.box]
    is_rival = (sketch.tags == TAG_CODES["h1"]) & (looks == looks[headline]) & ~sketch.echoes
    if is_rival.any():
        is_article = np.array([tag == TAG_CODES["article"] for tag, *_ in structure.names])
        article = structure.nearest(is_article[structure.name])[structure.box]
        for start in np.flatnonzero(is_rival & (article >= structure.end[article[headline]]))[:1].tolist():
            if sketch.length[headline:start] @ (chance[headline:start] > _SURE) > _STORY_LETTERS:
                return int(start)
    return len(chance)
