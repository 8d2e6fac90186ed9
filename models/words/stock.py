"""Stock phrases, such as copyright lines and invitations to share, in many languages."""

import re
from collections.abc import Callable
from importlib.resources import files
from itertools import groupby

import numpy as np

from mainblock.models.page.tree import Floats, Ints

MARKS = ("legal", "credit", "related", "comments", "invitation")
LEGAL, CREDIT, RELATED, COMMENTS, INVITATION = range(len(MARKS))
_BULLETS = "([（【*—-•▲> 0123456789"  # what may stand before a phrase


def _read_lists() -> dict[str, list[str]]:
    lists: dict[str, list[str]] = {}
    for line in files("mainblock.models.words").joinpath("stock.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            phrases = lists[line.strip("[]")] = []
        elif line and not line.startswith("#"):
            phrases += line.split("|")
    return lists


_LISTS = _read_lists()
_COLUMNS = {phrase: column for column, mark in enumerate(MARKS) for phrase in _LISTS[mark]}
# Looking up a block's first two characters spares it a try of every phrase.
_OPENINGS = {start: tuple(phrases) for start, phrases in groupby(sorted(_COLUMNS), lambda phrase: phrase[:2])}
# One word may open a sentence of the text just as well: "Share prices fell", 相关部门表示.
_WEAK = {
    phrase
    for phrase, column in _COLUMNS.items()
    if column and phrase.strip().isalpha() and (len(phrase) < 3 or phrase < "\u3000")
}.union(_LISTS["cross-reference"])
_NOT_STOCK = tuple(_LISTS["not stock"])
_PLEAS = {keyword: [one for one in _LISTS["plea"] if keyword in one] for keyword in _LISTS["plea keyword"]}
_PLEA_LETTERS = 700
_EMPTY_WORDS = re.compile("|".join(map(re.escape, sorted(_LISTS["empty reply"], key=len, reverse=True))))


def mark_stock_phrases(heads: list[str], is_sentence: Callable[[int], bool]) -> Floats:
    """For each block's lower-case opening, a row with 1 for the list in MARKS that has its opening phrase."""
    marks = np.zeros((len(heads), len(MARKS)), np.float32)
    for row, head in enumerate(heads):
        if head[:1] in _BULLETS:
            head = head.lstrip(_BULLETS)
        if (phrases := _OPENINGS.get(head[:2])) and head.startswith(phrases):
            phrase = max(filter(head.startswith, phrases))
            is_text = head.startswith(_NOT_STOCK) or (phrase in _WEAK and is_sentence(row))
            marks[row, _COLUMNS[phrase]] = not is_text
    joined = "\0".join(heads)
    for phrase in _LISTS["legal anywhere"]:
        if phrase in joined:
            marks[[phrase in head for head in heads], 0] = 1
    return marks


def count_pleas(texts: list[str], blocks: list[int]) -> Ints:
    """For each of these blocks, how many phrases of a cookie panel or a paywall it has; 0 for the other blocks."""
    counts = np.zeros(len(texts), np.intp)
    short = [block for block in blocks if len(texts[block]) < _PLEA_LETTERS]
    lines = "\0".join([texts[block] for block in short]).lower()
    # Few pages have any of the few keywords, and searching for those is quick.
    for keyword in filter(lines.__contains__, _PLEAS):
        for phrase in filter(lines.__contains__, _PLEAS[keyword]):
            counts[short] += [phrase in line for line in lines.split("\0")]
    return counts


def is_empty_reply(text: str) -> bool:
    """Whether a post is only a cheer, such as 顶 or "bump"."""
    return len(text) <= 30 and not any(map(str.isalnum, _EMPTY_WORDS.sub("", text.lower())))
