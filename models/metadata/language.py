"""The language of a page's text. Declarations are often a template's default, so the text has the last word."""

import re
from collections import Counter
from functools import cache

import numpy as np

from mainblock.models.page.tree import Ints
from mainblock.models.page.walk import Page
from mainblock.models.words import read_lists

SAMPLE_LENGTH = 900
_SAMPLE_POINTS = (np.arange(12) + 0.5) / 12
_LOCALE = re.compile(r"([a-z]{2,3})(?:-[a-z]{4})?(?:-([a-z]{2}))?(?![a-z])")
_ALIASES = {"nb": "no", "nn": "no", "cn": "zh", "jp": "ja", "iw": "he", "in": "id", "fil": "tl", "ua": "uk", "cz": "cs"}

# Where each range of code points starts, and its script. A script that one language owns is named for it.
_RANGES = {
    0x0: "", 0x41: "Latin", 0x5B: "", 0x61: "Latin", 0x7B: "", 0xC0: "Latin", 0x250: "", 0x370: "el",
    0x400: "Cyrillic", 0x530: "hy", 0x590: "he", 0x600: "Arabic", 0x700: "", 0x900: "Devanagari", 0x980: "bn",
    0xA00: "pa", 0xA80: "gu", 0xB00: "or", 0xB80: "ta", 0xC00: "te", 0xC80: "kn", 0xD00: "ml", 0xD80: "si",
    0xE00: "th", 0xE80: "lo", 0xF00: "bo", 0x1000: "my", 0x10A0: "ka", 0x1100: "", 0x1200: "am", 0x13A0: "",
    0x1780: "km", 0x1800: "", 0x1E00: "Latin", 0x1F00: "el", 0x2000: "", 0x3040: "ja", 0x3100: "", 0x3400: "zh",
    0xA000: "", 0xAC00: "ko", 0xD7B0: "",
}  # fmt: skip
_STARTS = np.array(list(_RANGES))
# Latin words turn up in every language's pages, and a CJK character says as much as several letters.
_WEIGHTS = {"": 0, "Latin": 1, "zh": 4, "ja": 4, "ko": 4}
_OTHER_WEIGHT = 2
_LEAST_PROSE = 40  # letters
_LATIN_SHARE = 0.95
_HAN_FOR_A_KANA = 6  # with more kana than one in so many Han characters, a text is Japanese
_BORNE_OUT = 0.3  # a declared language is right if this share of the words are among its common ones
_MOST_REPEATS, _OWN_WORD_VOTES = 3, 2
# The votes that a language needs: where none is declared, against a declared one, and against one that has no list
_LEAST_VOTES, _LEAST_SHARE = 3, 0.1
_LEAD_FACTOR, _LEAD_VOTES = 1.5, 4
_MANY_VOTES, _LARGE_SHARE = 16, 0.4
_RIVALS = {"he": ("yi",), "bn": ("as",), "am": ("ti",), "bo": ("dz",)}


def sample_text(page: Page, body: Ints) -> str:
    """Bits from all over the main text, or from the page when that has next to none. Code is no language."""
    prose = page.plain * ~page.preformatted
    blocks = body if prose[body].sum() >= _LEAST_PROSE else np.arange(len(prose))
    if not prose.any():
        return ""
    ends = prose[blocks].cumsum()
    picked = dict.fromkeys(blocks[ends.searchsorted(_SAMPLE_POINTS * ends[-1])].tolist())
    return " ".join(page.texts[block][: SAMPLE_LENGTH // len(picked)] for block in picked)


def read_locale(declared: list[str], text: str) -> str:
    """An ISO 639 code, with the declared region if the declaration is borne out, as in en-gb; empty when unknown."""
    claims = [match for value in declared if (match := _LOCALE.match(value.lower().replace("_", "-")))]
    codes = [_ALIASES.get(claim[1], claim[1]) for claim in claims]
    language = _language(text[:SAMPLE_LENGTH], codes[0] if codes else "")
    regions = [claim[2] for code, claim in zip(codes, claims, strict=True) if code == language and claim[2]]
    return "-".join([language, *regions[:1]])


def _language(text: str, claimed: str) -> str:
    script = _script(text)
    if script.islower():
        return claimed if claimed in _RIVALS.get(script, ()) else script
    words, common = text.lower().split(), _common_words()
    if sum(map(_words_of(claimed).__contains__, words)) > _BORNE_OUT * len(words):
        return claimed
    # A word that one language owns says more than one that many share.
    votes: Counter[str] = Counter()
    for word, count in Counter(filter(common.__contains__, words)).items():
        for language in common[word]:
            votes[language] += min(count, _MOST_REPEATS) * (_OWN_WORD_VOTES if len(common[word]) == 1 else 1)
    best, most = max(votes.items(), key=lambda vote: vote[1], default=("", 0))
    if not claimed or (claimed in _RANGES.values() and script and most >= _LEAST_VOTES):
        return best if most >= max(_LEAST_VOTES, _LEAST_SHARE * len(words)) else ""
    if claimed in read_lists("languages"):
        needed = _LEAD_FACTOR * votes[claimed] + _LEAD_VOTES
    else:  # A language that we have no words for would otherwise lose to its nearest neighbour.
        needed = max(_MANY_VOTES, _LARGE_SHARE * len(words))
    return best if most >= needed else claimed


def _script(text: str) -> str:
    if len(text.encode("latin-1", "ignore")) >= _LATIN_SHARE * len(text):
        return "Latin" if text else ""
    points = np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)
    counts: Counter[str] = Counter()
    in_ranges = np.bincount(_STARTS.searchsorted(points, "right") - 1).tolist()
    for script, count in zip(_RANGES.values(), in_ranges, strict=False):
        if count:
            counts[script] += count * _WEIGHTS.get(script, _OTHER_WEIGHT)
    if counts["ja"] * _HAN_FOR_A_KANA > counts["zh"]:  # Japanese is written in kana and Han characters together.
        counts["ja"] += counts.pop("zh", 0)
    return counts.most_common(1)[0][0]


@cache
def _words_of(language: str) -> frozenset[str]:
    return frozenset(read_lists("languages").get(language, "").split())


@cache
def _common_words() -> dict[str, list[str]]:
    languages: dict[str, list[str]] = {}
    for language in read_lists("languages"):
        for word in _words_of(language):
            languages.setdefault(word, []).append(language)
    return languages
