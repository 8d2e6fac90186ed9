"""Where a site has its name, its headlines and its dates, as the pages of a sample show it together."""

from collections import Counter

import numpy as np

from mainblock.models.features.structure import TAG_NAMES
from mainblock.models.metadata.dates import find_dates
from mainblock.models.metadata.headline import TITLE_CLASS
from mainblock.models.metadata.places import MAX_LINE
from mainblock.models.metadata.published import Kind, kind_of_date
from mainblock.models.metadata.site import parts_of, words_of
from mainblock.models.page.tree import Bools, Floats, Ints
from mainblock.models.site.keys import LINE_LETTERS
from mainblock.models.site.observation import Observation

_FEW_PAGES = 4
_NAME_SHARE = 0.3  # a part of the title on more than this share of the pages names the site or a section
_TAG_SCORES = {"h1": 0.7, "h2": 0.4, "h3": 0.2, "h4": 0.2, "b": 0.1, "strong": 0.1}
_IN_TITLE, _CHOSEN_ALONE, _NAMED_TITLE, _LINKED, _IN_BODY, _NEAR_BODY = 1.0, 0.5, 0.2, 0.3, 1.0, 0.3
_ONLY_CLUE = 0.35  # where all pages have the same <title>, a line of the page's own above the text is likely it
_LEAST_SCORE = 0.5
_BLOCKS_BEFORE_BODY = 12
_BYLINE_BEFORE, _BYLINE_AFTER = 4, 30  # blocks around the headline
_INTO_BODY, _AFTER_BODY = 3, 6
_LABEL_LETTERS = 25
_AGREEING_SHARE = 1 / 3


def find_site_names(sample: list[Observation]) -> list[str]:
    """The parts of the pages' titles that recur."""
    counts = Counter(
        name for page in sample for name in {part for title in page.titles for part in [title, *parts_of(title)]}
    )
    return sorted(name for name, count in counts.items() if count > max(_NAME_SHARE * len(sample), _FEW_PAGES))


def vote_for_headline(page: Observation, is_own: Bools, sure: Floats, site_names: list[str]) -> int | None:
    """The headline is a line of the page's own, which agrees with its title or is marked as one, and leads its text."""
    structure = page.structure
    titles = [_letters(title) for title in page.titles]
    for name in sorted(map(_letters, site_names), key=len, reverse=True):
        titles = [title.replace(name, "", 1) for title in titles]
    before = sure.cumsum() - sure
    start = int((sure > 0).argmax())
    best, best_score = None, _LEAST_SCORE
    for block in _first_of_each_path(page, is_own & (before <= sure.sum() / 2)).tolist():
        if len(page.texts[block]) >= LINE_LETTERS or not (text := _letters(page.texts[block])):
            continue
        names = [structure.names[structure.name[node]] for node in (structure.box[block], structure.leaf[block])]
        score = _IN_TITLE * any(_agrees(text, title) for title in titles)
        score += _CHOSEN_ALONE * (block == page.headline)
        score += max(_TAG_SCORES.get(TAG_NAMES[tag], 0) for tag, *_ in names)
        score += _NAMED_TITLE * any(TITLE_CLASS.search(f"{classes} {id_}".lower()) for _, classes, id_, *_ in names)
        score += _NEAR_BODY * (1 - min(abs(start - block) / _BLOCKS_BEFORE_BODY, 1))
        score -= _LINKED * page.link_share[block] + _IN_BODY * min(before[block] / LINE_LETTERS, 1) / 2
        if not any(titles) and block < start and not next(find_dates(page.texts[block]), None):
            score += _ONLY_CLUE
        if score > best_score:
            best, best_score = block, score
    return best


def vote_for_byline(page: Observation, is_own: Bools, sure: Floats, headline: int | None) -> int | None:
    """The line with a date of the page's own: by the headline, or else right after the text."""
    body = np.flatnonzero(sure)
    if not len(body):
        return None
    top = int(body[0]) if headline is None else headline
    place = np.arange(len(sure))
    stop = min(top + _BYLINE_AFTER, max(top, int(body[0])) + _INTO_BODY)
    is_above = (place >= top - _BYLINE_BEFORE) & (place < stop)
    is_below = (place > body[-1]) & (place <= body[-1] + _AFTER_BODY)
    is_line = is_own & (page.length < MAX_LINE) & (place != headline)
    dated = [(_kind(page, block), block) for block in np.flatnonzero(is_line & (is_above | is_below)).tolist()]
    # A date that is said to be the publication's wins, then the closest, and of two as close the one below.
    ranked = [(kind, abs(block - top), block < top, block) for kind, block in dated if kind < Kind.UPDATED]
    if not ranked:
        return None
    # A template knows a line only as the first with its path, and a table of facts has many lines with one path.
    firsts = _first_of_each_path(page, is_line).tolist()
    best_kind = min(ranked)[0]
    return next((block for kind, *_, block in sorted(ranked) if kind == best_kind and block in firsts), None)


def _kind(page: Observation, block: int) -> Kind:
    """Of a line's first date. Its label may be the line before it."""
    text = page.texts[block]
    if not (found := next(find_dates(text), None)):
        return Kind.OTHER
    previous = page.texts[block - 1] if block else ""
    has_label_above = not found.start and len(previous) < _LABEL_LETTERS and not any(map(str.isdigit, previous))
    return kind_of_date(text, found, previous if has_label_above else None)


def _first_of_each_path(page: Observation, wanted: Bools) -> Ints:
    structure = page.structure
    firsts = np.sort(np.unique(structure.path[structure.leaf], return_index=True)[1])
    return firsts[wanted[firsts]]


def _letters(text: str) -> str:
    return "".join(words_of(text))


def _agrees(text: str, title: str) -> bool:
    """Either may have a little more than the other, such as a section's name or a number."""
    shorter, longer = sorted((text, title), key=len)
    return shorter in longer and len(shorter) > _AGREEING_SHARE * len(longer)
