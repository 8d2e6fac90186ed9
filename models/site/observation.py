"""What a page, judged alone, tells about its site."""

import pickle
from dataclasses import dataclass, replace
from typing import Self

from mainblock.models.features.context import Guess
from mainblock.models.features.structure import Structure
from mainblock.models.page.tree import Floats
from mainblock.models.site.keys import LINE_LETTERS

MOST_BLOCKS = 10_000  # a larger page would cost much memory while it waits, and tell no more


@dataclass(frozen=True)
class Observation:
    url: str | None
    titles: list[str]
    structure: Structure
    headline: int | None
    topic_score: float
    guess: Guess | None  # None for a page that is so plainly no topic page that it was not extracted
    # For each block
    texts: list[str]
    length: Floats
    link_share: Floats

    def to_bytes(self) -> bytes:
        """Only for the way between our own processes. Nothing stores an observation."""
        if len(self.texts) > MOST_BLOCKS:
            return b""
        texts = [text[:LINE_LETTERS] for text in self.texts]
        # A copy of the structure leaves behind what it has cached.
        return pickle.dumps(replace(self, structure=replace(self.structure), texts=texts), pickle.HIGHEST_PROTOCOL)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        observation: Self = pickle.loads(data)
        return observation
