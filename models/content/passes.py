"""The block model's two passes. The first judges each block; the second corrects it in the light of the whole page."""

from dataclasses import dataclass, replace

import numpy as np

from mainblock.models.features import Features
from mainblock.models.features.context import Guess, context_features, find_main, sure_letters
from mainblock.models.features.evidence import Evidence
from mainblock.models.features.scores import WordScores, WordWeights, score_words, word_features
from mainblock.models.features.sketch import Sketch
from mainblock.models.network import Network, log_odds, sigmoid
from mainblock.models.page.tree import Floats

# Labelled sets disagree about what is content, so the model is told which habit a page's labels follow.
CONVENTIONS = ("keeps_furniture", "keeps_headline", "only_snippets")
_COMMERCIAL = 0.17, 0.72  # between these signs of a shop, the habit goes from strict to lenient
_OTHER_HABITS = 0.1, 0.25
_FIRST_SAY = 0.35
_SURELY_FORUM = 0.9


@dataclass(frozen=True)
class BlockModel:
    words: WordWeights
    network: Network


def choose_convention(commercial: float) -> Floats:
    """Strict for articles and threads. A shop's or a company's page has little but furniture, so it keeps more."""
    return np.array([np.interp(commercial, _COMMERCIAL, (0, 1)), *_OTHER_HABITS])


def first_features(evidence: Evidence, scores: WordScores, convention: Floats) -> Features:
    features = evidence.features + word_features(evidence, scores)
    features.add_group("convention.", CONVENTIONS, convention[:, None])
    return features


def second_features(sketch: Sketch, guess: Guess, convention: Floats) -> Features:
    features = context_features(sketch, guess)
    features.add_group("convention.", CONVENTIONS, convention[:, None])
    return features


def as_thread(scores: WordScores) -> WordScores:
    """The network is not left to doubt what has been decided."""
    return replace(scores, page=np.array([max(scores.page[0], _SURELY_FORUM), scores.page[1]]))


def first_pass(evidence: Evidence, model: BlockModel) -> Guess:
    scores, sketch = score_words(evidence, model.words), evidence.sketch
    told = as_thread(scores) if scores.is_thread else scores
    chance = model.network.predict(first_features(evidence, told, choose_convention(scores.commercial)))
    main = find_main(sketch.structure, sure_letters(sketch.length, chance))
    return Guess(chance, main, scores.forum, scores.commercial)


def second_pass(sketch: Sketch, guess: Guess, network: Network | None, of_site: Features | None = None) -> Floats:
    if network is None:
        return guess.chance
    features = second_features(sketch, guess, choose_convention(guess.commercial))
    chance = network.predict(features + of_site if of_site else features)
    # The first pass has read the blocks' names and words, and the second has not, so the first keeps a say.
    return sigmoid(_FIRST_SAY * log_odds(guess.chance) + (1 - _FIRST_SAY) * log_odds(chance))
