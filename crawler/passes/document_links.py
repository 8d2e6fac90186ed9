"""For documents on disk: which page links each one, and by what text."""

from collections.abc import Callable, Container, Iterator
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote_to_bytes

import orjson
from isal import isal_zlib

from mainblock.pipelines.record import Record

if TYPE_CHECKING:
    from mainblock.models.page.document import Document

_PAGE_ENDINGS = (".html", ".htm", ".shtml", "/")
_LONGEST_TEXT = 300


class DocumentLink(NamedTuple):
    """Of several links to one document, the least is the best."""

    is_from_non_topic: bool
    lacks_text: bool
    page: str
    text: str


NO_LINK = DocumentLink(True, True, "", "")


def address_of(url: str) -> str:
    """The same however a URL's characters are escaped."""
    return unquote_to_bytes(url.partition("#")[0].encode(errors="replace")).decode("latin-1")


def survey_links(document: Document) -> Callable[[Record], bytes]:
    """A `FetchedPage.survey`. Any link that does not plainly lead to a page may lead to a document."""
    texts: dict[str, str] = {}
    for anchor in document.root.iter("a"):
        href = anchor.get("href", "").partition("#")[0]
        if not href.lower().endswith(_PAGE_ENDINGS) and (url := document.link(href)):
            text = " ".join("".join(anchor.itertext()).split()) or anchor.get("title", "")
            texts[address_of(url)] = texts.get(address_of(url)) or text[:_LONGEST_TEXT]
    return lambda _: isal_zlib.compress(orjson.dumps(texts), 1)


def links_to(
    addresses: Container[str], page: str, is_topic: bool, findings: bytes
) -> Iterator[tuple[str, DocumentLink]]:
    """Those of a page's surveyed links that lead to one of these addresses."""
    for address, text in orjson.loads(isal_zlib.decompress(findings)).items():
        if address in addresses:
            yield address, DocumentLink(not is_topic, not text, page, text)
