"""Who wrote each post of a thread, or each comment, and when."""

from functools import lru_cache

from mainblock.models.metadata.dates import find_dates
from mainblock.models.metadata.markup import author_elements
from mainblock.models.metadata.names import WEEKDAY_AT_END, after_label, is_other_word
from mainblock.models.metadata.places import Stretch, text_of
from mainblock.models.metadata.published import read_posted
from mainblock.models.page.tree import TAG_CODES
from mainblock.models.page.walk import Page
from mainblock.models.words import phrases

_LINK = TAG_CODES["a"]
_CARD_BLOCKS = 12  # from a user's name to the text
_HEAD_BLOCKS = 3  # that are searched above a post for its date
_MOST_LETTERS, _MOST_WORDS = 40, 4  # of a user's name

Byline = tuple[str | None, str | None]


def read_bylines(page: Page, posts: list[tuple[range, range]]) -> list[Byline]:
    """The author and the date of each post. A post is given as all of its blocks, and those of its text."""
    bylines: list[Byline] = []
    has_heads, previous_stop = True, 0
    for span, body in posts:
        # No other post bounds a lone one, so its blocks may reach up to the site's menu.
        start = max(span.start, body.start - _CARD_BLOCKS) if len(posts) == 1 else span.start
        before, after = Stretch(page, range(start, body.start)), Stretch(page, range(body.stop, span.stop))
        published = read_posted(before, after)
        # A forum laid out as a table may give the name and the date a row of their own, above the post's row.
        # If its first post has no such row, a date between two posts may be the earlier one's.
        if has_heads and not published and start == span.start:
            start, published = _read_head(page, range(max(previous_stop, span.start - _HEAD_BLOCKS), span.start), body)
            before = Stretch(page, range(start, body.start))
            has_heads = bool(published or bylines)
        bylines.append((_read_poster(before, after), published))
        previous_stop = span.stop
    return bylines


def _read_head(page: Page, above: range, body: range) -> tuple[int, str | None]:
    """Where the row with a post's date starts, and that date. Without one, the post starts after `above`."""
    tree, nothing = page.tree, Stretch(page, range(0))
    for block in reversed(above):
        if published := read_posted(Stretch(page, range(block, block + 1)), nothing):
            shared = tree.common_ancestor(page.box[block - 1], page.box[block]) if block > above.start else 0
            is_one_row = page.stop_block[shared] <= body.start
            return (block - 1 if is_one_row else block), published
    return above.stop, None


def _read_poster(before: Stretch, after: Stretch) -> str | None:
    """A user's name may be any word, so it is taken as it stands, from the markup or else from its place."""
    page = before.page
    for stretch in (before, after):
        marked = author_elements(stretch, is_post=True)
        # Where a post names its editor too, microdata tells which is which.
        stated = [element for element in marked if page.tree.elements[element].get(b"itemprop") == "author"]
        marked = marked[marked.index(stated[0]) :] if stated else marked
        if name := _first_marked_name(page, marked):
            return name
        for _, line in stretch.lines:
            if "edit" not in line.lower() and (name := _user_name(after_label(line) or "")):
                return name
    if any(next(find_dates(line), None) for stretch in (before, after) for _, line in stretch.lines):
        return next((_user_name(line) for _, line in before.lines[:1]), None)
    return None


def _first_marked_name(page: Page, marked: list[int]) -> str | None:
    """The first element with a name may be a whole card. Then a link in it is surer, or else its first marked part."""
    names: list[str] = []
    card_end = len(page.classes)
    for element in marked:
        if element >= card_end:
            break
        if name := _user_name(text_of(page, element)):
            if page.tree.tags[element] == _LINK:
                return name
            card_end = card_end if names else page.tree.end[element]
            names.append(name)
    return names[:2][-1] if names else None


@lru_cache(maxsize=256)  # A thread's users write several posts each.
def _user_name(text: str) -> str | None:
    # An avatar may be a single letter.
    text = next((piece for piece in (after_label(text) or text).split("\t") if len(piece) > 1), "")
    if date := next(find_dates(text), None):
        text = WEEKDAY_AT_END.sub("", text[: date.start])
    words = text.partition(" | ")[0].strip(" :：@,-–—|·•»").split()
    while words and words[-1].lower() in phrases("after name"):
        words.pop()
    name = " ".join(words)
    has_size = 1 < len(name) <= _MOST_LETTERS and len(words) <= _MOST_WORDS
    has_shape = has_size and any(map(str.isalpha, name)) and ": " not in name
    return name if has_shape and not is_other_word(name) else None
