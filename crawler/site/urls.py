"""The one spelling of a URL that we fetch, and the identity that tells whether two URLs are the same page."""

import re
from urllib.parse import urljoin, urlsplit

from w3lib.url import safe_url_string

_TRACKING = re.compile(
    r"(?:utm_\w*|(?:g|d|fb|ms|y|tw|tt|msc)clid|msclkid|[gw]braid|gad_source|gclsrc|srsltid|mc_[ce]id|_ga|_gl|igshid"
    r"|_hsenc|_hsmi|hsCtaTracking|mkt_tok|(?:pk|mtm)_(?:campaign|source|medium|kwd|content)|spm|ref_src|isappinstalled"
    r"|phpsessid|jsessionid|aspsessionid\w*|cfid|cftoken|oscsid|zenid)(?:=.*)?"
    # These names also stand for a story, a search or a parliament's session, so the value must look like a token.
    r"|(?:session_?id|sess_?id)=(?!\d{1,9}$).*|(?:sid|session)=(?=.*[a-z])(?=.*\d)[\w-]{16,}|s=[0-9a-f]{32}",
    re.IGNORECASE,
)
_PATH_SESSION = re.compile(r";(?:jsessionid|phpsessid|sessionid|sid)=[^/;]*|/\((?:[a-z]\(\w{20,}\))+\)", re.IGNORECASE)
# Most links need no cleaning, and this spares them a parse that costs ten times as much.
_CLEAN = re.compile(r"https?://(?:[a-z0-9-]{1,63}\.)*[a-z0-9-]{1,63}(?::[1-5]\d{3,4})?(?:/(?!\.)[\w.,=+~-]*)+", re.A)
_BLANKS = "".join(map(chr, range(33))) + "\xa0\u3000\ufeff"
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_UNRESERVED = re.compile(r"[\w.~-]", re.ASCII)
_DEFAULT_PORTS = {"http": 80, "https": 443}


def resolve(base: str, href: str, encoding: str = "utf-8") -> str | None:
    """Where a link leads, cleaned, as a browser would read it."""
    path, mark, query = href.strip(_BLANKS).partition("#")[0].partition("?")
    try:
        return clean_url(urljoin(base, path.replace("\\", "/") + mark + query), encoding)
    except ValueError:
        return None


def clean_url(url: str, encoding: str = "utf-8") -> str | None:
    """Without fragment, credentials, tracking or session parameters. None if it is no HTTP(S) URL.

    The query is escaped in the page's own encoding, which is what the server of a GBK site expects.
    """
    if _CLEAN.fullmatch(url):
        return url
    try:
        if not url[:8].lower().startswith(("http://", "https://")):
            return None
        parts = urlsplit(safe_url_string(url, "utf-8" if encoding.startswith(("utf-16", "utf-32")) else encoding))
        host, port = parts.hostname or "", parts.port
    except (ValueError, LookupError):
        return None
    host = f"[{host}]" if ":" in host else host
    if len(host) > 254 or not _is_host(host) or port == 0:
        return None
    authority = host if port in (None, _DEFAULT_PORTS[parts.scheme]) else f"{host}:{port}"
    path = _without_dots(_PATH_SESSION.sub("", parts.path))
    query = "&".join(pair for pair in parts.query.split("&") if pair and not _TRACKING.fullmatch(pair))
    return f"{parts.scheme}://{authority}{path}{'?' if query else ''}{query}"


def identity(url: str) -> str:
    """The same for clean URLs that differ only in the order of their parameters or in how they are escaped."""
    if "%" in url:
        url = _ESCAPE.sub(_normal_escape, url)
    page, _, query = url.partition("?")
    return f"{page}?{'&'.join(sorted(query.split('&'), key=_name))}" if "&" in query else url


def origin_of(url: str) -> str:
    """Scheme, host and port of a clean URL."""
    return url[: url.index("/", 8)]


def site_of(url: str) -> str:
    """Host and port of a clean URL, with or without `www` alike."""
    return url.split("/", 3)[2].removeprefix("www.")


def path_of(url: str) -> str:
    """Path and query of a clean URL."""
    return url[url.index("/", 8) :]


def _is_host(host: str) -> bool:
    labels = host.removesuffix(".").split(".")
    return host.startswith("[") or all(re.fullmatch(r"[a-z0-9_-]{1,63}", label) for label in labels)


def _without_dots(path: str) -> str:
    kept: list[str] = []
    segments = path.split("/")[1:]
    for segment in segments:
        if segment == "..":
            del kept[-1:]
        elif segment != ".":
            kept.append(segment)
    return "/" + "/".join([*kept, ""] if segments and segments[-1] in (".", "..") else kept)


def _normal_escape(match: re.Match[str]) -> str:
    character = chr(int(match[0][1:], 16))
    return character if _UNRESERVED.match(character) else match[0].upper()


def _name(pair: str) -> str:
    return pair.partition("=")[0]
