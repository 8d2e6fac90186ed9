"""A page's title, author, date, language and next page. What the page does not say is None, never a guess."""

from dataclasses import dataclass

import numpy as np

from mainblock.models.metadata.author import read_author
from mainblock.models.metadata.declared import Declared, read_declared
from mainblock.models.metadata.headline import find_headline
from mainblock.models.metadata.language import read_locale, sample_text
from mainblock.models.metadata.pager import read_next_page
from mainblock.models.metadata.places import Landmarks, Stretch, find_places
from mainblock.models.metadata.poster import read_poster
from mainblock.models.metadata.published import read_posted, read_published
from mainblock.models.metadata.title import read_title
from mainblock.models.page.tree import Bools
from mainblock.models.page.walk import Page

__all__ = ["Declared", "Landmarks", "Metadata", "find_headline", "read_byline", "read_declared", "read_metadata"]


@dataclass(frozen=True)
class Metadata:
    title: str | None
    author: str | None
    published: str | None
    language: str | None
    next_page: str | None


def read_metadata(declared: Declared, page: Page, kept: Bools, landmarks: Landmarks) -> Metadata:
    """`kept` marks the blocks of the main text."""
    body = np.flatnonzero(kept)
    places = find_places(page, landmarks, body)
    locale = read_locale(declared.locales, sample_text(page, body))
    return Metadata(
        title=read_title(declared, page, landmarks.headline),
        author=read_author(declared, page, places),
        published=read_published(declared, page, places, locale),
        language=locale.partition("-")[0] or None,
        next_page=read_next_page(declared, page),
    )


def read_byline(page: Page, start_block: int, stop_block: int, body: range) -> tuple[str | None, str | None]:
    """The author and date of the post or comment that spans these blocks, of which `body` is its text."""
    before, after = Stretch(page, range(start_block, body.start)), Stretch(page, range(body.stop, stop_block))
    return read_poster(before, after), read_posted(before, after)
