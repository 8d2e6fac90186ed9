"""Bytes to a tree: the one parse of a page."""

import re
from codecs import BOM_UTF8
from dataclasses import dataclass

from lxml import etree
from w3lib.encoding import html_to_unicode

from mainblock.models.errors import PageError
from mainblock.models.page.urls import MAX_BASE, resolve, safe_link

MAX_NESTING = 2048  # libxml2's own limit
MAX_TAGS = 1_000_000
TEX_ATTRIBUTES = ("tex", "latex", "formula", "math")  # each after data-

# The end tags that libxml2 reads otherwise than a browser, and what is written in their place.
_BEFORE_BLOCK = rb">\s*+</?(?:p|div|h[1-6]|[uod]l|li|t[dr]|table|d[dt]|blockquote|section|pre)\b"
_END_TAGS = re.compile(rb"</(?=[bhpBHP])(?i:(body|html|br|p(?!%b)))[\s/]{0,9}>" % _BEFORE_BLOCK)
_MENDED = {
    b"body": b"",  # libxml2 would move all that follows out of the tree
    b"html": b"",
    b"br": b"<br>",
    b"p": b"</p><br>",  # it ends a line even where no paragraph is open
}
# The end tag of any heading closes the open one.
_MISMATCHED_HEADING = re.compile(rb"<(h[1-6])([\s>](?:[^<]++|<(?!/?h[1-6]))*+</)(?!\1)h[1-6]", re.IGNORECASE)
_TEX_ATTRIBUTE = re.compile(f"data-(?:{'|'.join(TEX_ATTRIBUTES)})=".encode())


@dataclass(frozen=True)
class Document:
    root: etree._Element
    url: str | None
    base_url: str | None
    encoding: str
    sheets: list[str]  # the text of each <style>, which outlasts the walk
    may_have_tex: bool  # in an attribute; searching the source for that is quicker than searching the tree

    def link(self, href: str | None) -> str | None:
        """Where a link of this page leads, if that is safe to write."""
        return safe_link(self.base_url, href, self.encoding)


def parse(body: bytes | str, url: str | None, content_type: str | None = None) -> Document:
    """Parse any tag soup. A page past a limit raises PageError, and is never returned in part."""
    encoding, text = ("utf-8", body) if isinstance(body, str) else html_to_unicode(content_type, body, url=url or "")
    # libxml2 is given UTF-8. Most pages came as that, and encoding them again would only cost time.
    is_utf8 = encoding == "utf-8" and "\ufffd" not in text
    source = body if is_utf8 and isinstance(body, bytes) else text.encode("utf-8", "replace")
    source = source.removeprefix(BOM_UTF8).replace(b"\0", b"")
    if len(source) > MAX_TAGS and source.count(b"<") > MAX_TAGS:
        raise PageError(f"the page has more than {MAX_TAGS:,} tags")
    parser = etree.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True, collect_ids=False
    )
    root: etree._Element | None = etree.fromstring(_mend_end_tags(source), parser)
    if any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log.filter_from_fatals()):
        raise PageError(f"the page's tags are nested more than {MAX_NESTING:,} deep")
    if root is None:
        root = parser.makeelement("html")
    sheets, bases = [], []
    for element in root.iter("style", "base"):
        if element.tag == "base":
            bases += [href] if (href := element.get(b"href")) is not None else []
        elif element.get(b"media") != "print":
            sheets.append(element.text or "")
    base_url = _resolve_base(url, bases[0], encoding) if bases else url
    return Document(root, url, base_url, encoding, sheets, bool(_TEX_ATTRIBUTE.search(source)))


def _mend_end_tags(source: bytes) -> bytes:
    source = _END_TAGS.sub(lambda match: _MENDED[match[1].lower()], source)
    return _MISMATCHED_HEADING.sub(rb"<\1\2\1", source)


def _resolve_base(url: str | None, href: str, encoding: str) -> str | None:
    base_url = resolve(url, href, encoding) if 0 < len(href) <= MAX_BASE else None
    return base_url if base_url and base_url.startswith(("http://", "https://")) else url
