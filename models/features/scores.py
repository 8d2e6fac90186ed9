"""Features that rest on other models: the linear scores of names and words."""

from dataclasses import dataclass

import numpy as np

from mainblock.models.features import Features, running_sums, shifted
from mainblock.models.features.blocks import Evidence
from mainblock.models.features.grams import score_bag
from mainblock.models.features.layout import LEVELS
from mainblock.models.page.tree import Floats

# What each row of the name weights estimates for a node with that name.
NAME_SCORES = ("content", "main", "lift", "post")
# What the page's names together, and its address, estimate for the page.
PAGE_SCORES = ("forum", "commercial")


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
        return self.forum > 0.45

    @property
    def commercial(self) -> float:
        """All signs of a shop's or a company's page together, from 0 to 1."""
        return min(max(float(self.page[1] + self.url[1] + self.declared[1]) / 1.5, 0), 1)


def score_words(evidence: Evidence, weights: WordWeights) -> WordScores:
    layout = evidence.layout
    nodes = layout.names.score(weights.names).take(layout.name, axis=1)
    page = score_bag(evidence.vocabulary, weights.vocabulary)
    url, declared = evidence.address.score(weights.address).T
    forum = float(page[0] + 0.5 * (url[0] + declared[0])) + 0.15 * evidence.has_forum_url
    return WordScores(nodes, layout.openings.score(weights.openings)[0], page, url, declared, forum)


def word_features(evidence: Evidence, scores: WordScores) -> Features:
    layout, length = evidence.layout, evidence.length
    features = Features(len(length))
    extremes = np.concatenate((scores.nodes, -scores.nodes))
    extremes[:, layout.parent == 0] = -1
    for above in layout.leaps:
        extremes = np.maximum(extremes, extremes.take(above, axis=1))
    extremes = extremes.take(layout.leaf, axis=1)
    features.add_group("highest_name.", NAME_SCORES, extremes[: len(NAME_SCORES)])
    features.add_group("lowest_name.", NAME_SCORES, -extremes[len(NAME_SCORES) :])
    holders = {"leaf": layout.leaf, "box": layout.box, "parent": layout.parent[layout.box]}
    for holder, nodes in (holders | {f"container{n}": layout.containers[n] for n in range(3)}).items():
        features.add_group(f"{holder}_name.", NAME_SCORES, scores.nodes.take(nodes, axis=1))
    words = scores.blocks
    sums = running_sums(np.array([words * length, length]))
    inside = sums.take(layout.stop_block, axis=1) - sums.take(layout.first_block, axis=1)
    means = (inside[0] / (inside[1] + 1))[layout.containers]
    features.add_group("words.container", [str(level) for level in range(LEVELS)], means)
    alike = layout.path[layout.box]
    features.add(
        words=words,
        words_previous=shifted(words, -1),
        words_next=shifted(words, 1),
        words_first=words.take(layout.first_block[layout.containers[0]], mode="clip"),
        words_alike=np.bincount(alike, words)[alike] / np.bincount(alike)[alike],
    )
    page = np.array([*scores.page, *scores.declared]).clip(0, 1)
    features.add_group("page.", [*PAGE_SCORES, "says_forum", "says_commercial"], page[:, None])
    return features
