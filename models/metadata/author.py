"""Who wrote a page or a post."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from models.metadata.dates import find_dates
from models.metadata.declared import Declared
from models.metadata.names import (
    after_label,
    is_known_person,
    is_person,
    read_declared_names,
    read_names,
    read_reporters,
    read_source,
)
from models.metadata.places import Places, Stretch, block_at, is_own, text_of
from models.metadata.words import phrases
from models.page import IS_HEADING, Page
from models.tree import TAG_CODES, tag_set

_AUTHOR_WORDS = (
    "author",
    "autor",
    "auteur",
    "byline",
    "by-line",
    "writer",
    "username",
    "user-name",
    "user_name",
    "vcard",
)
_USER_WORDS = ("user", "poster", "creator", "member", "nick", "authi")
_MAY_BE_MARKED = tag_set("a span div")
_OTHER_CLASS = re.compile(
    r"authori[stz]|bio|desc|date|time|avatar|ima?ge?|photo|role|job|position|social|label|count|rank|stat|title"
)
_AUTHOR_LINK = re.compile(r"/(?:authors?|autor(?:en|es)?|auteurs?|members?)/.")
_USER_LINK = re.compile(
    r"(?:\b|_)(?:authors?|profile?s?|users?|u|members?|people|space)(?:list)?[/.?=-]|[?&]uid=|/[~@]"
)
_MAX_MARKED = 12
_LINK = TAG_CODES["a"]


class Named(NamedTuple):
    block: int
    element: int
    names: list[str]


def read_author(declared: Declared, page: Page, places: Places) -> str | None:
    """Several names are parted by semicolons. The site itself or a credited source stands only if nobody else does."""
    fallback = ""
    for names in _candidates(declared, page, places):
        if any(not declared.site.is_called(name) and name.lower() not in phrases("account") for name in names):
            return "; ".join(names)
        fallback = fallback or "; ".join(names)
    sources = (read_source(line) for stretch in places[:3] for _, line in stretch.lines)
    return next((names[0] for names in sources if names), fallback or None)


def _candidates(declared: Declared, page: Page, places: Places) -> Iterator[list[str]]:
    def own(found: Iterator[Named]) -> Iterator[list[str]]:
        return (names for block, _, names in found if is_own(page, places, block))

    stated = [names for value in declared.authors if (names := read_declared_names(value))]
    # The declared author is often whoever's account posted the page, or just the first of several.
    for names in own(_labelled(Stretch(page, places.below.blocks[:5]))):
        new = [name for name in names if not stated or name.lower() not in map(str.lower, stated[0])]
        if not stated or any(map(is_known_person, new)):
            yield names
        break
    yield from stated
    is_site_stated = bool(stated)
    for stretch in places[:3]:
        for names in own(iter(sorted([*_labelled(stretch), *_marked(stretch)], key=lambda named: named.block))):
            if not is_site_stated or is_person(names[0]):
                yield names
    for block in places.below.blocks[:8]:
        yield read_reporters(page.texts[block][:60])
    yield from own(_bare(Stretch(page, places.below.blocks[:4])))
    yield from own(_bare(Stretch(page, places.above.blocks[-2:])))


def _labelled(stretch: Stretch) -> Iterator[Named]:
    """Names after a label such as "By"."""
    page = stretch.page
    for block, line in stretch.lines:
        if (rest := after_label(line + "\t")) is not None:
            if not rest.strip() and block + 1 < len(page.texts) and page.length[block + 1] < 80:
                rest = page.texts[block + 1]
            # "By car" and "Von Berlin" are no bylines, but a link or a colon sets a user's name apart.
            is_set_apart = line[: -len(rest.rstrip()) or None].rstrip(" ").endswith(("\t", ":", "：", "/"))
            if (names := read_names(rest)) and (
                is_set_apart or is_person(names[0]) or _is_byline(page, block, names[0])
            ):
                yield Named(block, int(page.leaf[block]), names)


def _is_byline(page: Page, block: int, name: str) -> bool:
    is_dated = next(find_dates(page.texts[block]), None) is not None
    return is_dated or name.lower() in phrases("given name") or _marks_author(page.classes[page.leaf[block]], False)


def _marked(stretch: Stretch) -> Iterator[Named]:
    """Names in the innermost elements that markup calls an author's. Those side by side are co-authors."""
    page = stretch.page
    found: list[Named] = []
    for element in _author_elements(stretch, is_post=False):
        if names := read_names(text_of(page, element)):
            if found and element < page.tree.end[found[-1].element]:
                if len(found[-1].names) > 1 or found[-1].names[0].startswith(names[0]):
                    continue
                found.pop()
            found.append(Named(block_at(page, element), element, names))
    for at, (block, element, names) in enumerate(found):
        others = [name for other in found[at + 1 :] if other.block == block for name in other.names if is_person(name)]
        yield Named(block, element, list(dict.fromkeys(names + others)))


