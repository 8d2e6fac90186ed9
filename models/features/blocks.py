"""What can be measured of each block without any model: its text, its tags, its neighbours and its containers."""

from dataclasses import dataclass

import numpy as np

from models.characters import KINDS, Character, code_points
from models.climb import climb, find_containers
from models.features import Features, running_sums, shifted, signed_log
from models.features.grams import Grams, hash_grams
from models.features.layout import LEVELS, Layout, read_layout
from models.metadata import Declared, find_headline
from models.page import IS_HEADING, Page
from models.tables import find_data_tables
from models.tree import TAG_CODES, Bools, Floats, Ints, tag_set
from models.words import MARKS

_BOXES = ("p", "div", "li", "h1", "h2", "h3 h4 h5 h6", "td", "th", "pre", "dt dd", "blockquote")
_LEAVES = ("a", "span", "b strong", "i em", "time", "button label", "small cite", "font", "code")
_ANCESTORS = (
    "nav", "header", "footer", "aside", "form", "article", "main", "li", "table", "figure", "figcaption",
    "blockquote", "noscript", "button label", "details", "dialog",
)  # fmt: skip
_IS_BOX, _IS_LEAF, _IS_ANCESTOR = (np.array(list(map(tag_set, tags))) for tags in (_BOXES, _LEAVES, _ANCESTORS))
_CHARACTER_NAMES = [kind.name.lower() for kind in Character]
_IS_CONTROL = tag_set("input button label")
_NEIGHBOUR = ("length", "link_share", "ends_sentence", "heading", "digits", "stock", "repeated")
_CONTAINER = (
    "length", "prose_share", "link_share", "punctuation", "digits", "headings", "stock", "repeated", "blocks",
    "direct_prose", "twins", "has_headline", "images", "controls", "block_share", "position",
)  # fmt: skip
_WINDOW = ("plain", "link_share", "prose")


@dataclass(frozen=True)
class Evidence:
    """All that the learned models see of a page."""

    layout: Layout
    features: Features
    length: Floats
    link_share: Floats
    prose: Floats  # the length of plain text that reads as sentences
    marks: Floats  # a column for each list of stock phrases
    hidden: Bools
    headline: int | None
    tables: Ints
    in_table: Bools
    climbed: Bools
    address: Grams  # the URL, and then what the page says it is


def gather_evidence(page: Page, declared: Declared) -> Evidence:
    """The page must have at least one block."""
    layout = read_layout(page)
    tree, count = page.tree, len(page.texts)
    marks, headline, tables = page.stock, find_headline(declared, page), find_data_tables(page)
    prose = page.plain * np.minimum(1, page.punctuation / 2) * np.minimum(1, page.length / 80) * (1 - marks[:, 0])
    in_table, climbed = _blocks_in(page, tables), _blocks_in(page, climb(page, find_containers(page)))
    hidden = tree.within(page.hidden)[page.leaf]

    features = Features(count)
    near = _add_text(features, page, layout, marks, declared)
    features.add_group("box.", _BOXES, _IS_BOX[:, tree.tags[page.box]])
    features.add_group("leaf.", _LEAVES, _IS_LEAF[:, tree.tags[page.leaf]])
    inside = np.maximum.accumulate(_IS_ANCESTOR[:, tree.tags[layout.element]] * tree.end[layout.element], axis=1)
    features.add_group("in.", _ANCESTORS, inside[:, layout.leaf] > page.leaf)
    features.add(hidden=hidden, in_data_table=in_table, in_climb=climbed, prose=np.log1p(prose))
    features.add_group("previous.", _NEIGHBOUR, shifted(near, -1))
    features.add_group("next.", _NEIGHBOUR, shifted(near, 1))
    _add_gaps(features, page)
    _add_position(features, page, prose, marks, headline)
    _add_groups(features, page, layout, prose, near, headline)
    said = " ".join([declared.og_type, *sorted(declared.schema_types)[:20]])[:200].lower()
    address = hash_grams(["/" + (page.document.url or "").partition("//")[2].partition("/")[2][:200].lower(), said])
    return Evidence(
        layout,
        features.packed(),
        page.length,
        page.link_share,
        prose,
        marks,
        hidden,
        headline,
        tables,
        in_table,
        climbed,
        address,
    )


