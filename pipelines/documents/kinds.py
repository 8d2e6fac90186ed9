"""Telling a document from other files, without the libraries that read it."""

import re
from importlib.util import find_spec
from urllib.parse import unquote

NEEDS_EXTRA = "reading documents needs the documents extra: pip install '.[documents]' in mainblock's folder"
DOCUMENT = "a document"
"""The cause of a skip that `documents=true` would have made a record."""
SNIFFED_BYTES = 1024  # a PDF's mark may stand anywhere in so many

_NAME = re.compile(r"""\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|wps|et)(?:$|[?#&;"'\s(（])""", re.IGNORECASE)
_TYPE = re.compile(
    r"pdf|rtf|ms-?(?:word|excel|powerpoint)|x-(?:xls|excel)|officedocument|opendocument|kswps", re.IGNORECASE
)
_ZIP = b"PK\x03\x04"
_OLD_OFFICE, _RTF = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", b"{\\rtf"
_OFFICE_PARTS = (b"[Content_Types].xml", b"_rels/", b"docProps/", b"word/", b"xl/", b"ppt/", b"vnd.oasis.opendocument")


def can_read_documents() -> bool:
    return bool(find_spec("anydoc") and find_spec("pypdfium2"))


def is_document_name(name: str) -> bool:
    """Whether a URL, a path, a link's text or a Content-Disposition header names a document."""
    return bool(_NAME.search(unquote(name)))


def is_document(content_type: str | None, name: str = "", start: bytes = b"") -> bool:
    """By any one of its type, its name and its first bytes. Servers often send no better type than octet-stream."""
    if is_pdf(start) or start.startswith((_OLD_OFFICE, _RTF)):
        return True
    if start.startswith(_ZIP) and any(part in start[:SNIFFED_BYTES] for part in _OFFICE_PARTS):
        return True
    media_type = (content_type or "").partition(";")[0].lower()
    # A page about a file, such as wiki/File:Map.pdf, has a document's name too.
    return bool(_TYPE.search(media_type)) or ("html" not in media_type and is_document_name(name))


def is_pdf(start: bytes) -> bool:
    before, mark, _ = start[:SNIFFED_BYTES].partition(b"%PDF-")
    return bool(mark) and b"<" not in before and not before.startswith((_ZIP, _OLD_OFFICE))
