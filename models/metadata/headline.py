"""Finding the block that shows a page's headline."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mainblock.models.metadata.declared import Declared
from mainblock.models.metadata.places import block_at
from mainblock.models.metadata.site import parts_of, words_of
from mainblock.models.page.characters import Character
from mainblock.models.page.tree import TAG_CODES, Bools, Floats, tag_set
from mainblock.models.page.walk import IS_HEADING, Page

TITLE_CLASS = re.compile(r"tit(?:le|el|re\b|\b)|biaoti|headline|subject|heading")
_SITE_CLASS = re.compile(r"logo|(?:site|blog)[-_]?(?:title|name|brand)|breadcrumb|cookie|modal|widget-title")
# The site's root, or a folder above the page. A mirror's link to the page itself ends in the page's own folder.
_HOME = re.compile(r"(?:(?:(?:https?:)?//[^/]+)?/?|(?:\.\./)+)(?:index\.\w+)?")
_IS_MENU = tag_set("nav aside footer")
_IS_STRESSED = tag_set("b strong font big center h2 h3 h4")
_H1 = TAG_CODES["h1"]

# What counts for a candidate
_TAG_SCORES = {TAG_CODES[tag]: score for tag, score in {"h1": 2.2, "h2": 0.7, "h3": 0.4, "h4": 0.4}.items()}
_SAME_AS_TITLE, _NAMED_TITLE, _BEFORE_PROSE, _STRESSED = 3.0, 0.3, 0.5, 0.8
_PART_LIKENESS = 0.8  # of a line that is one whole part of a title
# What counts against it
_SITE_NAME, _NAMED_SITE, _IN_MENU, _ONE_WORD, _LINKED, _SECTION_NAME = 3.0, 1.5, 0.8, 0.5, 1.2, 1.0
_LEAST_SCORE, _SURE_SCORE = 1.0, 3.5
_UNLIKE = 0.7  # a line with less likeness does not say what the titles say

_MOST_CANDIDATES = 12  # of each kind
_MOST_LETTERS, _MOST_LINES = 300, 3  # of a headline
_MOST_ANCESTORS = 6
_PROSE_LETTERS = 60  # a longer block is running text
_SOON_BLOCKS, _ENOUGH_PROSE = 20, 300  # this much running text should follow a headline within so many blocks
_LITTLE_PROSE = 200
_MENU_LINKS = 3
_OPENING_LETTERS, _OPENING_MARKS = 50, 2  # of the text's first paragraph
_STRESSED_BLOCKS, _STRESSED_LETTERS = 6, 12


class Candidate(NamedTuple):
    block: int
    element: int
    bonus: float = 0


def find_headline(declared: Declared, page: Page, is_own: Bools | None = None) -> int | None:
    """The block that is marked as a headline, or says what the declared titles say, or both.

    Where the site is known, `is_own` rules out the lines that its other pages have too.
    """
    judge = _Judge(declared, page)
    best, best_score = None, _LEAST_SCORE
    for group in judge.candidates():
        for candidate in group:
            is_allowed = is_own is None or is_own[candidate.block]
            if is_allowed and (score := judge.score(candidate, best_score)) > best_score:
                best, best_score = candidate.block, score
        if best_score > _SURE_SCORE:
            break
    return best


def heading_lines(page: Page, block: int, element: int) -> list[str]:
    """A heading may be broken into lines. One that was never closed holds the whole article, and gives its first."""
    stop = page.stop_block[element]
    if IS_HEADING[page.tree.tags[element]] and block < stop <= block + _MOST_LINES:
        lines = page.texts[block:stop]
        if sum(map(len, lines)) < _MOST_LETTERS:
            return lines
    return [page.texts[block]]


class _Judge:
    """Scores the candidates of one page. What few pages need is computed only when it is asked for."""

    def __init__(self, declared: Declared, page: Page) -> None:
        self._declared, self._page = declared, page
        self._title_words = [set(words_of(title)) for title in declared.bare_titles]
        self._split_titles = [parts for title in declared.titles if len(parts := parts_of(title)) > 1]
        # For each block, the letters of running text before it
        self._prose: Floats = np.zeros(len(page.texts) + 1)
        (page.plain * (page.plain > _PROSE_LETTERS)).cumsum(out=self._prose[1:])

    def candidates(self) -> Iterator[list[Candidate]]:
        """In groups, the likeliest first."""
        page = self._page
        yield self._headings(page.tree.tags == _H1)
        yield [Candidate(block, page.box[block]) for block in self._echoes]
        yield self._headings(IS_HEADING[page.tree.tags] & (page.tree.tags != _H1))
        yield _stressed_line(page)

    def score(self, candidate: Candidate, to_beat: float) -> float:
        """The work stops as soon as it is plain that the candidate cannot win."""
        page, (block, element, bonus) = self._page, candidate
        text = " ".join(heading_lines(page, block, element))
        if len(text) > _MOST_LETTERS or not (words := set(words_of(text))):
            return 0
        likeness = self._likeness(text, words, block)
        score = _SAME_AS_TITLE * likeness**2 + _TAG_SCORES.get(page.tree.tags[element], 0) + bonus
        if score + _NAMED_TITLE + _BEFORE_PROSE < to_beat:
            return 0
        score += _markup_score(page, block, element) + self._place_score(block)
        score -= float(page.link_share[block]) * (_LINKED - likeness)
        score -= _ONE_WORD * (len(words) == 1)
        if score <= to_beat or self._is_masthead(text, block):
            return 0
        # A section's name has been in the menu already.
        score -= _SECTION_NAME * (likeness < _UNLIKE and text in page.texts[:block])
        return score - _SITE_NAME * self._declared.site.may_be_called(text)

    def _headings(self, is_wanted: Bools) -> list[Candidate]:
        page = self._page
        elements = (is_wanted & (page.stop_block > page.first_block)).nonzero()[0][:_MOST_CANDIDATES]
        return [Candidate(block_at(page, element), element) for element in elements.tolist()]

    @cached_property
    def _echoes(self) -> list[int]:
        """The blocks whose text stands in a declared title, the longest first."""
        texts, titles = self._page.texts, "\n".join(self._declared.titles)
        echoes = [block for block, text in enumerate(texts) if text in titles and len(text) > 1]
        return sorted(echoes, key=lambda block: -len(texts[block]))[:_MOST_CANDIDATES]

    def _likeness(self, text: str, words: set[str], block: int) -> float:
        """From 0 to 1. A title may have been cut at the wrong end, so one whole part of it counts too."""
        shares = (2 * len(words & title) / (len(words) + len(title)) for title in self._title_words)
        likeness = max(shares, default=0)
        for parts in self._split_titles if likeness < 1 else []:
            if text == parts[0]:
                likeness = max(likeness, _PART_LIKENESS)
            elif text == parts[-1] and self._opens_with_masthead(parts, block):
                return 1
        return likeness

    def _opens_with_masthead(self, parts: list[str], block: int) -> bool:
        """Whether a title opens with a line from above this block, as in "Site: Section » Topic"."""
        page = self._page
        above = [echo for echo in self._echoes if echo < block and parts[0].startswith(page.texts[echo])]
        return any(_is_home_link(page, echo) or self._is_masthead(page.texts[echo], echo) for echo in above)

    def _place_score(self, block: int) -> float:
        """A headline has running text soon after it, and little before it."""
        prose = self._prose
        soon = prose[min(block + _SOON_BLOCKS, len(prose) - 1)] - prose[block]
        return float(_BEFORE_PROSE * min(1, soon / _ENOUGH_PROSE) - prose[block] / (prose[-1] + _LITTLE_PROSE))

    def _is_masthead(self, text: str, block: int) -> bool:
        """Whether a line is one end of a title and stands above a menu, below which the other end is a heading."""
        page = self._page
        others = [parts[-1] for parts in self._split_titles if parts[0].startswith(text)]
        others += [parts[0] for parts in self._split_titles if parts[-1] == text]
        if not others or text in self._declared.titles or self._prose[block] > _LITTLE_PROSE:
            return False
        if _is_menu_item(page, block):
            return False
        is_heading = IS_HEADING[page.tree.tags[page.box[block]]]
        for other in self._headings(IS_HEADING[page.tree.tags]):
            # A line that is no heading itself gives way to any <h1>.
            is_rival = page.texts[other.block] in others or (not is_heading and page.tree.tags[other.element] == _H1)
            if is_rival and other.block > block:
                has_menu = page.links[block + 1 : other.block].sum() >= _MENU_LINKS
                return bool(has_menu and self._prose[other.block] - self._prose[block + 1] < _LITTLE_PROSE)
        return False


def _is_menu_item(page: Page, block: int) -> bool:
    return bool(page.links[block] and not IS_HEADING[page.tree.tags[page.box[block]]])


def _stressed_line(page: Page) -> list[Candidate]:
    """Older sites have one <title> for all pages, and no headings: only a stressed line right above the text."""
    is_paragraph = (page.plain > _OPENING_LETTERS) & (page.punctuation >= _OPENING_MARKS)
    start = int(is_paragraph.argmax()) if is_paragraph.any() else 0
    for block in range(max(0, start - _STRESSED_BLOCKS), start):
        if _is_stressed(page, block):
            return [Candidate(block, page.box[block], _STRESSED)]
    return []


def _is_stressed(page: Page, block: int) -> bool:
    if page.links[block] or page.length[block] < _STRESSED_LETTERS:
        return False
    is_byline = page.characters[block, Character.SEPARATOR] or page.characters[block, Character.COLON] > 1
    if is_byline or page.texts[block].endswith((":", "：", ".", "。")):
        return False
    leaf, box = page.leaf[block], page.box[block]
    names = f"{page.classes[leaf]} {page.classes[box]} {page.tree.elements[box].get(b'id')}".lower()
    return bool(_IS_STRESSED[page.tree.tags[leaf]] or TITLE_CLASS.search(names))


def _markup_score(page: Page, block: int, element: int) -> float:
    """What the elements around a block say for or against it."""
    tree = page.tree
    names = f"{page.classes[element]} {page.classes[tree.parent[element]]} {tree.elements[element].get(b'id')}".lower()
    score = _NAMED_TITLE * bool(TITLE_CLASS.search(names)) - _NAMED_SITE * bool(_SITE_CLASS.search(names))
    if any(_IS_MENU[tree.tags[one]] or page.hidden[one] for one in _around(page, block)):
        score -= _IN_MENU
    return score - _SITE_NAME * _is_home_link(page, block)


def _around(page: Page, block: int) -> list[int]:
    """The closest elements around a block's text."""
    around = [page.leaf.item(block)]
    for _ in range(_MOST_ANCESTORS):
        around.append(page.tree.parent.item(around[-1]))
    return around


def _is_home_link(page: Page, block: int) -> bool:
    hrefs = map(page.hrefs.get, _around(page, block)) if page.link_share[block] else ()
    return any(_leads_home(page, href) for href in hrefs if href)


def _leads_home(page: Page, href: str) -> bool:
    """In a mirror where each page is an index.html, a link to that name leads to the page itself."""
    is_own_name = href.startswith("index.") and (page.document.url or "").endswith(("/", f"/{href}"))
    return bool(_HOME.fullmatch(href)) and not is_own_name
