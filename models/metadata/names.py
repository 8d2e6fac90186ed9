"""Tell names from the other words of a byline. A tab in a line parts two elements' texts."""

import re
from functools import cache

from mainblock.models.metadata.dates import find_dates
from mainblock.models.page.characters import is_han
from mainblock.models.words import any_of, phrases

_MOST_BYLINE_LETTERS = 400
_MOST_NAME_LETTERS, _MOST_NAME_WORDS = 60, 6
_MOST_OFFICE_LETTERS = 100
_MOST_PERSON_WORDS, _MOST_BARE_WORDS = 5, 3
_MOST_HAN_LETTERS, _MOST_CASELESS_LETTERS = 4, 30  # of a person's name
_NO_NAME = re.compile(r"https?:|www\.|[{}<>=@?!。，“”\"]|^[\W\d]*$")
_REMARK = re.compile(r" ?\([^()]*\)|（[^（）]*）| [^\s@]*@\S+")
_END = re.compile(r"\s[-–—]\s|[|｜•·⋅»\[\]【】()（）]|\s\d|\s(?:图|摄|攝|文)[/／]|\d{4}[-/.年]|(?<!\S)[^\s:：]*[:：]")
_REPORTERS = re.compile(r"[(（][^()（）]{0,12}(?:记者|記者)[ :：]?([^()（）]{2,30})[)）]")
_SUPPLIER = re.compile(r"[(（]?([^\s，。：:(（]{2,12}) ?(?:供稿|撰稿)[)）]?")
_REPORTER = re.compile("^.{0,6}(?:记者|記者|通讯员) ?(?=..)| (?:通讯员|实习生|报道).*| ?기자$")
_LABEL_SIGN = re.compile("[:：/／|｜丨者员]")
# "Sun" is a name too, so a short weekday needs its "on".
WEEKDAY_AT_END = re.compile(r"\b(?:(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|on (?:Mon|Tue|Wed|Thu|Fri|Sat|Sun))\W*$")
_TRIM = " \t,;:：-–—|/·•*、，"


@cache
def _label() -> re.Pattern[str]:
    """A word like "by" is a label where a phrase starts; one like "text" only with its colon."""
    after_mark = r"^|(?<=[\t|•·,\d—–-])|(?<=[|•·,—–-] )|(?<=\d\d )"
    after_time = r"(?<=\d)(?::\d\d| ?[ap]\.?m\.?)+ (?:[a-z]{1,3}t |utc |uhr )?"
    opening = f"(?:{after_mark}|{after_time})"
    return re.compile(
        rf"{opening}(?:{any_of('by')})[\s:：]+"
        rf"|(?<![^\W\d])(?:{any_of('author')})(?:\s*[:：]\s*|\s*[/／|｜丨]\s*(?=[^ -~]))"
        rf"|^(?:{any_of('author heading')})\t|(?:记者|記者|通讯员)\s+"
    )


@cache
def _label_words() -> frozenset[str]:
    return frozenset(phrase.split()[-1] for phrase in phrases("by") | phrases("author heading"))


@cache
def _source() -> re.Pattern[str]:
    return re.compile(rf"(?:{any_of('source')})\s*[:：]\s*([^\s|｜]{{2,30}})")


@cache
def _ending() -> re.Pattern[str]:
    return re.compile(rf"\s(?:{any_of('after name')})(?:\s|$)|{any_of('other label')}|{any_of('source')}|作者")


@cache
def _joint() -> re.Pattern[str]:
    return re.compile(rf"\s*[;,，、；]\s*(?:(?:{any_of('and')})\s)?|\s(?:{any_of('and')}|&|/)\s")


def after_label(line: str) -> str | None:
    """What follows "By", "作者：" or their like."""
    lower = _lower(line)
    # Most lines fail this test, which is far quicker than the search.
    may_match = _LABEL_SIGN.search(lower) or not _label_words().isdisjoint(lower.split())
    match = _label().search(lower) if may_match else None
    return line[match.end() :] if match else None


def read_source(line: str) -> list[str]:
    """The outlet or office that a line such as 来源：某某日报 credits."""
    match = None if line.isascii() else _source().search(_lower(line))
    return read_names(line[match.start(1) : match.end(1)]) if match else []


def read_reporters(opening: str) -> list[str]:
    """Chinese news names its reporters as its text opens: 本报讯（记者 某某）. Or a line says 某某供稿."""
    match = _REPORTERS.search(opening) or _SUPPLIER.fullmatch(opening)
    return read_names(match[1]) if match else []


