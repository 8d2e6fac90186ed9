"""Who wrote a forum post or a comment."""

from mainblock.models.metadata.dates import find_dates
from mainblock.models.metadata.markup import author_elements
from mainblock.models.metadata.names import after_label, is_other_word
from mainblock.models.metadata.places import Stretch, text_of
from mainblock.models.page.tree import TAG_CODES
from mainblock.models.words import phrases

_LINK = TAG_CODES["a"]


def read_poster(before: Stretch, after: Stretch) -> str | None:
    """A user's name may be any word, so it is taken as it stands, from the markup or else from its place."""
    page = before.page
    for stretch in (before, after):
        marked = author_elements(stretch, is_post=True)
        # Where a post names its editor too, microdata tells which is which.
        stated = [element for element in marked if page.tree.elements[element].get(b"itemprop") == "author"]
        marked = marked[marked.index(stated[0]) :] if stated else marked
        named = [(element, name) for element in marked if (name := _user_name(text_of(page, element)))]
        if named:
            inside = [(element, name) for element, name in named if element < page.tree.end[named[0][0]]]
            return next((name for element, name in inside if page.tree.tags[element] == _LINK), inside[:2][-1][1])
        for _, line in stretch.lines:
            if "edit" not in line.lower() and (name := _user_name(after_label(line) or "")):
                return name
    if any(next(find_dates(line), None) for stretch in (before, after) for _, line in stretch.lines):
        return next((_user_name(line) for _, line in before.lines[:1]), None)
    return None


def _user_name(text: str) -> str | None:
    # An avatar may be a single letter.
    text = next((piece for piece in (after_label(text) or text).split("\t") if len(piece) > 1), "")
    if date := next(find_dates(text), None):
        text = text[: date.start]
    words = text.partition(" | ")[0].strip(" :：@,-–—|·•»").split()
    while words and words[-1].lower() in phrases("after name"):
        words.pop()
    name = " ".join(words)
    has_shape = 1 < len(name) <= 40 and len(words) <= 4 and any(map(str.isalpha, name)) and ": " not in name
    return name if has_shape and not is_other_word(name) else None
