"""A near-duplicate hash of a text: a MinHash of its runs of three words.

Two fingerprints agree in about the same share of their bytes as the texts do in their runs of words. Letter case,
punctuation, spacing and full-width forms make no difference. Where words are not spaced, a character is a word.
"""

import unicodedata
from functools import cache

import numpy as np
from numpy.typing import NDArray

from mainblock.models.page.characters import HAN, HANGUL, KANA

Hashes = NDArray[np.uint32]

FINGERPRINT_BYTES = 64

# Thai and Lao, Tibetan and Burmese, Khmer, kana and Han.
_UNSPACED = ((0x0E00, 0x10A0), (0x1780, 0x1800), (ord(KANA[0]), ord(HAN[-1]) + 1), (0xF900, 0xFB00))
_POINTS = np.arange(FINGERPRINT_BYTES, dtype=np.uint32) * np.uint32(2**32 // FINGERPRINT_BYTES)
# A letter's code fills the low 16 bits, and these flags stand above it.
_FLAGS = 16
_ALONE, _NO_DIGIT = 1 << _FLAGS, 2 << _FLAGS
_SHINGLE = 3  # words
_SECOND_WORD, _THIRD_WORD = np.uint32(0x01000193), np.uint32(0x2545F491)  # odd factors, so that order counts


def fingerprint(text: str) -> str | None:
    """128 hexadecimal digits, or None for a text without a word."""
    shingles = hash_shingles(hash_words(text)[0])
    if not len(shingles):
        return None
    # The first hash behind each of 64 fixed points: one sort does the work of 64 hash functions.
    return shingles.take(np.searchsorted(shingles, _POINTS), mode="wrap").astype(np.uint8).tobytes().hex()


def hash_words(text: str) -> tuple[Hashes, NDArray[np.bool_]]:
    """Each word's hash, and whether it is a number. All in NumPy: splitting in Python takes ten times as long."""
    letters = _letter_table().take(np.frombuffer(f" {text}".encode("utf-16-le", "replace"), "<u2"))
    before, letters = letters[:-1], letters[1:]
    is_letter = letters != 0
    # A word starts behind a gap, at a character that stands alone, and where digits and letters meet.
    changes = ((before ^ letters) >> _FLAGS != 0) | (letters & _ALONE != 0) | (before == 0)
    starts = is_letter & changes
    if not len(first := np.flatnonzero(starts)):
        return letters[:0], starts[:0]
    # Each letter is hashed with the one before it, so that a word's sum depends on their order.
    pairs = _mix(letters + (before * ~starts << 15)) * is_letter
    return np.add.reduceat(pairs, first, dtype=np.uint32), letters[first] >> _FLAGS == 0


def hash_shingles(words: Hashes) -> Hashes:
    """The sorted hashes of every run of three words, or the one hash of a shorter text."""
    if 0 < len(words) < _SHINGLE:
        words = np.pad(words, (0, _SHINGLE - len(words)))
    return np.sort(_mix(words[:-2] + words[1:-1] * _SECOND_WORD + words[2:] * _THIRD_WORD))


def _mix(values: Hashes) -> Hashes:
    """Spread each bit over the whole number, by shifts and odd factors."""
    values = (values ^ (values >> 15)) * np.uint32(0x9E3779B1)
    values = (values ^ (values >> 13)) * np.uint32(0x85EBCA6B)
    values ^= values >> 16
    return values


@cache
def _letter_table() -> Hashes:
    """For each UTF-16 unit, its plain lower-case form with its flags, or 0 for what is no part of a word."""
    table = np.zeros(2**16, np.uint32)
    # Han and Hangul are most of the table and need no folding; looping over them would slow every start-up.
    first, stop = ord(HAN[0]), ord(HANGUL[-1]) + 1
    table[first:stop] = np.arange(first, stop) | _NO_DIGIT
    for code in (*range(first), *range(0xF900, 2**16)):
        if (category := unicodedata.category(chr(code)))[0] in "LMN":
            plain = ord(unicodedata.normalize("NFKC", chr(code)).casefold()[0]) & 0xFFFF
            table[code] = plain if category == "Nd" else plain | _NO_DIGIT
    for start, stop in _UNSPACED:
        table[start:stop][table[start:stop] != 0] |= _ALONE
    return table
