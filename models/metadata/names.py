"""Tell names from the other words of a byline."""

import re
from functools import cache

from models.metadata.dates import find_dates
from models.metadata.words import any_of, phrases

MAX_LENGTH = 400
_HAN = re.compile("[\u3400-\u9fff]")
_HAN_NAMES = re.compile(r"[\u3400-\u9fff]{2,3}(?: [\u3400-\u9fff]{2,3})+")
_ADDRESS = re.compile(r"https?:|www\.|[{}<>=]|^[\W\d]*$|^@")
_REMARK = re.compile(r"\([^()]*\)|（[^（）]*）|\S+@\S+")
_END = re.compile(r"\s[-–—/]\s|[|｜•·⋅»\[\]【】()（）]|\s\d|\d{4}[-/.年]|[^\s:：]*[:：]")
_TRIM = " \t,;:：.-–—|/·•*、，"
# A label, and what may part it from the name. A word like "text" is a label only with its colon.
_SIGNS = r"\s*(?:[:：/／|｜丨]\s*)+"


@cache
def _label() -> re.Pattern[str]:
    opening = r"(?:^|(?<=[\t|•·,(（\d—–-])|(?<=[|•·,\d—–-] )|(?<=\d [ap]m ))"
    return re.compile(
        rf"{opening}(?:{any_of('by')})(?:{_SIGNS}|\s+)|(?<![^\W\d])(?:{any_of('author')})(?:\s*[:：]\s*|\s*[/／|｜丨](?=.?[^ -~]))"
        r"|^(?:author|autor|autorin|auteur|автор)\t|(?:记者|記者|通讯员)\s+"
    )


@cache
def _source() -> re.Pattern[str]:
    return re.compile(rf"(?:{any_of('source')})\s*[:：]\s*([^\s|｜]{{2,30}})")


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """What ends a list of names, and what parts them."""
    han_labels = "|".join(word for key in ("other label", "source") for word in sorted(phrases(key)))
    return (
        re.compile(rf"\s(?:{any_of('after name')})(?:\s|$)|{han_labels}|作者|\s(?:Published|Updated|Posted|Last|On)\b"),
        re.compile(rf"\s*[;,，、；]\s*(?:(?:{any_of('and')})\s)?|\s(?:{any_of('and')}|&)\s"),
    )


def after_label(line: str) -> str | None:
    """What follows "By", "作者：" or their like."""
    match = _label().search(line.replace("İ", "I").lower())  # The one letter that grows in lower case.
    return line[match.end() :] if match else None


def read_source(line: str) -> list[str]:
    """The outlet or office that a line such as 来源：某某日报 credits."""
    match = _source().search(line.lower()) if not line.isascii() else None
    return read_names(line[match.start(1) : match.end(1)]) if match else []


def read_names(text: str, is_marked: bool = True) -> list[str]:
    """The names that a text starts with. Unless markup says that it is an author, a name must also look like one."""
    ending, joint = _patterns()
    text = text[:MAX_LENGTH].strip(_TRIM)
    if _ADDRESS.search(text):
        return []
    if label := _label().match(text.replace("İ", "I").lower()):
        text = text[label.end() :]
    if date := next(find_dates(text), None):
        text = text[: date.start]
    text = _REMARK.sub("", text)
    for pattern in (ending, _END):
        text = pattern.split(text, 1)[0]
    # The next element holds something else, unless a comma or an "and" leads to it.
    parts = joint.split(re.sub(r"\t?([,&、]|\b(?:and|und|et)\b)\t?", r" \1 ", text).partition("\t")[0])
    names = []
    for name in (" ".join(part.strip(_TRIM).split()) for part in parts):
        if not _is_name(name, is_marked) or (names and _is_role(name)):
            if name and not names:
                break
            continue
        names += name.split() if _HAN_NAMES.fullmatch(name) else [name]
    return list(dict.fromkeys(names))


def _is_name(name: str, is_marked: bool) -> bool:
    words = name.split()
    if not 1 < len(name) <= 60 or len(words) > 6 or name.lower() in phrases("no name") or _ADDRESS.search(name):
        return False
    if _HAN.search(name):
        return len(name) <= 24 and "。" not in name
    lower = [word for word in words if word.islower() and word not in phrases("name particle")]
    return len(lower) <= (2 if is_marked else 0)


def _is_role(name: str) -> bool:
    return not phrases("role").isdisjoint(name.lower().replace(".", "").split())
