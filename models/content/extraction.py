"""A page's content, once its blocks are chosen: its main block, its tables and its posts."""

from dataclasses import dataclass

import numpy as np

from mainblock.models.content.choice import Choice
from mainblock.models.content.posts import PostBlocks
from mainblock.models.features.sketch import Sketch
from mainblock.models.metadata import Landmarks
from mainblock.models.page.tree import Bools, Floats
from mainblock.models.page.walk import Page
from mainblock.models.words.stock import is_empty_reply

_NOTE_LETTERS = 600  # a page that is mostly tables, with less text than this beside them, is of the kind "table"


@dataclass(frozen=True)
class Extraction:
    chance: Floats  # for each block, of being main content
    kept: Bools
    main: int | None  # the main block: the lowest element above all that was kept
    kind: str
    tables: list[int]
    landmarks: Landmarks
    posts: list[tuple[PostBlocks, str]]  # a thread's posts or an article's comments, each with its text


def extract_chosen(page: Page, sketch: Sketch, choice: Choice, landmarks: Landmarks) -> Extraction:
    kept, posts = _read_posts(page, choice)
    blocks = np.flatnonzero(kept)
    if not len(blocks):
        return Extraction(choice.chance, kept, None, "article", [], landmarks, [])
    main = page.tree.common_ancestor(int(page.box[blocks].min()), int(page.box[blocks].max()))
    tables = sketch.tables[page.sum_inside(~kept, sketch.tables) == 0] if len(sketch.tables) else sketch.tables
    in_tables = page.sum_inside(page.length, tables).sum() if len(tables) else 0
    beside = page.length @ kept - in_tables
    kind = "forum" if choice.is_thread else "table" if beside < min(in_tables, _NOTE_LETTERS) else "article"
    return Extraction(choice.chance, kept, main, kind, tables.tolist(), landmarks, posts)


def _read_posts(page: Page, choice: Choice) -> tuple[Bools, list[tuple[PostBlocks, str]]]:
    """The kept blocks and the posts, both without the replies that say nothing."""
    kept, posts = choice.kept.copy(), list[tuple[PostBlocks, str]]()
    for post in choice.posts:
        text = "\n".join(page.texts[block] for block in post.body if choice.spoken[block])
        opens_thread = choice.is_thread and not posts
        if opens_thread or not is_empty_reply(text):
            posts.append((post, text))
        elif choice.is_thread:
            kept[post.body.start : post.body.stop] = False
    return kept, posts
