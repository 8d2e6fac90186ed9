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
_SURE_TEXT, _OWN_TEXT, _FEW_LINKS = 0.95, 0.9, 0.3  # shares of the main block
_FEW_SENTENCES = 100  # letters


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
    if feedback and _is_plain_text(features):
        score = max(score, _SURE_OF_TOPIC)
    found = f"the main block has {letters:,.0f} letters"
    if score >= 0.5:
        return Verdict(3, True, score, f"{found} that read as the page's own content", features)
    return Verdict(3, False, score, f"{found} that read as teasers or page furniture", features)


def _is_plain_text(features: dict[str, float]) -> bool:
    """Sure sentences of the page's own, under its title where the site has its headlines. No menu outweighs that."""
    if not (features.get("site.has_headline") and features["headline_in_title"]):
        return False
    is_named_list = any(features[sign] for sign in ("title_names_index", "url_names_list", "url_is_numbered"))
    is_sure = features["certainty"] > _SURE_TEXT and features["site.kept_own"] > _OWN_TEXT
    has_sentences = np.expm1(features["kept_prose"]) > _FEW_SENTENCES and features["span_link_share"] < _FEW_LINKS
    return bool(is_sure and has_sentences and not is_named_list)
