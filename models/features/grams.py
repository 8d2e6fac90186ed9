"""Hashed character n-grams: how linear models read class names, URLs and the openings of blocks in any script."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mainblock.models.page.characters import KINDS, Character, code_points
from mainblock.models.page.tree import Floats, Ints

BITS = 16
_PAD = "\n\n\n"
_FOLDED = np.where(KINDS == Character.DIGIT, ord("0"), np.arange(len(KINDS))).astype(np.uint32)
_FOLDED[[ord("-"), ord("_")]] = ord(" ")
_IS_NARROW = (KINDS != Character.HAN).astype(np.uint32)
_A, _B, _C = np.uint32(0x9E3779B1), np.uint32(0x85EBCA6B), np.uint32(0xC2B2AE35)


@dataclass(frozen=True)
class Grams:
    """Text `i` has the `sizes[i]` buckets from `starts[i]` on."""

    buckets: NDArray[np.uint16]
    starts: Ints
    sizes: Ints

    def bag(self) -> Ints:
        """The buckets that any of the texts has."""
        present = np.zeros(1 << BITS, bool)
        present[self.buckets] = True
        return present.nonzero()[0]

    def score(self, weights: Floats) -> Floats:
        """A row of scores for each row of weights. The last weight of a row is its intercept."""
        sums = np.add.reduceat(weights.take(self.buckets, axis=1), self.starts, axis=1)
        scores: Floats = sums / np.sqrt(self.sizes, dtype=np.float32) + weights[:, -1:]
        return scores


def score_bag(bag: Ints, weights: Floats) -> Floats:
    """Like `Grams.score`, for one text that has each of these buckets once."""
    return weights.take(bag, axis=1).sum(axis=1) / max(len(bag), 1) ** 0.5 + weights[:, -1]  # type: ignore[no-any-return]


def hash_grams(texts: list[str]) -> Grams:
    """Grams of four characters, or of two where they start with a Han character. All digits are alike."""
    codes = _FOLDED.take(code_points(_PAD.join(["", *texts, ""])), mode="clip")
    pairs = codes[:-1] * _A + codes[1:]
    hashes = (pairs[:-2] * _B + pairs[2:] * _IS_NARROW.take(codes[:-3])) * _C
    sizes = np.fromiter(map(len, texts), np.intp, len(texts)) + len(_PAD)
    return Grams((hashes >> (32 - BITS)).astype(np.uint16), sizes.cumsum() - sizes, sizes)
