"""How each element looks, as far as that changes its text: from its tag, its classes, its style and the page's CSS."""

from collections.abc import Iterable, Iterator
from itertools import compress, islice

import numpy as np
from lxml import etree

from mainblock.models.page.classes import ClassIndex
from mainblock.models.page.css import Effect, Look, Matcher, Rule, may_set_flag, read_effects, read_rules
from mainblock.models.page.tree import IS_CODE, TAG_CODES, Bools, Ints, Tree, tag_set

__all__ = ["Look", "read_looks"]

# What well-known class names mean in the style sheets that we do not fetch.
_CLASSES = {
    Look.HIDDEN: "jammer sr-only visually-hidden visuallyhidden screen-reader-text screen-reader-only headerlink "
    "mw-editsection material-icons material-symbols-outlined",
    Look.KEEPS_LINES: "whitespace-pre-line whitespace-pre-wrap whitespace-break-spaces pre-line pre-wrap",
    Look.STRUCK: "line-through strikethrough strike text-decoration-line-through",
    Look.GUTTER: "gutter rouge-gutter linenos lineno linenodiv linenum line-number line-numbers line_numbers ln lnt "
    "line-num linenumber line-numbers-wrapper pre-numbering hljs-ln-numbers crayon-nums blob-num gutter-cell",
    Look.TEX: "math arithmatex mathjax math-tex math-inline math-display",
}
_NAMES = {look: frozenset(names.split()) for look, names in _CLASSES.items()}
_TAGS = {Look.STRUCK: "del s strike", Look.RAISED: "sup", Look.LOWERED: "sub", Look.FORMULA: "math"}
_TAG_LOOKS = np.sum([look * tag_set(tags) for look, tags in _TAGS.items()], axis=0)
_SMALL_SHEET = 2000  # characters. Anti-copy noise comes with a few rules of its own; a site's whole CSS is not read.
_MOST_RULES = 200  # each costs a pass over the tree
_WITH_HIDDEN = etree.XPath("descendant::*/@hidden")


def read_looks(tree: Tree, classes: ClassIndex, styles: list[str], sheets: list[str]) -> Ints:
    """Each element's flags. Later steps overrule earlier ones, in the order of the CSS cascade."""
    looks: Ints = _TAG_LOOKS[tree.tags]
    for look, names in _NAMES.items():
        if not classes.names.isdisjoint(names):
            looks[classes.having(names)] |= look
    if marked := {value.getparent() for value in _WITH_HIDDEN(tree.elements[0])}:
        looks |= np.fromiter(map(marked.__contains__, tree.elements), bool, len(looks)) * Look.HIDDEN

    matches = _match_rules(tree, classes, [sheet for sheet in sheets if len(sheet) < _SMALL_SHEET])
    styled = _read_styles(styles)
    for is_important in (False, True):
        for rule, elements in matches:
            if rule.is_important == is_important:
                _apply(rule.effect, looks, elements)
        for effect, places in styled[is_important].items():
            _apply(effect, looks, places)

    # Layouts give a box no font size and its children one of their own, so only a childless element is hidden by it.
    if len(tiny := np.flatnonzero(looks & Look.NO_SIZE)):
        looks[tiny[(tree.end[tiny] == tiny + 1) & (tree.tags[tiny] != TAG_CODES["img"])]] |= Look.HIDDEN
    return looks


def _apply(effect: Effect, looks: Ints, elements: Bools | list[int]) -> None:
    looks[elements] = looks[elements] & ~effect.decided | effect.flags


def _read_styles(styles: list[str]) -> list[dict[Effect, list[int]]]:
    """The elements with each effect in their own `style`: first the ordinary effects, then the important ones."""
    styled: list[dict[Effect, list[int]]] = [{}, {}]
    for element in compress(range(len(styles)), styles):
        for is_important, effect in enumerate(read_effects(styles[element])):
            if effect.decided:
                styled[is_important].setdefault(effect, []).append(element)
    return styled


def _read_page_rules(sheets: Iterable[str], classes: ClassIndex) -> Iterator[Rule]:
    """The rules that name no class which the page lacks."""
    for sheet in sheets:
        for rule in read_rules(sheet):
            if all(step.classes <= classes.names for step in rule.steps):
                yield rule


def _match_rules(tree: Tree, classes: ClassIndex, sheets: list[str]) -> list[tuple[Rule, Bools]]:
    """The rules that bear on this page, the weakest first, each with its elements."""
    if not any(rule.effect.flags for rule in _read_page_rules(filter(may_set_flag, sheets), classes)):
        return []
    rules = list(islice(_read_page_rules(sheets, classes), _MOST_RULES))
    matcher, matches, set_flags = Matcher(tree, classes), {}, 0
    # A rule that clears flags matters only where another has set them.
    for place, rule in enumerate(rules):
        if (flags := rule.effect.flags & ~Look.JOINS_LINES) and (elements := matcher.select(rule.steps)).any():
            # A highlighter's short class names, such as `name`, collide with those that a theme hides elsewhere.
            if len(rule.steps) == 1 and not rule.steps[0].id:
                elements &= ~tree.within(IS_CODE[tree.tags])
            matches[place], set_flags = elements, set_flags | flags
    for place, rule in enumerate(rules):
        if rule.effect.decided & set_flags and not rule.effect.flags & ~Look.JOINS_LINES:
            matches[place] = matcher.select(rule.steps)
    order = sorted(matches, key=lambda place: (rules[place].specificity, place))
    return [(rules[place], matches[place]) for place in order]
