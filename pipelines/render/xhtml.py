"""The outline as well-formed XHTML. Only our own tags and attributes are written, so no script can come through."""

from html import escape

from mainblock.models.content.media import Image
from mainblock.models.page.characters import UNSEEN
from mainblock.models.page.tables import Grid
from mainblock.pipelines.render.outline import Code, Frame, Paragraph, Part, Run


def render_xhtml(outline: list[Part], title: str | None, language: str | None) -> str:
    lang = f' lang="{escape(language)}"' if language else ""
    head = f'<head><meta charset="utf-8"/><title>{escape(title or "", quote=False)}</title></head>'
    out = [f'<html xmlns="http://www.w3.org/1999/xhtml"{lang}>\n{head}\n<body>\n']
    before: list[tuple[int, str, str]] = []
    for part in outline:
        tags = [tag for frame in part.frames for tag in _tags(frame)]
        out += [_change(before, tags), _content(part.content), "\n"]
        before = tags
    out += [_change(before, []), "</body>\n</html>"]
    return UNSEEN.sub("", "".join(out)).replace("\x0c", " ")


def _tags(frame: Frame) -> list[tuple[int, str, str]]:
    """The elements that a frame stands for: each one's place in the page, its name and its attributes."""
    if frame.tag == "blockquote":
        return [(frame.element, frame.tag, "")]
    return [
        (frame.group, frame.tag, ""),
        (frame.element, "li", f' value="{frame.number}"' if frame.tag == "ol" else ""),
    ]


def _change(before: list[tuple[int, str, str]], after: list[tuple[int, str, str]]) -> str:
    shared = 0
    while shared < min(len(before), len(after)) and before[shared] == after[shared]:
        shared += 1
    closing = "".join(f"</{name}>" for _, name, _ in reversed(before[shared:]))
    return closing + "".join(f"<{name}{attributes}>" for _, name, attributes in after[shared:])


def _content(content: Paragraph | Code | Grid | Image) -> str:
    if isinstance(content, Paragraph):
        tag = f"h{content.level}" if content.level else "p"
        return f"<{tag}>{''.join(map(_run, content.runs))}</{tag}>"
    if isinstance(content, Code):
        language = f' class="language-{escape(content.language)}"' if content.language else ""
        return f"<pre><code{language}>{escape(content.text, quote=False)}</code></pre>"
    if isinstance(content, Image):
        return f'<p><img src="{escape(content.url)}" alt="{escape(content.alt)}"/></p>'
    caption = f"<caption>{escape(content.caption, quote=False)}</caption>" if content.caption else ""
    rows = [_row(row, "th" if content.has_header and not n else "td") for n, row in enumerate(content.rows)]
    return "\n".join([f"<table>{caption}", *rows, "</table>"])


def _row(cells: list[str], tag: str) -> str:
    texts = (escape(cell, quote=False).replace("\n", "<br/>") for cell in cells)
    return f"<tr>{''.join(f'<{tag}>{text}</{tag}>' for text in texts)}</tr>"


def _run(run: Run) -> str:
    text, style = escape(run.text, quote=False), run.style
    for wanted, tag in ((style.code, "code"), (style.italic, "em"), (style.bold, "strong")):
        if wanted:
            text = f"<{tag}>{text}</{tag}>"
    return f'<a href="{escape(style.href)}">{text}</a>' if style.href else text
