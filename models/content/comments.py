"""Readers' comments under an article."""

from dataclasses import dataclass

import numpy as np

from mainblock.models.content.posts import PostBlocks, find_bodies, place_posts
from mainblock.models.features import running_sums
from mainblock.models.features.sketch import Sketch
from mainblock.models.page.tree import Bools

_COMMENT_WORDS = ("omment", "oment", "reply", "replies", "pinglun", "liuyan", "cmt", "cmmt", "yorum", "reacties")
# No passage about comments is called one of these.
_BLOG_WORDS = ("commentlist", "comments-area")
_SURE_WORDS = (*_BLOG_WORDS, "comment-list", "comment-body", "comment-content", "comment-text")
_OTHER_WORDS = ("ommentary", "moment", "has-comment", "with-comment", "comments-open", "comments-closed")
_BODY_LETTERS = 400  # comments start after at least so much of the body, or after half of a shorter one
_DATE_LETTERS = 100
_SENTENCE_LETTERS, _REMARK_LETTERS = 60, 12
_MOST_DIGITS = 0.12  # of a line that someone wrote; a line with more is a date or a counter
_SPOKEN_LOOK = 0.6


@dataclass(frozen=True)
class Comments:
    posts: list[PostBlocks]
    spoken: Bools  # the blocks of their text
    region: Bools  # with their names, dates and buttons
    are_a_blogs: bool  # by their names; many forums too call their replies comments


def find_comments(sketch: Sketch, kept: Bools) -> Comments | None:
    if (region := _find_region(sketch, kept)) is None:
        return None
    structure, length = sketch.structure, sketch.length
    # Comments are dated. Without that, what the block model kept is more likely a passage about comments.
    is_date = (sketch.digits > 0) & (length < _DATE_LETTERS)
    is_sure = structure.blocks_in(structure.find_named(_SURE_WORDS))
    if (region & is_date & ~kept).sum() < 2:
        region &= ~kept | is_sure
    spoken = region & _reads_as_speech(sketch)
    if not len(nodes := find_bodies(structure, length, spoken * 1.0)):
        return None
    if len(nodes) == 1:
        region &= ~kept | is_sure
    bodies = [range(structure.first_block[node], structure.stop_block[node]) for node in nodes]
    alike = structure.alike
    mean = np.bincount(alike, spoken * length) / np.bincount(alike, length).clip(1)
    spoken = region & (spoken | (mean[alike] > _SPOKEN_LOOK))
    return Comments(
        place_posts(structure, bodies, spoken), spoken, region, bool(structure.find_named(_BLOG_WORDS).any())
    )


def _reads_as_speech(sketch: Sketch) -> Bools:
    length, wording = sketch.length, sketch.structure.wording
    is_plain = (sketch.link_share < 0.5) & ~sketch.is_heading & (sketch.digits < _MOST_DIGITS * length)
    is_unique = np.bincount(wording)[wording] == 1
    is_remark = (sketch.punctuation > 0) & (length > _REMARK_LETTERS) & ~sketch.marks.any(axis=1)
    speech: Bools = is_plain & is_unique & ~sketch.hidden & ((length > _SENTENCE_LETTERS) | is_remark)
    return speech


def _find_region(sketch: Sketch, kept: Bools) -> Bools | None:
    """The blocks in elements that are named for comments."""
    structure = sketch.structure
    # A name on a single block, or on part of one, is that of a counter or of a comment in a piece of code.
    named = structure.find_named(_COMMENT_WORDS) & (structure.stop_block - structure.first_block > 1)
    if not named.any():
        return None
    before = running_sums(sketch.length * kept)
    least = np.where(structure.find_named(_SURE_WORDS), 0, min(before[-1] / 2, _BODY_LETTERS))
    named &= before[structure.first_block] > least
    named &= ~structure.find_named(_OTHER_WORDS)
    region = structure.blocks_in(named) & ~structure.blocks_in(structure.find_named(("aside ",)))
    return region if region.any() else None
