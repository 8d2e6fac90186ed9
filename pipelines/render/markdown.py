"""The outline as CommonMark, with GitHub's tables, strikethrough and footnotes. Whatever a page says stays text."""

import re
from urllib.parse import quote

from mainblock.models.content.media import Image
from mainblock.models.page.looks import Look
from mainblock.pipelines.render.frames import Frame
from mainblock.pipelines.render.outline import Code, Paragraph, Part, StyledGrid
from mainblock.pipelines.render.runs import BOLD, CODE, ITALIC, PLAIN, Run

_SPECIAL = re.compile(r"[\\`*\[\]<|~_&](?:(?<!&)|(?=#?\w{1,32};))")  # one leading set makes the search quick
_LINE_START = re.compile(r"[#>+=:-]|\d{1,9}(?=[.)](?: |$))")
_TICKS = re.compile("`+")
_URL_SPECIAL = re.compile(r"[\s()<>\\|\"`]")
_ENTITY = re.compile(r"&(?=#?\w{1,32};)")
_FORMULA_MARKUP = re.compile(r"<(?=[^\s\d=])|\](?=[(\[])|`")
_FENCE = 3  # backticks, at least
_HARD_BREAK = "  \n"
# A term is a list item, and its definition the rest of that item: plain CommonMark has no definition lists.
_MARKERS = {"ul": "- ", "ol": "{}. ", "dt": "- ", "dd": "  ", "blockquote": "> ", "notice": "> ", "footnote": "[^{}]: "}
_INDENTS = {"blockquote": "> ", "notice": "> ", "footnote": "    "}  # for the others, spaces as wide as the marker


def render_markdown(outline: list[Part]) -> str:
    chunks: list[str] = []
    before: tuple[Frame, ...] = ()
    was_paragraph = False
    for _, content, frames, _ in outline:
        if not (body := _content(content)):
            continue
        is_paragraph = isinstance(content, Paragraph)
        gap, opening = _enter(before, frames) if frames else ("\n\n", "")
        if was_paragraph and isinstance(content, Paragraph) and content.follows_break:
            gap = _HARD_BREAK
        if frames and "\n" in body:
            body = body.replace("\n", "\n" + _indent(frames))
        chunks += [gap, opening, body]
        before, was_paragraph = frames, is_paragraph
    return "".join(chunks[1:])


def escape(text: str) -> str:
    """Text that reads as itself anywhere in a line but at its start."""
    return _SPECIAL.sub(_escape_one, text)


def guard_start(line: str) -> str:
    """Keep a line's start from opening a heading, a list or a quote."""
    if not (match := _LINE_START.match(line)):
        return line
    cut = match.end() if match[0].isdecimal() else 0
    return f"{line[:cut]}\\{line[cut:]}"


def _enter(before: tuple[Frame, ...], frames: tuple[Frame, ...]) -> tuple[str, str]:
    """The line ends after a part in the frames `before`, and the start of the next part's line."""
    shared, both = 0, min(len(before), len(frames))
    while shared < both and before[shared] == frames[shared]:
        shared += 1
    indent = _indent(frames[:shared]) if shared else ""
    is_next_item = shared < both and before[shared].group == frames[shared].group and frames[shared].kind != "dd"
    return "\n" if is_next_item else f"\n{indent.rstrip()}\n", indent + "".join(map(_marker, frames[shared:]))


def _marker(frame: Frame) -> str:
    return _MARKERS[frame.kind].format(frame.label)


def _indent(frames: tuple[Frame, ...]) -> str:
    return "".join([_INDENTS.get(frame.kind) or " " * len(_marker(frame)) for frame in frames])


def _content(content: Paragraph | Code | StyledGrid | Image) -> str:
    if isinstance(content, Paragraph):
        line = _inline(content.runs)
        if not content.level:
            return guard_start(line)
        return f"{'#' * content.level} {line[:-1]}\\#" if line.endswith("#") else f"{'#' * content.level} {line}"
    if isinstance(content, Code):
        fence = _ticks(content.text, _FENCE)
        return f"{fence}{content.language}\n{content.text}\n{fence}"
    if isinstance(content, Image):
        return f"![{escape(content.alt)}]({_url(content.url)})"
    return _table(content)


