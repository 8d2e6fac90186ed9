"""The headline that a page shows, and its title without the site's name."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mainblock.models.metadata.declared import Declared
from mainblock.models.metadata.places import block_at
from mainblock.models.metadata.site import parts_of, words_of
from mainblock.models.page.characters import Character
from mainblock.models.page.tree import TAG_CODES, Bools, tag_set
from mainblock.models.page.walk import IS_HEADING, Page

MAX_LENGTH = 300
_MAX_CANDIDATES = 12
_SURE = 3.5
TITLE_CLASS = re.compile(r"tit(?:le|el|re\b|\b)|biaoti|headline|subject|heading")
_SITE_CLASS = re.compile(r"logo|(?:site|blog)[-_]?(?:title|name|brand)|breadcrumb|cookie|modal|widget-title")
_HOME = re.compile(r"(?:(?:https?:)?//[^/]+)?/?(?:index\.\w+)?")
_IS_MENU = tag_set("nav aside footer")
_IS_STRESSED = tag_set("b strong font big center h2 h3 h4")
_H1, _LINK = TAG_CODES["h1"], TAG_CODES["a"]
_TAG_SCORES = {TAG_CODES[tag]: score for tag, score in {"h1": 2.2, "h2": 0.7, "h3": 0.4, "h4": 0.4}.items()}


def find_headline(declared: Declared, page: Page, is_own: Bools | None = None) -> int | None:
    """The block that shows the headline: one that is marked as such, or says what the declared titles say, or both.

    Where the site is known, `is_own` rules out the lines that its other pages have too.
    """
    titles = [set(words_of(title)) for title in declared.bare_titles]
    # Where the site's name is the longer part, the title was cut the wrong way round.
    first_parts = [parts[0] for title in declared.titles if len(parts := parts_of(title)) > 1]
    prose = np.concatenate(([0], (page.plain * (page.plain > 60)).cumsum()))
    best, best_score = None, 1.0
    for head_start, group in _candidates(declared, page):
        for block, element in group[:_MAX_CANDIDATES]:
            text = " ".join(_lines(page, block, element))
            if is_own is not None and not is_own[block]:
                continue
            if len(text) > MAX_LENGTH or not (words := set(words_of(text))):
                continue
            likeness = max((2 * len(words & title) / (len(words) + len(title)) for title in titles), default=0)
            likeness = max(likeness, 0.8 * (text in first_parts))
            score = 3 * likeness**2 + _TAG_SCORES.get(page.tree.tags[element], 0) + head_start
            if score + 0.8 < best_score:
                continue
            score += _look(page, block, element) - page.link_share[block] * (1.2 - likeness)
            score -= 3 * declared.site.may_be_called(text) + 0.5 * (len(words) == 1)
            # A headline has the text after it, and soon.
            score += min(0.5, (prose[min(block + 20, len(prose) - 1)] - prose[block]) / 600)
            score -= prose[block] / (prose[-1] + 200)
            if score > best_score:
                best, best_score = block, score
        if best_score > _SURE:
            break
    return best


def without_names(declared: Declared, site_names: list[str]) -> Declared:
    """The page's claims, now that its siblings have shown what the site is called."""
    site = declared.site.also_called(site_names)
    return replace(declared, site=site, bare_titles=site.bare_titles(declared.titles))


def read_title(declared: Declared, page: Page, headline: int | None) -> str | None:
    if headline is None:
        return next(iter(declared.bare_titles or declared.titles), None)
    box = page.box[headline]
    heading = next((one for one in (box, page.tree.parent[box]) if IS_HEADING[page.tree.tags[one]]), box)
    lines = _lines(page, headline, heading)
    shown = " ".join(lines)
    if shown not in declared.bare_titles:
        # A heading may hold a kicker, a date or a counter too, each in an element of its own.
        pieces = page.pieces[page.first_piece[headline] : page.last_piece[headline] + 1]
        parts = {tuple(words_of(part)): part for part in [*pieces[:20], *lines] if len(part.strip()) * 3 > len(shown)}
        if part := next(filter(None, (parts.get(tuple(words_of(title))) for title in declared.bare_titles)), None):
            shown = part
    return declared.site.cut_name(" ".join(shown.removesuffix("¶").removesuffix(" #").split()))


def _candidates(declared: Declared, page: Page) -> Iterator[tuple[float, list[tuple[int, int]]]]:
    """Groups of blocks with their elements, the likeliest first, and what each group adds to the score."""
    tree = page.tree
    headings = np.flatnonzero(IS_HEADING[tree.tags] & (page.stop_block > page.first_block))
    is_top = tree.tags[headings] == _H1
    yield 0, [(block_at(page, element), element) for element in headings[is_top][:_MAX_CANDIDATES].tolist()]
    titles = "\n".join(declared.titles)
    echoes = [block for block, text in enumerate(page.texts) if len(text) > 1 and text in titles]
    echoes.sort(key=lambda block: -len(page.texts[block]))
    yield 0, [(block, page.box[block]) for block in echoes[:_MAX_CANDIDATES]]
    yield 0, [(block_at(page, element), element) for element in headings[~is_top][:_MAX_CANDIDATES].tolist()]
    # Older sites have one <title> for all pages and no headings: only a stressed line right above the text.
    for start in np.flatnonzero((page.plain > 50) & (page.punctuation >= 2))[:1].tolist():
        stressed = [block for block in range(max(0, start - 6), start) if _is_stressed_line(page, block)]
        yield 0.8, [(block, page.box[block]) for block in stressed[:1]]


def _is_stressed_line(page: Page, block: int) -> bool:
    if page.links[block] or page.length[block] < 12 or page.texts[block].endswith((":", "：", ".", "。")):
        return False
    if page.characters[block, Character.SEPARATOR] or page.characters[block, Character.COLON] > 1:
        return False
    leaf, box = page.leaf[block], page.box[block]
    names = f"{page.classes[leaf]} {page.classes[box]} {page.tree.elements[box].get('id')}".lower()
    return bool(_IS_STRESSED[page.tree.tags[leaf]] or TITLE_CLASS.search(names))


def _look(page: Page, block: int, element: int) -> float:
    """What the markup around a block says for or against it."""
    tree = page.tree
    names = f"{page.classes[element]} {page.classes[tree.parent[element]]} {tree.elements[element].get('id')}".lower()
    score = 0.3 * bool(TITLE_CLASS.search(names)) - 1.5 * bool(_SITE_CLASS.search(names))
    above = [page.leaf[block]]
    for _ in range(6):
        above.append(tree.parent[above[-1]])
    if any(_IS_MENU[tree.tags[one]] or page.hidden[one] for one in above):
        score -= 0.8
    if any(tree.tags[one] == _LINK and _HOME.fullmatch(tree.elements[one].get("href") or "#") for one in above):
        score -= 3
    return score


def _lines(page: Page, block: int, element: int) -> list[str]:
    """A heading may be broken into lines. One that was never closed holds the whole article."""
    lines = page.texts[block : min(page.stop_block[element], block + 4)] if IS_HEADING[page.tree.tags[element]] else []
    return lines if 0 < len(lines) < 4 and sum(map(len, lines)) < MAX_LENGTH else [page.texts[block]]
