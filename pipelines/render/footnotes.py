"""Footnotes: short raised or bracketed links, and the kept text further down that they lead to."""

import re
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np

from mainblock.models.page.looks import Look
from mainblock.models.page.tree import IS_BLOCK, TAG_CODES, Bools, tag_set
from mainblock.models.page.walk import Page

_LABEL = re.compile(r"\s*([\[(]?)([0-9]{1,4}|[a-z]{1,3}|[*†‡]+)[\])]?\s*")
_MOST_EVENTS = 12  # in a reference
_MOST_BLOCKS = 12  # in a note; more is a section
_CAN_BE_NOTE = tag_set("li p div aside dd")


class Footnotes(NamedTuple):
    """Elements, each with the label of its note."""

    references: dict[int, str]
    notes: dict[int, str]


def find_footnotes(page: Page, kept: Bools) -> Footnotes:
    """`kept` marks the blocks that are written as paragraphs or code, since a note cannot be a table's cell."""
    found = Footnotes({}, {})
    if not (references := _find_references(page, kept)):
        return found
    tree = page.tree
    by_name = dict(zip(tree.attribute(b"id"), range(len(tree.tags)), strict=True))
    by_name |= {name: link for link in page.hrefs if (name := tree.elements[link].get(b"name"))}
    box_of = tree.nearest(IS_BLOCK[tree.tags])
    labels: set[str] = set()
    for reference, name, label in references:
        note = int(box_of[by_name.get(name) or by_name.get(unquote(name), 0)])
        if tree.tags[note] == TAG_CODES["dt"] and tree.end[note] < len(tree.tags):
            note = int(tree.end[note])  # the term is the note's number
        blocks = page.blocks_of(note)
        is_note = note > reference and _CAN_BE_NOTE[tree.tags[note]] and len(blocks) <= _MOST_BLOCKS
        if is_note and kept[blocks.start : blocks.stop].any():
            if note not in found.notes:
                found.notes[note] = label if label.isalnum() and label not in labels else f"note-{len(labels) + 1}"
                labels.add(found.notes[note])
            found.references[reference] = found.notes[note]
    return found


def _find_references(page: Page, kept: Bools) -> list[tuple[int, str, str]]:
    """Each reference's outermost element, the name that it leads to, and its label."""
    tree, references = page.tree, []
    for link, href in page.hrefs.items():
        if not href or href[0] != "#" or tree.closes[link] - tree.opens[link] > _MOST_EVENTS:
            continue
        if not (label := _LABEL.fullmatch("".join(page.pieces[tree.opens[link] : tree.closes[link]]))):
            continue
        parent, block = int(tree.parent[link]), page.last_piece.searchsorted(tree.opens[link])
        is_raised = np.any(page.looks[[parent, *range(link, tree.end[link])]] & Look.RAISED)
        if block < len(kept) and kept[block] and (is_raised or label[1] or "note" in page.classes[link]):
            fills_parent = page.looks[parent] & Look.RAISED and len(tree.elements[parent]) == 1
            is_alone = fills_parent and _LABEL.fullmatch("".join(page.pieces[tree.opens[parent] : tree.closes[parent]]))
            references.append((parent if is_alone else link, href[1:], label[2]))
    return references
