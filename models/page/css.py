"""As much CSS as bears on a page's text: a few properties, and selectors of tags, classes and ids."""

import re
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from mainblock.models.page.classes import ClassIndex
from mainblock.models.page.tree import TAG_CODES, Bools, Tree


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


class Effect(NamedTuple):
    decided: int = 0  # the flags that some declarations speak of
    flags: int = 0  # those of them that they set


class Step(NamedTuple):
    """A compound selector, such as `p.note`."""

    is_child: bool  # of the step before, and not just a descendant
    tag: str
    classes: frozenset[str]
    id: str


class Rule(NamedTuple):
    is_important: bool
    specificity: tuple[int, int, int]
    steps: list[Step]
    effect: Effect


# For each property, the values that set each of its flags. Any other value clears them.
_PROPERTIES = {
    "display": {Look.HIDDEN: "none"},
    "font-size": {Look.NO_SIZE: r"0(?:\.0*)?[a-z%]*"},
    "white-space": {Look.KEEPS_LINES: "pre.*|break-spaces", Look.JOINS_LINES: "normal|nowrap"},
    "text-decoration": {Look.STRUCK: ".*line-through.*"},
    "text-decoration-line": {Look.STRUCK: ".*line-through.*"},
    "vertical-align": {Look.RAISED: "super", Look.LOWERED: "sub"},
}
_NEVER_CLEARED = Look.RAISED | Look.LOWERED | Look.STRUCK  # a reset sheet does not make an exponent plain
_NO_EFFECTS = Effect(), Effect()
_DECLARATION = re.compile(rf"(?:^|;)\s*+({'|'.join(_PROPERTIES)})\s*:([^;!]*)(!\s*important)?")
_MAY_SET_FLAG = re.compile(r"display\s*:\s*none|size\s*:\s*0(?!\.0*[1-9])|:\s*(?:pre|break-s|su[bp])|line-through")
_COMMENT = re.compile(r"/\*.*?(?:\*/|$)|<!--|-->", re.DOTALL)
_SIMPLE_SELECTOR = re.compile(r"[\w\s.#>*-]+")
_PASSING_STATE = re.compile(r"::|:(?:before|after|hover|focus|active|target)")
_CONDITION = re.compile(r"\[[^\]]*\]|:[\w-]+(?:\([^)]*\))?|^.*[+~]")
_STEP = re.compile(r"(>?)\s*(?=[\w.#*])\*?([\w-]*)([\w.#-]*)")
_CLASS, _ID = re.compile(r"\.([\w-]+)"), re.compile(r"#([\w-]+)")
_CACHED = 2048


@lru_cache(_CACHED)
def may_set_flag(css: str) -> bool:
    """A quick test, which many sheets fail."""
    return _MAY_SET_FLAG.search(css.lower()) is not None


@lru_cache(_CACHED)
def read_effects(declarations: str) -> tuple[Effect, Effect]:
    """The effect of the ordinary declarations, and that of the important ones."""
    effects = list(_NO_EFFECTS)
    for name, value, important in _DECLARATION.findall(declarations.lower()):
        before, (decided, flags) = effects[bool(important)], _read_value(name, value.strip())
        effects[bool(important)] = Effect(before.decided | decided, before.flags & ~decided | flags)
    return effects[0], effects[1]


@lru_cache(_CACHED)
def _read_value(name: str, value: str) -> Effect:
    flags = sum(flag for flag, pattern in _PROPERTIES[name].items() if re.fullmatch(pattern, value))
    return Effect(sum(_PROPERTIES[name]) & ~_NEVER_CLEARED | flags, flags)


@lru_cache(_CACHED)
def read_rules(sheet: str) -> list[Rule]:
    """In doubt, text is shown: a rule under `@media`, or with a condition that is not read, can only clear flags."""
    rules, depth = [], 0
    for chunk in _COMMENT.sub("", sheet).split("}"):
        *openings, declarations = chunk.split("{")
        depth += len(openings) - 1
        for is_important, effect in enumerate(read_effects(declarations) if openings else _NO_EFFECTS):
            for selector in openings[-1].rpartition(";")[2].split(",") if effect.decided else ():
                is_certain = depth <= 0 and _SIMPLE_SELECTOR.fullmatch(selector)
                if is_certain or not (effect.flags or _PASSING_STATE.search(selector)):
                    rules += _make_rule(selector, effect, bool(is_important))
    return rules


def _make_rule(selector: str, effect: Effect, is_important: bool) -> list[Rule]:
    bare, conditions = _CONDITION.subn("", selector)
    steps = [
        Step(bool(arrow), tag.lower(), frozenset(_CLASS.findall(names)), "".join(_ID.findall(names)))
        for arrow, tag, names in _STEP.findall(bare)
    ]
    ids, tags = sum(bool(step.id) for step in steps), sum(bool(step.tag) for step in steps)
    classes = conditions + sum(len(step.classes) for step in steps)
    return [Rule(is_important, (ids, classes, tags), steps, effect)] if steps else []


class Matcher:
    """Finds a selector's elements with a few array operations. An XPath would read every element's class again."""

    def __init__(self, tree: Tree, classes: ClassIndex) -> None:
        self._tree, self._classes = tree, classes

    def select(self, steps: list[Step]) -> Bools:
        matched = self._match(steps[0])
        for step in steps[1:]:
            if not matched.any():
                break
            matched = self._match(step) & (matched if step.is_child else self._tree.within(matched))[self._tree.parent]
        return matched

    def _match(self, step: Step) -> Bools:
        tree = self._tree
        matched = tree.tags == TAG_CODES.get(step.tag, 0) if step.tag else np.ones(len(tree.tags), bool)
        for name in step.classes:
            matched &= self._classes.having({name})
        if step.id and matched.any():
            matched &= self._ids == step.id
        if step.tag not in TAG_CODES and step.tag:
            matched[matched] = [tree.elements[other].tag == step.tag for other in np.flatnonzero(matched).tolist()]
        return matched

    @cached_property
    def _ids(self) -> np.typing.NDArray[np.object_]:
        return np.array(self._tree.attribute(b"id"), object)
