"""Where a byline can stand: by the headline, or right after the text. Names and dates elsewhere are others'."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from mainblock.models.page.characters import Character
from mainblock.models.page.tree import Bools, Ints, tag_set
from mainblock.models.page.walk import Page

MAX_LINE = 160  # letters of a byline
MAX_BLOCKS = 40  # that are read of a stretch
_ABOVE, _AFTER = 4, 8  # the blocks that are read above the headline, and after the text
_FACT_TABLE = 28  # and above the headline, for a date that is labelled as the publication's
_FEWEST_BELOW, _USUAL_BELOW, _MOST_BELOW = 8, 16, 32
_LAST_OF_TEXT = 2
_USUAL_GAP, _SUMMARY_GAP = 3, 5  # blocks from the headline to the text
_MAX_ELEMENTS, _MAX_BOXES = 200, 12
_KICKER_BLOCKS, _SMALL_BOX_BLOCKS, _FACT_BOX_BLOCKS = 3, 5, 20
_CLOSE_BOXES = 3
_DATE_DIGITS, _DATE_LETTERS = 5, 32  # a link with so many digits in fewer letters is a date
_HEADLINE_LETTERS, _HAN_HEADLINE_LETTERS, _SOME_HAN = 20, 11, 4
_PARTLY_LINKED, _WHOLLY_LINKED = 0.3, 0.9
_MOST_PIECES, _MOST_PIECE_LETTERS, _MOST_LETTERS = 60, 1000, 400  # that are read of an element
_EMBED_CLASS = re.compile(r"(?<![a-z])(?:tweet|instagram-|tiktok-|bluesky-|mastodon-|fb-post|embedded-|social-embed)")
_SOCIAL_POST = re.compile(
    r"/status(?:es)?/\d|instagram\.com/(?:p|reel)/|/profile/[^/]+/post/|/@[\w.]+/(?:video/|post/|\d{9})"
)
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
        """The blocks that are short enough to be a byline, each with its line."""
        page = self.page
        return [
            (block, line_of(page, block)) for block in self.blocks[:MAX_BLOCKS] if len(page.texts[block]) <= MAX_LINE
        ]

    def opening(self, count: int) -> Stretch:
        return Stretch(self.page, self.blocks[:count])

    @cached_property
    def elements(self) -> range:
        """The elements that open in these blocks, or on the way to them."""
        page, blocks = self.page, self.blocks
        if not blocks:
            return range(0)
        opened_by = page.tree.opens.searchsorted
        first = int(opened_by(page.last_piece[blocks.start - 1] if blocks.start else 0, "right"))
        stop = int(opened_by(page.last_piece[blocks.stop - 1], "right"))
        return range(first, min(stop, first + _MAX_ELEMENTS))

    def with_class(self, words: tuple[str, ...]) -> list[int]:
        """The elements whose class holds one of these words. One search of all classes spares most of the rest."""
        present = [word for word in words if word in self._classes]
        if not present:
            return []
        classes = enumerate(self._classes.split("\0"), self.elements.start)
        return [at for at, names in classes if names and any(map(names.__contains__, present))]

    @cached_property
    def _classes(self) -> str:
        return "\0".join(self.page.classes[self.elements.start : self.elements.stop]).lower()

    def with_tag(self, tags: Bools) -> list[int]:
        first = self.elements.start
        return [first + at for at in tags[self.page.tree.tags[first : self.elements.stop]].nonzero()[0].tolist()]


class Landmarks(NamedTuple):
    """Where a page has its headline and, if its site is known, its byline and its own lines."""

    headline: int | None
    byline: int | None = None
    is_own: Bools | None = None


class Places(NamedTuple):
    usual: Stretch  # where the site's other pages have their date
    below: Stretch  # from the headline into the first lines of the text
    above: Stretch
    facts: Stretch  # further above, where an official notice has its table of facts
    end: Stretch
    gap: range  # the blocks between the headline and the text
    anchors: tuple[int, ...]  # elements that surely belong to the article
    is_own: Bools | None = None
    last_of_text: int = 0

    @property
    def stretches(self) -> tuple[Stretch, ...]:
        return tuple(stretch for stretch in (self.usual, self.below, self.above, self.end) if stretch.blocks)

    def is_furniture(self, block: int) -> bool:
        """Whether a line away from the headline stands on the site's other pages too, as a footer's does."""
        is_by_headline = block in self.below.blocks and block <= self.last_of_text
        return self.is_own is not None and not self.is_own[block] and not is_by_headline


def find_places(page: Page, landmarks: Landmarks, body: Ints) -> Places:
    headline, byline = landmarks.headline, landmarks.byline
    if headline is None and not len(body):
        nowhere = Stretch(page, range(0))
        return Places(nowhere, nowhere, nowhere, nowhere, nowhere, range(0), ())
    count = len(page.texts)
    top = max(0, int(body[0]) - _ABOVE) if headline is None else headline
    text = body[body > top]
    lengths = page.length[text]
    paragraphs = text[lengths > MAX_LINE][:2].tolist()
    # A summary may stand between the headline and the byline, so the first paragraph does not end the search.
    stop = max(top + _FEWEST_BELOW, paragraphs[-1]) if paragraphs else top + _USUAL_BELOW
    stop = min(count, top + _MOST_BELOW, stop)
    sentences = text[lengths > MAX_LINE / (2 if paragraphs else 4)]
    start = int(sentences[0]) if len(sentences) else top + _USUAL_GAP
    if len(paragraphs) > 1:
        start = max(start, min(paragraphs[1], top + _SUMMARY_GAP))
    last = int(body[-1]) if len(body) else count
    anchors = [body[0] if headline is None else headline, *(paragraphs[:1] or text[-1:])]
    return Places(
        usual=Stretch(page, range(0) if byline is None else range(byline, byline + 1)),
        below=Stretch(page, range(top + (headline is not None), stop)),
        above=Stretch(page, range(top if headline is None else max(0, top - _ABOVE), top)),
        facts=Stretch(page, range(max(0, top - _FACT_TABLE), top)),
        end=Stretch(page, range(max(stop, last - _LAST_OF_TEXT), min(count, last + _AFTER))),
        gap=range(top, min(stop, start)),
        anchors=tuple(map(page.leaf.item, anchors)),
        is_own=landmarks.is_own,
        last_of_text=last,
    )


def is_own(page: Page, places: Places, block: int) -> bool:
    """Whether a block speaks of the article, and not of a comment, a picture or another story."""
    if block in places.usual.blocks or places.is_furniture(block):
        return block in places.usual.blocks
    if page.preformatted[block]:  # a sample of a log or a mail
        return False
    tree, boxes = page.tree, _boxes(page, places, block)
    if any(_IS_QUOTED[tree.tags[box]] for box in boxes) or _is_embedded(page, places, block, boxes):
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


def _is_embedded(page: Page, places: Places, block: int, boxes: list[int]) -> bool:
    """Whether a block lies in a post from a social network, which the text shows with its own author and date."""
    if block <= places.gap.start:
        return False
    if any(_EMBED_CLASS.search(page.classes[box].lower()) for box in boxes):
        return True
    small = [box for box in boxes[:_CLOSE_BOXES] if len(page.blocks_of(box)) <= _SMALL_BOX_BLOCKS]
    inside = range(small[-1], page.tree.end[small[-1]])[:_MAX_ELEMENTS] if small else ()
    return any(_SOCIAL_POST.search(href) for href in map(page.hrefs.get, inside) if href)


def _is_kicker(page: Page, places: Places, box: int) -> bool:
    """Whether a box is only a few lines right above the headline. Themes put the date there in an <aside>."""
    return bool(page.stop_block[box] == places.gap.start and len(page.blocks_of(box)) <= _KICKER_BLOCKS)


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
    return not is_comment and not any(page.links[page.blocks_of(box)[:_FACT_BOX_BLOCKS]].any() for box in boxes[:2])


def _boxes(page: Page, places: Places, block: int) -> list[int]:
    """The elements around a block that are not around the article too, from the inside out."""
    tree, element = page.tree, int(page.box[block])
    boxes: list[int] = []
    while element and len(boxes) < _MAX_BOXES:
        end = tree.end.item(element)
        if any(element <= anchor < end for anchor in places.anchors):
            break
        boxes.append(element)
        element = tree.parent.item(element)
    return boxes


def _is_teaser(page: Page, block: int, boxes: list[int]) -> bool:
    """Whether a block shares a small box with a link as long as a headline."""
    small = [blocks for box in boxes[:_CLOSE_BOXES] if len(blocks := page.blocks_of(box)) <= _SMALL_BOX_BLOCKS]
    for other in small[-1] if small else [block]:
        if page.links[other] != 1:
            continue
        share, digits = page.link_share[other], page.characters[other, Character.DIGIT]
        is_date = share == 1 and digits >= _DATE_DIGITS and page.length[other] < _DATE_LETTERS
        shortest = _HAN_HEADLINE_LETTERS if page.characters[other, Character.HAN] > _SOME_HAN else _HEADLINE_LETTERS
        is_long_link = page.length[other] * share > shortest
        if is_long_link and share > (_PARTLY_LINKED if other == block else _WHOLLY_LINKED) and not is_date:
            return True
    return False


@lru_cache(maxsize=2048)
def _names_apart(names: str) -> bool:
    return bool(_APART_CLASS.search(names.lower()))


def block_at(page: Page, element: int) -> int:
    """The block in which an element's text starts."""
    return int(page.last_piece.searchsorted(page.tree.opens[element]))


def line_of(page: Page, block: int) -> str:
    """A block's text with a tab between two elements' texts, which often touch."""
    first, last = page.first_piece.item(block), page.last_piece.item(block)
    if first == last:
        return page.texts[block]
    texts = [" ".join(piece.split()) for piece in page.pieces[first : last + 1] if piece]
    return "\t".join(filter(None, texts))


def text_of(page: Page, element: int) -> str:
    """The start of an element's text, with tabs as in `line_of`."""
    start = page.tree.opens.item(element)
    pieces = page.pieces[start : min(page.tree.closes.item(element), start + _MOST_PIECES)]
    texts = [" ".join(piece[:_MOST_PIECE_LETTERS].split()) for piece in pieces if piece]
    return "\t".join(filter(None, texts))[:_MOST_LETTERS]
