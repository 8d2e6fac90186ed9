"""Which URLs belong to a crawl, and which of them should come first."""

import re
from collections.abc import Iterable

from mainblock.crawler.site.urls import host_splitter, origin_of, path_of, site_of

FIRST, LIKELY_TOPIC, ORDINARY, BARREN, UNLIKELY = range(5)

_BINARY = re.compile(
    r"[^?]*\.(?:jpe?g|png|gif|webp|avif|bmp|ico|svg|tiff?|psd|eps|mp[34]|m4[av]|avi|mov|mkv|webm|wmv|wma|flv|swf|mpe?g"
    r"|rmvb|ogg|wav|flac|aac|pdf|docx?|xlsx?|pptx?|od[tspg]|wps|ofd|rtf|epub|mobi|chm|zip|rar|7z|t?gz|bz2|xz|zst|tar|jar"
    r"|exe|msi|dmg|apk|deb|rpm|iso|bin|whl|woff2?|ttf|otf|eot|css)(?:\?|$)",
    re.IGNORECASE,
)
_UNLIKELY = re.compile(
    r"[/?&=](?:log[-_]?(?:in|out|on)|sign[-_]?(?:in|up|out)|register|search|cart|checkout|account|profile|members?|users?"
    r"|share|print|reply(?:tocom)?|edit|calendar|sort|order(?:by)?|filter|tags?)(?:[/.=&?]|$)",
    re.IGNORECASE,
)
PAGINATED = re.compile(
    r"[?&](?:page\w*|pg|pn|p|start|offset)=\d{1,6}(?:&|$)|(?:page|list|index)[/_-]?\d{1,6}(?:/|\.\w+)?$", re.IGNORECASE
)
_LIST = re.compile(r"[/=](?:list|category|categories|channel|column|forum(?:display)?|archives?)(?:[._&-]|/?$)", re.I)
# A long number, or a headline in words.
_TOPIC = re.compile(
    r"\d{4}[^/]*/?$|/\d{4}[/-]\d\d.*/[^/]{3}|(?:[^\W\d]{2}[-_][^/]*?){3}|(?:%[\dA-F]{2}){18}|[?&]\w{0,9}id=\d"
    r"|/(?:articles?|posts?|stor(?:y|ies)|news|threads?|topics?|content|detail)[/_-][^/]*\d"
)


class Scope:
    """The start sites and wherever a start URL redirects, narrowed by `allow` and `deny`."""

    def __init__(
        self, starts: Iterable[str], subdomains: bool, allow: re.Pattern[str] | None, deny: re.Pattern[str] | None
    ) -> None:
        self._roots = {site_of(url): origin_of(url) for url in starts}
        self._subdomains = subdomains
        self._allow, self._deny = allow, deny

    def extend(self, site: str, root: str) -> None:
        self._roots.setdefault(site, root)

    def root_of(self, url: str) -> str | None:
        """The origin of the start URL that brings this URL's site into the crawl."""
        site = site_of(url)
        while site not in self._roots and self._subdomains and "." in site:
            site = site.partition(".")[2]
            if site in self._roots and not host_splitter()(site).domain:
                return None  # a start at www.gov.uk does not take in every site under that public suffix
        return self._roots.get(site)

    def holds(self, url: str, spares_allow: bool = False) -> bool:
        """`allow` names the wanted pages, so it spares the sitemaps that list them and the documents that they link."""
        if self.root_of(url) is None or self.denies(url):
            return False
        return spares_allow or not self._allow or bool(self._allow.search(url))

    def denies(self, url: str) -> bool:
        return bool(self._deny and self._deny.search(url))

    def are_siblings(self, url: str, other: str) -> bool:
        """Whether two URLs lie under one registered domain, as files.example.com and www.example.com do."""
        domain, other_domain = (host_splitter()(each).top_domain_under_public_suffix for each in (url, other))
        return domain == other_domain != ""


def names_binary(url: str) -> bool:
    # A wiki's page about a file, such as File:a.pdf, is HTML.
    return bool(_BINARY.match(path := path_of(url))) and ":" not in path.partition("?")[0].rpartition("/")[2]


def rank(url: str) -> int:
    path = path_of(url)[:300]
    if _UNLIKELY.search(path):
        return UNLIKELY
    return LIKELY_TOPIC if _TOPIC.search(path) and not (PAGINATED.search(path) or _LIST.search(path)) else ORDINARY
