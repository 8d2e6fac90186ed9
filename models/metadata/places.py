"""Where a byline can stand: by the headline, or right after the text. Names and dates elsewhere are others'."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from mainblock.models.page.characters import Character
from mainblock.models.page.tree import Bools, Ints, tag_set
from mainblock.models.page.walk import Page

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


class Landmarks(NamedTuple):
    """Where a page has its headline and, if its site is known, its byline and its own lines."""

    headline: int | None
    byline: int | None = None
    is_own: Bools | None = None


class Places(NamedTuple):
    usual: Stretch  # where the site's other pages have their byline
    below: Stretch  # from the headline into the first lines of the text
    above: Stretch
    end: Stretch
    gap: range  # the blocks between the headline and the text
    anchors: tuple[int, ...]  # elements that surely belong to the article
    is_own: Bools | None = None

    @property
    def stretches(self) -> tuple[Stretch, ...]:
        return self.usual, self.below, self.above, self.end

    def is_furniture(self, block: int) -> bool:
        """Whether a line away from the headline stands on the site's other pages too, as a footer's does."""
        return self.is_own is not None and not self.is_own[block] and block not in self.below.blocks


def find_places(page: Page, landmarks: Landmarks, body: Ints) -> Places:
    headline, byline = landmarks.headline, landmarks.byline
    if headline is None and not len(body):
        nowhere = Stretch(page, range(0))
        return Places(nowhere, nowhere, nowhere, nowhere, range(0), ())
    count = len(page.texts)
    top = max(0, int(body[0]) - _ABOVE) if headline is None else headline
    text = body[body > top]
    paragraphs = text[page.length[text] > MAX_LINE][:2].tolist()
    # A summary may stand between the headline and the byline, so the first paragraph does not end the search.
    stop = min(count, top + 4 * _BELOW, max(top + _BELOW, paragraphs[-1] if paragraphs else top + 2 * _BELOW))
    start = int(next(iter(text[page.length[text] > MAX_LINE / 4]), top + 3))
    if paragraphs:
        start = int(text[page.length[text] > MAX_LINE / 2][0])
    if len(paragraphs) > 1:
        start = max(start, min(paragraphs[1], top + 5))
    last = int(body[-1]) if len(body) else count
    return Places(
        usual=Stretch(page, range(0) if byline is None else range(byline, byline + 1)),
        is_own=landmarks.is_own,
        below=Stretch(page, range(top + (headline is not None), stop)),
        above=Stretch(page, range(top if headline is None else max(0, top - _ABOVE), top)),
        end=Stretch(page, range(max(stop, last - 2), min(count, last + _AFTER))),
        gap=range(top, min(stop, start)),
        anchors=tuple(
            page.leaf[[body[0] if headline is None else headline, *(paragraphs or text[-1:].tolist())[:1]]].tolist()
        ),
    )


def is_own(page: Page, places: Places, block: int) -> bool:
    """Whether a block speaks of the article, and not of a comment, a picture or another story."""
    if block in places.usual.blocks or places.is_furniture(block):
        return block in places.usual.blocks
    tree, boxes = page.tree, _boxes(page, places, block)
    if any(_IS_QUOTED[tree.tags[box]] for box in boxes):
        return False
    is_apart = any(
        (_IS_APART[tree.tags[box]] and not _is_kicker(page, places, box))
        or _names_apart(f"{page.classes[box]} {tree.elements[box].get(b'id')}")
        for box in boxes
    )
    # Between the headline and the text, bylines come in boxes of any name, and with long links.
    if block in places.gap:
        return not (is_apart and _is_teaser(page, block, boxes))
    return not (is_apart or _is_teaser(page, block, boxes) or _is_other_section(page, places, boxes))


def _is_kicker(page: Page, places: Places, box: int) -> bool:
    """Whether a box is only a few lines right above the headline. Themes put the date there in an <aside>."""
    return bool(page.stop_block[box] == places.gap.start and len(page.blocks_of(box)) < 4)


def _is_other_section(page: Page, places: Places, boxes: list[int]) -> bool:
    """Whether the block and the article have nothing in common but the page, as with a masthead or a footer."""
    if not boxes or len(page.blocks_of(shared := page.tree.parent[boxes[-1]])) < len(page.texts):
        return False
    article = page.tree.parent[page.box[places.gap.start]]
    return bool(article != shared and article <= places.anchors[-1] < page.tree.end[article])


def is_fact_box(page: Page, places: Places, block: int) -> bool:
    """Whether a block, even in a side column, has none of the links or markup of a teaser or a comment."""
    boxes = _boxes(page, places, block)
    is_comment = any("comment" in f"{page.classes[box]} {page.tree.elements[box].get(b'id')}".lower() for box in boxes)
    return not is_comment and not any(page.links[page.blocks_of(box)[:20]].any() for box in boxes[:2])


def _boxes(page: Page, places: Places, block: int) -> list[int]:
    """The elements around a block that are not around the article too, from the inside out."""
    tree, element = page.tree, int(page.box[block])
    boxes: list[int] = []
    while len(boxes) < 12 and element and not any(element <= one < tree.end[element] for one in places.anchors):
        boxes.append(element)
        element = int(tree.parent[element])
    return boxes


def _is_teaser(page: Page, block: int, boxes: list[int]) -> bool:
    """Whether a block shares a small box with a link as long as a headline."""
    small = [blocks for box in boxes[:3] if len(blocks := page.blocks_of(box)) < 6]
    for other in small[-1] if small else [block]:
        share, digits = page.link_share[other], page.characters[other, Character.DIGIT]
        is_date = share == 1 and digits > 4 and page.length[other] < 32
        shortest = 11 if page.characters[other, Character.HAN] > 4 else 20
        is_long_link = page.links[other] == 1 and page.length[other] * share > shortest
        if is_long_link and share > (0.3 if other == block else 0.9) and not is_date:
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
    return "\t".join(" ".join(piece[:1000].split()) for piece in pieces if piece and not piece.isspace())[:400]
