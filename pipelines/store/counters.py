"""Takes read counters, such as "This article has been read 1041 times", out of a page's lines.

A counter is a clause with a number and a word for reading that says next to nothing else. So "The film was seen by
1041 pupils" stays: its figure is the article's own.
"""

import math
import re
import unicodedata
from collections.abc import Container, Sequence
from functools import cache

from mainblock.models.page.characters import CJK
from mainblock.models.words import read_lists

EDGE_LINES = 2
"""The lines at each end of a text, where counters usually stand."""
_LONGEST_CLAUSE = 120
_OTHER_WORDS = 2  # that a counter may have if it names the page, as in "This fine article ..."
_LETTERS_IN_UNSPACED_WORD = 2

_ROLES = {"viewed": "V", "liked": "L", "itself": "I", "unit": "U", "filler": ""}
# The number counts views. In "Read this notice by 12 May" it does not.
_COUNT = re.compile("N[VL]|[VL].*NU|NU.*[VL]|[VL]U?N+$|[VL].*:N")
_UNSPACED = re.compile(f"[{CJK}\u0e00-\u0e7f]")
_DIGIT = re.compile(r"\d")
_BREAKS = rf"[|｜·•;；!?！？。।()（）\[\]【】]|\.\s|\s[-–—/]\s|(?<=[{CJK}])\s(?=[{CJK}])"
_SENTENCE_BREAK = re.compile(_BREAKS)
# A line of labels, such as "Source: Office, Views: 12", is no sentence. It also breaks at commas and before a label.
_LABEL_BREAK = re.compile(rf"{_BREAKS}|,\s|，|\s(?=\w+[:：])")
_STOPS = (".", "。", "!", "！", "?", "？")


def without_counters(lines: Sequence[str], spared: Container[str] = ()) -> list[str]:
    """A line that held nothing but counters is left out. To save time, the `spared` lines are not looked at."""
    kept = []
    for index, line in enumerate(lines):
        is_at_edge = index < EDGE_LINES or index >= len(lines) - EDGE_LINES
        is_table_row = "\t" in line
        if line not in spared and (is_at_edge or not is_table_row) and _DIGIT.search(line):
            line = _without_counters(line, is_at_edge)
        if line:
            kept.append(line)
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
    roles = _roles(clause)
    others = roles.count("O")
    if "I" in roles:
        return others <= _OTHER_WORDS and bool(_COUNT.search(roles)) and ("V" in roles or not others)
    return not others and ("V" in roles or ("L" in roles and is_at_edge))


def _roles(clause: str) -> str:
    """A letter for each word that matters: those of `_ROLES`, N for a number, O for any other, and colons."""
    words = "".join(map(_simplified, clause.lower()))
    for name, role in _ROLES.items():
        words = _pattern(name).sub(f" {role} ", words)
        if name == "liked" and "V" not in words and "L" not in words:
            return ""  # no counter, so the rest is not worth reading
    return "".join(map(_role, words.split()))


@cache
def _simplified(character: str) -> str:
    if character.isdigit():
        return " N "
    if character in ":：":
        return " : "
    return character if unicodedata.category(character)[0] in "LM" else " "


def _role(word: str) -> str:
    if word in "VLIUN:":
        return word
    if word in _common_words():
        return ""
    return "O" * math.ceil(len(word) / _LETTERS_IN_UNSPACED_WORD) if _UNSPACED.match(word) else "O"


@cache
def _common_words() -> frozenset[str]:
    return frozenset(" ".join(read_lists("languages").values()).split())


@cache
def _pattern(name: str) -> re.Pattern[str]:
    entries = sorted(read_lists("counters")[name].split(", "), key=len, reverse=True)
    unspaced = [entry for entry in entries if _UNSPACED.match(entry)]
    spaced = [entry.replace("*", r"\S*") for entry in entries if entry not in unspaced]
    return re.compile(rf"(?<!\S){_any_of(spaced)}(?!\S)|{_any_of(unspaced)}")


def _any_of(entries: list[str]) -> str:
    """Looking at the first letter spares trying each entry at each place."""
    return f"(?=[{''.join({entry[0] for entry in entries})}])(?:{'|'.join(entries)})"
