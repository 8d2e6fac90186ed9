"""The headline that a page shows, and its title without the site's name."""

import re
from functools import lru_cache
from urllib.parse import urlsplit

import numpy as np

from models.metadata.declared import Declared
from models.page import IS_HEADING, Page
from models.tree import TAG_CODES, tag_set

MAX_LENGTH = 300
_MAX_CANDIDATES = 12
_CJK = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_CJK}]|[^\W_{_CJK}]+")
# Chinese sites put no spaces around their separators.
_SEPARATOR = re.compile(
    rf"(\s+(?:[-–—·•»«›>/~_*]|--|::|>>|//)\s+|\s*[|｜丨]+\s*|(?<=[{_CJK}？！）”》])(?:_+|-+)\s*|\s*(?:_+|-+)(?=[{_CJK}]))"
)
_TITLE_CLASS = re.compile(r"tit(?:le|el|re|\b)|headline|subject|heading", re.I)
_SITE_CLASS = re.compile(r"logo|brand|(?:site|blog)[-_]?(?:title|name)|breadcrumb|cookie|modal|widget-title", re.I)
_IS_MENU = tag_set("nav aside footer")
_H1, _H2 = TAG_CODES["h1"], TAG_CODES["h2"]


def find_headline(declared: Declared, page: Page) -> int | None:
    """The block that shows the headline: one that is marked as such, or says what the declared titles say, or both."""
    tree = page.tree
    titles = [set(_words(_without_site(title, declared))) for title in declared.titles]
    headings = tree.nearest(IS_HEADING[tree.tags])[page.leaf]
    levels = tree.tags[headings]
    all_titles = "\n".join(declared.titles)
    longest = max(map(len, declared.titles), default=0)
    echoes = [at for at, text in enumerate(page.texts) if 1 < len(text) <= longest and text in all_titles]
    echoes.sort(key=lambda at: -len(page.texts[at]))
    others = np.flatnonzero((headings > 0) & (levels != _H1))
    groups = (np.flatnonzero(levels == _H1).tolist(), echoes, others.tolist())
    before = np.concatenate(([0], (page.plain * (page.plain > 60)).cumsum()))
    best, best_score = None, 1.0
    for block in sorted({block for group in groups for block in group[:_MAX_CANDIDATES]}):
        heading = int(headings[block])
        if (heading and page.first_block[heading] != block) or len(text := _text(page, block)) > MAX_LENGTH:
            continue
        words = set(_words(text))
        likeness = max((2 * len(words & title) / (len(words) + len(title) or 1) for title in titles), default=0)
        score = 3 * likeness**2 + {_H1: 2.2, _H2: 0.7}.get(levels[block], 0.4 if heading else 0)
        if not words or score + 0.8 < best_score:
            continue
        element = heading or int(page.leaf[block])
        classes = f"{page.classes[element]} {page.classes[tree.parent[element]]} {tree.elements[element].get('id')}"
        score += 0.3 * bool(_TITLE_CLASS.search(classes)) - 1.5 * bool(_SITE_CLASS.search(classes))
        score -= 3 * is_site_name(text, declared) + 0.5 * (len(words) == 1) + _out_of_place(page, element)
        score -= page.link_share[block] * (1.2 - likeness)
        # A headline has the text after it, and soon.
        score += 0.5 * min(1, (before[min(block + 20, len(before) - 1)] - before[block]) / 300)
        score -= before[block] / (before[-1] + 200)
        if score > best_score:
            best, best_score = block, score
    return best


def read_title(declared: Declared, page: Page, headline: int | None) -> str | None:
    if headline is not None:
        return _without_site(_text(page, headline), declared, is_shown=True)
    titles = [_without_site(title, declared) for title in declared.titles]
    return next((title for title in titles if not is_site_name(title, declared)), titles[0] if titles else None)


def is_site_name(text: str, declared: Declared) -> bool:
    return "".join(_words(text)) in _site_keys(declared.url, *declared.site_names)


@lru_cache(maxsize=16)
def _site_keys(url: str, *names: str) -> frozenset[str]:
    try:
        host = (urlsplit(url).hostname or "").removeprefix("www.").split(".")
    except ValueError:
        host = []
    domains = [" ".join(host), " ".join(host[-2:]), *host[-2:-1]]
    keys = {"".join(_words(name)) for name in [*names, *domains]} - {""}
    return frozenset(keys | {f"the{key}" for key in keys})


def _without_site(title: str, declared: Declared, is_shown: bool = False) -> str:
    """Cut the site's and the section's names from either end. A headline's own dashes stay."""
    parts = _SEPARATOR.split(title.strip(" |-_–"))  # Parts and separators in turn.
    count = len(parts)
    while len(parts) > 1 and is_site_name(parts[-1], declared):
        del parts[-2:]
    while len(parts) > 1 and is_site_name(parts[0], declared):
        del parts[:2]
    if is_shown:
        return title if len(parts) == count else "".join(parts)
    is_named = len(parts) < count
    while len(parts) > 1 and _is_label(parts[-1], parts[-2], "".join(parts[:-2]), is_named):
        del parts[-2:]
    while len(parts) > 1 and parts[1].strip() != "-" and _is_label(parts[0], parts[1], "".join(parts[2:]), True):
        del parts[:2]
    return "".join(parts)


def _is_label(part: str, separator: str, rest: str, is_site_cut: bool) -> bool:
    is_dash = separator.strip() in ("-", "–", "—") and separator[0] == " "
    if is_dash:
        return not is_site_cut and len(part.split()) <= 4 and len(part) < 2 * len(rest)
    return len(part) < (1 if is_site_cut else 2) * len(rest)


def _out_of_place(page: Page, element: int) -> float:
    """A penalty for standing in a menu, or for being hidden."""
    for _ in range(6):
        if _IS_MENU[page.tree.tags[element]] or page.hidden[element]:
            return 0.8
        element = page.tree.parent[element]
    return 0


def _text(page: Page, block: int) -> str:
    """A heading may be broken into lines."""
    box = page.box[block]
    stop = page.stop_block[box] if IS_HEADING[page.tree.tags[box]] else block
    return " ".join(page.texts[block : max(block + 1, min(stop, block + 3))]).rstrip(" ¶#") or page.texts[block]


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower())
