"""The marks by which a page tells robots what to leave alone: `<meta name=robots>` and `X-Robots-Tag`."""

import re
from collections.abc import Iterable

AGENT = "mainblock"

_MARKS = frozenset(("noindex", "nofollow", "noarchive", "nosnippet", "noimageindex", "noai", "noimageai"))
_SYNONYMS = {"none": ("noindex", "nofollow"), "nocache": ("noarchive",)}
# A word before a colon names a robot, unless it is one of the directives that take a value.
_TERM = re.compile(r"(?:max-[\w-]+|unavailable_after)\s*:[^,]*|([a-z][\w-]*)(\s*:)?")


def read_marks(values: Iterable[str]) -> list[str]:
    """The marks in these values, sorted. Those meant for another robot, as in `otherbot: noindex`, are left out."""
    marks: set[str] = set()
    for value in values:
        is_for_us = True
        for word, colon in _TERM.findall(value.lower()):
            if colon:
                is_for_us = word in (AGENT, "robots")
            elif is_for_us:
                marks.update(_SYNONYMS.get(word, (word,)))
    return sorted(marks & _MARKS)
