"""Who wrote a page or a post."""

import re
from collections.abc import Iterator
from functools import lru_cache

from models.metadata.dates import find_dates
from models.metadata.declared import Declared
from models.metadata.names import after_label, read_names, read_source
from models.metadata.places import Places, block_at, elements_in, is_apart, lines_in, text_of
from models.metadata.title import is_site_name
from models.metadata.words import phrases
from models.page import Page
from models.tree import TAG_CODES

_AUTHOR_CLASS = re.compile(r"author|autor|auteur|by-?line|writer|user-?_?name|nick|poster|creator|\bfn\b|\buser\b")
_OTHER_CLASS = re.compile(
    r"bio|desc|date|time|avatar|image|img|photo|role|job|position|social|label|count|rank|stat|title"
)
_PROFILE = re.compile(
    r"/(?:authors?|autor(?:en|es)?|auteurs?|profile?s?|users?|u|members?|people|space)(?:list)?[/.?-]|[?&]uid="
)
_LINK = TAG_CODES["a"]


def read_author(declared: Declared, page: Page, places: Places) -> str | None:
    """Several names are parted by semicolons. The site itself or a credited source stands only if nobody else does."""
    fallback = None
    for names in _candidates(declared, page, places):
        if people := [
            name for name in names if not is_site_name(name, declared) and name.lower() not in phrases("account")
        ]:
            return "; ".join(people)
        fallback = fallback or "; ".join(names)
    sources = (read_source(line) for blocks in places[:3] for _, line in lines_in(page, blocks))
    return fallback or next((names[0] for names in sources if names), None)


def _candidates(declared: Declared, page: Page, places: Places) -> Iterator[list[str]]:
    yield from map(read_names, declared.authors)
    for blocks in (places.below, places.above, places.end):
        found = [*_labelled(page, blocks), *_marked(page, blocks)]
        for _, element, names in sorted(found, key=lambda one: one[0]):
            if not is_apart(page, element, places.anchors):
                yield names


def _labelled(page: Page, blocks: range) -> Iterator[tuple[int, int, list[str]]]:
    """Names after a label, with their block and element."""
    for block, line in lines_in(page, blocks):
        if (rest := after_label(line + "\t")) is not None:
            if not rest.strip() and block + 1 < len(page.texts):
                rest = page.texts[block + 1][:100]
            is_plain = "\t" not in line and ":" not in line
            if names := read_names(rest, is_marked=not is_plain):
                yield block, int(page.leaf[block]), names


def _marked(page: Page, blocks: range) -> Iterator[tuple[int, int, list[str]]]:
    """Names in the innermost elements that markup calls an author's. Those side by side are co-authors."""
    marked = _author_elements(page, blocks)
    named = [(element, names) for element in marked if (names := read_names(_first_line(page, element)))]
    innermost = [
        one
        for one, (after, _) in zip(named, [*named[1:], (-1, [])], strict=False)
        if not one[0] < after < page.tree.end[one[0]]
    ]
    for at, (element, _) in enumerate(innermost):
        block = block_at(page, element)
        same = [names for other, names in innermost[at:] if block_at(page, other) == block]
        yield block, element, list(dict.fromkeys(name for names in same for name in names))


def _author_elements(page: Page, blocks: range) -> list[int]:
    found = []
    for index in elements_in(page, blocks):
        element = page.tree.elements[index]
        if (
            _names_author(page.classes[index])
            or element.get("itemprop") in ("author", "creator")
            or (element.tag == "a" and (element.get("rel") == "author" or _PROFILE.search(element.get("href", ""))))
        ):
            found.append(index)
    return found[:12]


@lru_cache(maxsize=2048)
def _names_author(classes: str) -> bool:
    return any(_AUTHOR_CLASS.search(name) and not _OTHER_CLASS.search(name) for name in classes.lower().split())


def _first_line(page: Page, element: int) -> str:
    blocks = page.blocks_of(element)
    return page.texts[blocks.start] if len(blocks) > 1 else text_of(page, element)


def read_poster(page: Page, around: list[range]) -> str | None:
    """A user's name may be any word, so it is taken as it stands, from the markup or else from its place."""
    for blocks in around:
        marked = [(element, _user_name(_first_line(page, element))) for element in _author_elements(page, blocks)]
        named = [(element, name) for element, name in marked if name]
        if named:
            outer = named[0][0]
            inside = [one for one in named if one[0] < page.tree.end[outer]]
            return next((name for element, name in inside if page.tree.tags[element] == _LINK), inside[:2][-1][1])
        for _, _, names in _labelled(page, blocks):
            return names[0]
    first_line = next((line for _, line in lines_in(page, around[0][:1])), "")
    return _user_name(first_line.partition("\t")[0])


def _user_name(text: str) -> str | None:
    text = (after_label(text) or text).strip(" :：@")
    if date := next(find_dates(text), None):
        text = text[: date.start].strip(" ,-–—|·•»")
    is_name = 1 < len(text) <= 40 and len(text.split()) <= 4 and any(map(str.isalpha, text))
    return text if is_name and text.lower() not in phrases("no name") else None