def _table(table: StyledGrid) -> str:
    cells = [escape(text).replace("\n", "<br>") for text in table.grid.texts]
    for number, lines in table.styled.items():
        cells[number] = "<br>".join(_inline(runs, pipe="\\|") for runs in lines)
    head, *body = table.grid.lay_out(cells)
    rows = [f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *body]]
    return "\n".join([guard_start(escape(table.grid.caption)), "", *rows] if table.grid.caption else rows)


def _inline(runs: list[Run], pipe: str = "|") -> str:
    """`pipe` is how that character is written in code and formulas, where only a table wants it escaped."""
    if len(runs) == 1 and runs[0].style == PLAIN:
        return escape(runs[0].text)
    out: list[str] = []
    for position, (text, style) in enumerate(runs):
        previous = out[-1][-1] if out else " "
        if style == PLAIN:
            follows_note = previous == "]" and text[0] in "(:"  # which would make a link or a definition of it
            out.append("\\" * follows_note + escape(text))
            continue
        if style.note:
            marked = f"[^{style.note}]"
        else:
            following = runs[position + 1].text[0] if position + 1 < len(runs) else " "
            outside = "  " if style.href else previous + following
            marked = _mark(_literal(text, style.marks, previous, pipe), style.marks, outside)
            marked = f"[{marked}]({_url(style.href)})" if style.href else marked
        if previous == "!" and marked[0] == "[":
            out[-1] = out[-1][:-1] + r"\!"
        out.append(marked)
    return "".join(out)


def _literal(text: str, marks: int, previous: str, pipe: str) -> str:
    if marks & Look.FORMULA and text[0] == text[-1] == "$":
        # TeX stays as it is, but for a space, which means nothing to it, where it would open a tag or a link.
        tex = _FORMULA_MARKUP.sub(lambda match: r"\`" if match[0] == "`" else f"{match[0]} ", text)
        return tex.replace("|", pipe)
    if marks & CODE and previous != "`":
        ticks, pad = _ticks(text, 1), " " if "`" in text else ""
        return f"{ticks}{pad}{text.replace('|', pipe)}{pad}{ticks}"
    return escape(text)


def _mark(text: str, marks: int, outside: str) -> str:
    """`outside` has the characters before and after the text."""
    if not marks:
        return text
    if marks & (Look.RAISED | Look.LOWERED):
        text = f"<sup>{text}</sup>" if marks & Look.RAISED else f"<sub>{text}</sub>"
    stars = "**" * bool(marks & BOLD) + "*" * bool(marks & ITALIC)
    if marks & Look.STRUCK:
        text = f"~~{text}~~" if not stars and _can_delimit(text, outside) else f"<del>{text}</del>"
    return f"{stars}{text}{stars}" if stars and _can_delimit(text, outside) else text


def _can_delimit(text: str, outside: str) -> bool:
    """Stars or tildes between a letter outside and punctuation inside mark nothing, and would show."""
    before, after = outside[0], outside[1]
    opens = before == " " or (before not in "*~" and (text[0].isalnum() or before in "(“（"))
    return opens and (after == " " or (after not in "*~" and (text[-1].isalnum() or after in ".,;:)”，。）")))


def _escape_one(match: re.Match[str]) -> str:
    text, at = match.string, match.start()
    inside_word = match[0] == "_" and at > 0 and text[at - 1].isalnum() and text[at + 1 : at + 2].isalnum()
    return match[0] if inside_word else f"\\{match[0]}"


def _ticks(text: str, fewest: int) -> str:
    longest = max(map(len, _TICKS.findall(text))) if "`" in text else 0
    return "`" * max(fewest, longest + 1)


def _url(url: str) -> str:
    return _ENTITY.sub("&amp;", _URL_SPECIAL.sub(lambda match: quote(match[0]), url))
