"""Stage 3: what the extraction yielded confirms or overturns the verdict so far."""

import numpy as np

from mainblock.models.features import Features
from mainblock.models.network import Network
from mainblock.models.stages import Verdict

HOPELESS = 0.03  # a page that scores less is not extracted
NEXT_TO_NOTHING = 20  # letters outside links
TOO_FEW_TO_OVERTURN = 60  # "No events this month" does not make a topic page of one that looked like none
_SURE_OF_OTHER, _SURE_OF_TOPIC = 0.2, 0.6  # losing a topic page is worse than keeping another
_LEAST_SCORE = 0.005


def feedback_features(earlier: Verdict, signs: dict[str, float]) -> dict[str, float]:
    odds = np.log((earlier.score + _LEAST_SCORE) / (1 + _LEAST_SCORE - earlier.score))
    return {"earlier_odds": float(odds), "settled_by_counts": float(earlier.stage == 1)} | signs


def decide_by_yield(earlier: Verdict, signs: dict[str, float], feedback: Network | None) -> Verdict:
    """Without a model, this is the paper's rule alone."""
    features = feedback_features(earlier, signs)
    letters = np.expm1(features["kept_length"])
    least = NEXT_TO_NOTHING if earlier.is_topic else TOO_FEW_TO_OVERTURN
    # A notice may be no more than its attachments, or a picture under the site's usual headline and date.
    is_notice = features["kept_files"] or (features.get("site.has_headline") and features["site.has_byline"])
    if letters * (1 - features["kept_link_share"]) < least and not is_notice:
        return Verdict(3, False, min(earlier.score, HOPELESS), "next to no main content was found", features)
    score = float(feedback.predict(Features.of_page(features))[0]) if feedback else earlier.score
    # A verdict that is overturned by a hair is wrong as often as right.
    if (score >= 0.5) != earlier.is_topic and _SURE_OF_OTHER < score < _SURE_OF_TOPIC:
        score = earlier.score
    found = f"the main block has {letters:,.0f} letters"
    if score >= 0.5:
        return Verdict(3, True, score, f"{found} that read as the page's own content", features)
    return Verdict(3, False, score, f"{found} that read as teasers or page furniture", features)
