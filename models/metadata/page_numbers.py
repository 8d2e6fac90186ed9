"""The next page of the same article or thread.

rel=next, "Next" and even 下一页 also lead to the next article and to a manual's next chapter. So a link's wording only
makes it a candidate: its URL must be this page's own, one page further on.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from mainblock.models.page.urls import resolve
from mainblock.models.words import phrases

_TOKEN = re.compile(r"[0-9]+|[^\W\d_]+")
_ENDING = re.compile(r"(?:/(?:index|default))?\.(?:[sxp]?html?|php|aspx?|jsp)$|/$")
_SESSION = re.compile(r"[0-9a-f]{32}")
_MAX_PAGE = 5000
_MAX_URL = 2000


class Link(NamedTuple):
    href: str
    label: str
    """A page number, NEXT_PAGE, or NEXT where the link does not say what comes next."""


NEXT, NEXT_PAGE = "next", "next page"


class _Step(NamedTuple):
    """The one number by which two URLs differ, and the word or number before it. `old` is None where it was added."""

    name: str
    old: int | None
    new: int
    is_suffix: bool = False
    is_folder: bool = False


def label_of(text: str) -> str | None:
    """What a link's text says, if it could stand in a pager."""
    words = " ".join(_TOKEN.findall(text.lower()))
    if words.isascii() and words.isdigit():
        return words if len(words) < 5 else None
    if words in phrases("next page"):
        return NEXT_PAGE
    return NEXT if words in phrases("next") or text.strip() in (">", ">>", "›", "»", "→") else None


def find_next_page(url: str, base_url: str, links: Iterable[Link], encoding: str = "utf-8") -> str | None:
    found = []
    for href, label in links:
        if "#comment" in href:  # The readers' comments have further pages, not the article.
            continue
        target = (resolve(base_url, href, encoding) or "").partition("#")[0]
        try:
            step = _step(urlsplit(url), urlsplit(target)) if len(target) < _MAX_URL else None
        except ValueError:
            continue
        if step and _turns_page(step, label):
            found.append((step.new, len(target), target))
    return min(found)[2] if found else None


def _turns_page(step: _Step, label: str) -> bool:
    name, old, new, is_suffix = step[:4]
    if name in phrases("chapter in URL"):
        return False
    if name in phrases("offset in URL"):
        return new > (old or 0) and (old is not None or label in ("2", NEXT, NEXT_PAGE))
    is_page = name in phrases("page in URL")
    if old is None:
        if label == NEXT:  # story-2 is as often another story of the same name.
            return new in (1, 2) if is_page else new == 2 and not is_suffix
        return label in ("2", NEXT_PAGE) and new in (1, 2)
    if new != old + 1 or new > _MAX_PAGE:
        return False
    if label.isdigit():
        return int(label) in (new, new + 1)  # Some sites count their pages from 0.
    if is_page:
        return name != "p" or label == NEXT_PAGE  # ?p=124 may be the next post.
    # 8802_3.html is a page of 8802, and /tides/3/ one of /tides/; but 124.html is a story, and guide_6.html a chapter.
    is_part = (name.isdigit() and len(name) > 2) if is_suffix else (name.isalpha() and old > 1 and step.is_folder)
    return label == NEXT_PAGE and is_part and new < 100


def _step(here: SplitResult, there: SplitResult) -> _Step | None:
    hosts = [(one.hostname or "").removeprefix("www.") for one in (here, there)]
    if there.scheme not in ("http", "https") or hosts[0] != hosts[1]:
        return None
    old_path, new_path = (_ENDING.sub("", unquote(one.path).lower()) for one in (here, there))
    old, new = ({k.lower(): v for k, v in parse_qsl(one.query) if not _SESSION.fullmatch(v)} for one in (here, there))
    changed = [name for name in new if old.get(name, new[name]) != new[name]]
    if old_path != new_path:
        step = None if changed else _step_in_path(old_path, new_path)
        return step and step._replace(is_folder=there.path.endswith("/"))
    if any(map(_is_number, old.values())) and not old.keys() & new.keys():
        return None
    added = [name for name in new if name not in old and _is_number(new[name])]
    if not phrases("chapter in URL").isdisjoint(added):
        return None
    names = changed or [name for name in added if _names_page(name)] or [name for name in added if name.isidentifier()]
    if len(names) != 1 or not _is_number(new[name := names[0]]) or not _is_number(old.get(name, "0")):
        return None
    return _Step(name, int(old[name]) if changed else None, int(new[name]))


def _step_in_path(old_path: str, new_path: str) -> _Step | None:
    old, matches = _TOKEN.findall(old_path), list(_TOKEN.finditer(new_path))
    new = [match[0] for match in matches]
    if len(old) == len(new):
        differing = [at for at in range(len(new)) if old[at] != new[at]]
        if len(differing) != 1 or not _is_number(old[at := differing[0]]):
            return None
    elif new[: len(old)] == old and len(new) > len(old) and all(map(_names_page, new[len(old) : -1])):
        at = len(new) - 1
    else:
        return None
    if not _is_number(new[at]):
        return None
    is_suffix = new_path[matches[at].start() - 1] != "/"
    return _Step(new[at - 1] if at else "", int(old[at]) if at < len(old) else None, int(new[at]), is_suffix)


def _is_number(text: str) -> bool:
    """Dates and chapters are padded with zeros; page numbers are not."""
    return text.isascii() and text.isdigit() and len(text) < 12 and (text == "0" or text[0] != "0")


def _names_page(word: str) -> bool:
    return word in phrases("page in URL") or word in phrases("offset in URL")
