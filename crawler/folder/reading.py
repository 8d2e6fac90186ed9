"""What a saved file is, and its bytes."""

import mimetypes
import os
import re
import stat

from mainblock.crawler.bodies import MAX_BODY_BYTES, could_be_html, decode_body, is_html
from mainblock.models.errors import NoContent, PageError
from mainblock.pipelines.documents.kinds import DOCUMENT, is_document

NOT_HTML = "not HTML"

HTML_NAME = re.compile(r"\.[sx]?html?(\.gz)?$", re.IGNORECASE)
_BACKUP_NAME = re.compile(r"(\.orig|\.bak|~)$")
_NEVER_HTML = ("image/", "audio/", "video/", "font/", "text/css", "text/javascript")
_SNIFFED_BYTES = 4096


def inspect_file(path: str, root: str) -> os.stat_result:
    """All that can be told without opening a file. Raises NoContent or PageError if it is not to be read."""
    try:
        status = os.lstat(path)
        if stat.S_ISLNK(status.st_mode):
            if os.path.commonpath([root, os.path.realpath(path)]) != root:
                raise NoContent("a link out of the folder")
            status = os.stat(path)
        if stat.S_ISDIR(status.st_mode):
            os.listdir(path)  # a folder is listed as a file if this has failed, or if it is a link
            raise NoContent("a link to a folder")
    except OSError as error:
        raise _unreadable(error) from None
    if _BACKUP_NAME.search(path):
        raise NoContent("a backup copy")
    guessed_type = mimetypes.types_map.get(os.path.splitext(path)[1].lower(), "")
    if not stat.S_ISREG(status.st_mode) or (guessed_type.startswith(_NEVER_HTML) and "?" not in path):
        raise NoContent(NOT_HTML)
    return status


def is_gone(path: str) -> bool:
    """A file that only cannot be looked at is not gone."""
    try:
        os.lstat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def read_page_file(path: str, _: bytes) -> bytes:
    """A `FetchedPage.decode`. Mirrors have pages named `view.php?id=3` or `about`, so there the first bytes decide."""
    start = _read(path, _SNIFFED_BYTES)
    is_named_page = bool(HTML_NAME.search(path))
    if is_document("text/html" if is_named_page else None, os.path.basename(path), start):
        raise NoContent(DOCUMENT)
    if not is_named_page and not is_html(None, start):
        raise NoContent(NOT_HTML)
    body = decode_body(_read(path, MAX_BODY_BYTES + 1))
    if not body or body.isspace():
        raise NoContent("empty")
    if not could_be_html(body):
        raise NoContent(NOT_HTML)
    return body


def read_document_file(path: str, _: bytes) -> bytes:
    return decode_body(_read(path, MAX_BODY_BYTES + 1))


def _read(path: str, most: int) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(min(os.fstat(file.fileno()).st_size, most))  # or `most` bytes would be allocated
    except OSError as error:
        raise _unreadable(error) from None


def _unreadable(error: OSError) -> PageError:
    return PageError(f"cannot be read: {error.strerror}")
