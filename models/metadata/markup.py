"""The elements that a page's markup calls an author's or a user's."""

import re
from functools import cache, lru_cache

from mainblock.models.metadata.places import Stretch
from mainblock.models.page.tree import tag_set
from mainblock.models.words import any_of, phrases

_MAX_MARKED = 12
_MAY_BE_MARKED = tag_set("a span div")
_AUTHOR_LINK = re.compile(r"/(?:authors?|autor(?:en|es)?|auteurs?|members?)/.")
_USER_LINK = re.compile(r"(?:\b|_)(?:authors?|profile?s?|users?|u|members?|people|space)[/.?=-]|[?&]uid=|/[~@]")


def author_elements(stretch: Stretch, is_post: bool) -> list[int]:
    """In a post, any user's name will do. Around an article, it would be the reader's own or a commenter's."""
    if not stretch.blocks:
        return []
    page = stretch.page
    found = {index for index in stretch.with_class(_words(is_post)) if marks_author(page.classes[index], is_post)}
    elements, hrefs = page.tree.elements, page.hrefs
    for index in stretch.with_tag(_MAY_BE_MARKED):
        href = hrefs.get(index)
        is_profile = href and (_is_profile(href, is_post) or elements[index].get(b"rel") == "author")
        if is_profile or elements[index].get(b"itemprop") == "author":
            found.add(index)
    return sorted(found)[:_MAX_MARKED]


@lru_cache(maxsize=256)  # A thread links to each of its users many times.
def _is_profile(href: str, is_post: bool) -> bool:
    return bool((_USER_LINK if is_post else _AUTHOR_LINK).search(href))


@lru_cache(maxsize=1024)
def marks_author(classes: str, is_post: bool = False) -> bool:
    """`author-name` does, but `author-bio` does not."""
    names = [name for name in classes.lower().split() if any(map(name.__contains__, _words(is_post)))]
    return not all(map(_other_words().search, names))


@cache
def _words(is_post: bool) -> tuple[str, ...]:
    return (*phrases("author class"), *(phrases("user class") if is_post else ()))


@cache
def _other_words() -> re.Pattern[str]:
    return re.compile(any_of("other class"))
