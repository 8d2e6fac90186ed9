"""The one spelling of a URL that we fetch, and the identity that tells whether two URLs are the same page."""

import re
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import quote

from mainblock.models.page import urls as standard

if TYPE_CHECKING:
    from tldextract import TLDExtract

# These never choose a page's content. Names that may, such as `sid`, are tried out in `sessions`.
_TRACKING = re.compile(
    r"(?:utm_\w*|(?:g|d|fb|ms|y|tw|tt|msc)clid|msclkid|[gw]braid|gad_source|gclsrc|srsltid|mc_[ce]id|_ga|_gl|igshid"
    r"|_hsenc|_hsmi|hsCtaTracking|mkt_tok|(?:pk|mtm)_(?:campaign|source|medium|kwd|content)|spm|ref_src|isappinstalled"
    r"|phpsessid|jsessionid|aspsessionid\w*|cfid|cftoken|oscsid|zenid)(?:=.*)?",
    re.IGNORECASE,
)
_PATH_SESSION = re.compile(r";(?:jsessionid|phpsessid|sessionid|sid)=[^/;]*|/\((?:[a-z]\(\w{20,}\))+\)", re.IGNORECASE)
# Of a URL that the standard has already put in order. The standard allows hosts that no name server can know.
_PARTS = re.compile(
    r"(https?://)(?:[^/@]*@)?((?=[^/]{1,260}/)(?:\[[\da-f:]+\]|(?:[\w-]{1,63}\.)*[\w-]{1,63}\.?)(?::[1-9]\d*)?)"
    r"(/[^?#]*)(?:\?([^#]*))?(#(?:!/?+|/)[^#]+)?"
)
# An escape, or a character that browsers send as it is and that other clients escape.
_TWO_SPELLINGS = re.compile(r"%[0-9a-fA-F]{2}|[][\\^`{|}]")
_UNRESERVED = re.compile(r"[\w.~-]", re.ASCII)


def resolve(base: str | None, href: str, encoding: str = "utf-8") -> str | None:
    """Where a link leads, without credentials or tracking parameters. None if it is no HTTP(S) URL.

    Of fragments only a route stays: what follows `#/` or `#!`, by which a script chooses the page to show.
    """
    if (parts := _PARTS.match(standard.resolve(base, href, encoding) or "")) is None:
        return None
    scheme, host, path, query, route = parts.groups("")
    if ";" in path or "(" in path:
        path = _PATH_SESSION.sub("", path) or "/"
    query = query and "&".join(pair for pair in query.split("&") if pair and not _TRACKING.fullmatch(pair))
    return f"{scheme}{host}{path}?{query}{route}" if query else f"{scheme}{host}{path}{route}"


def clean_url(url: str) -> str | None:
    return resolve(None, url)


def identity(url: str) -> str:
    """The same for clean URLs that differ only in the order of their parameters or in how they are escaped."""
    if _TWO_SPELLINGS.search(url):
        url = origin_of(url) + _TWO_SPELLINGS.sub(_one_spelling, path_of(url))
    if "#" in url:
        return identity(without_route(url)) + route_of(url)
    page, _, query = url.partition("?")
    return f"{page}?{'&'.join(sorted(query.split('&'), key=_name))}" if "&" in query else url


def without_route(url: str) -> str:
    """What the server is asked for."""
    return url.partition("#")[0]


def route_of(url: str) -> str:
    """The route of a clean URL with its `#`, or nothing."""
    return url[len(without_route(url)) :]


def origin_of(url: str) -> str:
    """Scheme, host and port of a clean URL."""
    return url[: url.index("/", 8)]


def site_of(url: str) -> str:
    """Host and port of a clean URL, with or without `www` alike."""
    return url.split("/", 3)[2].removeprefix("www.")


def path_of(url: str) -> str:
    """Path, query and route of a clean URL."""
    return url[url.index("/", 8) :]


@cache
def host_splitter() -> TLDExtract:
    """Splits a host by the public suffix list that comes with tldextract. It fetches nothing and keeps no cache."""
    from tldextract import TLDExtract

    return TLDExtract(cache_dir=None, suffix_list_urls=(), include_psl_private_domains=True)


def _one_spelling(match: re.Match[str]) -> str:
    if len(match[0]) == 1:
        return quote(match[0])
    character = chr(int(match[0][1:], 16))
    return character if _UNRESERVED.match(character) else match[0].upper()


def _name(pair: str) -> str:
    return pair.partition("=")[0]
