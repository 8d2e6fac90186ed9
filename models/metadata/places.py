"""Where a byline can stand: by the headline, or right after the text. Names and dates elsewhere are others'."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from models.characters import squeeze
from models.page import Page
from models.tree import Ints, tag_set

_ABOVE, _BELOW, _AFTER = 4, 16, 8
_MAX_ELEMENTS = 250
_PARAGRAPH = 160
_IS_APART = tag_set("nav figcaption blockquote")
_APART_CLASS = re.compile(
    r"(?<![a-z])(?:comments?|related|recommend\w*|sidebar|side|teaser|caption|copyright|credits?|menu|topbar|ticker"
    r"|popular|trending|recent|latest|prev|previous|next|weather|today|clock|(?:site|page|global)[-_]?(?:header|footer))"
    r"(?![a-z])"
)


class Places(NamedTuple):
    """Ranges of blocks."""

    below: range
    """From the headline into the first lines of the text."""
    above: range
    end: range
    anchors: tuple[int, ...]
    """Elements that surely belong to the article."""


def find_places(page: Page, headline: int | None, body: Ints) -> Places:
    count = len(page.texts)
    if headline is None and not len(body):
        return Places(range(0), range(0), range(0), ())
    top = max(0, int(body[0]) - _ABOVE) if headline is None else headline
    text = body[body > top]
    paragraphs = text[page.length[text] > _PARAGRAPH]
    # A summary may stand between the headline and the byline, so the first paragraph does not end the search.
    stop = max(top + _BELOW // 2, min(top + 2 * _BELOW, int(paragraphs[:2][-1]) if len(paragraphs) else top + _BELOW))
    last = int(body[-1]) if len(body) else count
    anchors = [top if headline is not None else body[0], *paragraphs[:1]]
    return Places(
        below=range(top + (headline is not None), min(count, stop)),
        above=range(top if headline is None else max(0, top - _ABOVE), top),
        end=range(max(min(count, stop), last - 2), min(count, last + _AFTER)),
        anchors=tuple(int(page.leaf[block]) for block in anchors),
    )


def is_apart(page: Page, element: int, anchors: tuple[int, ...]) -> bool:
    """Whether an element is in a sidebar, a comment, a caption or the like, which the article is not in."""
    tree = page.tree
    for _ in range(12):
        if any(element <= anchor < tree.end[element] for anchor in anchors):
            break
        if _IS_APART[tree.tags[element]] or _names_apart(f"{page.classes[element]} {tree.elements[element].get('id')}"):
            return True
        element = tree.parent[element]
    return False


@lru_cache(maxsize=2048)
def _names_apart(names: str) -> bool:
    return bool(_APART_CLASS.search(names.lower()))


def elements_in(page: Page, blocks: range) -> range:
    """The elements that open in these blocks, or on the way to them."""
    if not blocks:
        return range(0)
    events = [page.last_piece[blocks.start - 1] if blocks.start else 0, page.last_piece[blocks.stop - 1]]
    first, stop = page.tree.opens.searchsorted(events, "right").tolist()
    return range(first, min(stop, first + _MAX_ELEMENTS))


def block_at(page: Page, element: int) -> int:
    return int(page.last_piece.searchsorted(page.tree.opens[element]))


def text_of(page: Page, element: int) -> str:
    """The start of an element's text."""
    start = page.tree.opens[element]
    return squeeze("".join(page.pieces[start : min(page.tree.closes[element], start + 60)])[:1000])


def lines_in(page: Page, blocks: range) -> Iterator[tuple[int, str]]:
    """The blocks short enough to be a byline, each with tabs between its elements' texts, which often touch."""
    for block in blocks[: 3 * _BELOW]:
        if len(page.texts[block]) <= _PARAGRAPH:
            pieces = page.pieces[page.first_piece[block] : page.last_piece[block] + 1]
            yield block, "\t".join(squeeze(piece) for piece in pieces if piece and not piece.isspace())
