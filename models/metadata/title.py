"""A page's title: its headline, or else the title that it declares, without the site's name."""

from dataclasses import replace
from itertools import filterfalse

from mainblock.models.metadata.declared import Declared
from mainblock.models.metadata.headline import heading_lines
from mainblock.models.metadata.site import words_of
from mainblock.models.page.walk import IS_HEADING, Page

_MOST_PIECES = 20
_LEAST_SHARE = 1 / 3  # of a heading's text, for a part of it to be the title


def without_names(declared: Declared, site_names: list[str]) -> Declared:
    """What the page declares, read again with the names that the site's other pages have in their titles."""
    site = declared.site.also_called(site_names)
    return replace(declared, site=site, bare_titles=site.bare_titles(declared.titles))


def read_title(declared: Declared, page: Page, headline: int | None, is_site_known: bool) -> str | None:
    if headline is None and is_site_known and declared.bare_titles:
        # The site's names are known, so any other part of the title is the page's own.
        titles = map(declared.site.cut_name, declared.titles)
        return next(filterfalse(declared.site.is_called, titles), declared.bare_titles[0])
    if headline is None:
        return next(iter(declared.bare_titles or declared.titles), None)
    box = page.box[headline]
    heading = next((one for one in (box, page.tree.parent[box]) if IS_HEADING[page.tree.tags[one]]), box)
    lines = heading_lines(page, headline, heading)
    shown = " ".join(lines)
    if shown not in declared.bare_titles:
        pieces = page.pieces[page.first_piece[headline] : page.last_piece[headline] + 1]
        shown = _declared_part(declared, shown, [*pieces[:_MOST_PIECES], *lines])
    without_anchor = shown.removesuffix("¶").removesuffix(" #")
    return declared.site.cut_name(" ".join(without_anchor.split()))


def _declared_part(declared: Declared, shown: str, parts: list[str]) -> str:
    """A heading may also hold a kicker, a date or a counter, each in an element of its own. These are left out."""
    long_parts = [part for part in parts if len(part.strip()) > _LEAST_SHARE * len(shown)]
    if all(part.strip() == shown for part in long_parts):
        return shown
    by_words = {tuple(words_of(part)): part for part in long_parts}
    matching = (by_words.get(tuple(words_of(title))) for title in declared.bare_titles)
    return next(filter(None, matching), shown)
