"""Features of a block's own text, and of what the page's title and description share with it."""

import numpy as np

from mainblock.models.features import Features
from mainblock.models.features.grams import BITS, Grams, hash_grams
from mainblock.models.features.sketch import Sketch
from mainblock.models.metadata import Declared
from mainblock.models.page.characters import Character
from mainblock.models.page.tree import Floats
from mainblock.models.page.walk import IS_HEADING, Page
from mainblock.models.words.stock import MARKS

_CHARACTER_NAMES = [kind.name.lower() for kind in Character]
_SAID_LETTERS, _BODY_LETTERS = 300, 30_000  # that are searched of a description or title, and of a declared body
_PHRASE_LETTERS, _SENTENCE_LETTERS = 30, 60
_OPENING_LETTERS, _ENDING_LETTERS = 24, 20
_ALL_LINKED = 0.95
# What a block's neighbours see of it.
NEIGHBOUR = ("length", "link_share", "ends_sentence", "heading", "digits", "stock", "repeated")


def add_text(features: Features, page: Page, sketch: Sketch, grams: Grams, declared: Declared) -> tuple[Floats, Floats]:
    """Adds the features of a block's own text. Returns those that its neighbours see, and if the description has it."""
    shares = page.characters.T / page.characters.sum(axis=1)
    structure, marks, ending, count = sketch.structure, sketch.marks, sketch.ending, len(page.texts)
    repeats = np.bincount(structure.wording)[structure.wording]
    description, body, title = (
        declared.description[:_SAID_LETTERS],
        declared.article_body[:_BODY_LETTERS],
        " ".join(declared.titles),
    )
    near = np.array(
        [
            np.log1p(page.length),
            page.link_share,
            ending == Character.STOP,
            IS_HEADING[page.tree.tags[page.box]],
            shares[Character.DIGIT],
            marks.any(axis=1),
            repeats > 1,
        ],
        np.float32,
    )
    features.add_group("", NEIGHBOUR, near)
    features.add_group("share.", _CHARACTER_NAMES, np.sqrt(shares))
    features.add_group("stock.", MARKS, marks.T)
    long = np.flatnonzero(page.length > _PHRASE_LETTERS)
    described, in_body, in_title = np.zeros((3, count))
    openings = [page.texts[block][:_OPENING_LETTERS] for block in long.tolist()]
    described[long] = [opening in description for opening in openings]
    in_title[long] = [opening in title for opening in openings]
    ends_cut = np.zeros(count, bool)
    ends_cut[long] = [
        "…" in end or "..." in end for end in [page.texts[block][-_ENDING_LETTERS:] for block in long.tolist()]
    ]
    if body:
        in_body[long] = [1 if opening in body else -1 for opening in openings]
    features.add(
        plain=np.log1p(page.plain),
        links=np.log1p(page.links),
        all_linked=page.link_share > _ALL_LINKED,
        punctuation=np.log1p(page.punctuation),
        ends_colon=ending == Character.COLON,
        ends_quote=ending == Character.QUOTE,
        ends_cut=ends_cut,
        like_title=_shared_grams(grams, title),
        repeats=np.log(repeats),
        is_repeat=structure.wording != np.arange(count),
        in_description=described,
        in_title=in_title,
        in_declared_body=in_body,
    )
    return near, described


def find_lead(prose: Floats, described: Floats, headline: int | None) -> int:
    """The block with which the body most likely starts: the first sentences after the headline, or the described."""
    start = 0 if headline is None else headline + 1
    following = prose[start:]
    is_described = (following > _PHRASE_LETTERS) & (described[start:] > 0)
    for found in (is_described, following > _SENTENCE_LETTERS, following > 0):
        if found.any():
            return start + int(found.argmax())
    return int(prose.argmax())


def _shared_grams(grams: Grams, text: str) -> Floats:
    """The share of each text's grams that this text has too."""
    present = np.zeros(1 << BITS, np.float32)
    present[hash_grams([text[:_SAID_LETTERS].lower()]).buckets] = 1
    shares: Floats = np.add.reduceat(present.take(grams.buckets), grams.starts) / grams.sizes
    return shares
