"""Cuts our own Markdown into pieces of a given size, each of which reads the same alone as it did in its place."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, pairwise
from typing import NamedTuple

from mainblock.pipelines.render.markdown import escape, guard_start

SMALLEST = 20
FENCED_CODE = r"(?P<fence>`{3,})[^`\n]*\n(?:.*\n)*?(?P=fence)$"

_LEAST_TEXT = 10  # characters; a fence, marker or header that leaves fewer for the text is given up
_MARKER = re.compile(r"> ?|- |\d+\. |  |\[\^[^\]]+\]: ")  # of a quote, an item, a definition or a footnote
_BLOCK = re.compile(
    rf"(?P<gap>\n*)(?P<block>{FENCED_CODE}|>.*(?:\n>.*)*|(?:{_MARKER.pattern}).*(?:\n+ .*)*|\|.*(?:\n\|.*)*|.+)",
    re.MULTILINE,
)
_OPENING_FENCE = re.compile(r"(`{3,})[^`\n]*\n")
_CELL = re.compile(r"((?:\\.|[^|])*)\|")
_CODE_WORD = re.compile(r"\w+|\W")

# A span is cut only if it is longer than a piece. Half a code span would turn its `<script>` into a tag.
_CODE = r"(?P<{0}>`+)(?!`)(?:(?!(?P={0})).)+(?P={0})"  # Its backticks are more than any run inside.
_LINK = rf"!?\[(?P<label>(?:\\.|{_CODE.format('inner')}|[^\\`\[\]])*)\]\((?P<url>[^\s)]*)\)"
_MARKED = r"(?P<mark>\*{1,3}|~~|\$)(?P<marked>(?:\\.|[^*~$`\[\\])+)(?P=mark)"
_SPAN = re.compile(rf"\\.|</?[a-z]{{2,3}}>|{_CODE.format('ticks')}|{_LINK}|{_MARKED}")
# What text is cut behind, from the best to the worst: a sentence, a word, a run of letters, a character.
_CUTS = [
    re.compile(rf"(?=[\\<`!\[*~$.?。！？；])(?:{_SPAN.pattern}|(?P<cut>[.!?] +|[。！？；]+[”」』）]?))"),
    re.compile(rf"{_SPAN.pattern}|(?P<cut> +|[，、：])"),
    re.compile(rf"(?P<cut>{_SPAN.pattern}|\w+|.)"),
    re.compile(rf"(?P<cut>{_SPAN.pattern}|.)"),
]


class _Room(NamedTuple):
    size: int
    used: int = 0  # of the first piece, by what stands before it
    indent: int = 0  # the characters that each further line will gain from the quotes and lists around it

    def cost(self, text: str) -> int:
        return len(text) + self.indent * text.count("\n") if self.indent else len(text)

    def less(self, text: str) -> _Room:
        return _Room(self.size - self.cost(text), self.used, self.indent)


def cut_markdown(markdown: str, size: int) -> list[str]:
    """Cuts fall between blocks where they can. `size` is at least SMALLEST."""
    return [markdown] if len(markdown) <= size else _cut_blocks(markdown, _Room(size))


def _cut_blocks(markdown: str, room: _Room) -> list[str]:
    pieces: list[str] = []
    piece, used = "", room.used  # the one that is being filled
    before, was_cut = "", False
    for gap, block, _ in _BLOCK.findall(markdown):
        gap = "" if not piece else "\n\n" if was_cut else gap
        parts = [block]
        filled = used + room.cost(gap + block)
        # A heading stays with the start of its text, even if that text must be cut for it.
        if filled > room.size and (not piece or before.startswith("#") or room.cost(block) > room.size):
            parts = _cut_block(block, _Room(room.size, used + room.cost(gap), room.indent)) or [""]
            filled = used + room.cost(gap + parts[0])
        before, was_cut = block, len(parts) > 1
        if filled <= room.size:
            piece, used = piece + gap + parts.pop(0), filled
        if parts:
            pieces += [piece, *parts[:-1]]
            piece, used = parts[-1], room.cost(parts[-1])
    return list(filter(None, [*pieces, piece]))


def _cut_block(block: str, room: _Room) -> list[str]:
    if marker := _MARKER.match(block):
        return _cut_nested(block, marker[0], room)
    if _OPENING_FENCE.match(block):
        return _cut_code(block, room)
    if block.startswith("|") and "\n" in block:
        return _cut_table(block, room)
    return _cut_text(block, room, is_heading=block.startswith("#"))


def _cut_nested(block: str, marker: str, room: _Room) -> list[str]:
    """Every piece of a quote is a quote. Of a list item only the first is an item, or it would count twice."""
    is_quote = marker.startswith(">")
    indent = "> " if is_quote else " " * (4 if marker.startswith("[") else len(marker))
    inside = re.sub(f"\n{indent}?", "\n", block[len(marker) :])
    inner = _Room(room.size - max(len(marker), len(indent)), room.used, room.indent + len(indent))
    if inner.size - inner.indent < _LEAST_TEXT:
        return _cut_blocks(inside, room)
    pieces = _cut_blocks(inside, inner)
    marked = len(pieces) if is_quote else 1
    return [marker + piece.replace("\n", f"\n{indent}") for piece in pieces[:marked]] + pieces[marked:]


def _cut_code(block: str, room: _Room) -> list[str]:
    opening, *lines, closing = block.split("\n")
    inner = room.less(f"{opening}\n{closing}")
    width = inner.less("\n").size
    if width < _LEAST_TEXT:
        return _cut_text(escape(" ".join(lines)), room)
    units = (f"\n{part}" for line in lines for part in _cut_code_line(line, width))
    return [f"{opening}{piece}\n{closing}" for piece in _pack(units, inner)]


def _cut_code_line(line: str, width: int) -> list[str]:
    if len(line) <= width:
        return [line]
    words = _CODE_WORD.findall(line)
    return _pack((word[at : at + width] for word in words for at in range(0, len(word), width)), _Room(width))


def _cut_table(block: str, room: _Room) -> list[str]:
    """A row that is too long goes on in further rows. If the header leaves no room even for that, it becomes text."""
    header, rule, *rows = block.split("\n")
    opening = f"{header}\n{rule}"
    inner = room.less(opening)
    spare = inner.less(_as_row([""] * rule.count("| "))).size
    can_spread = spare >= max(_LEAST_TEXT, room.size // 4)
    pieces: list[str] = []
    for is_tabular, alike in groupby(rows, lambda row: can_spread or room.cost(f"\n{row}") <= inner.size):
        group = list(alike)
        if is_tabular:
            units = (unit for row in group for unit in _spread_row(row, inner, spare))
            pieces += [opening + piece for piece in _pack(units, inner)]
        else:
            pieces += _rows_as_text(group if pieces else [header, *group], room)
    return pieces or _rows_as_text([header], room)


def _spread_row(row: str, room: _Room, spare: int) -> Iterator[str]:
    """Rows with at most `spare` characters of text each, in which every word stays in its column."""
    if room.cost(f"\n{row}") <= room.size:
        yield f"\n{row}"
        return
    cells = [cell.strip() for cell in _CELL.findall(row, 1)]
    filled, used = [""] * len(cells), 0
    for column, cell in enumerate(cells):
        for part in _pack(_split_text(cell, spare), _Room(spare, used)):
            if filled[column] or used + len(part) > spare:
                yield _as_row(filled)
                filled, used = [""] * len(cells), 0
            filled[column] = part.strip()
            used += len(part)
    yield _as_row(filled)


def _as_row(cells: list[str]) -> str:
    return f"\n| {' | '.join(cells)} |"


def _rows_as_text(rows: list[str], room: _Room) -> list[str]:
    lines = (guard_start("; ".join(filter(None, map(str.strip, _CELL.findall(row, 1))))) for row in rows)
    return _cut_blocks("\n\n".join(lines), room)


def _cut_text(text: str, room: _Room, is_heading: bool = False) -> list[str]:
    room = room.less("\\")  # A piece that happens to start with `#` or `1.` needs an escape.
    pieces = [piece.strip() for piece in _pack(_split_text(text, room.size), room) if not piece.isspace()]
    return [piece if is_heading and number == 0 else guard_start(piece) for number, piece in enumerate(pieces)]


def _split_text(text: str, size: int, level: int = 0) -> Iterator[str]:
    if len(text) <= size:
        yield text
    elif level < len(_CUTS):
        cuts = (match.end() for match in _CUTS[level].finditer(text) if match["cut"])
        for start, end in pairwise(chain([0], cuts, [len(text)])):
            yield from _split_text(text[start:end], size, level + 1)
    else:
        yield from _split_text(_SPAN.sub(_without_marks, text), size)


def _without_marks(span: re.Match[str]) -> str:
    if span["url"] is not None:
        return f"{span['label']} {escape(span['url'])}"
    return escape(span[0].strip("`")) if span["ticks"] else span["marked"]


def _pack(units: Iterable[str], room: _Room) -> list[str]:
    """Join units into as few pieces as will hold them. No unit is larger than the room."""
    pieces: list[list[str]] = [[]]
    used = room.used
    for unit in units:
        cost = room.cost(unit)
        if used + cost > room.size:
            pieces.append([])
            used = 0
        pieces[-1].append(unit)
        used += cost
    return ["".join(piece) for piece in pieces if piece]
