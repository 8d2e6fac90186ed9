"""What counts as a letter, a digit or punctuation in any script, and how much text a character is worth."""

import re
from enum import IntEnum
from itertools import accumulate

import numpy as np

from mainblock.models.page.tree import Floats, Ints

# Ranges for a regular expression's [...].
KANA = "\u3040-\u30ff"
HAN = "\u3400-\u9fff"
HANGUL = "\uac00-\ud7af"
CJK = KANA + HAN  # written without spaces, so that each character counts as a word


class Character(IntEnum):
    LETTER = 0
    CAPITAL = 1
    HAN = 2  # and kana and Hangul: a syllable or more in one character
    DIGIT = 3
    SPACE = 4
    COMMA = 5
    STOP = 6
    COLON = 7
    SEPARATOR = 8
    QUOTE = 9
    SYMBOL = 10
    UNPUNCTUATED = 11  # Thai, Lao and Khmer, where a space does the work of a comma or a full stop


def _character_table() -> Ints:
    table = np.full(0x10000, Character.LETTER, np.intp)
    spans = {
        Character.SYMBOL: [
            "\x00\x40",
            "\x5b\x60",
            "\x7b\xbf",
            "\u2000\u2bff",
            "\u3000\u303f",
            "\ue000\uf8ff",
            "\uff00\uffff",
        ],
        Character.CAPITAL: ["AZ", "ÀÞ", "ΑΩ", "ЀЯ"],
        Character.HAN: [KANA, HAN, HANGUL, "\uf900\ufaff"],
        Character.DIGIT: ["09", "０９", "٠٩", "۰۹", "०९"],
        Character.UNPUNCTUATED: ["\u0e00\u0eff", "\u1780\u17d3"],
    }
    singles = {
        Character.SPACE: " \n\t",
        Character.COMMA: ",;，、；،؛፣၊",
        Character.STOP: ".!?。！？．؟۔।॥։።။។།",
        Character.COLON: ":：",
        Character.SEPARATOR: "|/>»›·•｜→",
        Character.QUOTE: "\"'“”‘’„«「」『』《》()（）",
    }
    for kind, pairs in spans.items():
        for pair in pairs:
            table[ord(pair[0]) : ord(pair[-1]) + 1] = kind
    for kind, characters in singles.items():
        table[[ord(character) for character in characters]] = kind
    return table


KINDS = _character_table()
_SLICE = 200_000  # characters that are counted at once, each of which takes some 30 bytes
_HAN_WORTH = 2.5  # letters
WORTH = np.where(np.arange(len(Character)) == Character.HAN, _HAN_WORTH, 1.0).astype(np.float32)

_WIDE = CJK + "\u3001-\u303f\uff01-\uff5e"  # with its punctuation
_WRAPPED_CJK = re.compile(rf"(?<=[{_WIDE}])[ \t\r]*\n[ \t\r\n]*(?=[{_WIDE}])")
# Controls, which XML forbids, and marks of no width, which split words for a search.
UNSEEN = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\xad\u200b\u2060\ufeff\ufffe\uffff]")


def is_han(character: str) -> bool:
    return HAN[0] <= character <= HAN[-1]


def code_points(text: str) -> np.typing.NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


def count_characters(texts: list[str]) -> Floats:
    """For each text, how many characters of each kind it has."""
    whole, kinds = "".join(texts), len(Character)
    bounds = np.fromiter(accumulate(map(len, texts), initial=0), np.intp, len(texts) + 1)
    counts = np.zeros(len(texts) * kinds, np.float32)
    for start in range(0, len(whole), _SLICE):
        points = code_points(whole[start : start + _SLICE])
        first, stop = bounds.searchsorted(start, "right") - 1, bounds.searchsorted(start + len(points))
        inside = np.minimum(np.maximum(bounds[first : stop + 1] - start, 0), len(points))
        counters = np.arange(0, (stop - first) * kinds, kinds).repeat(inside[1:] - inside[:-1])
        counters += KINDS.take(points, mode="clip")
        counts[first * kinds : stop * kinds] += np.bincount(counters, minlength=(stop - first) * kinds)
    return counts.reshape(len(texts), kinds)


def one_line(text: str) -> str:
    """An attribute's or a link's text, with single spaces and nothing unseen."""
    return text.strip() if "  " not in text and text.isprintable() else " ".join(UNSEEN.sub("", text).split())


def squeeze(text: str) -> str:
    """Running text as a browser shows it. A line break between Chinese or Japanese characters is no space."""
    text = text.strip()
    if "  " not in text and text.isprintable():  # most text is tidy already, and splitting it is slow
        return text
    return " ".join((text if text.isascii() or "\n" not in text else _WRAPPED_CJK.sub("", text)).split())