def _blocks_in(page: Page, elements: Ints) -> Bools:
    inside = np.zeros(len(page.texts), bool)
    for first, stop in zip(page.first_block[elements].tolist(), page.stop_block[elements].tolist(), strict=True):
        inside[first:stop] = True
    return inside


def _add_text(features: Features, page: Page, layout: Layout, marks: Floats, declared: Declared) -> Floats:
    """Adds the features of a block's own text, and returns those of them that its neighbours see."""
    shares = page.characters.T / page.characters.sum(axis=1)
    last = code_points("".join([text[-1] for text in page.texts]))
    ending = KINDS.take(last, mode="clip")
    repeats = np.bincount(layout.wording)[layout.wording]
    description, body, title = declared.description[:300], declared.article_body[:30_000], " ".join(declared.titles)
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
    features.add_group("", _NEIGHBOUR, near)
    features.add_group("share.", _CHARACTER_NAMES, np.sqrt(shares))
    features.add_group("stock.", MARKS, marks.T)
    long = np.flatnonzero(page.length > 30)
    described, in_body, in_title = np.zeros((3, len(last)))
    openings = [page.texts[block][:24] for block in long.tolist()]
    described[long] = [opening in description for opening in openings]
    in_title[long] = [opening in title for opening in openings]
    if body:
        in_body[long] = [1 if opening in body else -1 for opening in openings]
    features.add(
        plain=np.log1p(page.plain),
        links=np.log1p(page.links),
        all_linked=page.link_share > 0.95,
        punctuation=np.log1p(page.punctuation),
        ends_colon=ending == Character.COLON,
        ends_quote=ending == Character.QUOTE,
        ends_cut=np.array([text.endswith(("…", "...", "…]", "...]")) for text in page.texts]),
        repeats=np.log(repeats),
        is_repeat=layout.wording != np.arange(len(last)),
        in_description=described,
        in_title=in_title,
        in_declared_body=in_body,
    )
    return near


def _add_gaps(features: Features, page: Page) -> None:
    """What stands between a block and the next: pictures, rules, tags that close and open."""
    tree = page.tree
    tags = tree.tags[page.event_element]
    edges = np.append(0, page.last_piece + 1).clip(max=len(tags) - 1)
    starts = np.append(page.first_piece + 1, len(tags))
    between = running_sums(np.array([tags == TAG_CODES["img"], tags == TAG_CODES["hr"], _IS_CONTROL[tags]]))
    depth = tree.depth[page.box]
    # From each block's first piece to the next one's, the lowest depth is that of their common ancestor.
    common = np.minimum.reduceat(tree.depth[page.owner], page.first_piece)
    common[-1] = 0
    rise, fall = np.append(depth - np.minimum(depth, common), 0), depth - np.append(0, common[:-1])
    gaps = np.log1p(np.vstack((between[:, starts] - between[:, edges], (starts - edges).clip(0))).clip(0, 40))
    names = ("images", "rules", "controls", "tags")
    features.add_group("gap_before.", names, gaps[:, :-1])
    features.add_group("gap_after.", names, gaps[:, 1:])
    features.add(
        closed_before=np.log1p(np.roll(rise, 1)[:-1]),
        opened_before=np.log1p(fall.clip(0)),
        closed_after=np.log1p(rise[:-1]),
        opened_after=np.log1p(shifted(fall.clip(0), 1)),
        is_line=page.stop_block[page.box] - page.first_block[page.box] > 1,
    )


