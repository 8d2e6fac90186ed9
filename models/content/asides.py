"""Blocks that stand by the text and are never part of it. Labelled pages have too few of them to learn from."""

import numpy as np

from mainblock.models.features import running_sums
from mainblock.models.features.blocks import Evidence
from mainblock.models.page.characters import Character
from mainblock.models.page.tree import TAG_CODES, Bools, Floats
from mainblock.models.page.walk import Page

_GUTTERS = ("gutter", "lineno", "line-num", "ln-num", "numbering")
_NOTICES = ("disclaimer", "cookie-consent", "onetrust", "cookie-banner", "cookie-notice", "cookie-law", "cookiebot")
# Signatures, and the previews that forums fetch for a link. In a manual or a letter, a signature is content.
_POST_EXTRAS = ("signature", "onebox", "unfurl")
_TITLED = ("section", "h2", "h3", "h4")


def find_asides(page: Page, evidence: Evidence) -> Bools:
    return _line_numbers(page, evidence) | _script_notices(page) | _hidden_lines(page, evidence)


def find_named_asides(evidence: Evidence, chance: Floats, is_thread: bool) -> Bools:
    """Boxes whose names give them away, however well they read, beside a body that stands without them."""
    layout = evidence.layout
    named = layout.find_named(_NOTICES + _POST_EXTRAS * is_thread)
    if named.any():
        sure = running_sums(evidence.length * (chance > 0.8))
        inside = sure[layout.stop_block] - sure[layout.first_block]
        named &= (sure[-1] - inside > 0.5 * inside) & (layout.stop_block > layout.first_block)
        # The id of a heading or a section is often its title, which may be about any of these.
        named[named] = [not layout.name_texts[name].startswith(_TITLED) for name in layout.name[named]]
    return layout.blocks_in(named)


def _line_numbers(page: Page, evidence: Evidence) -> Bools:
    """The column beside a piece of code."""
    counts = page.characters
    numbers: Bools = counts[:, Character.DIGIT] + counts[:, Character.SPACE] == page.length
    if numbers.any():
        numbers &= evidence.layout.blocks_in(evidence.layout.find_named(_GUTTERS)) & ~evidence.in_table
    return numbers


def _script_notices(page: Page) -> Bools:
    notices = page.tree.within(page.tree.tags == TAG_CODES["noscript"])[page.leaf] & (page.length < 300)
    notices[notices] = ["javascript" in page.texts[block].lower() for block in np.flatnonzero(notices).tolist()]
    return notices


def _hidden_lines(page: Page, evidence: Evidence) -> Bools:
    """One hidden line right behind visible sentences is spam or a watermark. A folded answer follows its question."""
    hidden, lines = evidence.hidden, np.zeros(len(page.texts), bool)
    lines[1:-1] = hidden[1:-1] & ~hidden[:-2] & ~hidden[2:] & (evidence.prose[:-2] > 40) & (page.length[1:-1] < 150)
    return lines
