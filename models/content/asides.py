"""Blocks that stand by the text and are never part of it. Labelled pages have too few of them to learn from."""

import numpy as np

from mainblock.models.features.context import find_insets
from mainblock.models.features.sketch import LINK_KINDS, Sketch
from mainblock.models.network import log_odds, sigmoid
from mainblock.models.page.tree import TAG_CODES, Bools, Floats
from mainblock.models.words.stock import COMMENTS

_NOTICES = (
    "disclaimer", "cookie-consent", "onetrust", "cookie-banner", "cookie-notice", "cookie-law", "cookiebot",
    "wp-calendar",
)  # fmt: skip
# Signatures, and the previews that forums fetch for a link. In a manual or a letter, a signature is content.
_POST_EXTRAS = ("signature", "onebox", "unfurl")
# The id of a heading or a section is often its title, which may be about any of these.
_TITLED = ("section", "h2", "h3", "h4")
_LINK_BARS, _BAR_PLAIN_SHARE = ("navbar", "navbox"), 0.5
_PLEA_NAMES = ("paywall", "cookie", "consent", "gdpr", "cmp", "subscri", "premium", "regwall", "piano", "offer")
_PLEA_SHARE = 0.25  # of a box's letters that must lie in blocks with such phrases
_INSET_COST, _STOCK_COST = 2, 0.8  # in log odds
_SURE = 0.8
_SENTENCE_LETTERS, _SPAM_LETTERS = 40, 150
_STORY_LETTERS = 200
_LINKED_LINE, _INDEX_LINKS = 0.9, 200


def find_asides(sketch: Sketch, chance: Floats, is_thread: bool) -> Bools:
    asides = sketch.asks_for_scripts | _named_boxes(sketch, chance, is_thread) | _pleas(sketch) | _hidden_lines(sketch)
    asides |= _long_index(sketch, chance) | _link_bars(sketch)
    asides |= (sketch.marks[:, COMMENTS] > 0) & (sketch.link_share == 1)  # a link that invites comments
    asides[_next_story(sketch, chance) :] = True
    if sketch.headline is not None:
        asides[sketch.headline] = True
    return asides


def doubt_insets(sketch: Sketch, chance: Floats) -> Floats:
    """The largest labelled set keeps captions, credits and invitations. We want none, so their odds are lowered."""
    is_stock = sketch.marks.any(axis=1) & ~sketch.is_heading
    costs = (_INSET_COST * find_insets(sketch.structure) + _STOCK_COST * is_stock) * ~sketch.in_table
    return np.where(costs > 0, sigmoid(log_odds(chance) - costs) * (chance > 0), chance)


def _named_boxes(sketch: Sketch, chance: Floats, is_thread: bool) -> Bools:
    """Boxes whose names give them away, however well they read, beside a body that stands without them."""
    structure = sketch.structure
    named = structure.find_named(_NOTICES + _POST_EXTRAS * is_thread)
    if named.any():
        inside = structure.sum_inside(sketch.length * (chance > _SURE))
        named &= (inside[0] - inside > inside / 2) & (structure.stop_block > structure.first_block)
        named[named] = [not structure.name_texts[name].startswith(_TITLED) for name in structure.name[named]]
    return structure.blocks_in(named)


def _link_bars(sketch: Sketch) -> Bools:
    """Wikis put boxes of links to kindred pages inside the text's own box, often as tables."""
    structure = sketch.structure
    named = structure.find_named(_LINK_BARS)
    if named.any():
        plain, letters, prose = structure.sum_inside(np.array([sketch.plain, sketch.length, sketch.prose]))
        named &= (plain < _BAR_PLAIN_SHARE * letters) & (prose < _SENTENCE_LETTERS)
    return structure.blocks_in(named)


def _pleas(sketch: Sketch) -> Bools:
    """A cookie panel or a paywall's offer, which may well be longer than the text that it covers.

    It is the largest box around such phrases that holds neither the headline nor the text's first sentences.
    """
    structure, is_plea = sketch.structure, sketch.pleas > 0
    is_text = (sketch.prose > _SENTENCE_LETTERS) & ~is_plea
    is_text[: sketch.headline or 0] = False
    if not is_plea.any() or not is_text.any():
        return is_plea & is_text.any()
    anchors = np.zeros(len(is_plea))
    lead = int(is_text.argmax())
    anchors[[lead, sketch.headline or lead]] = 1
    own, pleas, pleading, letters = structure.sum_inside(
        np.array([anchors, sketch.pleas, sketch.length * is_plea, sketch.length])
    )
    # One phrase may be the text's own, unless the box is named for it.
    is_sure = (pleas > 1) | ((pleas > 0) & structure.find_named(_PLEA_NAMES))
    boxes = (own == 0) & is_sure & (pleading > _PLEA_SHARE * letters)
    return structure.blocks_in(boxes)


def _long_index(sketch: Sketch, chance: Floats) -> Bools:
    """Hundreds of like links are no part of the text that they stand by, unless they are its attachments."""
    is_link = (sketch.link_share > _LINKED_LINE) & ~sketch.link_kinds[LINK_KINDS.index("file")] & ~sketch.in_table
    alike = sketch.structure.alike
    index: Bools = is_link & (np.bincount(alike, is_link)[alike] > _INDEX_LINKS)
    return index & bool(sketch.plain @ (chance > _SURE) > _STORY_LETTERS)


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
