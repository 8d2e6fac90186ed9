"""Raised and lowered text in plain text, where 10<sup>3</sup> must not read as 103."""

import re

import numpy as np

from mainblock.models.page.looks import Look
from mainblock.models.page.tree import Ints, Tree

# These read well without a mark: 1st, 2e, Mme, and signs of trade.
_ENDING = re.compile(r"st|nd|rd|th|d|e|er|re|ère|[eè]me|nde|[oa]s?|mes?|lles?|tm|sm", re.IGNORECASE)
_ONE_TERM = re.compile(r"[-+−–]?[\w.,]*[-+−]?")
_SIGNS = "-+−–"
_LONGEST = 40  # characters; more is small print, not an exponent


def mark_raised(
    tree: Tree, looks: Ints, hrefs: dict[int, str | None], pieces: list[str], inked: Ints, line: Ints
) -> list[str]:
    """The pieces, with an exponent as `10^3`, a note's number as `[3]`, and an index that meets a digit as `101_2`."""
    is_shifted = looks & (Look.RAISED | Look.LOWERED) != 0
    if not is_shifted.any():
        return pieces
    marked = pieces.copy()
    elements = np.flatnonzero(is_shifted)
    starts, stops = inked.searchsorted(tree.opens[elements]), inked.searchsorted(tree.closes[elements])
    for element, start, stop in zip(elements.tolist(), starts.tolist(), stops.tolist(), strict=True):
        if not 0 < start < stop <= start + _LONGEST or line[inked[start - 1]] != line[inked[stop - 1]]:
            continue
        previous, first, last = inked[[start - 1, start, stop - 1]].tolist()
        before, text = "".join(pieces[previous:first]), "".join(pieces[first : last + 1]).strip()
        if looks[element] & Look.LOWERED:
            follows_digit = before[-1].isdigit() or pieces[tree.closes[element]][:1].isdigit()
            opening, closing = ("_", " " * pieces[tree.closes[element]][:1].isdigit()) if follows_digit else ("", "")
        else:
            is_note = any("#" in (hrefs.get(near) or "") for near in (element + 1, tree.parent[element]))
            is_note &= tree.end[element] > element + 1 or tree.parent[element] in hrefs
            opening, closing = _raised_marks(before, text, is_note)
        if opening:
            marked[first] = opening + marked[first].lstrip()
            ink = marked[last].rstrip()
            marked[last] = ink + closing + marked[last][len(ink) :]
    return marked


def _raised_marks(before: str, text: str, is_note: bool) -> tuple[str, str]:
    if len(text) > _LONGEST or not (text[0].isalnum() or text[0] in _SIGNS) or before[-1] in "[(":
        return "", ""
    if is_note:
        return "[", "]"
    is_unknown = len(text) == 1 and text.isalpha() and not before[-1].isdigit()
    if before[-1].isspace() or (_ENDING.fullmatch(text) and not is_unknown):
        return "", ""
    return ("^", "") if _ONE_TERM.fullmatch(text) else ("^(", ")")
