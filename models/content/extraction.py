"""Choosing a page's content: its blocks, its tables and its posts."""

from dataclasses import dataclass, replace

import numpy as np

from mainblock.models.content.asides import find_asides
from mainblock.models.content.block_model import BlockModel, score_blocks
from mainblock.models.content.choice import (
    choose_blocks,
    find_holes,
    find_next_story,
    find_stray_links,
    keep_once,
    settle_doubts,
    whole_tables,
)
from mainblock.models.content.comments import find_comments
from mainblock.models.content.posts import PostBlocks
from mainblock.models.content.threads import are_dated, find_thread, rescore_thread
from mainblock.models.features.blocks import Evidence
from mainblock.models.features.scores import score_words
from mainblock.models.page.tree import Bools, Floats
from mainblock.models.page.walk import Page
from mainblock.models.words.stock import is_empty_reply


@dataclass(frozen=True)
class Extraction:
    chance: Floats  # for each block, of being main content
    kept: Bools
    main: int | None  # the main block: the lowest element above all that was kept
    kind: str
    tables: list[int]
    posts: list[tuple[PostBlocks, str]]  # a thread's posts or an article's comments, each with its text


def extract_learned(page: Page, evidence: Evidence, model: BlockModel) -> Extraction:
    scores = score_words(evidence, model.words)
    wanted = ~find_asides(page, evidence)
    if scores.is_thread:
        thread = _extract_thread(page, evidence, score_blocks(evidence, scores, model) * wanted)
        if evidence.has_forum_url or are_dated(page, [post for post, _ in thread.posts]):
            return thread
        scores = replace(scores, forum=0, page=scores.page * (0, 1))
    chance = score_blocks(evidence, scores, model) * wanted
    chance[find_next_story(page, evidence, chance) :] = 0
    kept, posts = choose_blocks(evidence, chance), []
    if scores.commercial < 0.25:  # a shop's page has no one body
        kept = settle_doubts(page, evidence, chance, kept)
    kept |= find_holes(page, chance)
    kept &= ~find_stray_links(page, evidence, chance, kept)
    if comments := find_comments(page, evidence, kept):
        kept &= ~comments.region
        # On a page that looks somewhat like a forum, comments that far outweigh the body are the replies to it.
        if scores.forum > 0.25 and len(comments.posts) > 2 and page.length @ comments.spoken > 2 * (page.length @ kept):
            return _extract_thread(page, evidence, np.maximum(chance, 0.85 * comments.spoken))
        posts = [pair for pair in _with_texts(page, comments.posts, comments.spoken) if not is_empty_reply(pair[1])]
    return _complete(
        page, evidence, chance, whole_tables(page, evidence, chance, keep_once(page, evidence, kept)), posts
    )


def _extract_thread(page: Page, evidence: Evidence, chance: Floats) -> Extraction:
    alone, chance = chance, rescore_thread(page, evidence, chance)
    posts, kept = find_thread(page, evidence, chance, alone, choose_blocks(evidence, chance))
    spoken: list[tuple[PostBlocks, str]] = []
    for post, text in _with_texts(page, posts, kept):
        if is_empty_reply(text) and spoken:
            kept[post.body.start : post.body.stop] = False
        else:
            spoken.append((post, text))
    return _complete(page, evidence, chance, kept, spoken, is_thread=True)


def extract_by_climb(page: Page, evidence: Evidence) -> Extraction:
    """The paper's result: all under the climb's nodes, and the data tables."""
    return extract_given(page, evidence, evidence.climbed | evidence.in_table)


def extract_given(page: Page, evidence: Evidence, kept: Bools) -> Extraction:
    return _complete(page, evidence, kept.astype(np.float32), kept, [])


def _with_texts(page: Page, posts: list[PostBlocks], chosen: Bools) -> list[tuple[PostBlocks, str]]:
    return [(post, "\n".join(page.texts[block] for block in post.body if chosen[block])) for post in posts]


def _complete(
    page: Page,
    evidence: Evidence,
    chance: Floats,
    kept: Bools,
    posts: list[tuple[PostBlocks, str]],
    is_thread: bool = False,
) -> Extraction:
    blocks = np.flatnonzero(kept)
    if not len(blocks):
        return Extraction(chance, kept, None, "article", [], [])
    main = page.tree.common_ancestor(page.box[blocks].min(), page.box[blocks].max())
    tables = evidence.tables[page.sum_inside(~kept, evidence.tables) == 0]
    in_tables, total = page.sum_inside(page.length, tables).sum(), page.length @ kept
    is_table = in_tables > 0.5 * total and total - in_tables < 600
    return Extraction(
        chance, kept, main, "forum" if is_thread else "table" if is_table else "article", tables.tolist(), posts
    )
