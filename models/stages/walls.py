"""Before any count: a page that only stands in for the one asked for, such as a captcha or a "not found" notice."""

import re
from functools import cache

from mainblock.models.metadata import Declared
from mainblock.models.page.walk import IS_HEADING, Page
from mainblock.models.stages import Verdict
from mainblock.models.words import read_lists

MISSING = "a notice that the page does not exist"
_MOST_LETTERS = 1200  # in sentences; a page with more is about such things, and not one of them
_BARE_LETTERS, _BARE_LINKS = 400, 4
_SENTENCE_LETTERS = 60
_FIRST_HEADINGS = 3
_TITLE_SHARE = 0.35  # of a title, that the phrase must be: "Missing hiker not found" is a story
_APOLOGY = re.compile(r"^\W*(?:sorry|oops|whoops|error|http|we're sorry|很?抱歉|对不起|您所?访问的)\W*")


def decide_wall(page: Page, declared: Declared) -> Verdict | None:
    if page.plain @ (page.length > _SENTENCE_LETTERS) > _MOST_LETTERS:
        return None
    if wall := _find_wall(page, declared):
        return Verdict(1, False, 0.0, f"only {wall}", {}, wall)
    return None


def _find_wall(page: Page, declared: Declared) -> str | None:
    """One phrase may be chance, so a page needs two, unless it is bare or the phrase is all of its title."""
    headings = IS_HEADING[page.tree.tags[page.box]].nonzero()[0][:_FIRST_HEADINGS].tolist()
    titles = [
        _APOLOGY.sub("", _folded(title)) for title in [*declared.bare_titles, *map(page.texts.__getitem__, headings)]
    ]
    named = [
        found for title in titles if (found := _phrases().search(title)) and len(found[0]) >= _TITLE_SHARE * len(title)
    ]
    is_bare = page.plain.sum() < _BARE_LETTERS and page.links.sum() < _BARE_LINKS
    if not named and not is_bare:
        return None
    is_dated = bool(declared.published)
    said = [*named, *_phrases().finditer(_folded(page.whole_text[: 2 * _MOST_LETTERS]))]
    is_sure = len({found[0] for found in said}) > 1 or any(
        found[0] == found.string.strip(" .!?。！") for found in named
    )
    if is_sure or (named and not is_dated):
        return _kinds()[said[0][0]]
    return None


def _folded(text: str) -> str:
    return text.lower().replace("’", "'")


@cache
def _kinds() -> dict[str, str]:
    return {phrase: kind for kind, listed in read_lists("walls").items() for phrase in listed.split(", ")}


@cache
def _phrases() -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, sorted(_kinds(), key=len, reverse=True))))
