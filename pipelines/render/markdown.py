"""The outline as CommonMark with pipe tables. Whatever a page says stays text."""

import re
from urllib.parse import quote

from mainblock.models.content.media import Image
from mainblock.models.page.tables import Grid
from mainblock.pipelines.render.outline import PLAIN, Code, Frame, Paragraph, Part, Run

_SPECIAL = re.compile(r"[\\`*\[\]<|~_&](?:(?<!&)|(?=#?\w{1,32};))")  # one leading set makes the search quick
_LINE_START = re.compile(r"[#>+=:-]|\d{1,9}(?=[.)](?: |$))")
_TICKS = re.compile("`+")
_URL_SPECIAL = re.compile(r"[\s()<>\\|\"`]")
_ENTITY = re.compile(r"&(?=#?\w{1,32};)")
_FORMULA_MARKUP = re.compile(r"<(?=[^\s\d=])|\](?=[(\[])|`")


def render_markdown(outline: list[Part]) -> str:
    chunks: list[str] = []
    before: tuple[Frame, ...] = ()
    for part in outline:
        body, frames = _content(part.content), part.frames
        if not frames:
            chunks += ["\n\n", body]
        else:
            shared = next((i for i, pair in enumerate(zip(before, frames, strict=False)) if pair[0] != pair[1]), None)
            shared = min(len(before), len(frames)) if shared is None else shared
            indent = "".join(map(_indent, frames[:shared]))
            opening = indent + "".join(map(_marker, frames[shared:]))
            next_item = shared < min(len(before), len(frames)) and before[shared].group == frames[shared].group
            chunks.append("\n" if next_item else f"\n{indent.rstrip()}\n")
            chunks.append(opening + body.replace("\n", "\n" + "".join(map(_indent, frames))))
        before = frames
    return "".join(chunks[1:])


def _marker(frame: Frame) -> str:
    return "> " if frame.tag == "blockquote" else f"{frame.number}. " if frame.tag == "ol" else "- "


def _indent(frame: Frame) -> str:
    return "> " if frame.tag == "blockquote" else " " * len(_marker(frame))


def _content(content: Paragraph | Code | Grid | Image) -> str:
    if isinstance(content, Paragraph):
        line = _inline(content.runs)
        if content.level:
            return f"{'#' * content.level} {line[:-1]}\\#" if line.endswith("#") else f"{'#' * content.level} {line}"
        return _guard_start(line)
    if isinstance(content, Code):
        fence = _ticks(content.text, 3)
        return f"{fence}{content.language}\n{content.text}\n{fence}"
    if isinstance(content, Image):
        return f"![{_escape(content.alt)}]({_url(content.url)})"
    rows = [[_escape(cell).replace("\n", "<br>") for cell in row] for row in content.rows]
    lines = [f"| {' | '.join(row)} |" for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]]]
    return "\n".join([_guard_start(_escape(content.caption)), "", *lines] if content.caption else lines)


def _guard_start(line: str) -> str:
    if not (match := _LINE_START.match(line)):
        return line
    cut = match.end() if match[0].isdecimal() else 0
    return f"{line[:cut]}\\{line[cut:]}"


def _inline(runs: list[Run]) -> str:
    out: list[str] = []
    for position, (text, style) in enumerate(runs):
        if style == PLAIN:
            out.append(_escape(text))
            continue
        previous = out[-1][-1] if out else " "
        if style.formula and text[0] == text[-1] == "$":
            # TeX stays as it is, but for a space, which means nothing to it, where it would open a tag or a link.
            marked = _FORMULA_MARKUP.sub(lambda match: r"\`" if match[0] == "`" else f"{match[0]} ", text)
        elif style.code and previous != "`":
            ticks, pad = _ticks(text, 1), " " if "`" in text else ""
            marked = f"{ticks}{pad}{text}{pad}{ticks}"
        else:
            marked = _escape(text)
        if stars := "*" * (2 * style.bold + style.italic):
            following = runs[position + 1].text[0] if position + 1 < len(runs) else " "
            # Stars between a letter outside and punctuation inside are no emphasis, and would show.
            opens = previous == " " or (marked[0].isalnum() and previous != "*")
            closes = following == " " or (marked[-1].isalnum() and following != "*")
            if style.href or (opens and closes):
                marked = f"{stars}{marked}{stars}"
        if style.href:
            if previous == "!":
                out[-1] = out[-1][:-1] + r"\!"
            marked = f"[{marked}]({_url(style.href)})"
        out.append(marked)
    return "".join(out)


def _escape(text: str) -> str:
    return _SPECIAL.sub(_escape_one, text)


def _escape_one(match: re.Match[str]) -> str:
    text, at = match.string, match.start()
    inside_word = match[0] == "_" and at > 0 and text[at - 1].isalnum() and text[at + 1 : at + 2].isalnum()
    return match[0] if inside_word else f"\\{match[0]}"


def _ticks(text: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in _TICKS.findall(text))])


def _url(url: str) -> str:
    return _ENTITY.sub("&amp;", _URL_SPECIAL.sub(lambda match: quote(match[0]), url))
