"""The outline: kept blocks, tables and pictures in reading order, with their frames and inline marks."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from mainblock.models.content.media import Image
from mainblock.models.page.tables import Grid
from mainblock.models.page.tree import TAG_CODES, Bools, Ints
from mainblock.models.page.walk import IS_HEADING, Page
from mainblock.pipelines.record import Heading
from mainblock.pipelines.render.footnotes import Footnotes, find_footnotes
from mainblock.pipelines.render.frames import Frame, FrameFinder
from mainblock.pipelines.render.runs import BOLD, CODE, ITALIC, PLAIN, Run, RunReader, Style

_LONGEST_HEADING = 300  # letters; more is a paragraph in a heading's tag
_LONGEST_NOTICE_TITLE = 40
_ANCHOR_REACH = 8  # elements before and after a heading's start
_LANGUAGE_REACH = 7  # elements around a piece of code; the furthest is Hexo's, outside a table
_WRAPPER_BLOCKS = 3  # the code, a caption and a button
_ONE_BREAK = 2  # a <br> counts as a line when it opens, and when it closes
_LANGUAGE = re.compile(
    r"(?<!\S)(?:(?:language|lang|highlight(?:-source)?|src)-|brush: ?|(?:highlight|hljs|sourceCode) (?!lang|high))"
    r"([\w+#-]+)"
)
_LANGUAGE_NAME = re.compile(r"[\w+#-]{1,20}")
_NO_LANGUAGE = frozenset(
    ("default", "none", "plain", "plaintext", "text", "undefined", "notranslate", "highlight", "hljs", "line-numbers")
)
_NOTE_NUMBER = re.compile(r"\s*(?:[\[(]\w{1,4}[\])]|[*†‡^]+)")


class Paragraph(NamedTuple):
    runs: list[Run]
    level: int = 0  # of a heading
    follows_break: bool = False  # only a <br> parts it from the paragraph before, as in a poem


class Code(NamedTuple):
    text: str
    language: str


class StyledGrid(NamedTuple):
    grid: Grid
    styled: dict[int, list[list[Run]]]  # by their numbers, the lines of the cells that have inline marks


class Part(NamedTuple):
    event: int  # its place in the page
    content: Paragraph | Code | StyledGrid | Image
    frames: tuple[Frame, ...]
    text: str  # empty for what plain text leaves out


def build_outline(
    page: Page, kept: Bools, grids: list[Grid], images: list[Image], main: int, marks: bool
) -> list[Part]:
    """Without `marks`, inline styles are not read, since plain text has no use for them."""
    loose = kept.copy()
    for grid in grids:
        loose[page.first_block[grid.element] : page.stop_block[grid.element]] = False
    footnotes = find_footnotes(page, loose) if marks else Footnotes({}, {})
    frames = FrameFinder(page, loose, main, footnotes.notes)
    reader = RunReader(page, footnotes.references) if marks else None
    parts = [Part(image.event, image, frames.around(page.owner[image.event]), "") for image in images]
    parts += _read_tables(page, grids, frames, reader)
    parts += _read_blocks(page, loose, frames, reader)
    if reader:
        parts += _read_captions(page, kept, parts, frames, reader)
    parts.sort(key=attrgetter("event"))
    return list(_open_frames(page, parts))


def render_text(outline: list[Part]) -> str:
    return "\n".join(part.text for part in outline if part.text)


def list_headings(page: Page, outline: list[Part]) -> list[Heading]:
    headings = []
    for part in outline:
        if isinstance(part.content, Paragraph) and part.content.level:
            headings.append(Heading(level=part.content.level, text=part.text, anchor=_find_anchor(page, part.event)))
    return headings


def _find_anchor(page: Page, event: int) -> str | None:
    """The name of a heading, of an element inside it, or of one that opens between it and the text before."""
    tree, block = page.tree, page.first_piece.searchsorted(event)
    heading = int(page.box[block])
    while not IS_HEADING[tree.tags[heading]]:
        heading = int(tree.parent[heading])
    earliest = tree.opens.searchsorted(page.last_piece[block - 1], "right") if block else 0
    before = range(heading - 1, max(earliest, heading - _ANCHOR_REACH) - 1, -1)
    inside = range(heading, min(tree.end[heading], heading + _ANCHOR_REACH))
    # A section's name is more lasting than that of an empty target, which is often a number.
    for element in [*inside, *sorted(before, key=lambda near: bool(tree.end[near] <= heading))]:
        get = tree.elements[element].get
        if name := get(b"id") or (get(b"name") if element in page.hrefs else None):
            return name
    return None


def _read_blocks(page: Page, loose: Bools, frames: FrameFinder, reader: RunReader | None) -> Iterator[Part]:
    tree, blocks = page.tree, np.flatnonzero(loose)
    boxes, events = page.box[blocks], page.first_piece[blocks]
    heading_tags = tree.tags[tree.nearest(IS_HEADING[tree.tags])[boxes]]
    is_heading = IS_HEADING[heading_tags] & (page.length[blocks] < _LONGEST_HEADING)
    levels = np.where(is_heading, heading_tags - TAG_CODES["h1"] + 1, 0)
    follows_break = page.line[events] - page.line[page.last_piece[blocks - 1]] == _ONE_BREAK
    follows_break &= loose[blocks - 1] & (page.box[blocks - 1] == boxes) & ~is_heading
    columns = (blocks, boxes, events, levels, follows_break, page.preformatted[blocks])
    for block, box, event, level, follows, is_code in zip(*(column.tolist() for column in columns), strict=True):
        text, around = page.texts[block], frames.around(box)
        if is_code:
            yield Part(event, Code(text, _find_language(page, box)), around, text)
            continue
        runs = reader.runs(block) if reader else [Run(text, PLAIN)]
        if around and around[-1].kind == "dt":
            is_signature = "sig" in page.classes[around[-1].element].split()
            runs = [Run(text, Style(CODE))] if is_signature else _emphasise(runs, BOLD)
        yield Part(event, Paragraph(runs, level, follows), around, text)


def _read_tables(page: Page, grids: list[Grid], frames: FrameFinder, reader: RunReader | None) -> Iterator[Part]:
    if not grids:
        return
    row_of = page.tree.nearest(page.tree.tags == TAG_CODES["tr"])[page.box]
    # The text has each cell once, where it starts, and a tab between the cells of a row.
    separators = ["\t" if is_same else "\n" for is_same in (row_of == np.roll(row_of, 1)).tolist()]
    styled_before = np.append(0, (reader.is_styled & ~page.preformatted).cumsum()) if reader else np.empty(0)
    for grid in grids:
        text = "".join([separators[block] + page.texts[block] for block in page.blocks_of(grid.element)])[1:]
        styled = {}
        if reader:
            is_styled = styled_before[page.stop_block[grid.cells]] > styled_before[page.first_block[grid.cells]]
            copies = Counter(chain.from_iterable(grid.places) if is_styled.any() else ())
            for number in np.flatnonzero(is_styled).tolist():
                styled[number] = list(_read_lines(page, grid.cells[number], reader, copies[number]))
        yield Part(page.tree.opens.item(grid.element), StyledGrid(grid, styled), frames.around(grid.element), text)


def _read_lines(page: Page, cell: int, reader: RunReader, copies: int) -> Iterator[list[Run]]:
    for block in page.blocks_of(cell):
        if page.preformatted[block]:
            yield from ([Run(line, PLAIN)] for line in page.texts[block].splitlines() if line)
        else:
            yield reader.runs(block, copies)


def _read_captions(page: Page, kept: Bools, parts: list[Part], frames: FrameFinder, reader: RunReader) -> list[Part]:
    """The captions of the figures that are shown. Like a picture's `alt`, they need not be in the plain text."""
    tree, captions = page.tree, []
    elements = np.flatnonzero(tree.tags == TAG_CODES["figcaption"])
    if len(elements):
        shown: Ints = np.sort([part.event for part in parts])
        figures = tree.parent[elements]
        is_shown = shown.searchsorted(tree.closes[figures]) > shown.searchsorted(tree.opens[figures])
        for element in elements[is_shown & (tree.tags[figures] == TAG_CODES["figure"])].tolist():
            for block in page.blocks_of(element):
                if not kept[block] and not page.preformatted[block]:
                    caption = Paragraph(_emphasise(reader.runs(block), ITALIC))
                    captions.append(Part(page.first_piece.item(block), caption, frames.around(element), ""))
    return captions


