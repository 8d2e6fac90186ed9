"""Choosing a page's content: its blocks, its tables and its posts."""

from dataclasses import dataclass

import numpy as np

from models.block_model import BlockModel, score_blocks
from models.comments import find_comments
from models.features.blocks import Evidence
from models.features.scores import score_words
from models.page import Page
from models.posts import PostBlocks
from models.threads import find_thread, rescore_thread
from models.tree import Bools, Floats
from models.words import is_empty_reply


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
    chance = score_blocks(evidence, scores, model)
    if scores.is_thread:
        return _extract_thread(page, evidence, chance)
    kept, posts = choose_blocks(evidence, chance), []
    if comments := find_comments(page, evidence, kept):
        kept &= ~comments.region
        # On a page that looks somewhat like a forum, comments that far outweigh the body are the replies to it.
        if scores.forum > 0.25 and len(comments.posts) > 2 and page.length @ comments.spoken > 2 * (page.length @ kept):
            return _extract_thread(page, evidence, np.maximum(chance, 0.85 * comments.spoken))
        posts = [pair for pair in _with_texts(page, comments.posts, comments.spoken) if not is_empty_reply(pair[1])]
    return _complete(page, evidence, chance, _whole_tables(page, evidence, chance, _once(page, evidence, kept)), posts)


def _extract_thread(page: Page, evidence: Evidence, chance: Floats) -> Extraction:
    chance = rescore_thread(page, evidence, chance)
    posts, kept = find_thread(evidence, chance, choose_blocks(evidence, chance))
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


def choose_blocks(evidence: Evidence, chance: Floats) -> Bools:
    """The likeliest blocks, as many as give the best expected F1. So a doubtful page still yields its best part."""
    order = np.argsort(-chance, kind="stable")
    gains = (chance * evidence.length)[order].cumsum()
    expected = gains / (evidence.length[order].cumsum() + gains[-1])
    return (chance >= min(0.5, chance[order[expected.argmax()]])) & (chance > 0)


def _once(page: Page, evidence: Evidence, kept: Bools) -> Bools:
    """A passage that the page holds twice, for two screen sizes or as a pull quote, is kept once."""
    passages = np.flatnonzero(kept & (page.length > 80) & ~page.preformatted & ~evidence.in_table)
    passages = passages[np.argsort(evidence.hidden[passages], kind="stable")]
    once = kept.copy()
    once[passages] = False
    once[passages[np.unique(evidence.layout.wording[passages], return_index=True)[1]]] = True
    return once


def _whole_tables(page: Page, evidence: Evidence, chance: Floats, kept: Bools) -> Bools:
    """A data table is kept or left as a whole."""
    whole = kept.copy()
    for table in evidence.tables.tolist():
        cells = slice(page.first_block[table], page.stop_block[table])
        if page.length[cells] @ np.maximum(chance[cells], kept[cells] * 0.5) > 0.35 * page.length[cells].sum():
            whole[cells] = True
    return whole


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