def read_declared_names(value: str) -> list[str]:
    """The names in a meta tag or JSON-LD. These hold little else, so an office's long name stays whole."""
    value = _REMARK.sub("", _without_label(value)).partition(" | ")[0]
    parts = _joint().split(value)
    if len(parts) > 1 and not all(map(is_person, parts)):
        parts = [_before_role(part) for part in value.split(";")]
    names = [part.strip(_TRIM) for part in parts]
    names = [name for name in names if 1 < len(name) < _MOST_OFFICE_LETTERS and not _NO_NAME.search(name)]
    return _spread([name for name in names if name.lower() not in phrases("no name") and ":" not in name])


def read_names(text: str) -> list[str]:
    """The names that a byline starts with."""
    text = _without_label(text[:_MOST_BYLINE_LETTERS].strip(_TRIM))
    if date := next(find_dates(text.replace("\t", " ")), None):
        text = WEEKDAY_AT_END.sub("", text[: date.start])
    text = _END.split(_ending().split(_REMARK.sub("", text), 1)[0], 1)[0]
    names: list[str] = []
    is_more = is_person
    for part in _joint().split(text):
        first, *others = (piece.strip(_TRIM) for piece in part.strip(_TRIM).split("\t"))
        if others and " " not in first and _is_name(others[0]) and first.lower() in phrases("given name"):
            first = f"{first} {others.pop(0)}"
        if _is_name(first) and (not names or is_more(first)):
            names += [first, *(other for other in others if is_known_person(other))]
        elif names:
            is_more = is_known_person  # After a role come its employer and its subjects.
        else:
            break
    names = [_REPORTER.sub("", name) for name in names]
    return _spread([name if name[-2:].isupper() else name.rstrip(".") for name in names])


def is_person(name: str) -> bool:
    """Whether it has the shape of a person's full name."""
    words = name.replace(".", "").split()
    if not name[:1].isalpha():
        return False
    if not name.isascii() and name.lower() == name.upper():  # A script without capitals.
        is_chinese = is_han(name[0]) and "·" not in name
        return _is_name(name) and len(name) <= (_MOST_HAN_LETTERS if is_chinese else _MOST_CASELESS_LETTERS)
    has_acronym = not name.isupper() and any(word.isupper() and len(word) > 2 for word in words)
    has_role = not phrases("role").isdisjoint(map(str.lower, words))
    return 1 < len(words) <= _MOST_PERSON_WORDS and not (has_acronym or has_role) and _is_name(name)


def is_known_person(name: str) -> bool:
    """Whether it is a name even with no label or markup to say so."""
    words = name.removeprefix("Dr. ").split()
    has_given_name = 1 < len(words) <= _MOST_BARE_WORDS and words[0].lower() in phrases("given name")
    return has_given_name and is_person(name) and "'s" not in name


def is_other_word(text: str) -> bool:
    """Whether it is a button, a label or a placeholder."""
    return text.lower() in phrases("no name") or not phrases("not in a name").isdisjoint(text.lower().split())


def _is_name(name: str) -> bool:
    words = name.split()
    has_size = 1 < len(name) <= _MOST_NAME_LETTERS and len(words) <= _MOST_NAME_WORDS
    if not has_size or is_other_word(name) or _NO_NAME.search(name):
        return False
    return len(words) == 1 or not any(word.islower() and word not in phrases("name particle") for word in words)


def _before_role(value: str) -> str:
    """A person's role follows a comma, but "Office of Roads, Rails and Ports" is one name."""
    first, *others = _joint().split(value)
    return "; ".join([first, *filter(is_known_person, others)]) if others and is_known_person(first) else value


def _spread(names: list[str]) -> list[str]:
    """Chinese names are parted by spaces."""
    spread = (name.split() if all(map(_is_han_name, name.split())) else name.split("; ") for name in names)
    return list(dict.fromkeys(name for group in spread for name in group))


def _is_han_name(word: str) -> bool:
    return 1 < len(word) < _MOST_HAN_LETTERS and all(map(is_han, word))


def _without_label(text: str) -> str:
    return text[label.end() :] if (label := _label().match(_lower(text))) else text


def _lower(text: str) -> str:
    return text.replace("İ", "I").lower()  # The one letter that grows in lower case, and would shift positions.
