"""Word, Excel and PowerPoint files, and their like, as HTML. anydoc reads them locally; its OCR is never called."""

import re
from html import escape

import anydoc

from mainblock.models.errors import NoContent, PageError

_SPREADSHEETS = ("xlsx", "ods")
_LONGEST_TITLE = 150  # characters
_TITLE_REACH = 3  # blocks
_ATTACHMENT_NUMBER = re.compile(r"(?:附件?|附表|annex|appendix|attachment) ?\w{0,2}[:：.]?", re.IGNORECASE)
_SECTION = re.compile(r"^(?:[(（]?[\d一]\W|第.[章条节])|[:：]|^[A-Za-z]+$")  # a first heading, or a salutation


def read_office(body: bytes) -> tuple[str, str | None]:
    """The file's HTML, and its own title."""
    if (kind := anydoc.format_from_bytes(body)) is None and not body.startswith((b"PK", b"\xd0\xcf")):
        raise PageError("a broken document: it is no PDF or Office file")
    try:
        document = anydoc.to_document(body, kind)
    except anydoc.EncryptedError:
        raise NoContent("a locked document: it needs a password") from None
    except anydoc.ResourceLimitError as error:
        raise PageError(f"the document is past a limit of its reader: {error}") from None
    except anydoc.ConvertError as error:
        raise PageError(f"a broken document: {error}") from None
    writer, blocks = _Writer(), document.blocks
    html = writer.blocks(blocks)
    for note in document.notes:
        html += f'<div id="note-{writer.number(note.id)}">{writer.blocks(note.blocks)}</div>'
    return html, None if kind in _SPREADSHEETS else _find_title(blocks)  # a sheet's name is no title


def _find_title(blocks: list[anydoc.Block]) -> str | None:
    """An opening heading, or the opening lines in bold, since long titles are broken by hand."""
    lines: list[str] = []
    for block in blocks[:_TITLE_REACH]:
        runs = [inline for inline in block.content or [] if inline.kind == "text"]
        text = " ".join("".join(run.text or "" for run in runs).split())
        if block.kind == "heading" and text and not lines:
            lines.append(text)
            break
        if _ATTACHMENT_NUMBER.fullmatch(text):
            continue
        is_bold = all(run.style and run.style.bold for run in runs if (run.text or "").strip())
        if not text or not is_bold or (lines and _SECTION.search(text)):
            break
        lines.append(text)
    return title if 0 < len(title := " ".join(lines)) <= _LONGEST_TITLE else None


class _Writer:
    def __init__(self) -> None:
        self._notes: dict[str, int] = {}

    def number(self, note: str) -> int:
        return self._notes.setdefault(note, len(self._notes) + 1)

    def blocks(self, blocks: list[anydoc.Block] | None) -> str:
        return "".join(map(self._block, blocks or []))

    def _block(self, block: anydoc.Block) -> str:
        if listed := block.list:
            return self._list(listed)
        if table := block.table:
            return self._table(table)
        match block.kind:
            case "heading":
                return f"<h{block.level}>{self._inlines(block.content)}</h{block.level}>"
            case "block_quote":
                return f"<blockquote>{self.blocks(block.blocks)}</blockquote>"
            case "code_block":
                return f'<pre data-lang="{escape(block.lang or "")}">{escape(block.text or "")}</pre>'
            case "math":
                return f"<p>{_formula(block.text)}</p>"
        return f"<p>{self._inlines(block.content)}</p>"

    def _list(self, listed: anydoc.List) -> str:
        items = listed.items
        if any(item.marker_label for item in items):  # numbers such as 一、 or 1-a), which must stay as they are
            labelled = ((escape(item.marker_label or ""), self.blocks(item.blocks)) for item in items)
            return "".join(html.replace(">", f">{label} ", 1) for label, html in labelled)
        tag = "ul" if listed.marker == "bullet" else "ol"
        inner = "".join(f"<li>{self.blocks(item.blocks)}</li>" for item in items)
        return f'<{tag} start="{listed.start}">{inner}</{tag}>'

    def _table(self, table: anydoc.Table) -> str:
        rows = [[cell for slot in row if (cell := slot.cell)] for row in table.grid]
        if table.kind == "layout":
            return "".join(self.blocks(cell.blocks) for row in rows for cell in row)
        header_rows = table.header_rows
        tags = ("th" if number < header_rows else "td" for number in range(len(rows)))
        inner = (f"<tr>{''.join(self._cell(cell, tag) for cell in row)}" for row, tag in zip(rows, tags, strict=True))
        return f"<table>{''.join(inner)}</table>"

    def _cell(self, cell: anydoc.Cell, tag: str) -> str:
        """A sheet has many cells, so each takes as few tags as it can."""
        blocks = cell.blocks
        is_simple = len(blocks) == 1 and blocks[0].kind == "paragraph"
        inner = self._inlines(blocks[0].content) if is_simple else self.blocks(blocks)
        spans = f" colspan={cell.col_span} rowspan={cell.row_span}" if cell.col_span * cell.row_span > 1 else ""
        return f"<{tag}{spans}>{inner}"

    def _inlines(self, inlines: list[anydoc.Inline] | None) -> str:
        return "".join(map(self._inline, inlines or []))

    def _inline(self, inline: anydoc.Inline) -> str:
        match inline.kind:
            case "link" if inline.target and inline.target.kind == "external":
                return f'<a href="{escape(inline.target.value)}">{self._inlines(inline.content)}</a>'
            case "link":
                return self._inlines(inline.content)
            case "note_ref":
                number = self.number(inline.note_id or "")
                return f'<sup><a href="#note-{number}">{number}</a></sup>'
            case "line_break":
                return "<br>"
            case "math":
                return _formula(inline.text)
            case "checkbox":
                return "☑" if inline.checked else "☐"
        html = escape(inline.text or "").replace("\n", "<br>")
        if style := inline.style:
            for tag, is_set in (("b", style.bold), ("i", style.italic), ("del", style.strike), ("code", style.code)):
                html = f"<{tag}>{html}</{tag}>" if is_set else html
        return html


def _formula(tex: str | None) -> str:
    return f'<span data-tex="{escape(tex or "")}"></span>'
