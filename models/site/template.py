"""A site's template: the layouts that have been learned of it, and how they are stored."""

import hashlib
import io
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from mainblock.models.errors import ModelError
from mainblock.models.page.tree import Floats, Ints
from mainblock.models.site.keys import Lookup

FORMAT = 1
MOST_LAYOUTS = 24  # beyond these, the oldest is forgotten

# What a layout knows of each path: means over the sample's topic pages that have it.
PATH_FIGURES = (
    "pages",  # the share of all the sample's pages that have it
    "topic_pages",  # the share of its topic pages
    "chance",  # of the text inside it
    "own",  # the share of that text which is the page's own, and not repeated across the site
    "link_share",
    "covers",  # the share of the page's sure text that lies in nodes with this path
    "holds",  # and that in the largest one of them
    "covers_own",  # the share of the page's own plain text
    "nodes",  # the logarithm of how many a page has
    "length",  # and of each one's length
    "direct_chance",  # of the blocks whose box or leaf it is
    "direct_own",
    "doubt",  # how far the chances of those blocks lie from their mean
    "before_body",  # how often it starts before all the sure text
    "after_body",
    "headline",  # how often its first block is the headline
    "byline",  # or has the date
)
# What it knows of each page of the sample.
PAGE_FIGURES = ("topic", "forum", "commercial", "body_length")


@dataclass(frozen=True)
class Layout:
    """What one sample of pages showed. Their paths tell its kinds of page apart, so it may describe several."""

    shared_names: Ints  # the keys of the classes and ids that recur
    paths: Lookup  # PATH_FIGURES
    steps: Lookup  # PATH_FIGURES, by a path's last two steps
    lines: Lookup  # the share of topic pages that have the line
    openings: Lookup  # or a line that opens like it
    addresses: Lookup  # for each form of URL: the number of pages, and of topic pages
    presence: Floats  # a row for each path, with 1 for the pages that have it
    pages: Floats  # a row for each of PAGE_FIGURES
    site_names: list[str]
    keep: list[str]  # CSS selectors of the main block
    drop: list[str]  # and of what is left out inside it

    @cached_property
    def id(self) -> str:
        return hashlib.sha256(self.paths.keys.tobytes() + self.paths.values.tobytes()).hexdigest()[:16]

    @cached_property
    def paths_a_page(self) -> Floats:
        counts: Floats = self.presence.sum(axis=0)
        return counts


Template = tuple[Layout, ...]
"""Layouts are only added, and a page takes the first that it fits. So learning more changes no page that fitted."""


def write_template(template: Template) -> bytes:
    arrays: dict[str, Any] = {"format": FORMAT, "layouts": len(template)}
    for number, layout in enumerate(template):
        for field in fields(Layout):
            value, name = getattr(layout, field.name), f"{number}.{field.name}"
            parts = {".keys": value.keys, ".values": value.values} if field.type is Lookup else {"": value}
            arrays |= {name + part: array for part, array in parts.items()}
    np.savez_compressed(file := io.BytesIO(), **arrays)
    return file.getvalue()


@lru_cache(maxsize=64)
def read_template(data: bytes) -> Template:
    with np.load(io.BytesIO(data)) as stored:
        if (version := int(stored["format"])) != FORMAT:
            raise ModelError(f"a site's template has format {version}, and this version of mainblock reads {FORMAT}")

        def read(name: str, kind: object) -> Any:
            if kind is Lookup:
                return Lookup(stored[f"{name}.keys"], stored[f"{name}.values"])
            return stored[name].tolist() if kind == list[str] else stored[name]

        return tuple(
            Layout(*(read(f"{number}.{field.name}", field.type) for field in fields(Layout)))
            for number in range(int(stored["layouts"]))
        )
