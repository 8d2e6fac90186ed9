"""The trail that shows where a page stands in its site: Home > News > Sport."""

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np

from mainblock.models.page.characters import Character, squeeze
from mainblock.models.page.tree import TAG_CODES
from mainblock.models.page.walk import Page

_NAMED = re.compile(r"crumb|Crumb|bread(?![a-z])")
_LABEL = re.compile(
    r"\W*(?:(?:[您你]?(?:现在|現在|当前|當前|目前)?的?(?:所在的?)?位置是?|you are here|sie sind hier|vous êtes ici"
    r"|está aquí|você está aqui|вы здесь|現在地)\s*[:：]?|(?:breadcrumbs?|location|path)\s*(?:[:：]|$))",
    re.IGNORECASE,
)
_ARROW = re.compile(r"\s*(?:-*[>＞»›→]+)\s*")
_SEPARATOR = re.compile(rf"{_ARROW.pattern}|(?:^|\s)[/|\\·•—–-](?:\s|$)")
_PAGER = re.compile(r"[←«‹]|prev(?:ious)?\b|上一", re.IGNORECASE)
_PLACEHOLDERS = frozenset(("正文", "文章正文", "内容", "详情"))  # these stand for the page itself
_LONGEST = 300  # letters in a trail
_MOST_TRIES = 20
_MOST_STEPS, _MOST_ELEMENTS = 12, 200


def find_breadcrumbs(page: Page) -> list[str]:
    """The steps of the first trail that the page shows, from the top of the site down."""
    for first, stop in islice(_find_trails(page), _MOST_TRIES):
        steps = _read_steps(page, first, stop)
        if 1 < len(steps) <= _MOST_STEPS and not _PAGER.match(steps[0]):
            return steps
    return []


def _find_trails(page: Page) -> Iterator[tuple[int, int]]:
    """Stretches of events: elements that are named as trails, and then lines that look like one."""
    tree = page.tree
    names = {name for name in page.class_index.names if ("rumb" in name or "bread" in name) and _NAMED.search(name)}
    elements = page.class_index.having(names).nonzero()[0].tolist()
    for nav in tree.find("nav").tolist():
        if _NAMED.search(f"{tree.elements[nav].get(b'aria-label')} {tree.elements[nav].get(b'id')}"):
            elements.append(nav)
    for element in elements:
        if tree.end[element] - element > _MOST_ELEMENTS:
            continue
        blocks = page.blocks_of(element)
        holds_headline = TAG_CODES["h1"] in tree.tags[element : tree.end[element]]
        if page.length[blocks.start : blocks.stop].sum() < _LONGEST and not holds_headline:
            yield tree.opens[element], tree.closes[element]

    may_be = (page.links > 0) & (page.length < _LONGEST)
    may_be &= page.characters[:, Character.SEPARATOR] + page.characters[:, Character.COLON] > 0
    for block in np.flatnonzero(may_be).tolist():
        last = block
        while last + 1 < min(len(page.texts), block + _MOST_STEPS) and page.texts[last].endswith(("»", ">", "›")):
            last += 1  # each step is a list item
        if _is_trail(page, block, last):
            yield page.first_piece[block], page.last_piece[last] + 1


def _is_trail(page: Page, first: int, last: int) -> bool:
    """It has a label, or else arrows after its links. An arrow inside a link, as in "Next »", does not count."""
    if _LABEL.match(page.texts[first]):
        return True
    if not _ARROW.search(page.texts[first]):
        return False
    events = range(page.first_piece[first], page.last_piece[last] + 1)
    arrows = [event for event in events if _ARROW.match(page.pieces[event]) and page.owner[event] not in page.hrefs]
    starts_with_link = any(element in page.hrefs for element in _owners(page, events[0]))
    return starts_with_link and len(arrows) >= max(1 + (first < last), int(page.links[first : last + 1].sum()) - 1)


def _owners(page: Page, event: int) -> tuple[int, int]:
    return page.owner[event], page.tree.parent[page.owner[event]]


def _read_steps(page: Page, first: int, stop: int) -> list[str]:
    """A step ends at a separator, and at the edge of a link or a line."""
    parts: list[str] = []
    for event in range(first, stop):
        is_edge = page.event_element[event] in page.hrefs or page.line[event] != page.line[event - 1]
        parts += ["\0" * bool(is_edge), page.pieces[event]]
    texts = [text for text in map(squeeze, "".join(parts).split("\0")) if text]
    if texts and (label := _LABEL.match(texts[0])):
        texts[0] = texts[0][label.end() :]
    elif texts and texts[0].endswith((":", "：")):  # a label in another language
        del texts[0]
    steps = [step.strip() for text in texts for step in _split(text)]
    return [step for step in steps if any(map(str.isalnum, step)) and step not in _PLACEHOLDERS]


def _split(text: str) -> list[str]:
    """Inside a text only arrows part steps, since a title may hold a dash or a slash."""
    text = text[match.end() :] if (match := _SEPARATOR.match(text)) else text
    return _ARROW.split(text.rstrip("/|"))
