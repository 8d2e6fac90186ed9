"""Who wrote a page."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mainblock.models.metadata.dates import find_dates
from mainblock.models.metadata.declared import Declared
from mainblock.models.metadata.markup import author_elements, marks_author
from mainblock.models.metadata.names import (
    after_label,
    is_known_person,
    is_person,
    read_declared_names,
    read_names,
    read_reporters,
    read_source,
)
from mainblock.models.metadata.places import Places, Stretch, block_at, is_own, text_of
from mainblock.models.metadata.published import is_sentence
from mainblock.models.page.walk import IS_HEADING, Page
from mainblock.models.words import phrases

_LABELLED_BLOCKS, _BARE_BLOCKS, _BARE_BLOCKS_ABOVE = 5, 4, 2  # how far from the headline each kind of name counts
_REPORTER_BLOCKS, _REPORTER_LETTERS = 8, 60
_LABEL_WORDS = 3
_NAMES_LETTERS = 80  # of a line of names under its label
_BARE_WORDS, _BARE_PARTS = 4, 4  # a line with a bare name has fewer words in lower case, and has it in its first parts
_LIST_OF_NAMES = 4  # so many lines of names are the text itself
_PARTS = re.compile(r"[\t|•·/]")


class Named(NamedTuple):
    block: int
    element: int
    names: list[str]


def read_author(declared: Declared, page: Page, places: Places) -> str | None:
    """Several names are parted by semicolons. The site itself or a credited source stands only if nobody else does."""
    # One person may write every page of a site, so a line that is repeated still names the author.
    places = places._replace(is_own=None, usual=_with_neighbours(places.usual, places))
    fallback = ""
    for names in _candidates(declared, page, places):
        if any(not declared.site.is_called(name) and name.lower() not in phrases("account") for name in names):
            return "; ".join(names)
        fallback = fallback or "; ".join(names)
    sources = (read_source(line) for stretch in places.stretches for _, line in stretch.lines)
    return next((names[0] for names in sources if names), fallback or None)


def _with_neighbours(usual: Stretch, places: Places) -> Stretch:
    """The author stands on the line where the site has its dates, or next to it."""
    if not usual.blocks or usual.blocks.start in places.gap:
        return usual
    stop = min(usual.blocks.stop + 1, len(usual.page.texts))
    return Stretch(usual.page, range(max(0, usual.blocks.start - 1), stop))


def _candidates(declared: Declared, page: Page, places: Places) -> Iterator[list[str]]:
    def own(found: Iterable[Named]) -> Iterator[list[str]]:
        return (names for block, _, names in found if is_own(page, places, block))

    stated = [names for value in declared.authors if (names := read_declared_names(value))]
    # The declared author is often whoever's account posted the page, or just the first of several.
    for names in own(_labelled(places.below.opening(_LABELLED_BLOCKS))):
        new = [name for name in names if not stated or name.lower() not in map(str.lower, stated[0])]
        if not stated or any(map(is_known_person, new)):
            yield names
        break
    yield from stated
    # If the declared author was only the site, a person may still take its place, but no lesser claim.
    for stretch in places.stretches:
        for names in own(sorted([*_labelled(stretch), *_marked(stretch)], key=lambda named: named.block)):
            if not stated or is_person(names[0]):
                yield names
    for block in places.below.blocks[:_REPORTER_BLOCKS]:
        yield read_reporters(page.texts[block][:_REPORTER_LETTERS])
    bare = list(_bare(places.below.opening(_BARE_BLOCKS)))
    if bare and not _is_list_of_names(places.below.opening(_BARE_BLOCKS + _LIST_OF_NAMES)):
        yield from own(bare)
    yield from own(_bare(Stretch(page, places.above.blocks[-_BARE_BLOCKS_ABOVE:])))


def _labelled(stretch: Stretch) -> Iterator[Named]:
    """Names after a label such as "By"."""
    page = stretch.page
    for block, line in stretch.lines:
        if (rest := after_label(line + "\t")) is not None:
            if not rest.strip() and block + 1 < len(page.texts) and page.length[block + 1] < _NAMES_LETTERS:
                rest = page.texts[block + 1]
            # "By car" and "Von Berlin" are no bylines, but a link or a colon sets a user's name apart.
            label = line[: -len(rest.rstrip()) or None].rstrip(" ")
            has_markup = label.endswith("\t") and not _is_in_sentence(label, line)
            is_set_apart = has_markup or label.endswith((":", "：", "/"))
            names = read_names(rest)
            if names and (is_set_apart or is_person(names[0]) or _is_byline(page, block, names[0])):
                yield Named(block, int(page.leaf[block]), names)


def _is_in_sentence(label: str, line: str) -> bool:
    """A sentence may have markup after its "by" too. A byline opens with its label, or has a date."""
    return len(label.split()) > _LABEL_WORDS and is_sentence(line) and next(find_dates(line), None) is None


def _is_byline(page: Page, block: int, name: str) -> bool:
    is_dated = next(find_dates(page.texts[block]), None) is not None
    return is_dated or name.lower() in phrases("given name") or marks_author(page.classes[page.leaf[block]])


def _marked(stretch: Stretch) -> Iterator[Named]:
    """Names in the innermost elements that markup calls an author's. Those side by side are co-authors."""
    page = stretch.page
    found: list[Named] = []
    for element in author_elements(stretch, is_post=False):
        if names := read_names(text_of(page, element)):
            if found and element < page.tree.end[found[-1].element]:
                if len(found[-1].names) > 1 or found[-1].names[0].startswith(names[0]):
                    continue
                found.pop()
            found.append(Named(block_at(page, element), element, names))
    for at, (block, element, names) in enumerate(found):
        others = [name for other in found[at + 1 :] if other.block == block for name in other.names if is_person(name)]
        yield Named(block, element, list(dict.fromkeys(names + others)))


def _is_list_of_names(stretch: Stretch) -> bool:
    return len({named.block for named in _bare(stretch)}) >= _LIST_OF_NAMES


def _bare(stretch: Stretch) -> Iterator[Named]:
    """A person's name that stands alone by the headline, or with a date."""
    page = stretch.page
    for block, line in stretch.lines:
        if not IS_HEADING[page.tree.tags[page.box[block]]] and sum(map(str.islower, line.split())) < _BARE_WORDS:
            for part in _PARTS.split(line)[:_BARE_PARTS]:
                has_given_name = part.strip().partition(" ")[0].lower() in phrases("given name")
                if has_given_name and (names := read_names(part)) and is_known_person(names[0]):
                    yield Named(block, int(page.leaf[block]), names)
