"""Before any count: a page that only stands in for the one asked for, such as a captcha or a "not found" notice.

Such a page is called a wall. Apart from the site's frame it has little text, that text has the stock phrases of a
wall, and it has none of the signs of a real page that is about such things.
"""

import re
from collections.abc import Iterable
from functools import cache

import numpy as np

from mainblock.models.metadata import Declared
from mainblock.models.metadata.dates import find_dates
from mainblock.models.metadata.published import Kind, kind_of_date
from mainblock.models.page.characters import CJK
from mainblock.models.page.tree import IS_CODE, Bools, tag_set
from mainblock.models.page.walk import IS_HEADING, Page
from mainblock.models.stages import Verdict
from mainblock.models.words import read_lists

MISSING = "a notice that the page does not exist"
_ROBOT_CHECK = "a check for robots"
# The lists of walls.txt that are no kind of wall
_ADVICE, _APOLOGY, _REAL, _ANNOUNCING, _TECHNICAL = _OTHER_LISTS = (
    "advice", "apology", "real page", "announcement", "technical detail",
)  # fmt: skip

_SENTENCE_LETTERS = 60
_MOST_SENTENCES, _MOST_OWN_SENTENCES = 4000, 1200  # letters in sentences: with the site's frame, and without it
_SHORT_LETTERS, _TINY_LETTERS = 600, 130  # of a page's own text
_MOST_SEARCHED = 2500  # characters
_BARE_LINKS = 4  # a page with fewer links has no frame
_FIRST_HEADINGS = 3
_TITLE_SHARE = 0.35  # of a title, that must be phrases: "Missing hiker not found" is a story
_WHOLE_SHARE = 0.8
_LINKED = 0.5
_IS_FRAME = tag_set("nav aside footer dialog")
_FRAME_CLASS = re.compile(r"(?<![a-z])(?<!has-)(?<!no-)(?<!with-)(?:foot|footer|cookie|consent|sidebar|newsletter)\b")
_LETTER = re.compile(rf"[^\W_{CJK}가-힣ก-๛]")  # of a script that puts spaces between words
_STATUS = re.compile(r"\b[45]\d\d\b")
_NO_LETTERS = re.compile(r"[\W_]+")


def decide_wall(page: Page, declared: Declared) -> Verdict | None:
    sentences = page.plain * (page.length > _SENTENCE_LETTERS)
    if sentences.sum() > _MOST_SENTENCES:
        return None
    # The frame's tags are quick to find, and its classes are read only for a page that may still be a wall.
    is_own = ~page.tree.within(_IS_FRAME[page.tree.tags])[page.box] & (page.link_share < _LINKED)
    headings = (is_own & IS_HEADING[page.tree.tags[page.box]]).nonzero()[0][:_FIRST_HEADINGS].tolist()
    titles = [_folded(title) for title in [*declared.bare_titles, *map(page.texts.__getitem__, headings)]]
    if not _may_be_wall(page, is_own, titles):
        return None
    is_own &= ~_in_named_frame(page)
    if sentences @ is_own > _MOST_OWN_SENTENCES:
        return None
    wall = _find_wall(page, declared, is_own, titles)
    return Verdict(1, False, 0.0, f"only {wall}", {}, wall) if wall else None


def _may_be_wall(page: Page, is_own: Bools, titles: list[str]) -> bool:
    is_short = page.plain @ is_own < 2 * _SHORT_LETTERS
    return bool(_phrases_in("\n".join(titles), _kinds()) or (is_short and _phrases_in(_text(page, is_own), _kinds())))


def _find_wall(page: Page, declared: Declared, is_own: Bools, titles: list[str]) -> str | None:
    """The kind of wall. One phrase may be chance, so it needs a second sign, unless the page says next to nothing."""
    text, letters = _text(page, is_own), page.plain @ is_own
    named = [title for title in titles if _share_of_phrases(title) >= _TITLE_SHARE]
    said = _phrases_in("\n".join([*named, text]), _kinds())
    if not said or (not named and letters > _SHORT_LETTERS):
        return None
    kind, is_bare = _kinds()[said[0]], page.links.sum() < _BARE_LINKS
    has_advice = bool(_phrases_in(text, _listed(_ADVICE)))
    if named:
        is_plain = is_bare or text in named or max(map(_share_of_phrases, named)) >= _WHOLE_SHARE
        is_wall = len(said) > 1 or has_advice or (is_plain and letters < _TINY_LETTERS)
    elif _has_own_headline(page, declared, is_own):
        # A form under a short post may have a captcha too.
        is_wall = len(said) + (is_bare and has_advice) > 1 and (is_bare or kind != _ROBOT_CHECK)
    else:
        is_wall = len(said) > 1 or has_advice or letters < _TINY_LETTERS
    return kind if is_wall and not _is_real(page, declared, is_own, bool(is_bare)) else None