def _bare(stretch: Stretch) -> Iterator[Named]:
    """A person's name that stands alone by the headline, or with a date."""
    page = stretch.page
    for block, line in stretch.lines:
        if not IS_HEADING[page.tree.tags[page.box[block]]] and sum(map(str.islower, line.split())) < 4:
            for part in re.split(r"[\t|•·/]", line)[:4]:
                has_given_name = part.strip().partition(" ")[0].lower() in phrases("given name")
                if has_given_name and (names := read_names(part)) and is_known_person(names[0]):
                    yield Named(block, int(page.leaf[block]), names)


def _author_elements(stretch: Stretch, is_post: bool) -> list[int]:
    page, address = stretch.page, _USER_LINK if is_post else _AUTHOR_LINK
    words = _AUTHOR_WORDS + _USER_WORDS * is_post
    found = {index for index in stretch.with_class(words) if _marks_author(page.classes[index], is_post)}
    for index in stretch.with_tag(_MAY_BE_MARKED):
        get = page.tree.elements[index].get
        if get(b"itemprop") == "author" or (
            (href := get(b"href")) and (get(b"rel") == "author" or address.search(href))
        ):
            found.add(index)
    return sorted(found)[:_MAX_MARKED]


@lru_cache(maxsize=1024)
def _marks_author(classes: str, is_post: bool) -> bool:
    names = (
        name for name in classes.lower().split() if any(map(name.__contains__, _AUTHOR_WORDS + _USER_WORDS * is_post))
    )
    return not all(map(_OTHER_CLASS.search, names))


def read_poster(before: Stretch, after: Stretch) -> str | None:
    """A user's name may be any word, so it is taken as it stands, from the markup or else from its place."""
    page = before.page
    for stretch in (before, after):
        marked = _author_elements(stretch, is_post=True)
        # Where a post names its editor too, microdata tells which is which.
        stated = [element for element in marked if page.tree.elements[element].get(b"itemprop") == "author"]
        marked = marked[marked.index(stated[0]) :] if stated else marked
        named = [(element, name) for element in marked if (name := _user_name(text_of(page, element)))]
        if named:
            inside = [(element, name) for element, name in named if element < page.tree.end[named[0][0]]]
            return next((name for element, name in inside if page.tree.tags[element] == _LINK), inside[:2][-1][1])
        for _, line in stretch.lines:
            if "edit" not in line.lower() and (name := _user_name(after_label(line) or "")):
                return name
    if any(next(find_dates(line), None) for stretch in (before, after) for _, line in stretch.lines):
        return next((_user_name(line) for _, line in before.lines[:1]), None)
    return None


def _user_name(text: str) -> str | None:
    # An avatar may be a single letter.
    text = next((piece for piece in (after_label(text) or text).split("\t") if len(piece) > 1), "")
    if date := next(find_dates(text), None):
        text = text[: date.start]
    words = text.partition(" | ")[0].strip(" :：@,-–—|·•»").split()
    while words and words[-1].lower() in phrases("after name"):
        words.pop()
    name = " ".join(words)
    is_word = (
        ": " in name
        or name.lower() in phrases("no name")
        or not phrases("not in a name").isdisjoint(map(str.lower, words))
    )
    return name if 1 < len(name) <= 40 and len(words) <= 4 and any(map(str.isalpha, name)) and not is_word else None