def _open_frames(page: Page, parts: list[Part]) -> Iterator[Part]:
    """A notice opens with its title in bold, which is no heading of the page. A footnote does not repeat its number."""
    opened: set[Frame] = set()
    for part in parts:
        frame = part.frames[-1] if part.frames else None
        if frame and frame.kind in ("notice", "footnote") and frame not in opened:
            opened.add(frame)
            if frame.kind == "notice" and _is_title(page, part):
                part = part._replace(content=Paragraph([Run(part.text, Style(BOLD))]))
            elif frame.kind == "notice" and frame.label:
                yield part._replace(content=Paragraph([Run(frame.label, Style(BOLD))]), text="")
            elif frame.kind == "footnote" and isinstance(part.content, Paragraph):
                part = part._replace(content=Paragraph(_cut_number(part.content.runs, frame.label)))
        yield part


def _is_title(page: Page, part: Part) -> bool:
    if not isinstance(part.content, Paragraph):
        return False
    is_named = "title" in page.classes[page.box[page.first_piece.searchsorted(part.event)]]
    is_label = part.text.lower().strip(":") == part.frames[-1].label.lower()
    is_heading = part.content.level > 0 and len(part.text) < _LONGEST_NOTICE_TITLE
    return bool(part.text) and (is_named or is_label or is_heading)


def _cut_number(runs: list[Run], label: str) -> list[Run]:
    """A number without brackets must have a run of its own, or it may be the note's first word."""
    text = "".join(run.text for run in runs)
    if number := _NOTE_NUMBER.match(text):
        rest = text[number.end() :]
    else:
        rest = text[len(label) :].lstrip(".:") if runs[0].text.rstrip(".:") == label else text
    to_cut, left = len(text) - len(rest.lstrip()), []
    for run in runs:
        if len(run.text) > to_cut:
            left.append(Run(run.text[to_cut:], run.style))
        to_cut = max(0, to_cut - len(run.text))
    return left


def _emphasise(runs: list[Run], mark: int) -> list[Run]:
    """Text with marks of its own stands out already."""
    return [Run(runs[0].text, Style(mark))] if len(runs) == 1 and runs[0].style == PLAIN else runs


def _find_language(page: Page, box: int) -> str:
    """Highlighters name it on the <code> inside, on the <pre>, or on a wrapper that holds little else."""
    tree = page.tree
    holders = (box + np.flatnonzero(tree.tags[box : tree.end[box]] == TAG_CODES["code"])[:1]).tolist()
    while len(holders) < _LANGUAGE_REACH and box and len(page.blocks_of(box)) <= _WRAPPER_BLOCKS:
        holders.append(box)
        box = tree.parent.item(box)
    for holder in holders:
        get = tree.elements[holder].get
        for name in (get(b"data-lang") or get(b"data-language") or "", *_LANGUAGE.findall(page.classes[holder])):
            if _LANGUAGE_NAME.fullmatch(name) and (name := name.lower()) not in _NO_LANGUAGE:
                return str(name)
    return ""
