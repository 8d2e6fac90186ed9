"""Holding a page against its site's template: whether it fits a layout, and what that layout says of it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mainblock.models.features.structure import Structure
from mainblock.models.page.tree import Bools, Floats, Ints
from mainblock.models.site.keys import address_keys, line_keys, name_keys, path_keys
from mainblock.models.site.template import PAGE_FIGURES, PATH_FIGURES, Layout, Template

REPEATED = 0.3  # a line that this share of a site's topic pages have is not the page's own
MAIN_HOLDS = 0.8  # of the sure text
USUAL = 0.5  # the share of pages on which a path must have been the headline's or the byline's
_ROW = {name: row for row, name in enumerate(PATH_FIGURES)}
_BODY_CHANCE = 0.6  # inside a path that is mostly content, a page may have markup of its own
_FIT_TEXT, _FIT_BLOCKS = 0.7, 0.6  # the shares of a page's own text, and of all its blocks, that must be explained
_BODY_DEPTH = 1
_NEIGHBOUR_SHARPNESS = 20


@dataclass(frozen=True)
class Shape:
    """A page as it is compared with others."""

    structure: Structure
    length: Floats
    link_share: Floats
    names: Ints
    lines: Ints
    openings: Ints
    addresses: Ints


def read_shape(url: str | None, structure: Structure, texts: list[str], length: Floats, link_share: Floats) -> Shape:
    lines, openings = line_keys(texts, link_share)
    return Shape(structure, length, link_share, name_keys(structure), lines, openings, address_keys(url))


@dataclass(frozen=True)
class Fit:
    layout: Layout
    shape: Shape
    # For each node
    columns: Ints  # its path's place in the layout, or -1
    known: Ints  # itself if the layout has its path, or else its closest ancestor that is known
    steps: Ints  # the key of its last two steps
    # For each block
    repeated: Floats  # the share of the site's topic pages that have its line

    @cached_property
    def figures(self) -> Floats:
        """PATH_FIGURES, with a column for each node. An unknown node has those of its known ancestor."""
        return self.layout.paths.values.take(self.columns[self.known], axis=1)

    def figure(self, name: str) -> Floats:
        row: Floats = self.figures[_ROW[name]]
        return row

    @cached_property
    def is_own(self) -> Bools:
        return self.repeated < REPEATED

    @cached_property
    def likeness(self) -> Floats:
        """How much of their paths this page and each page of the sample have in common, from 0 to 1."""
        own = np.zeros(len(self.layout.presence) + 1, np.float32)
        own[self.columns] = 1
        common = own[:-1] @ self.layout.presence
        likeness: Floats = common / (own[:-1].sum() + self.layout.paths_a_page - common)
        return likeness

    @cached_property
    def neighbours(self) -> dict[str, float]:
        """PAGE_FIGURES, as the mean over the sample's pages that are most like this one."""
        weights = np.exp(_NEIGHBOUR_SHARPNESS * (self.likeness - self.likeness.max()))
        of_topics = weights * self.layout.pages[0]
        means = [of_topics.sum() / weights.sum(), *(self.layout.pages[1:] @ of_topics / of_topics.sum())]
        return dict(zip(PAGE_FIGURES, map(float, means), strict=True))

    def usual_blocks(self, role: str) -> list[int]:
        """The blocks at paths where the site usually has its "headline" or its "byline", the likeliest first."""
        structure = self.shape.structure
        votes = self.layout.paths.values[_ROW[role]].take(self.columns)
        votes = np.maximum(votes[structure.box], votes[structure.leaf])
        usual = np.flatnonzero(votes >= USUAL)
        return sorted(usual.tolist(), key=votes.item, reverse=True)

    def explains_page(self) -> bool:
        structure, length = self.shape.structure, self.shape.length
        is_body = (self.figure("holds") > MAIN_HOLDS) & (self.figure("chance") > _BODY_CHANCE)
        is_body &= (self.columns >= 0) & (structure.depth > _BODY_DEPTH)
        explained = (self.columns[structure.box] >= 0) | structure.blocks_in(is_body)
        own = length * self.is_own * (1.1 - self.shape.link_share)
        return bool(own @ explained >= _FIT_TEXT * own.sum() and explained.mean() >= _FIT_BLOCKS)


def hold_against(layout: Layout, shape: Shape) -> Fit:
    paths, steps = path_keys(shape.structure, shape.names, layout.shared_names)
    columns = layout.paths.find(paths)
    return Fit(layout, shape, columns, shape.structure.nearest(columns >= 0), steps, layout.lines.read(shape.lines))


def find_fit(template: Template, shape: Shape) -> Fit | None:
    return next((fit for layout in template if (fit := hold_against(layout, shape)).explains_page()), None)
