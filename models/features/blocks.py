"""What can be measured of each block without any model: its text, its tags, its neighbours and its containers."""

import re
from dataclasses import dataclass

import numpy as np

from mainblock.models.features import Features, shifted
from mainblock.models.features.containers import add_groups
from mainblock.models.features.grams import Grams, hash_grams
from mainblock.models.features.layout import Layout, read_layout
from mainblock.models.features.position import add_gaps, add_kinship, add_position
from mainblock.models.features.wording import NEIGHBOUR, add_text, find_lead
from mainblock.models.metadata import Declared, find_headline
from mainblock.models.page.climb import climb, find_containers
from mainblock.models.page.tables import find_data_tables
from mainblock.models.page.tree import Bools, Floats, Ints, tag_set
from mainblock.models.page.walk import Page

_BOXES = ("p", "div", "li", "h1", "h2", "h3 h4 h5 h6", "td", "th", "pre", "dt dd", "blockquote")
_LEAVES = ("a", "span", "b strong", "i em", "time", "button label", "small cite", "font", "code")
_ANCESTORS = (
    "nav", "header", "footer", "aside", "form", "article", "main", "li", "table", "figure", "figcaption",
    "blockquote", "noscript", "button label", "details", "dialog",
)  # fmt: skip
_IS_BOX, _IS_LEAF, _IS_ANCESTOR = (np.array(list(map(tag_set, tags))) for tags in (_BOXES, _LEAVES, _ANCESTORS))
_BITS = 1 << np.arange(len(_ANCESTORS))
_ANCESTOR_BITS = _BITS @ _IS_ANCESTOR
_FORUM_URL = re.compile(
    r"[/.=](?:bbs|for(?:um|en|o)s?|discuss(?:ions?)?|threads?|(?:view|show)t(?:opic|hread))\b|forums?/"
)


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
    near, described = add_text(features, page, layout, marks, declared)
    lead = find_lead(prose * ~hidden, described, headline)
    features.add_group("box.", _BOXES, _IS_BOX.take(tree.tags[page.box], axis=1))
    features.add_group("leaf.", _LEAVES, _IS_LEAF.take(tree.tags[page.leaf], axis=1))
    inside = _ANCESTOR_BITS[tree.tags[layout.element]]
    for above in layout.leaps:
        inside |= inside.take(above)
    features.add_group("in.", _ANCESTORS, inside[layout.leaf] & _BITS[:, None] > 0)
    features.add(hidden=hidden, in_data_table=in_table, in_climb=climbed, prose=np.log1p(prose))
    features.add_group("previous.", NEIGHBOUR, shifted(near, -1))
    features.add_group("next.", NEIGHBOUR, shifted(near, 1))
    add_gaps(features, page, {"headline": headline or 0, "lead": lead})
    add_kinship(features, page, layout, lead, headline)
    add_position(features, page, prose, marks, headline)
    add_groups(features, page, layout, prose, near, headline)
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
