"""Keys by which pages are compared: of their elements' paths, their lines and their URLs.

A key is the same number in every process and on every machine, since templates are stored and shared.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import repeat
from operator import itemgetter
from zlib import crc32

import numpy as np

from mainblock.models.features.pages import MOSTLY
from mainblock.models.features.structure import TAG_NAMES, Structure
from mainblock.models.page.tree import Bools, Floats, Ints

LINE_LETTERS = 200  # lines that start with so many letters alike are the same line
_OPENING = itemgetter(slice(9))  # bytes: a word or two, or three Han characters
_ZEROED = bytes.maketrans(b"123456789", b"0" * 9)
_DIGITS = re.compile(r"\d+")
_WORDS = re.compile(r"[^\d/?&=.]+(?:\d+[^\d/?&=.]+)*")
_FROM_DIGIT = re.compile(r"\d.*")  # what follows a digit in a name is often made anew for each page
NO_NAME = crc32(b"")
_CLASSES = 2  # further classes of an element often name the page's own categories
# Each page may have classes of its own on these, and all other paths would differ with them.
_UNNAMED = ("html", "body")
_SCRAMBLE = np.array([0x9E3779B1, 0x85EBCA6B, 0xC2B2AE35, 0x27D4EB2F])


@dataclass(frozen=True)
class Lookup:
    """A column of values for each of some sorted keys, and a last column for any other key."""

    keys: Ints
    values: Floats

    def find(self, keys: Ints) -> Ints:
        """Each key's column; -1 for an unknown one."""
        if not len(self.keys):
            return np.full(keys.shape, -1)
        columns = self.keys.searchsorted(keys)
        return np.where(self.keys.take(columns, mode="clip") == keys, columns, -1)

    def read(self, keys: Ints) -> Floats:
        return self.values.take(self.find(keys), axis=-1)


def name_keys(structure: Structure) -> Ints:
    """For each of the page's names, a row with the keys of its first classes, its id and its tag."""
    return np.array([_name_keys(*name[:3]) for name in structure.names])


@lru_cache(maxsize=4096)
def _name_keys(tag: int, classes: str, id_: str) -> tuple[int, ...]:
    words = [*classes.split(), *repeat("", _CLASSES)][:_CLASSES]
    words = [""] * (_CLASSES + 1) if TAG_NAMES[tag] in _UNNAMED else [*words, id_]
    return *(_key(_FROM_DIGIT.sub("", word)) for word in words), _key(f"<{TAG_NAMES[tag]}>")


def are_shared(names: Ints, shared: Ints) -> Bools:
    """Which of these `name_keys` count. A class or an id that few pages have, such as a section's title, does not."""
    counts: Bools = shared.take(shared.searchsorted(names), mode="clip") == names
    counts[:, -1] = True
    return counts


def path_keys(structure: Structure, names: Ints, shared: Ints) -> tuple[Ints, Ints]:
    """For each node, the key of its whole path from the root, and that of its last two steps alone."""
    mixed = (names * are_shared(names, shared)) @ _SCRAMBLE
    steps = (mixed ^ mixed >> 29)[structure.name]
    steps[0] = 0
    paths = steps
    for above in structure.leaps:
        paths = paths + paths.take(above)
    return paths, 3 * steps + steps.take(structure.parent)


def line_keys(texts: list[str], link_share: Floats) -> tuple[Ints, Ints]:
    """For each block, the key of its text, and that of its opening, in which all digits are alike.

    A link has other keys than the same words without one. So a heading is its page's own, though all menus list it.
    """
    lines = [text[:LINE_LETTERS].encode(errors="replace") for text in texts]
    openings = map(bytes.translate, map(_OPENING, lines), repeat(_ZEROED))
    seeds = (link_share > MOSTLY).tolist()
    line, opening = (np.fromiter(map(crc32, parts, seeds, strict=True), np.intp) for parts in (lines, openings))
    return line, opening


def address_keys(url: str | None) -> Ints:
    """The key of the URL's form, such as `/a/0/a.a`, and that of the form within its first folder."""
    path = (url or "").partition("//")[2].partition("/")[2]
    form = _DIGITS.sub("0", _WORDS.sub("a", path))
    folder = _DIGITS.sub("0", re.split("[/?]", path, maxsplit=1)[0])
    return np.array([_key(form), _key(f"{folder} {form}")])


def _key(text: str) -> int:
    return crc32(text.encode(errors="replace"))
