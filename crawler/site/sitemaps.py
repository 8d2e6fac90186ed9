"""Runs in the pool: reads sitemaps, their indexes, and RSS and Atom feeds."""

import codecs
import re
from contextlib import suppress
from io import BytesIO
from typing import NamedTuple

from lxml import etree

from mainblock.crawler.bodies import MAX_SITEMAP_BYTES, decode_body
from mainblock.crawler.site.urls import clean_url, resolve

_ROOTS = ("urlset", "sitemapindex", "rss", "feed", "RDF")
_ENTRIES = ("{*}url", "{*}sitemap", "{*}item", "{*}entry")
_CDATA_OR_BARE_AMPERSAND = re.compile(rb"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#\w+);)", re.DOTALL)


class Listing(NamedTuple):
    pages: list[str]
    sitemaps: list[str]


def read_listing(body: bytes, content_encoding: str | None, url: str) -> Listing | None:
    """None if the body is no sitemap or feed. One that breaks off gives the entries before the break."""
    body = decode_body(body, content_encoding, limit=MAX_SITEMAP_BYTES).removeprefix(codecs.BOM_UTF8).lstrip()
    if body.startswith((b"http://", b"https://")):
        return Listing([page for line in body.split() if (page := clean_url(line.decode(errors="replace")))], [])
    listing = Listing([], [])
    if b"\0" not in body[:4]:  # not UTF-16
        # The parser would pass off half a URL at a break as a whole one, and drop the ampersands that many leave bare.
        body = _CDATA_OR_BARE_AMPERSAND.sub(lambda match: match[1] or b"&amp;", body[: body.rfind(b">") + 1])
    events = etree.iterparse(BytesIO(body), tag=_ENTRIES, recover=True, resolve_entities=False, no_network=True)
    with suppress(etree.XMLSyntaxError):
        for _, entry in events:
            if (href := _location(entry)) and (target := resolve(url, href)):
                (listing.sitemaps if _name(entry) == "sitemap" else listing.pages).append(target)
            entry.clear()
    return listing if events.root is not None and _name(events.root) in _ROOTS else None


def _location(entry: etree._Element) -> str | None:
    for child in entry.iterchildren("{*}loc" if _name(entry) in ("url", "sitemap") else "{*}link"):
        if (href := child.get("href") or child.text) and child.get("rel", "alternate") == "alternate":
            return href
    guid = entry.find("{*}guid")
    is_link = guid is not None and guid.get("isPermaLink") != "false" and (guid.text or "").strip().startswith("http")
    return guid.text if is_link and guid is not None else None


def _name(element: etree._Element) -> str:
    return str(element.tag).rpartition("}")[2]
