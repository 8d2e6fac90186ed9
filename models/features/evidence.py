"""What the first pass measures of each block: its text, its tags, its neighbours and its containers."""

from dataclasses import dataclass

import numpy as np

from mainblock.models.features import Features, shifted
from mainblock.models.features.containers import add_groups
from mainblock.models.features.grams import Grams, hash_grams
from mainblock.models.features.position import add_gaps, add_kinship, add_position
from mainblock.models.features.sketch import ANCESTORS, Sketch
from mainblock.models.features.wording import NEIGHBOUR, add_text, find_lead
from mainblock.models.metadata import Declared
from mainblock.models.page.climb import climb, find_containers
from mainblock.models.page.tree import Bools, tag_set
from mainblock.models.page.walk import Page

_BOXES = ("p", "div", "li", "h1", "h2", "h3 h4 h5 h6", "td", "th", "pre", "dt dd", "blockquote")
_LEAVES = ("a", "span", "b strong", "i em", "time", "button label", "small cite", "font", "code")
_IS_BOX, _IS_LEAF = (np.array(list(map(tag_set, tags))) for tags in (_BOXES, _LEAVES))
_MOST_TYPES, _ADDRESS_LETTERS, _SAID_LETTERS = 20, 250, 200


@dataclass(frozen=True)
class Evidence:
    """All that the first pass sees of a page."""

    sketch: Sketch
    features: Features
    openings: Grams  # of each block
    address: Grams  # the URL, and then what the page says it is


def gather_evidence(page: Page, declared: Declared, sketch: Sketch) -> Evidence:
    structure, headline, prose = sketch.structure, sketch.headline, sketch.prose
    features, openings = Features(len(page.texts)), hash_grams(page.heads)
    near, described = add_text(features, page, sketch, openings, declared)
    lead = find_lead(prose * ~sketch.hidden, described, headline)
    features.add_group("box.", _BOXES, _IS_BOX.take(sketch.tags, axis=1))
    features.add_group("leaf.", _LEAVES, _IS_LEAF.take(page.tree.tags[page.leaf], axis=1))
    features.add_group("in.", ANCESTORS, sketch.inside)
    features.add(
        hidden=sketch.hidden, in_data_table=sketch.in_table, in_climb=find_climbed(page), prose=np.log1p(prose)
    )
    features.add_group("previous.", NEIGHBOUR, shifted(near, -1))
    features.add_group("next.", NEIGHBOUR, shifted(near, 1))
    add_gaps(features, page, {"headline": headline or 0, "lead": lead})
    add_kinship(features, page, sketch, lead)
    add_position(features, sketch)
    add_groups(features, page, structure, prose, near, headline)

    said = " ".join([declared.og_type, *sorted(declared.schema_types)[:_MOST_TYPES]])[:_SAID_LETTERS].lower()
    url = (page.document.url or "")[:_ADDRESS_LETTERS].lower()
    return Evidence(sketch, features, openings, hash_grams(["/" + url.partition("//")[2].partition("/")[2], said]))


def find_climbed(page: Page) -> Bools:
    """The blocks under the nodes at which the paper's climb ends."""
    inside = np.zeros(len(page.texts), bool)
    for element in climb(page, find_containers(page)).tolist():
        inside[page.first_block[element] : page.stop_block[element]] = True
    return inside
