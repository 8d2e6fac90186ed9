"""Runs in the pool: finds what a page leads to."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache, partial
from urllib.parse import unquote

from lxml import etree

from mainblock.crawler.site.findings import Findings
from mainblock.crawler.site.headers import read_refresh
from mainblock.crawler.site.marks import mark
from mainblock.crawler.site.urls import clean_url, resolve, route_of, without_route
from mainblock.models.errors import PageError
from mainblock.models.page.document import Document
from mainblock.models.stages.hollow import Scripted, find_hollow, note_scripts
from mainblock.pipelines.record import Record

MAX_LINKS = 100_000
MAX_LINK_TEXT = 200
LONGEST_CACHED = 500

_ANCHORS = etree.XPath("//a/@href", smart_strings=False)
_IDS = etree.XPath("//@id", smart_strings=False)
_ID_IN_ROUTE = re.compile(r"(#[/!][^?#]*)\?id=([^&#]*)$")


@dataclass(frozen=True)
class Survey:
    """Looks at a page's tree before and after the analysis."""

    headers: str = ""
    refresh_header: str | None = None
    reads_documents: bool = False
    is_rendered: bool = False

    def __call__(self, document: Document) -> Callable[[Record], bytes]:
        findings = find_links(document, self.refresh_header, self.is_rendered)
        link_texts = _link_texts(document) if self.reads_documents else None
        title = next((element.text or "" for element in document.root.iter("title")), "")
        findings = findings._replace(link_texts=link_texts, headers=self.headers, is_rendered=self.is_rendered)
        return partial(_complete, findings, document, title, note_scripts(document.root))


def _complete(findings: Findings, document: Document, title: str, scripted: Scripted, record: Record) -> bytes:
    entries = [
        (url, entry["published"], entry["title"]) for entry in record["entries"] if (url := clean_url(entry["url"]))
    ]
    if any(route_of(url) for url, _, _ in entries):  # only those routes are pages that have passed as links
        links = set(findings.links)
        entries = [entry for entry in entries if not route_of(entry[0]) or entry[0] in links]
    hollow = find_hollow(document.root, scripted, (record["is_topic"] and record["text"]) or "", len(entries))
    return mark(findings._replace(entries=entries, hollow=hollow), document, record, title).pack()


def find_links(document: Document, refresh_header: str | None = None, is_rendered: bool = False) -> Findings:
    """The distinct HTTP(S) URLs that a page leads to, its feeds, and where it refreshes to."""
    hrefs: list[str] = _ANCHORS(document.root)
    feeds: list[str] = []
    refresh = read_refresh(refresh_header or "")
    asks_password = False
    for element in document.root.iter("area", "frame", "iframe", "input", "link", "meta"):
        if element.tag == "input":
            asks_password = asks_password or element.get("type", "").lower() == "password"
        elif element.tag == "meta":
            if element.get("http-equiv", "").lower() == "refresh" and (to := read_refresh(element.get("content", ""))):
                if refresh is None and next(element.iterancestors("noscript"), None) is None:
                    refresh = to
                else:
                    hrefs.append(to[1])
        elif element.tag != "link":
            hrefs.append(element.get("href") or element.get("src") or "")
        elif element.get("type", "").lower().startswith(("application/rss", "application/atom")):
            feeds.append(element.get("href", ""))
        elif element.get("rel", "").lower() in ("next", "prev"):
            hrefs.append(element.get("href", ""))
    if len(hrefs) > MAX_LINKS:
        raise PageError(f"the page has more than {MAX_LINKS:,} links")
    seconds, target = (refresh[0], resolve(document.base_url, refresh[1], document.encoding)) if refresh else (0, None)
    links, feeds = _resolve_all(document, hrefs), _resolve_all(document, feeds) if feeds else []
    if routed := [href for href in hrefs if "#/" in href or "#!" in href]:
        links = list(dict.fromkeys([*links, *_resolve_routes(document, routed, is_rendered)]))
    return Findings(links, feeds, target, refresh_seconds=seconds, asks_password=asks_password)


def _resolve_routes(document: Document, hrefs: list[str], is_rendered: bool) -> list[str]:
    """A page that shows its content without scripts has no routes of its own, whatever its links look like."""
    if _has_anchors_in_routes(document, hrefs):
        hrefs = [_ID_IN_ROUTE.sub(r"\1", href) for href in hrefs]
    urls = filter(None, (resolve(document.base_url, href, document.encoding) for href in dict.fromkeys(hrefs)))
    return [url for url in urls if is_rendered or without_route(url) != without_route(document.url or "")]


def _has_anchors_in_routes(document: Document, hrefs: list[str]) -> bool:
    """Whether `#/guide?id=setup` is a place within a page. If so, a page links its own elements that way."""
    own = route_of(document.url or "").partition("?")[0].lstrip("#!/")
    found = filter(None, map(_ID_IN_ROUTE.search, hrefs))
    named = {unquote(match[2]) for match in found if match[1].lstrip("#!/") == own and not match[2].isdecimal()}
    return bool(named) and not named.isdisjoint(_IDS(document.root))


def _link_texts(document: Document) -> dict[str, str]:
    """Any link may turn out to lead to a document, which may have no better title. The longest text counts."""
    texts: dict[str, str] = {}
    for anchor in document.root.iter("a"):
        text = " ".join("".join(map(str, anchor.itertext())).split()) or anchor.get("title", "")
        url = text and resolve(document.base_url, anchor.get("href", ""), document.encoding)
        if url and len(text) > len(texts.get(url, "")):
            texts[url] = text[:MAX_LINK_TEXT]
    return texts


def _resolve_all(document: Document, hrefs: Iterable[str]) -> list[str]:
    base, encoding = document.base_url or "", document.encoding
    # A link is looked up under as little of the base as it depends on, so a site's menus are resolved only once.
    root = resolve(base, "/") or base
    folder = resolve(base, "./") or base
    urls = []
    for href in dict.fromkeys([href.partition("#")[0].strip() for href in hrefs]):
        if href:
            needed = root if href.startswith(("/", "http://", "https://")) else base if href[0] == "?" else folder
            urls.append((_cached_resolve if len(href) < LONGEST_CACHED else resolve)(needed, href, encoding))
    return [url for url in dict.fromkeys(urls) if url]


_cached_resolve = lru_cache(maxsize=20_000)(resolve)
