"""The outline as well-formed XHTML. Only our own tags and attributes are written, so no script can come through."""

from html import escape
from typing import NamedTuple

from mainblock.models.content.media import Image
from mainblock.models.page.characters import UNSEEN
from mainblock.models.page.looks import Look
from mainblock.pipelines.render.frames import Frame
from mainblock.pipelines.render.outline import Code, Paragraph, Part, StyledGrid
from mainblock.pipelines.render.runs import BOLD, CODE, ITALIC, Run

_TAGS = {CODE: "code", Look.RAISED: "sup", Look.LOWERED: "sub", Look.STRUCK: "del", ITALIC: "em", BOLD: "strong"}


class _Tag(NamedTuple):
    element: int  # in the page, which tells one list from the next
    name: str
    attributes: str = ""


def render_xhtml(outline: list[Part], title: str | None, language: str | None) -> str:
    lang = f' lang="{escape(language)}"' if language else ""
    head = f'<head><meta charset="utf-8"/><title>{_text(title or "")}</title></head>'
    out = [f'<html xmlns="http://www.w3.org/1999/xhtml"{lang}>\n{head}\n<body>\n']
    before: list[_Tag] = []
    for part in outline:
        if isinstance(part.content, Paragraph) and not part.content.runs:
            continue
        tags = [tag for frame in part.frames for tag in _tags(frame)]
        out += [_change(before, tags), _content(part.content), "\n"]
        before = tags
    out += [_change(before, []), "</body>\n</html>"]
    return UNSEEN.sub("", "".join(out)).replace("\x0c", " ")


def _tags(frame: Frame) -> list[_Tag]:
    match frame.kind:
        case "ul":
            return [_Tag(frame.group, "ul"), _Tag(frame.element, "li")]
        case "ol":
            return [_Tag(frame.group, "ol"), _Tag(frame.element, "li", f' value="{frame.label}"')]
        case "dt" | "dd":
            return [_Tag(frame.group, "dl"), _Tag(frame.element, frame.kind)]
        case "notice":
            return [_Tag(frame.element, "aside", ' role="note"')]
        case "footnote":
            return [_Tag(frame.element, "aside", f' role="doc-footnote" id="fn-{frame.label}"')]
    return [_Tag(frame.element, "blockquote")]


def _change(before: list[_Tag], after: list[_Tag]) -> str:
    shared = 0
    while shared < min(len(before), len(after)) and before[shared] == after[shared]:
        shared += 1
    closing = "".join(f"</{tag.name}>" for tag in reversed(before[shared:]))
    return closing + "".join(f"<{tag.name}{tag.attributes}>" for tag in after[shared:])


def _content(content: Paragraph | Code | StyledGrid | Image) -> str:
    if isinstance(content, Paragraph):
        tag = f"h{content.level}" if content.level else "p"
        return f"<{tag}>{_inline(content.runs)}</{tag}>"
    if isinstance(content, Code):
        language = f' class="language-{escape(content.language)}"' if content.language else ""
        return f"<pre><code{language}>{_text(content.text)}</code></pre>"
    if isinstance(content, Image):
        return f'<p><img src="{escape(content.url)}" alt="{escape(content.alt)}"/></p>'
    return _table(content)


def _table(table: StyledGrid) -> str:
    grid = table.grid
    cells = [_text(text).replace("\n", "<br/>") for text in grid.texts]
    for number, lines in table.styled.items():
        cells[number] = "<br/>".join(map(_inline, lines))
    rows = [f"<table><caption>{_text(grid.caption)}</caption>" if grid.caption else "<table>"]
    for number, row in enumerate(grid.lay_out(cells)):
        tag = "th" if grid.has_header and number == 0 else "td"
        rows.append(f"<tr>{''.join(f'<{tag}>{cell}</{tag}>' for cell in row)}</tr>")
    return "\n".join([*rows, "</table>"])


def _inline(runs: list[Run]) -> str:
    return "".join(map(_run, runs))


def _run(run: Run) -> str:
    text, style = _text(run.text), run.style
    if style.note:
        return f'<sup><a role="doc-noteref" href="#fn-{style.note}">{text}</a></sup>'
    for mark, tag in _TAGS.items():
        if style.marks & mark:
            text = f"<{tag}>{text}</{tag}>"
    return f'<a href="{escape(style.href)}">{text}</a>' if style.href else text


def _text(text: str) -> str:
    return escape(text, quote=False)
