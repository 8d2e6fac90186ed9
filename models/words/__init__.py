"""Word lists, kept as data: one `name: words` line for each list, or several lines that add up."""

import re
from functools import cache
from importlib.resources import files


@cache
def read_lists(name: str) -> dict[str, str]:
    lists: dict[str, str] = {}
    for line in files(__name__).joinpath(f"{name}.txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            key, _, words = line.partition(": ")
            lists[key] = f"{lists[key]}, {words}" if key in lists else words
    return lists


@cache
def phrases(key: str) -> frozenset[str]:
    """One list of phrases.txt."""
    return frozenset(read_lists("phrases")[key].split(", "))


def any_of(key: str) -> str:
    """A pattern for any phrase of a list, the longest first."""
    return "|".join(map(re.escape, sorted(phrases(key), key=lambda phrase: (-len(phrase), phrase))))
