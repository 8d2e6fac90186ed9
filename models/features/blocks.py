"""What can be measured of each block without any model: its text, its tags, its neighbours and its containers."""

import re
from dataclasses import dataclass
from operator import itemgetter

import numpy as np

from models.characters import KINDS, Character, code_points
from models.climb import climb, find_containers
from models.features import Features, running_sums, shifted, signed_log
from models.features.grams import BITS, Grams, hash_grams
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
_BITS = 1 << np.arange(len(_ANCESTORS))
_ANCESTOR_BITS = _BITS @ _IS_ANCESTOR
_CHARACTER_NAMES = [kind.name.lower() for kind in Character]
_IS_CONTROL = tag_set("input button label")
_BETWEEN = ("images", "rules", "controls", "tags")
_IS_BETWEEN = np.array([tag_set("img"), tag_set("hr"), _IS_CONTROL, ~tag_set("")], float)
_NEIGHBOUR = ("length", "link_share", "ends_sentence", "heading", "digits", "stock", "repeated")
_CONTAINER = (
    "length", "prose_share", "link_share", "punctuation", "digits", "headings", "stock", "repeated", "blocks",
    "direct_prose", "twins", "has_headline", "images", "controls", "block_share", "position",
)  # fmt: skip
_FORUM_URL = re.compile(
    r"[/.=](?:bbs|for(?:um|en|o)s?|discuss(?:ions?)?|threads?|(?:view|show)t(?:opic|hread))\b|forums?/"
)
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
    has_forum_url: bool
    vocabulary: Ints  # the grams of all its names


def gather_evidence(page: Page, declared: Declared) -> Evidence:
    """The page must have at least one block."""
    containers = find_containers(page)
    layout = read_layout(page, containers)
    tree, count = page.tree, len(page.texts)
    marks, headline, tables = page.stock, find_headline(declared, page), find_data_tables(page)
    prose = page.plain * np.minimum(1, page.punctuation / 2) * np.minimum(1, page.length / 80) * (1 - marks[:, 0])
    in_table, climbed = _blocks_in(page, tables), _blocks_in(page, climb(page, containers))
    hidden = tree.within(page.hidden)[page.leaf]

    features = Features(count)
    near, described = _add_text(features, page, layout, marks, declared)
    lead = _find_lead(prose * ~hidden, described, headline)
    features.add_group("box.", _BOXES, _IS_BOX.take(tree.tags[page.box], axis=1))
    features.add_group("leaf.", _LEAVES, _IS_LEAF.take(tree.tags[page.leaf], axis=1))
    inside = _ANCESTOR_BITS[tree.tags[layout.element]]
    for above in layout.leaps:
        inside |= inside.take(above)
    features.add_group("in.", _ANCESTORS, inside[layout.leaf] & _BITS[:, None] > 0)
    features.add(hidden=hidden, in_data_table=in_table, in_climb=climbed, prose=np.log1p(prose))
    features.add_group("previous.", _NEIGHBOUR, shifted(near, -1))
    features.add_group("next.", _NEIGHBOUR, shifted(near, 1))
    _add_gaps(features, page, {"headline": headline or 0, "lead": lead})
    _add_kinship(features, page, layout, lead, headline)
    _add_position(features, page, prose, marks, headline)
    _add_groups(features, page, layout, prose, near, headline)
    said = " ".join([declared.og_type, *sorted(declared.schema_types)[:20]])[:200].lower()
    url = (page.document.url or "")[:250].lower()
    address = hash_grams(["/" + url.partition("//")[2].partition("/")[2], said])
    measured = page.length, page.link_share, prose, marks, hidden, headline, tables, in_table, climbed
    return Evidence(layout, features, *measured, address, bool(_FORUM_URL.search(url)), layout.names.bag())


def _blocks_in(page: Page, elements: Ints) -> Bools:
    inside = np.zeros(len(page.texts), bool)
    for first, stop in zip(page.first_block[elements].tolist(), page.stop_block[elements].tolist(), strict=True):
        inside[first:stop] = True
    return inside


def _add_text(
    features: Features, page: Page, layout: Layout, marks: Floats, declared: Declared
) -> tuple[Floats, Floats]:
    """Adds the features of a block's own text. Returns those that its neighbours see, and if the description has it."""
    shares = page.characters.T / page.characters.sum(axis=1)
    last = code_points("".join(map(itemgetter(-1), page.texts)))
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
    ends_cut = np.zeros(len(last), bool)
    ends_cut[long] = ["…" in end or "..." in end for end in [page.texts[block][-20:] for block in long.tolist()]]
    if body:
        in_body[long] = [1 if opening in body else -1 for opening in openings]
    features.add(
        plain=np.log1p(page.plain),
        links=np.log1p(page.links),
        all_linked=page.link_share > 0.95,
        punctuation=np.log1p(page.punctuation),
        ends_colon=ending == Character.COLON,
        ends_quote=ending == Character.QUOTE,
        ends_cut=ends_cut,
        like_title=_shared_grams(layout.openings, title),
        repeats=np.log(repeats),
        is_repeat=layout.wording != np.arange(len(last)),
        in_description=described,
        in_title=in_title,
        in_declared_body=in_body,
    )
    return near, described


