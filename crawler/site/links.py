"""Runs in the pool: finds what a page leads to."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache, partial

from lxml import etree

from mainblock.crawler.site.findings import Findings
from mainblock.crawler.site.headers import read_refresh
from mainblock.crawler.site.marks import mark
from mainblock.crawler.site.urls import clean_url, resolve
from mainblock.models.errors import PageError
from mainblock.models.page.document import Document
from mainblock.pipelines.record import Record

MAX_LINKS = 100_000
MAX_LINK_TEXT = 200
LONGEST_CACHED = 500

_ANCHORS = etree.XPath("//a/@href", smart_strings=False)


@dataclass(frozen=True)
class Survey:
    """Looks at a page's tree before and after the analysis."""

    headers: str = ""
    refresh_header: str | None = None
    reads_documents: bool = False

    def __call__(self, document: Document) -> Callable[[Record], bytes]:
        findings = find_links(document, self.refresh_header)
        link_texts = _link_texts(document) if self.reads_documents else None
        title = next((element.text or "" for element in document.root.iter("title")), "")
        findings = findings._replace(link_texts=link_texts, headers=self.headers)
        return partial(_complete, findings, document, title)


def _complete(findings: Findings, document: Document, title: str, record: Record) -> bytes:
    entries = [
        (url, entry["published"], entry["title"]) for entry in record["entries"] if (url := clean_url(entry["url"]))
    ]
    return mark(findings._replace(entries=entries), document, record, title).pack()


def find_links(document: Document, refresh_header: str | None = None) -> Findings:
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
    return Findings(links, feeds, target, refresh_seconds=seconds, asks_password=asks_password)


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
