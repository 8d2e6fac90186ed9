"""Stage 3: what the extraction yielded confirms or overturns the verdict so far."""

import numpy as np

from mainblock.models.network import Network
from mainblock.models.stages import Verdict

HOPELESS = 0.03  # a page that scores less is not extracted
NEXT_TO_NOTHING = 20  # letters outside links
TOO_FEW_TO_OVERTURN = 60  # "No events this month" does not make a topic page of one that looked like none


def feedback_features(score: float, of_yield: dict[str, float]) -> dict[str, float]:
    return {"earlier_odds": float(np.log((score + 0.005) / (1.005 - score)))} | of_yield


def decide_by_yield(earlier: Verdict, of_yield: dict[str, float], feedback: Network | None) -> Verdict:
    """Without a model, this is the paper's rule alone."""
    features = feedback_features(earlier.score, of_yield)
    letters = np.expm1(features["kept_length"])
    if letters * (1 - features["kept_link_share"]) < (NEXT_TO_NOTHING if earlier.is_topic else TOO_FEW_TO_OVERTURN):
        return Verdict(3, False, min(earlier.score, HOPELESS), "next to no main content was found", features)
    score = float(feedback.predict(np.array([[*features.values()]]).T)[0]) if feedback else earlier.score
    found = f"the main block has {letters:,.0f} letters"
    if score >= 0.5:
        return Verdict(3, True, score, f"{found} that read as the page's own content", features)
    return Verdict(3, False, score, f"{found} that read as teasers or page furniture", features)