def _add_position(features: Features, page: Page, prose: Floats, marks: Floats, headline: int | None) -> None:
    count = len(prose)
    position = np.arange(count)
    linked = page.length - page.plain
    sums = running_sums(np.array([page.plain, linked, prose, *(marks.T[2:4] * (page.length < 60))]))
    total = sums[:, -1] + 1
    features.add(
        position=position / count,
        prose_before=sums[2, :-1] / total[2],
        prose_after=1 - sums[2, 1:] / total[2],
        page_plain=np.log(total[0]),
        page_prose=np.log(total[2]),
        page_blocks=np.log(count),
        page_link_share=total[1] / (total[0] + total[1]),
        has_headline=headline is not None,
        is_headline=position == headline,
    )
    anchor = headline if headline is not None else int(np.searchsorted(sums[2, 1:], 0.02 * sums[2, -1]))
    features.add(after_headline=position > anchor, from_headline=signed_log(position - anchor))
    since = signed_log(sums[:, :-1] - sums[:, anchor : anchor + 1])
    features.add_group("since_headline.", ("plain", "linked", "prose", "related", "comments"), since)
    for side, first, stop in (("before.", position - 5, position), ("after.", position + 1, position + 6)):
        plain, links, sentences = sums[:3].take(stop, axis=1, mode="clip") - sums[:3].take(first, axis=1, mode="clip")
        window = np.array([np.log1p(np.abs(plain)), links / (plain + links + 1), np.log1p(np.abs(sentences))])
        features.add_group(side, _WINDOW, window)


def _add_groups(
    features: Features, page: Page, layout: Layout, prose: Floats, near: Floats, headline: int | None
) -> None:
    """Sums over each block's containers, and over the blocks that look like it."""
    tree, nodes, count = page.tree, len(layout.element), len(prose)
    linked = page.length * page.link_share
    summed = [page.length, linked, page.punctuation, prose, near[4] * page.length, near[3], near[5], near[6]]
    sums = running_sums(np.array(summed))
    length, links, punctuation, sentences, digits, headings, stock, repeated = np.abs(
        sums[:, layout.stop_block] - sums[:, layout.first_block]
    )
    blocks = layout.stop_block - layout.first_block
    direct = np.bincount(layout.containers[0], prose, nodes) + np.bincount(layout.containers[1], prose, nodes) / 2
    best = int(direct.argmax())
    per_letter, per_block = 1 / (length + 1), 1 / np.maximum(blocks, 1)
    head = -1 if headline is None else headline
    of_nodes = np.array(
        [
            np.log1p(length),
            sentences / (sums[3, -1] + 1),
            links * per_letter,
            np.sqrt(punctuation * per_letter),
            digits * per_letter,
            headings * per_block,
            stock * per_block,
            repeated * per_block,
            np.log1p(blocks),
            direct / (direct[best] + 1),
            np.log(np.bincount(layout.path)[layout.path]),
            (layout.first_block <= head) & (head < layout.stop_block),
            np.log1p(tree.count_inside(tree.tags == TAG_CODES["img"])[layout.element] * per_block),
            np.log1p(tree.count_inside(_IS_CONTROL[tree.tags])[layout.element] * per_block),
            per_letter,
            per_block,
        ],
        np.float32,
    )
    position = np.arange(count)
    for level in range(LEVELS):
        container = layout.containers[level]
        rows = of_nodes.take(container, axis=1)
        rows[-2] *= page.length
        rows[-1] *= position - layout.first_block[container] + 0.5
        features.add_group(f"container{level}.", _CONTAINER, rows)

    first, stop = layout.first_block[best], layout.stop_block[best]
    alike = layout.path[layout.box]
    alike_blocks, alike_length = np.bincount(alike)[alike], np.bincount(alike, page.length)[alike]
    alike_prose = np.bincount(alike, prose)[alike]
    features.add(
        in_best=(first <= position) & (position < stop),
        before_best=np.log1p((first - position).clip(0)),
        after_best=np.log1p((position - stop + 1).clip(0)),
        depth_from_best=signed_log(tree.depth[page.box] - tree.depth[layout.element[best]]),
        best_share=of_nodes[1, best],
        alike_blocks=np.log(alike_blocks),
        alike_length=np.log1p(alike_length / alike_blocks),
        alike_prose=alike_prose / (sums[3, -1] + 1),
        alike_best=alike_prose / (alike_prose.max() + 1),
        alike_link_share=np.bincount(alike, linked)[alike] / alike_length,
        alike_repeated=np.bincount(alike, near[6])[alike] / alike_blocks,
        alike_adjacent=np.bincount(alike, alike == np.roll(alike, 1))[alike] / alike_blocks,
        like_previous=alike == np.roll(alike, 1),
        like_next=alike == np.roll(alike, -1),
    )
