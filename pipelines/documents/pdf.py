"""A PDF as HTML. PDFium gives lines of text, which are joined into paragraphs here; bookmarks tell the headings."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from html import escape

import pypdfium2 as pdfium

from mainblock.models.errors import NoContent, PageError
from mainblock.models.page.characters import CJK, squeeze

_LOCKED = (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)
_EDGE_LINES = 2  # at the top and at the bottom of a page, where running heads and page numbers stand
_FEWEST_REPEATS = 3  # of a running head
_FULL_WIDTH = 0.85  # of the document's long lines; a shorter one ends its paragraph
_LONG_LINES = 0.8  # the quantile of widths that stands for them
_NARROWEST_COLUMN = 30  # letters
_LEAST_TEXT = 10  # characters a page; a scan may carry its page numbers, or a stamp
_DEEPEST_HEADING = 6
_PAGE_NUMBER = re.compile(r"[-–—\s]*+(?:page |第 ?)?(\d{1,4})(?: ?(?:/|of) ?\d{1,4})?(?: ?页)?[-–—\s]*", re.IGNORECASE)
_ITEM = re.compile(r"[a-z]\) |[•●▪■◆*–-]\s|[(（]?[\d一二三四五六七八九十]{1,3}(?:[)）、]|\.(?!\d))|第.{1,5}[章节条]")
_GOES_ON = re.compile(r"[^\W\d]|[,，、“(（《-]")  # a row of a table mostly ends in a figure
_WIDE = re.compile(f"[{CJK}\u3000-\u303f\uff00-\uffef]")
_NUMBERING = re.compile(r"^[\d.\s]+|\W+")


def read_pdf(body: bytes) -> tuple[str, str | None]:
    """The file's HTML, and its own title."""
    try:
        with pdfium.PdfDocument(body) as pdf:
            pages = [_read_lines(pdf, number) for number in range(len(pdf))]
            headings, title = _read_bookmarks(pdf), squeeze(pdf.get_metadata_value("Title"))
    except pdfium.PdfiumError as error:
        if error.err_code in _LOCKED:
            raise NoContent("a locked document: it needs a password") from None
        raise PageError("a broken document: the PDF cannot be opened") from None
    if all(sum(map(len, lines)) < _LEAST_TEXT for lines in pages):
        raise NoContent("a scan: the PDF has pictures of its pages, and no text")
    # Programs fill in the title with a file's name or that of a template, so it counts only if the first page shows it.
    is_shown = _key(title) and _key(title) in _key("".join(pages[0]))
    pages = list(_cut_edges(pages))
    widths = sorted(_width(line) for lines in pages for line in lines) or [0]
    full_width = max(_NARROWEST_COLUMN, _FULL_WIDTH * widths[int(_LONG_LINES * len(widths))])
    html = [part for number, lines in enumerate(pages) for part in _write(lines, headings.get(number, {}), full_width)]
    return "".join(html), title if is_shown else None


def _read_lines(pdf: pdfium.PdfDocument, number: int) -> list[str]:
    page = pdf[number]
    text = page.get_textpage().get_text_range()
    page.close()
    return [line for line in map(str.strip, text.splitlines()) if line]


def _read_bookmarks(pdf: pdfium.PdfDocument) -> dict[int, dict[str, int]]:
    """For each page, the level of each heading on it."""
    headings: dict[int, dict[str, int]] = {}
    for bookmark in pdf.get_toc():
        if (target := bookmark.get_dest()) and (key := _key(bookmark.get_title())):
            headings.setdefault(target.get_index(), {})[key] = min(bookmark.level + 1, _DEEPEST_HEADING)
    return headings


def _key(text: str) -> str:
    return _NUMBERING.sub("", unicodedata.normalize("NFKD", text)).lower()


def _cut_edges(pages: list[list[str]]) -> Iterator[list[str]]:
    """The pages without their numbers, and with a running head only where it first stands."""
    edges = Counter(line for lines in pages for line in {*lines[:_EDGE_LINES], *lines[-_EDGE_LINES:]})
    running = {line for line, count in edges.items() if count >= max(_FEWEST_REPEATS, len(pages) / 2)}
    seen: set[str] = set()
    offsets = [_number_offsets(number, lines) for number, lines in enumerate(pages)]
    votes = Counter(offset for of_page in offsets for offset in of_page.values())
    for lines, of_page in zip(pages, offsets, strict=True):
        # A figure at a page's edge is its number only if other pages count along with it.
        numbers = {place for place, offset in of_page.items() if votes[offset] > 1}
        cut = numbers | {place for place in _edge_places(lines) if lines[place] in seen}
        seen |= running.intersection(lines)
        yield [line for place, line in enumerate(lines) if place not in cut]


def _edge_places(lines: list[str]) -> set[int]:
    places = range(len(lines))
    return {*places[:_EDGE_LINES], *places[-_EDGE_LINES:]}


def _number_offsets(number: int, lines: list[str]) -> dict[int, int]:
    """For each line that may be the page's number, how far that is from the page's place in the file."""
    matches = {place: _PAGE_NUMBER.fullmatch(lines[place]) for place in _edge_places(lines)}
    return {place: int(match[1]) - number for place, match in matches.items() if match}


def _width(line: str) -> int:
    return len(line) if line.isascii() else len(line) + len(_WIDE.findall(line))


def _write(lines: list[str], headings: dict[str, int], full_width: float) -> Iterator[str]:
    before = ""
    for line in lines:
        level = headings.pop(_key(line), 0) if headings else 0
        if level:
            yield f"<h{level}>{escape(line)}</h{level}>"
        else:
            # A line end reads as a space, and as nothing between Chinese characters.
            yield ("\n" if _continues(before, line, full_width) else "<p>") + escape(line)
        before = "" if level else line


def _continues(before: str, line: str, full_width: float) -> bool:
    if line[0].islower():
        return _width(before) >= _NARROWEST_COLUMN and not _ITEM.match(line)
    return _width(before) >= full_width and bool(_GOES_ON.match(before[-1])) and not _ITEM.match(line)
