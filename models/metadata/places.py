"""Where a byline can stand: by the headline, or right after the text. Names and dates elsewhere are others'."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from models.characters import Character
from models.page import Page
from models.tree import Bools, Ints, tag_set

MAX_LINE = 160
_ABOVE, _BELOW, _AFTER = 4, 8, 8
_MAX_BLOCKS, _MAX_ELEMENTS = 40, 200
_IS_QUOTED = tag_set("figcaption blockquote")
_IS_APART = tag_set("nav aside")
_APART_CLASS = re.compile(
    r"(?<![a-z])(?<!has-)(?<!no-)(?<!with-)(?:comments?|related|recommend\w*|sidebar|side|caption|copyright|credits?"
    r"|menu|topbar|ticker|popular|trending|recent|latest|prev|previous|next|weather|today|clock|testimonials?"
    r"|(?:site|global)[-_]?(?:header|footer))(?![a-z])"
)


@dataclass(frozen=True)
class Stretch:
    """Some blocks in a row."""

    page: Page
    blocks: range

    @cached_property
    def lines(self) -> list[tuple[int, str]]:
        """The blocks short enough to be a byline, with a tab between two elements' texts, which often touch."""
        page, lines = self.page, []
        for block in self.blocks[:_MAX_BLOCKS]:
            if len(line := page.texts[block]) <= MAX_LINE:
                if (first := page.first_piece[block]) != (last := page.last_piece[block]):
                    line = "\t".join(filter(None, [" ".join(piece.split()) for piece in page.pieces[first : last + 1]]))
                lines.append((block, line))
        return lines

    @cached_property
    def elements(self) -> range:
        """The elements that open in these blocks, or on the way to them."""
        page, blocks = self.page, self.blocks
        if not blocks:
            return range(0)
        events = [page.last_piece[blocks.start - 1] if blocks.start else 0, page.last_piece[blocks.stop - 1]]
        first, stop = page.tree.opens.searchsorted(events, "right").tolist()
        return range(first, min(stop, first + _MAX_ELEMENTS))

    def with_class(self, words: tuple[str, ...]) -> list[int]:
        """The elements whose class holds one of these words. One search of all classes spares most of the rest."""
        classes = self.page.classes[self.elements.start : self.elements.stop]
        joined = " ".join(classes).lower()
        present = [word for word in words if word in joined]
        return sorted(
            {at for word in present for at, names in enumerate(classes, self.elements.start) if word in names.lower()}
        )

    def with_tag(self, tags: Bools) -> list[int]:
        first = self.elements.start
        return [first + at for at in tags[self.page.tree.tags[first : self.elements.stop]].nonzero()[0].tolist()]


class Places(NamedTuple):
    below: Stretch  # from the headline into the first lines of the text
    above: Stretch
    end: Stretch
    gap: range  # the blocks between the headline and the text
    anchors: tuple[int, ...]  # elements that surely belong to the article


def find_places(page: Page, headline: int | None, body: Ints) -> Places:
    if headline is None and not len(body):
        nowhere = Stretch(page, range(0))
        return Places(nowhere, nowhere, nowhere, range(0), ())
    count = len(page.texts)
    top = max(0, int(body[0]) - _ABOVE) if headline is None else headline
    text = body[body > top]
    paragraphs = text[page.length[text] > MAX_LINE][:2].tolist()
    # A summary may stand between the headline and the byline, so the first paragraph does not end the search.
    stop = min(count, top + 4 * _BELOW, max(top + _BELOW, paragraphs[-1] if paragraphs else top + 2 * _BELOW))
    last = int(body[-1]) if len(body) else count
    return Places(
        below=Stretch(page, range(top + (headline is not None), stop)),
        above=Stretch(page, range(top if headline is None else max(0, top - _ABOVE), top)),
        end=Stretch(page, range(max(stop, last - 2), min(count, last + _AFTER))),
        gap=range(top, min(stop, int(text[page.length[text] > MAX_LINE / 2][0]) if paragraphs else top + 3)),
        anchors=tuple(page.leaf[[body[0] if headline is None else headline, *paragraphs[:1]]].tolist()),
    )


def is_own(page: Page, places: Places, block: int) -> bool:
    """Whether a block speaks of the article, and not of a comment, a picture or another story."""
    tree, element = page.tree, int(page.box[block])
    boxes: list[int] = []  # Those around the block, but not around the article.
    while len(boxes) < 12 and element and not any(element <= one < tree.end[element] for one in places.anchors):
        boxes.append(element)
        element = int(tree.parent[element])
    if any(_IS_QUOTED[tree.tags[box]] for box in boxes):
        return False
    is_apart = any(
        _IS_APART[tree.tags[box]] or _names_apart(f"{page.classes[box]} {tree.elements[box].get(b'id')}")
        for box in boxes
    )
    # Between the headline and the text, bylines come in boxes of any name, and with long links.
    if block in places.gap:
        return not (is_apart and _is_teaser(page, block, boxes))
    return not is_apart and not _is_teaser(page, block, boxes)


def _is_teaser(page: Page, block: int, boxes: list[int]) -> bool:
    """Whether a block shares a small box with a link as long as a headline."""
    small = [blocks for box in boxes[:3] if len(blocks := page.blocks_of(box)) < 6]
    for other in small[-1] if small else [block]:
        share, digits = page.link_share[other], page.characters[other, Character.DIGIT]
        is_date = share == 1 and digits > 4 and page.length[other] < 32
        if page.links[other] == 1 and page.length[other] * share > 20 and share > (0.4 if other == block else 0.9):
            if not is_date:
                return True
    return False


@lru_cache(maxsize=2048)
def _names_apart(names: str) -> bool:
    return bool(_APART_CLASS.search(names.lower()))


def block_at(page: Page, element: int) -> int:
    """The block in which an element's text starts."""
    return int(page.last_piece.searchsorted(page.tree.opens[element]))


def text_of(page: Page, element: int) -> str:
    """The start of an element's text, with tabs as in `Stretch.lines`."""
    start = page.tree.opens[element]
    pieces = page.pieces[start : min(page.tree.closes[element], start + 60)]
    return "\t".join(" ".join(piece[:1000].split()) for piece in pieces if piece and not piece.isspace())
