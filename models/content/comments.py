"""Readers' comments under an article."""

from dataclasses import dataclass

import numpy as np

from mainblock.models.content.posts import PostBlocks, find_bodies, place_posts
from mainblock.models.features import running_sums
from mainblock.models.features.blocks import Evidence
from mainblock.models.page.characters import Character
from mainblock.models.page.tree import Bools
from mainblock.models.page.walk import IS_HEADING, Page

_COMMENT_WORDS = ("omment", "oment", "reply", "replies", "pinglun", "liuyan", "cmt", "cmmt", "yorum", "reacties")
_OTHER_WORDS = ("ommentary", "moment", "has-comment", "with-comment", "comments-open", "comments-closed")
_BODY_LETTERS = 400  # comments start after at least so much of the body, or after half of a shorter one


@dataclass(frozen=True)
class Comments:
    posts: list[PostBlocks]
    spoken: Bools  # the blocks of their text
    region: Bools  # with their names, dates and buttons


def find_comments(page: Page, evidence: Evidence, kept: Bools) -> Comments | None:
    if (region := _find_region(evidence, kept)) is None:
        return None
    layout, length = evidence.layout, page.length
    digits = page.characters[:, Character.DIGIT]
    # Comments are dated. Without that, what the block model kept is more likely a passage about comments.
    if (region & (digits > 0) & (length < 100) & ~kept).sum() < 2:
        region &= ~kept
    spoken = region & (page.link_share < 0.5) & ~IS_HEADING[page.tree.tags[page.box]] & (digits < 0.12 * length)
    spoken &= (np.bincount(layout.wording)[layout.wording] == 1) & ~evidence.hidden
    spoken &= (length > 60) | ((page.punctuation > 0) & (length > 12) & ~page.stock.any(axis=1))
    if not len(nodes := find_bodies(layout, length, spoken * 1.0)):
        return None
    if len(nodes) == 1:
        region &= ~kept
    bodies = [range(layout.first_block[node], layout.stop_block[node]) for node in nodes]
    alike = layout.path[layout.box]
    mean = np.bincount(alike, spoken * length) / np.bincount(alike, length).clip(1)
    spoken = region & (spoken | (mean[alike] > 0.6))
    return Comments(place_posts(layout, bodies, spoken), spoken, region)


def _find_region(evidence: Evidence, kept: Bools) -> Bools | None:
    """The blocks in elements that are named for comments."""
    layout = evidence.layout
    # A name on a single block, or on part of one, is that of a counter or of a comment in a piece of code.
    named = layout.find_named(_COMMENT_WORDS) & (layout.stop_block - layout.first_block > 1)
    if not named.any():
        return None
    before = running_sums(evidence.length * kept)
    named &= (before[layout.first_block] > min(0.5 * before[-1], _BODY_LETTERS)) & ~layout.find_named(_OTHER_WORDS)
    region = layout.blocks_in(named) & ~layout.blocks_in(layout.find_named(("aside ",)))
    return region if region.any() else None
