"""The words of a made site: sentences, headings and menu entries from labelled pages, and labels of our own."""

import re
from collections.abc import Sequence
from html import escape
from random import Random
from string import ascii_lowercase

import numpy as np

from mainblock.models.page.characters import HAN
from mainblock.models.page.tree import Bools
from mainblock.models.training.samples import Sample
from mainblock.models.words import read_lists
from mainblock.models.words.stock import LEGAL

_HAN = re.compile(f"[{HAN}]")
_SENTENCE = re.compile(r"[^.!?。！？]+[.!?。！？]+")
_CLAUSE_END = re.compile(r"[,.!?:;，。！？：；]")
_UNKNOWN_LABELS = 0.25  # of the sites, whose labels are in no language that our lists have
_DATES = ("{0}-{1:02}-{2:02}", "{0}/{1}/{2}", "{2:02}.{1:02}.{0}", "{0}-{1:02}-{2:02} {3:02}:{2:02}", "March {2}, {0}")


def is_chinese(sample: Sample) -> bool:
    text = sample.label.get("text", "")[:300]
    return 3 * len(_HAN.findall(text)) > len(text)


class Texts:
    """All that it gives is escaped."""

    def __init__(self, donors: Sequence[Sample], random: Random) -> None:
        self.random, self.is_chinese = random, is_chinese(donors[0])
        pools: dict[str, list[str]] = {name: [] for name in ("prose", "code", "menu", "small print")}
        for donor in donors:
            for name, wanted in _sort_blocks(donor).items():
                pools[name] += [donor.texts[block] for block in np.flatnonzero(wanted)]
        self._sentences = [part.strip() for text in pools["prose"] for part in _SENTENCE.findall(text) or [text]]
        self._pools, self._date = pools, random.choice(_DATES[: 4 if self.is_chinese else 5])
        self._is_unknown = random.random() < _UNKNOWN_LABELS
        self._labels: dict[str, str] = {}

    def label(self, name: str) -> str:
        """This site's word for something, such as "previous"."""
        if name not in self._labels:
            self._labels[name] = self.phrase(1) if self._is_unknown else self.any_label(name)
        return self._labels[name]

    def any_label(self, name: str) -> str:
        return self.random.choice(read_lists("made")[name].split(" || ")[self.is_chinese].split("|"))

    def sentence(self) -> str:
        return escape(self.random.choice(self._sentences))

    def paragraph(self, most: int = 4) -> str:
        return ("" if self.is_chinese else " ").join(self.sentence() for _ in range(self.random.randint(1, most)))

    def phrase(self, words: int) -> str:
        """About so many words, without punctuation."""
        text = _CLAUSE_END.sub("", self.random.choice(self._sentences))
        units = list(text.replace(" ", "")) if self.is_chinese else text.split()
        size = self.random.randint(words, 2 * words) * (2 if self.is_chinese else 1)
        start = self.random.randint(0, max(0, len(units) - size))
        phrase = ("" if self.is_chinese else " ").join(units[start : start + size]) or self.user()
        return escape(phrase[0].upper() + phrase[1:])

    def title(self) -> str:
        return self.phrase(self.random.choice([2, 3, 4, 6]))

    def menu_word(self) -> str:
        return escape(self.random.choice(self._pools["menu"])) if self._pools["menu"] else self.phrase(1)

    def small_print(self) -> str:
        lines = self._pools["small print"]
        return escape(self.random.choice(lines)) if lines else f"© 2019 {self.phrase(1)}"

    def user(self) -> str:
        return "".join(self.random.choices(ascii_lowercase, k=self.random.randint(4, 9)))

    def identifier(self) -> str:
        return self.random.choice(["_", ".", ""]).join(self.user() for _ in range(self.random.randint(1, 3)))

    def code(self) -> str:
        if self._pools["code"] and self.random.random() < 0.6:
            return escape(self.random.choice(self._pools["code"]))
        lines = self.random.choice([1, 1, 2, 6])
        return "\n".join(f"{self.identifier()}({self.user()}, {self.number()});" for _ in range(lines))

    def number(self) -> str:
        return str(self.random.randrange(10 ** self.random.randint(1, 4)))

    def date(self, shape: str = "") -> str:
        pick = self.random.randint
        return (shape or self._date).format(pick(2005, 2024), pick(1, 12), pick(1, 28), pick(0, 23))


def _sort_blocks(donor: Sample) -> dict[str, Bools]:
    sketch, is_content = donor.sketch, donor.targets > 0.9
    is_spare = donor.targets < 0.1
    return {
        "prose": is_content & (sketch.prose > 50) & ~sketch.preformatted & ~sketch.marks.any(axis=1),
        "code": is_content & sketch.preformatted,
        "menu": is_spare & (sketch.link_share > 0.9) & (sketch.length < 22),
        "small print": is_spare & (sketch.marks[:, LEGAL] > 0),
    }
