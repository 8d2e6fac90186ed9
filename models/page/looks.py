"""How each element looks, as far as that changes its text: from its tag, its classes, its style and the page's CSS."""

import re
from functools import lru_cache
from itertools import repeat
from typing import NamedTuple

import numpy as np
from lxml import etree

from mainblock.models.page.tree import TAG_CODES, Ints, Tree, tag_set


class Look:
    """Flags. They are plain numbers, since an enum is slow beside arrays."""

    HIDDEN = 1
    NO_SIZE = 2  # font-size: 0
    KEEPS_LINES = 4  # a line end in the source is one on the screen
    JOINS_LINES = 8  # it is not, even inside an element that keeps lines
    STRUCK = 16
    RAISED = 32
    LOWERED = 64
    GUTTER = 128  # named like the line numbers beside code
    TEX = 256  # named like TeX that a script will typeset
    FORMULA = 512  # its text is TeX between dollar signs


class _Effect(NamedTuple):
    decided: int  # the flags that some declarations speak of
    flags: int  # those of them that they set


class _Rule(NamedTuple):
    selector: str
    effect: _Effect
    is_important: bool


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
_CLASS_LOOKS = {name: look for look, names in _CLASSES.items() for name in names.split()}
_TAGS = {Look.STRUCK: "del s strike", Look.RAISED: "sup", Look.LOWERED: "sub", Look.FORMULA: "math"}
_TAG_LOOKS = np.sum([look * tag_set(tags) for look, tags in _TAGS.items()], axis=0)
# For each CSS property, the values that set each of its flags. Any other value clears them.
_PROPERTIES = {
    "display": {Look.HIDDEN: "none"},
    "font-size": {Look.NO_SIZE: r"0(?:\.0*)?[a-z%]*"},
    "white-space": {Look.KEEPS_LINES: "pre.*|break-spaces", Look.JOINS_LINES: "normal|nowrap"},
    "text-decoration": {Look.STRUCK: ".*line-through.*"},
    "text-decoration-line": {Look.STRUCK: ".*line-through.*"},
    "vertical-align": {Look.RAISED: "super", Look.LOWERED: "sub"},
}
_DECLARATION = re.compile(rf"(?<![\w-])({'|'.join(_PROPERTIES)})\s*:([^;!]*)(!\s*important)?")
_COMMENT = re.compile(r"/\*.*?(?:\*/|$)|<!--|-->", re.DOTALL)
_NAME = re.compile(r"\.([\w-]+)")
_SMALL_SHEET = 2000  # characters. Anti-copy noise comes with a few rules of its own; a site's whole CSS is not read.
_MOST_RULES = 100  # each costs a search of the tree
_WITH_HIDDEN = etree.XPath("descendant::*/@hidden")
_CACHED = 2048


def read_looks(tree: Tree, classes: list[str], styles: list[str], sheets: list[str]) -> Ints:
    """Each element's flags. Later steps overrule earlier ones, in the order of the CSS cascade."""
    looks: Ints = _TAG_LOOKS[tree.tags]
    distinct = set(classes)
    names = set(" ".join(distinct).split())
    if known := names.intersection(_CLASS_LOOKS):
        by_class = {value: _class_look(value) for value in distinct if not known.isdisjoint(value.split())}
        looks |= _spread(by_class, classes)
    if marked := {value.getparent() for value in _WITH_HIDDEN(tree.elements[0])}:
        looks |= Look.HIDDEN * np.fromiter(map(marked.__contains__, tree.elements), bool, len(looks))

    matches = _match_rules(tree, sheets, names)
    for is_important in (False, True):
        for rule, elements in matches:
            if rule.is_important == is_important:
                looks[elements] = looks[elements] & ~rule.effect.decided | rule.effect.flags
        effects = {style: effect for style in set(styles) if (effect := _read_effects(style)[is_important]).decided}
        if effects:
            looks &= ~_spread({style: effect.decided for style, effect in effects.items()}, styles)
            looks |= _spread({style: effect.flags for style, effect in effects.items()}, styles)

    # Layouts give a box no font size and its children one of their own, so only a childless element is hidden by it.
    is_childless = tree.closes == tree.opens + 1
    looks[is_childless & (looks & Look.NO_SIZE != 0) & (tree.tags != TAG_CODES["img"])] |= Look.HIDDEN
    return looks


def _class_look(value: str) -> int:
    return sum({_CLASS_LOOKS.get(name, 0) for name in value.split()})


def _spread(numbers: dict[str, int], values: list[str]) -> Ints:
    return np.fromiter(map(numbers.get, values, repeat(0)), np.intp, len(values))


def _read_effects(declarations: str) -> tuple[_Effect, _Effect]:
    """The effect of the ordinary declarations, and that of the important ones."""
    effects = [_Effect(0, 0)] * 2
    for name, value, important in _DECLARATION.findall(declarations.lower()):
        patterns, before = _PROPERTIES[name], effects[bool(important)]
        decided = sum(patterns)
        flags = sum(flag for flag, pattern in patterns.items() if re.fullmatch(pattern, value.strip()))
        # A style sheet's reset of `vertical-align` or `text-decoration` does not make an exponent or a deletion plain.
        decided &= ~(Look.RAISED | Look.LOWERED | Look.STRUCK) | flags
        effects[bool(important)] = _Effect(before.decided | decided, before.flags & ~decided | flags)
    return effects[0], effects[1]


def _match_rules(tree: Tree, sheets: list[str], names: set[str]) -> list[tuple[_Rule, list[int]]]:
    """The rules that bear on this page, the weakest first, each with its elements. `names` are the page's classes."""
    rules = [rule for sheet in sheets if len(sheet) < _SMALL_SHEET for rule in _read_rules(sheet)]
    rules = [rule for rule in rules if names.issuperset(_NAME.findall(rule.selector.partition(":not(")[0]))]
    set_flags = 0
    for rule in rules:
        set_flags |= rule.effect.flags & ~Look.JOINS_LINES
    rules = [rule for rule in rules if rule.effect.decided & set_flags][:_MOST_RULES]
    if not rules:
        return []
    place = {element: number for number, element in enumerate(tree.elements)}
    compiled = [(*found, rule) for rule in rules if (found := _compile(rule.selector))]
    compiled.sort(key=lambda entry: entry[0])
    return [(rule, [place[element] for element in select(tree.elements[0])]) for _, select, rule in compiled]


@lru_cache(_CACHED)
def _read_rules(sheet: str) -> list[_Rule]:
    """A rule inside `@media` holds on some screens only, so it may show text but not hide it."""
    rules, depth = [], 0
    for chunk in _COMMENT.sub("", sheet).split("}"):
        *openings, declarations = chunk.split("{")
        depth += len(openings) - 1
        for is_important, effect in enumerate(_read_effects(declarations)):
            if openings and effect.decided and not (depth > 0 and effect.flags):
                selectors = openings[-1].rpartition(";")[2].split(",")
                rules += [_Rule(selector.strip(), effect, bool(is_important)) for selector in selectors]
    return rules


@lru_cache(_CACHED)
def _compile(selector: str) -> tuple[tuple[int, int, int], etree.XPath] | None:
    """A selector's specificity and XPath. None for a pseudo-element, and for what cssselect cannot read."""
    import cssselect

    try:
        [parsed] = cssselect.parse(selector)
        xpath = cssselect.HTMLTranslator().selector_to_xpath(parsed, translate_pseudo_elements=True)
        return None if "|" in selector else (parsed.specificity(), etree.XPath(xpath))
    except (cssselect.SelectorError, etree.XPathError, ValueError, RecursionError):
        return None
