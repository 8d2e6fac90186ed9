"""Features that rest on other models: the linear scores of names and words."""

from dataclasses import dataclass

import numpy as np

from mainblock.models.features import Features, shifted
from mainblock.models.features.evidence import Evidence
from mainblock.models.features.grams import score_bag
from mainblock.models.features.structure import LEVELS
from mainblock.models.page.tree import Floats

# What each row of the name weights estimates for a node with that name.
NAME_SCORES = ("content", "main", "lift", "post")
# What the page's names together, and its address, estimate for the page.
PAGE_SCORES = ("forum", "commercial")
THREAD = 0.45  # a page with more signs of a forum is read as a thread
_FORUM_URL = 0.15  # what a forum engine's URL adds to those signs
_SURELY_COMMERCIAL = 1.5


@dataclass(frozen=True)
class WordWeights:
    names: Floats
    vocabulary: Floats
    openings: Floats
    address: Floats


@dataclass(frozen=True)
class WordScores:
    nodes: Floats  # a row for each of NAME_SCORES
    blocks: Floats
    page: Floats  # PAGE_SCORES, from the names
    url: Floats  # PAGE_SCORES, from the URL
    declared: Floats  # PAGE_SCORES, from what the page says it is
    forum: float  # all signs of a forum together

    @property
    def is_thread(self) -> bool:
        return self.forum > THREAD

    @property
    def commercial(self) -> float:
        """All signs of a shop's or a company's page together, from 0 to 1."""
        return min(max(float(self.page[1] + self.url[1] + self.declared[1]) / _SURELY_COMMERCIAL, 0), 1)


def score_words(evidence: Evidence, weights: WordWeights) -> WordScores:
    structure = evidence.sketch.structure
    nodes = structure.name_grams.score(weights.names).take(structure.name, axis=1)
    page = score_bag(structure.vocabulary, weights.vocabulary)
    url, declared = evidence.address.score(weights.address).T
    forum = float(page[0] + (url[0] + declared[0]) / 2) + _FORUM_URL * evidence.sketch.has_forum_url
    return WordScores(nodes, evidence.openings.score(weights.openings)[0], page, url, declared, forum)


def word_features(evidence: Evidence, scores: WordScores) -> Features:
    structure, length = evidence.sketch.structure, evidence.sketch.length
    features = Features(len(length))
    # The highest and the lowest score among each block's ancestors, but for <html> and <body>.
    extremes = np.concatenate((scores.nodes, -scores.nodes))
    extremes[:, structure.parent == 0] = -1
    for above in structure.leaps:
        extremes = np.maximum(extremes, extremes.take(above, axis=1))
    extremes = extremes.take(structure.leaf, axis=1)
    features.add_group("highest_name.", NAME_SCORES, extremes[: len(NAME_SCORES)])
    features.add_group("lowest_name.", NAME_SCORES, -extremes[len(NAME_SCORES) :])
    holders = {"leaf": structure.leaf, "box": structure.box, "parent": structure.parent[structure.box]}
    for holder, nodes in (holders | {f"container{n}": structure.containers[n] for n in range(3)}).items():
        features.add_group(f"{holder}_name.", NAME_SCORES, scores.nodes.take(nodes, axis=1))
    words = scores.blocks
    inside = structure.sum_inside(np.array([words * length, length]))
    means = (inside[0] / (inside[1] + 1))[structure.containers]
    features.add_group("words.container", [str(level) for level in range(LEVELS)], means)
    alike = structure.alike
    features.add(
        words=words,
        words_previous=shifted(words, -1),
        words_next=shifted(words, 1),
        words_first=words.take(structure.first_block[structure.containers[0]], mode="clip"),
        words_alike=np.bincount(alike, words)[alike] / np.bincount(alike)[alike],
    )
    page = np.array([*scores.page, *scores.declared]).clip(0, 1)
    features.add_group("page.", [*PAGE_SCORES, "says_forum", "says_commercial"], page[:, None])
    return features
