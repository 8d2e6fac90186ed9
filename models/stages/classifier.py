"""Stage 2: an SVM, or the nearest neighbours, decide the pages that the thresholds leave."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mainblock.models.features.grams import Grams, score_bag
from mainblock.models.features.pages import url_features
from mainblock.models.network import sigmoid
from mainblock.models.page.tree import Floats, Ints
from mainblock.models.stages import Verdict

NEIGHBOURS = 15


@dataclass(frozen=True)
class Classifier:
    """Both kinds compare a page with stored ones: support vectors, or the pages that stage 1 decided."""

    words: Floats  # gram weights for the URL, for the title, and for the names of the page's elements
    features: list[str]  # their names
    mean: Floats
    scale: Floats
    vectors: Floats
    votes: Floats  # the SVM's dual coefficients, or each neighbour's verdict
    kernel: Floats  # the SVM's gamma, then the slope and offset that make its margin a chance; empty for neighbours

    @cached_property
    def _highest(self) -> Floats:
        highest: Floats = self.vectors.max(axis=0)
        return highest

    def predict(self, figures: dict[str, float]) -> float:
        features = np.array(list(map(figures.get, self.features, self.mean.tolist(), strict=True)))
        # A page larger than all stored ones would be far from both classes, and get the verdict of neither.
        offsets = self.vectors - np.minimum((features - self.mean) / self.scale, self._highest).astype(np.float32)
        distances = np.einsum("ij,ij->i", offsets, offsets)
        if not len(self.kernel):
            return float(self.votes[np.argsort(distances)[:NEIGHBOURS]].mean())
        gamma, slope, offset = self.kernel
        return float(sigmoid(slope * (self.votes @ np.exp(-gamma * distances)) + offset))


def classifier_features(
    of_page: dict[str, float], url: str | None, telling: Grams, vocabulary: Ints, words: Floats
) -> dict[str, float]:
    url_words, title_words = telling.score(words[:2]).diagonal().tolist()
    names = float(score_bag(vocabulary, words[2:])[0])
    scores = {"url_words": url_words if url else 0.5, "title_words": title_words, "name_words": names}
    return url_features(url) | scores | of_page


def decide_by_classifier(features: dict[str, float], classifier: Classifier) -> Verdict:
    score = classifier.predict(features)
    seen = (
        f"{np.expm1(features['prose']):,.0f} letters of sentences, {features['link_share']:.0%} of its text in links, "
        f"{np.expm1(features['headline_links']):.0f} links that read like headlines"
    )
    if score >= 0.5:
        return Verdict(2, True, score, f"like known topic pages: {seen}", features)
    form = ", and a password field" if features["has_password"] else ""
    return Verdict(2, False, score, f"like known list, home and form pages: {seen}{form}", features)