def _is_real(page: Page, declared: Declared, is_own: Bools, is_bare: bool) -> bool:
    """Whether a page explains an error, asks about one or announces an outage, and so is none itself."""
    text = _text(page, is_own)
    if _phrases_in(text, _listed(_REAL)):
        return True
    lines = [page.texts[block] for block in np.flatnonzero(is_own)]
    kinds = {kind for line in lines if (kind := _kind_of_dateline(line)) is not None}
    if is_bare:
        return Kind.PUBLISHED in kinds
    is_dated = Kind.PUBLISHED in kinds or Kind.UNLABELLED in kinds or bool(declared.published)
    has_code = is_own @ (page.preformatted | IS_CODE[page.tree.tags[page.leaf]])
    is_technical = bool(_phrases_in(text, _listed(_TECHNICAL)))
    return bool(_phrases_in(text, _listed(_ANNOUNCING))) or ((is_dated or bool(has_code)) and not is_technical)


def _kind_of_dateline(line: str) -> Kind | None:
    found = next(find_dates(line), None)
    return kind_of_date(line, found) if found else None


def _has_own_headline(page: Page, declared: Declared, is_own: Bools) -> bool:
    """Whether a heading says more than the site's name, "Sorry" or "Error"."""
    headings = (page.texts[block] for block in np.flatnonzero(is_own & IS_HEADING[page.tree.tags[page.box]]))
    return any(_substance(_folded(heading)) and not declared.site.may_be_called(heading) for heading in headings)


def _in_named_frame(page: Page) -> Bools:
    """The blocks in a footer, a side column or a cookie banner that only its class or id marks as one."""
    names = (f"{classes} {page.tree.elements[at].get(b'id')}".lower() for at, classes in enumerate(page.classes))
    is_frame = np.fromiter((bool(_FRAME_CLASS.search(name)) for name in names), bool)
    # The classes of an element around the whole page say what the page has, and not what the element is.
    is_frame &= page.stop_block - page.first_block < len(page.texts)
    return page.tree.within(is_frame)[page.box]


def _share_of_phrases(title: str) -> float:
    """How much of a title is phrases, leaving aside apologies and status codes."""
    if not (found := _phrases_in(title, _kinds())):
        return 0
    rest = title
    for phrase in found:
        rest = rest.replace(phrase, " ")
    in_phrases = len(_NO_LETTERS.sub("", "".join(found)))
    return in_phrases / (in_phrases + len(_substance(rest)))


def _substance(title: str) -> str:
    """A title's letters, without those of apologies and status codes."""
    for apology in _phrases_in(title, _listed(_APOLOGY)):
        title = title.replace(apology, " ")
    return _NO_LETTERS.sub("", _STATUS.sub("", title))


def _text(page: Page, blocks: Bools) -> str:
    return _folded("\n".join(map(page.texts.__getitem__, blocks.nonzero()[0].tolist()))[:_MOST_SEARCHED])


def _folded(text: str) -> str:
    return text.lower().replace("’", "'")


def _phrases_in(text: str, phrases: Iterable[str]) -> list[str]:
    """Those that start a word of the text, in its order. One that is only a part of another is left out."""
    # Searching for each is several times as quick as one pattern of them all, and compiles nothing.
    present = [phrase for phrase in phrases if phrase in text and _starts_word(phrase, text)]
    whole = [phrase for phrase in present if not any(phrase in other and phrase != other for other in present)]
    return sorted(whole, key=text.find)


def _starts_word(phrase: str, text: str) -> bool:
    if phrase.isdecimal():
        return phrase in _STATUS.findall(text)
    before = (part[-1:] for part in text.split(phrase)[:-1])
    return not _LETTER.match(phrase) or not all(map(_LETTER.match, before))


@cache
def _listed(name: str) -> list[str]:
    return read_lists("walls")[name].split(", ")


@cache
def _kinds() -> dict[str, str]:
    return {phrase: kind for kind in read_lists("walls") if kind not in _OTHER_LISTS for phrase in _listed(kind)}
