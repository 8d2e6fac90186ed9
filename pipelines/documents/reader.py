"""From a document's bytes to its record."""

import re
from urllib.parse import unquote, urlsplit

import numpy as np

from mainblock.models.content.media import is_name
from mainblock.models.errors import NoContent, PageError
from mainblock.models.metadata.language import read_locale, sample_text
from mainblock.models.page.characters import UNSEEN
from mainblock.models.page.document import parse
from mainblock.models.page.tables import IS_CELL
from mainblock.models.page.tree import TAG_CODES
from mainblock.models.page.walk import Page, walk
from mainblock.pipelines.documents.kinds import NEEDS_EXTRA, SNIFFED_BYTES, can_read_documents, is_pdf
from mainblock.pipelines.record import Record, blank_record
from mainblock.pipelines.render.record import add_content

_HTML = re.compile(rb"<(?:!doctype html|html|head|body|table|script)[\s>]", re.IGNORECASE)
# Sites export tables and letters as HTML under a name such as list.xls, and Office opens them.
_OFFICE_HTML = re.compile(rb"schemas-microsoft-com:office|^\W*table[\s>]", re.IGNORECASE)
_EXTENSION = re.compile(r"\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|wps|et)$", re.IGNORECASE)
_LONGEST_TITLE = 150  # characters


def read_document(
    body: bytes,
    url: str | None,
    formats: tuple[str, ...],
    fetched_at: str | None = None,
    link_text: str | None = None,
    linked_from: str | None = None,
) -> Record:
    """The bytes tell the format. Raises NoContent for a scan or a locked file, and PageError for a broken one."""
    html, title = _convert(body)
    page = walk(parse(html, url))
    if not page.texts:
        raise NoContent("a document without text")
    everything = np.ones(len(page.texts), bool)
    record = blank_record(url, fetched_at)
    record["is_topic"], record["topic_score"], record["stage"], record["reason"] = True, 1.0, 1, "a document"
    record["kind"], record["linked_from"] = "document", linked_from
    record["title"] = " ".join(UNSEEN.sub("", title or _find_name(page, link_text)).split())
    record["language"] = read_locale([], sample_text(page, np.flatnonzero(everything))).partition("-")[0] or None
    add_content(record, page, everything, _find_tables(page), 0, formats)
    return record


def _convert(body: bytes) -> tuple[str | bytes, str | None]:
    if not can_read_documents():
        raise PageError(NEEDS_EXTRA)
    if is_pdf(body):
        from mainblock.pipelines.documents.pdf import read_pdf

        return read_pdf(body)
    if _HTML.search(start := body[:SNIFFED_BYTES]) and b"\0" not in start:
        if _OFFICE_HTML.search(start):
            return body, None
        raise PageError("an HTML page came in place of the document")
    from mainblock.pipelines.documents.office import read_office

    return read_office(body)


def _find_name(page: Page, link_text: str | None) -> str:
    """For a document without a title: the text of the link to it, its first line, or the name of its file."""
    if link_text and is_name(link_text):
        return _EXTENSION.sub("", link_text.strip())
    file_name = unquote(urlsplit(page.document.url or "").path.rpartition("/")[2])
    opens_with_title = len(page.texts[0]) <= _LONGEST_TITLE and page.tree.tags[page.box[0]] == TAG_CODES["p"]
    if _EXTENSION.search(file_name) and not opens_with_title:
        return _EXTENSION.sub("", file_name)
    return page.texts[0][:_LONGEST_TITLE]


def _find_tables(page: Page) -> list[int]:
    """The outermost tables with text. A document's tables are data, however few their rows."""
    tree = page.tree
    is_table = (tree.tags == TAG_CODES["table"]) & (page.stop_block > page.first_block)
    is_table &= tree.count_inside(IS_CELL[tree.tags] & (page.stop_block > page.first_block)) > 1
    return np.flatnonzero(is_table & ~tree.within(is_table)[tree.parent]).tolist()
