"""The learned block model: each block's chance of being main content."""

from dataclasses import dataclass, replace

import numpy as np

from mainblock.models.content.asides import find_named_asides
from mainblock.models.features import Features
from mainblock.models.features.blocks import Evidence
from mainblock.models.features.scores import WordScores, WordWeights, word_features
from mainblock.models.network import Network, shift_odds
from mainblock.models.page.tree import Floats
from mainblock.models.words.stock import MARKS

# Labelled sets disagree about what is content, so the model is told which habit a page's labels follow.
CONVENTIONS = ("keeps_furniture", "keeps_headline", "only_snippets")
# The largest labelled set often keeps captions, credits and invitations. We want none, so their odds are lowered,
# and more so for a line too short to be anything else.
_MARK_COSTS = np.array([{"credit": 1, "comments": 0}.get(mark, 1.5) for mark in MARKS], np.float32)
_INSETS, _INSET_COST = ("caption", "author-bio", "author-box", "about-author", "newsletter"), 2.5


@dataclass(frozen=True)
class BlockModel:
    words: WordWeights
    network: Network


def block_features(evidence: Evidence, scores: WordScores, convention: Floats) -> Features:
    told = Features(len(evidence.length))
    told.add_group("convention.", CONVENTIONS, convention[:, None])
    return evidence.features + word_features(evidence, scores) + told


def choose_convention(scores: WordScores) -> Floats:
    """Strict for articles and threads. A shop's or a company's page has little but furniture, so it keeps more."""
    return np.array([scores.commercial, 0.1, 0.1])


def as_thread(scores: WordScores) -> WordScores:
    """The network is not left to doubt what has been decided."""
    return replace(scores, page=np.array([max(scores.page[0], 0.9), scores.page[1]]))


def score_blocks(evidence: Evidence, scores: WordScores, model: BlockModel) -> Floats:
    scores = as_thread(scores) if scores.is_thread else scores
    chance = model.network.predict(block_features(evidence, scores, choose_convention(scores)).matrix())
    layout = evidence.layout
    insets = layout.blocks_in(layout.find_named(_INSETS) & (layout.stop_block - layout.first_block < 4))
    is_label = (evidence.length < 50) & ~evidence.in_table
    costs = evidence.marks @ _MARK_COSTS * (1 + 1.5 * is_label) + _INSET_COST * (insets & ~evidence.in_table)
    chance = shift_odds(chance, -costs)
    chance[find_named_asides(evidence, chance, scores.is_thread)] = 0
    if evidence.headline is not None:
        chance[layout.wording == layout.wording[evidence.headline]] = 0
    return chance
