"""The learned block model: each block's chance of being main content, in two passes."""

from dataclasses import dataclass

import numpy as np

from models.features import Features
from models.features.blocks import Evidence
from models.features.scores import WordScores, WordWeights, context_features, word_features
from models.network import Network
from models.tree import Floats

# Labelled sets disagree about what is content, so the model is told which habit a page's labels follow.
CONVENTIONS = ("keeps_furniture", "keeps_headline", "only_snippets")


@dataclass(frozen=True)
class BlockModel:
    words: WordWeights
    first_pass: Network
    second_pass: Network


def first_pass_features(evidence: Evidence, scores: WordScores, convention: Floats) -> Features:
    told = Features(len(evidence.length))
    told.add_group("convention.", CONVENTIONS, convention[:, None])
    return evidence.features + word_features(evidence, scores) + told


def choose_convention(scores: WordScores) -> Floats:
    """Strict for articles and threads. A shop's or a company's page has little but furniture, so it keeps more."""
    commercial = float(np.clip((scores.page[1] + scores.url[1] + scores.declared[1]) / 1.5, 0, 1))
    return np.array([0.3 + 0.7 * commercial, 0.1, 0.1])


def score_blocks(evidence: Evidence, scores: WordScores, model: BlockModel) -> Floats:
    features = first_pass_features(evidence, scores, choose_convention(scores)).matrix()
    context = context_features(evidence, model.first_pass.predict(features))
    return model.second_pass.predict(np.vstack((features, context.matrix())))