def _find_lead(prose: Floats, described: Floats, headline: int | None) -> int:
    """The block with which the body most likely starts: the first sentences after the headline, or the described."""
    start = 0 if headline is None else headline + 1
    for found in ((prose[start:] > 30) & (described[start:] > 0), prose[start:] > 60, prose[start:] > 0):
        if found.any():
            return start + int(found.argmax())
    return int(prose.argmax())


def _shared_grams(grams: Grams, text: str) -> Floats:
    """The share of each text's grams that this text has too."""
    present = np.zeros(1 << BITS, np.float32)
    present[hash_grams([text[:300].lower()]).buckets] = 1
    return np.add.reduceat(present.take(grams.buckets), grams.starts) / grams.sizes


def _add_gaps(features: Features, page: Page, anchors: dict[str, int]) -> None:
    """What stands between a block and the next: pictures, rules, tags that close and open."""
    tree = page.tree
    # The elements that open in each gap, from the page's start to its end.
    first, stop = np.zeros(len(page.texts) + 1, np.intp), np.full(len(page.texts) + 1, len(tree.tags))
    first[1:], stop[:-1] = tree.opens.searchsorted(page.last_piece + 1), tree.opens.searchsorted(page.first_piece + 1)
    between = running_sums(_IS_BETWEEN.take(tree.tags, axis=1))
    depth = tree.depth[page.box]
    # From each block's first piece to the next one's, the lowest depth is that of their common ancestor.
    common = np.minimum.reduceat(tree.depth[page.owner], page.first_piece)
    common[-1] = 0
    rise, fall = np.log1p(np.maximum([depth - common, depth - shifted(common, -1)], 0))
    gaps = np.log1p(np.minimum(between.take(stop, axis=1) - between.take(first, axis=1), 20))
    features.add_group("gap_before.", _BETWEEN, gaps[:, :-1])
    features.add_group("gap_after.", _BETWEEN, gaps[:, 1:])
    for name, anchor in anchors.items():
        # How far the way from the anchor leads up the tree before it comes down to the block.
        shared = np.empty(len(depth))
        shared[anchor] = depth[anchor]
        shared[anchor + 1 :] = np.minimum.accumulate(common[anchor:-1])
        shared[:anchor] = np.minimum.accumulate(common[:anchor][::-1])[::-1]
        steps = np.log1p(np.maximum([depth[anchor] - shared, depth - shared], 0))
        features.add_group(f"from_{name}.", ("up", "down"), steps)
    features.add(
        closed_before=shifted(rise, -1),
        opened_before=fall,
        closed_after=rise,
        opened_after=shifted(fall, 1),
        is_line=page.stop_block[page.box] - page.first_block[page.box] > 1,
    )


def _add_kinship(features: Features, page: Page, layout: Layout, lead: int, headline: int | None) -> None:
    """Whether a block belongs with the lead, or with a headline of its own, as a teaser or the next story does."""
    tree, position = page.tree, np.arange(len(page.texts))
    is_title_link = (page.link_share > 0.8) & (page.length > 24 * page.links)
    last_link = np.maximum.accumulate(position * is_title_link)
    top = 0 if headline is None else headline
    tags = tree.tags[page.box]
    rivals = (
        (tags == tags[top]) & (layout.look[layout.box] == layout.look[layout.box[top]]) & (position > top)
    ).cumsum()
    article = tree.nearest(tree.tags == TAG_CODES["article"])[page.box]
    alike = layout.path[layout.box]
    first, stop = layout.first_block[layout.containers[:3]], layout.stop_block[layout.containers[:3]]
    has_lead = (first <= lead) & (lead < stop)
    # A card is a small container that has a link like a headline near its start.
    links_before = running_sums(is_title_link)
    in_card = (links_before[np.minimum(first + 3, stop)] > links_before[first]) & (stop - first < 9)
    features.add_group("has_lead.container", ("0", "1", "2"), has_lead)
    features.add(
        is_lead=position == lead,
        like_lead=alike == alike[lead],
        links_since_lead=signed_log(links_before[1:] - links_before[lead]),
        since_title_link=np.log1p(np.minimum(position - last_link, 30)),
        alike_in_cards=np.bincount(alike, in_card.any(axis=0))[alike] / np.bincount(alike)[alike],
        rival_headlines=np.minimum(rivals, 2) * (headline is not None),
        other_article=(article != article[lead]) * (1.0 + (article > 0)) * (article[lead] > 0),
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
        sums.take(layout.stop_block, axis=1) - sums.take(layout.first_block, axis=1)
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
    like_previous = np.zeros(count, bool)
    like_previous[1:] = alike[1:] == alike[:-1]
    features.add(
        in_best=(first <= position) & (position < stop),
        before_best=np.log1p(np.maximum(first - position, 0)),
        after_best=np.log1p(np.maximum(position - stop + 1, 0)),
        depth_from_best=signed_log(tree.depth[page.box] - tree.depth[layout.element[best]]),
        best_share=of_nodes[1, best],
        alike_blocks=np.log(alike_blocks),
        alike_length=np.log1p(alike_length / alike_blocks),
        alike_prose=alike_prose / (sums[3, -1] + 1),
        alike_best=alike_prose / (alike_prose.max() + 1),
        alike_link_share=np.bincount(alike, linked)[alike] / alike_length,
        alike_repeated=np.bincount(alike, near[6])[alike] / alike_blocks,
        alike_adjacent=np.bincount(alike, like_previous)[alike] / alike_blocks,
        like_previous=like_previous,
        like_next=shifted(like_previous, 1),
    )
