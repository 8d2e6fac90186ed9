"""Takes read counters, such as "This article has been read 1041 times", out of a page's lines.

A counter is a clause with a number and a word for reading that says next to nothing else. So "The film was seen by
1041 pupils" stays: its figure is the article's own.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

from mainblock.models.page.characters import CJK
from mainblock.models.words import read_lists

EDGE_LINES = 2
"""The lines at each end of a text, where counters usually stand."""
_LONGEST_CLAUSE = 120
_OTHER_WORDS = 2  # that a counter may have if it names the page, as in "This fine article ..."
_LETTERS_IN_UNSPACED_WORD = 2

_UNSPACED = re.compile(f"[{CJK}\u0e00-\u0e7f]")
_DIGIT = re.compile(r"\d")
_BREAKS = rf"[|｜·•;；!?！？。।()（）\[\]【】]|\.\s|\s[-–—/]\s|(?<=[{CJK}])\s(?=[{CJK}])"
_SENTENCE_BREAK = re.compile(_BREAKS)
# A line of labels, such as "Source: Office, Views: 12", is no sentence. It also breaks at commas and before a label.
_LABEL_BREAK = re.compile(rf"{_BREAKS}|,\s|，|\s(?=\w+[:：])")
_STOPS = (".", "。", "!", "！", "?", "？")


def without_counters(lines: Sequence[str], edges_only: bool = False) -> list[str]:
    """A line that held nothing but counters is left out."""
    kept = []
    for index, line in enumerate(lines):
        is_at_edge = index < EDGE_LINES or index >= len(lines) - EDGE_LINES
        is_table_row = "\t" in line
        is_suspect = is_at_edge or not (edges_only or is_table_row)
        if rest := _without_counters(line, is_at_edge) if is_suspect and _DIGIT.search(line) else line:
            kept.append(rest)
    return kept


def _without_counters(line: str, is_at_edge: bool) -> str:
    has_labels = line.count(":") + line.count("：") > 1 or (", " in line or "，" in line)
    clauses = (_LABEL_BREAK if has_labels and not line.endswith(_STOPS) else _SENTENCE_BREAK).split(line)
    counters = [clause for clause in clauses if _is_counter(clause, is_at_edge)]
    for counter in counters:
        line = line.replace(counter, "", 1)
    return line.strip() if not counters or any(map(str.isalnum, line)) else ""


def _is_counter(clause: str, is_at_edge: bool) -> bool:
    if len(clause) > _LONGEST_CLAUSE or not _DIGIT.search(clause):
        return False
    words = "".join(letter if unicodedata.category(letter)[0] in "LM" else " " for letter in clause.lower())
    words, viewed = _pattern("viewed").subn(" ", words)
    words, liked = _pattern("liked").subn(" ", words)
    if not viewed and not liked:
        return False
    words, names_itself = _pattern("itself").subn(" ", words)
    others = sum(map(_weight, _pattern("filler").sub(" ", words).split()))
    if viewed:
        return others <= (_OTHER_WORDS if names_itself else 0)
    return not others and bool(names_itself or is_at_edge)


def _weight(word: str) -> float:
    if word in _common_words():
        return 0
    return len(word) / _LETTERS_IN_UNSPACED_WORD if _UNSPACED.match(word) else 1


@cache
def _common_words() -> frozenset[str]:
    return frozenset(" ".join(read_lists("languages").values()).split())


@cache
def _pattern(name: str) -> re.Pattern[str]:
    entries = sorted(read_lists("counters")[name].split(", "), key=len, reverse=True)
    unspaced = [entry for entry in entries if _UNSPACED.match(entry)]
    spaced = [entry.replace("*", r"\S*") for entry in entries if entry not in unspaced]
    return re.compile(rf"(?<!\S)(?:{'|'.join(spaced)})(?!\S)|{'|'.join(unspaced)}")
