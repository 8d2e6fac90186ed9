"""The site's own name, which is neither a page's title nor, if anyone else is named, its author."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise

from mainblock.models.page.characters import CJK
from mainblock.models.words import phrases

_WORD = re.compile(rf"[^\W_{CJK}]+|[^\W_]")
# Chinese sites put no spaces around their separators.
_SEPARATOR = re.compile(
    r"(?=[ |｜丨－_–—-])( (?:[-–—·•»«›>/~_*]|--|::|>>|//) | ?[|｜丨－]+ ?"
    rf"|(?<=[{CJK}？！）”》】]) ?(?:_+|-+) ?| ?(?:_+|(?<!\d)-+) ?(?=[{CJK}]))"
)
_BRACKETED = re.compile(r"<.*>|\([^()]*\)|（[^（）]*）|《[^《》]*》")
_HOST = re.compile(r"//(?:www\.)?([^/:?#]+)")
_COUNTRY_LETTERS, _REGISTRY_LETTERS = 2, 3  # as in .uk and .co.uk
_MOST_NAME_LETTERS = 17  # of a Chinese site
_MOST_LABEL_WORDS, _MOST_HAN_LABEL_LETTERS = 4, 8


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower())


@lru_cache(maxsize=256)
def _key(name: str) -> str:
    return "".join(words_of(name)).removeprefix("the")


@dataclass(frozen=True)
class Site:
    keys: frozenset[str]

    def is_called(self, name: str) -> bool:
        return _key(name) in self.keys

    def may_be_called(self, name: str) -> bool:
        """Chinese sites seldom declare their names, but these end in a few telling words."""
        is_telling = len(name) <= _MOST_NAME_LETTERS and name.endswith(_endings()) and not name.endswith("联网")
        return is_telling or self.is_called(name)

    def also_called(self, names: list[str]) -> Site:
        return Site(self.keys | set(map(_key, names)) - {""})

    def bare_titles(self, titles: list[str]) -> list[str]:
        """Without the names of the site and the section."""
        return [bare for bare in dict.fromkeys(map(self.cut_labels, titles)) if bare and not self.may_be_called(bare)]

    def cut_name(self, title: str) -> str:
        return "".join(self._parts(title))

    def cut_labels(self, title: str) -> str:
        """Also cut what looks like a section or an undeclared name of the site. A headline's own dashes stay."""
        parts = self._parts(title := title.strip(" |-_–"))
        if len(parts) > 1 and self.may_be_called(parts[0]) and not self.may_be_called(parts[-1]):
            del parts[:2]
        is_cut = sum(map(len, parts)) < len(title)
        while len(parts) > 1 and (
            self.may_be_called(parts[-1]) or _is_label(parts[-1], parts[-2], "".join(parts[:-2]), is_cut)
        ):
            is_cut = is_cut or _is_dash(parts[-2])
            del parts[-2:]
        while len(parts) > 1 and _is_label(parts[0], parts[1], "".join(parts[2:]), True):
            del parts[:2]
        return "".join(parts)

    def _parts(self, title: str) -> list[str]:
        """Parts and separators in turn, without the site's name at either end."""
        parts = _split(title)
        while len(parts) > 1 and self.is_called(parts[-1]):
            del parts[-2:]
        while len(parts) > 1 and self.is_called(parts[0]):
            del parts[:2]
        return parts


def read_site(url: str, names: list[str]) -> Site:
    host = match[1].split(".") if (match := _HOST.search(url)) else []
    # tldextract would know the registered domain for sure, but importing it takes as long as many pages do.
    # A wrong guess only leaves one spelling of the site's name unknown.
    has_registry = len(host) > 2 and len(host[-1]) == _COUNTRY_LETTERS and len(host[-2]) <= _REGISTRY_LETTERS
    domain = host[-3:] if has_registry else host[-2:]
    return Site(frozenset(map(_key, [*names, "".join(host), "".join(domain), *domain[:1]])) - {""})


def parts_of(title: str) -> list[str]:
    return _split(title)[::2]


def _split(title: str) -> list[str]:
    """Parts and separators in turn. Nothing between brackets separates, as in `Map< Key, Value > Reference`."""
    inside = {place for brackets in _BRACKETED.finditer(title) for place in range(*brackets.span())}
    cuts = [
        edge for separator in _SEPARATOR.finditer(title) if separator.start() not in inside for edge in separator.span()
    ]
    return [title[start:stop] for start, stop in pairwise([0, *cuts, len(title)])]


@cache
def _endings() -> tuple[str, ...]:
    return tuple(phrases("site ending"))


def _is_dash(separator: str) -> bool:
    return separator in (" - ", " – ", " — ", " / ")


def _is_label(part: str, separator: str, rest: str, is_site_cut: bool) -> bool:
    """Whether one end of a title names a section or the site. Once the site's name is cut, that is less likely."""
    is_han_label = part[:1] > CJK[0] and len(part) <= _MOST_HAN_LABEL_LETTERS
    may_be_clause = is_site_cut or len(part.split()) > _MOST_LABEL_WORDS
    if _is_dash(separator) and may_be_clause and not is_han_label:
        return False
    return len(part) < (len(rest) if is_site_cut else 2 * len(rest))
