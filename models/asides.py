"""Blocks that stand in the text and are never part of it. Labelled pages have too few of them to learn from."""

import numpy as np

from models.characters import Character
from models.features.blocks import Evidence
from models.page import Page
from models.tree import TAG_CODES, Bools

_GUTTERS = ("gutter", "lineno", "line-num", "ln-num", "numbering")


def find_asides(page: Page, evidence: Evidence) -> Bools:
    return _line_numbers(page, evidence) | _script_notices(page) | _hidden_lines(page, evidence)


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
