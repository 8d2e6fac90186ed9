"""A page's title, author, date, language and next page. What the page does not say is None, never a guess."""

from dataclasses import dataclass

import numpy as np

from mainblock.models.metadata.author import read_author
from mainblock.models.metadata.declared import Declared, read_declared
from mainblock.models.metadata.headline import find_headline
from mainblock.models.metadata.language import read_locale, sample_text
from mainblock.models.metadata.pager import read_next_page
from mainblock.models.metadata.places import Landmarks, find_places
from mainblock.models.metadata.poster import read_bylines
from mainblock.models.metadata.published import read_published
from mainblock.models.metadata.title import read_title
from mainblock.models.page.tree import Bools
from mainblock.models.page.walk import Page

__all__ = ["Declared", "Landmarks", "Metadata", "find_headline", "read_bylines", "read_declared", "read_metadata"]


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
        title=read_title(declared, page, landmarks.headline, is_site_known=landmarks.is_own is not None),
        author=read_author(declared, page, places),
        published=read_published(declared, page, places, locale),
        language=locale.partition("-")[0] or None,
        next_page=read_next_page(declared, page),
    )
