"""A layout in words that a user can copy: CSS selectors of its main block, and of what is left out inside it."""

import re
from collections import Counter

import numpy as np

from mainblock.models.features.structure import TAG_NAMES, Structure
from mainblock.models.site.fit import Fit
from mainblock.models.site.keys import are_shared
from mainblock.models.site.opinion import guess_by_layout

_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z_-]*")  # one with digits may differ from page to page
_STEPS = 4
_USUAL_SHARE = 0.15  # of the topic pages
_FURNITURE_CHANCE, _FURNITURE_PAGES = 0.15, 0.5
_MOST = 8


def describe_layout(fits: list[Fit]) -> tuple[list[str], list[str]]:
    """What most of these pages have as their main block, and as furniture inside it."""
    topics = [fit for fit in fits if fit.neighbours["topic"] > 0.5]
    keep, drop = Counter[str](), Counter[str]()
    for fit in topics:
        structure, main = fit.shape.structure, guess_by_layout(fit).main
        steps = _steps(fit)
        keep[_selector(structure, steps, main)] += 1
        is_furniture = (fit.columns >= 0) & (fit.figure("chance") < _FURNITURE_CHANCE)
        is_furniture &= fit.figure("topic_pages") > _FURNITURE_PAGES
        is_furniture &= (fit.figure("headline") == 0) & (fit.figure("own") < 1 - _FURNITURE_CHANCE) | (
            fit.figure("before_body") + fit.figure("after_body") > 1 - _FURNITURE_CHANCE
        )
        is_box = structure.stop_block > structure.first_block
        outermost = np.flatnonzero(is_furniture & is_box & ~is_furniture[structure.parent])
        inside = outermost[(outermost > main) & (outermost < structure.end[main])]
        named = [node for node in inside.tolist() if not steps[structure.name[node]].isalnum()]
        drop.update({_selector(structure, steps, node) for node in named})
    least = _USUAL_SHARE * len(topics)
    keep_list, drop_list = ([one for one, pages in sorted(c.items()) if pages >= least][:_MOST] for c in (keep, drop))
    return keep_list, drop_list


def _steps(fit: Fit) -> list[str]:
    """For each of the page's names, a simple selector such as `div#main.wide`."""
    steps = []
    shared = are_shared(fit.shape.names, fit.layout.shared_names).tolist()
    for (tag, classes, id_, *_), counts in zip(fit.shape.structure.names, shared, strict=True):
        step = TAG_NAMES[tag] if tag else "*"
        if step not in ("html", "body"):
            step += f"#{id_}" if counts[-2] and _PLAIN_NAME.fullmatch(id_) else ""
            words = zip(classes.split(), counts[:-2], strict=False)
            step += "".join(f".{word}" for word, is_shared in words if is_shared and _PLAIN_NAME.fullmatch(word))
        steps.append(step)
    return steps


def _selector(structure: Structure, steps: list[str], node: int) -> str:
    """The node's last steps, up to one with an id."""
    way = [steps[structure.name[node]]]
    while node and len(way) < _STEPS and "#" not in way[-1] and way[-1] != "body":
        node = structure.parent[node]
        way.append(steps[structure.name[node]])
    return " > ".join(reversed(way))
