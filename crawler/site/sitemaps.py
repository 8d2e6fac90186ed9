"""Runs in the pool: reads sitemaps, their indexes, and RSS and Atom feeds."""

import re
from contextlib import suppress
from io import BytesIO
from typing import NamedTuple

from lxml import etree
from w3lib.encoding import html_to_unicode

from mainblock.crawler.bodies import MAX_SITEMAP_BYTES, decode_body
from mainblock.crawler.site.urls import clean_url, resolve
from mainblock.models.errors import PageError

_ROOTS = ("urlset", "sitemapindex", "rss", "feed", "RDF")
_ENTRIES = ("{*}url", "{*}sitemap", "{*}item", "{*}entry")
_XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\r"))
# After its first error, libxml2 drops named entities, which would change URLs. It keeps numbered ones.
_NUMBERED = {b"&amp;": b"&#38;", b"&": b"&#38;", b"&apos;": b"&#39;", b"&quot;": b"&#34;", b"<": b"&#60;"}
_UNSAFE = re.compile(
    rb"<!\[CDATA\[.*?(?:\]\]>|\Z)"  # matched only to be left alone
    rb"|&(?:amp|apos|quot);|&(?!(?:lt|gt|#\w+);)"
    rb"|<(?![!?]|/?[A-Za-z_][\w:.-]*+(?:\s[^<>]*+|/)?>)"
    rb"|<(?=/?(?i:[abiup]|br|div|em|font|img|li|span|strong|su[bp]|ul)[\s/>])",  # HTML, which is seldom balanced
    re.DOTALL,
)


class Listing(NamedTuple):
    pages: list[str]
    sitemaps: list[str]


def read_listing(body: bytes, content_encoding: str | None, url: str) -> Listing | None:
    """None if the body is no sitemap or feed. One that breaks off gives the entries before the break."""
    body = html_to_unicode(None, decode_body(body, content_encoding, limit=MAX_SITEMAP_BYTES).lstrip())[1].encode()
    body = body.translate(None, _CONTROLS).lstrip()
    if body.startswith((b"http://", b"https://")):
        return Listing([page for line in body.split() if (page := clean_url(line.decode()))], [])
    has_bases = b"xml:base" in body
    # The parser would pass off half a URL at a break as a whole one.
    body = _UNSAFE.sub(lambda match: _NUMBERED.get(match[0], match[0]), body[: body.rfind(b">") + 1])
    events = etree.iterparse(
        BytesIO(body), tag=_ENTRIES, encoding="utf-8", recover=True, resolve_entities=False, no_network=True
    )
    listing = Listing([], [])
    with suppress(etree.XMLSyntaxError):
        for _, entry in events:
            if (link := _link_of(entry)) is not None:
                base = _base_of(link, url) if has_bases else url
                if target := resolve(base, link.get("href") or link.text or ""):
                    (listing.sitemaps if _name(entry) == "sitemap" else listing.pages).append(target)
            entry.clear()
    if events.root is None or _name(events.root) not in _ROOTS:
        return None
    if not any(listing) and (errors := events.error_log.filter_from_fatals()):
        raise PageError(f"broken XML in line {errors[0].line}: {errors[0].message}")
    return listing


def _link_of(entry: etree._Element) -> etree._Element | None:
    """A tag that is left open in a title takes in the link, which is then no child of its entry any more."""
    tag = "{*}loc" if _name(entry) in ("url", "sitemap") else "{*}link"
    for links in (entry.iterchildren(tag), entry.iterdescendants(tag) if tag == "{*}link" else ()):
        for link in links:
            if (link.get("href") or (link.text or "").strip()) and link.get("rel", "alternate") == "alternate":
                return link
    guid = entry.find("{*}guid")
    is_link = guid is not None and guid.get("isPermaLink") != "false" and (guid.text or "").strip().startswith("http")
    return guid if is_link else None


def _base_of(element: etree._Element, url: str) -> str:
    for each in reversed([element, *element.iterancestors()]):
        url = resolve(url, each.get(_XML_BASE, "")) or url
    return url


def _name(element: etree._Element) -> str:
    return str(element.tag).rpartition("}")[2]
