"""Where a link leads, as a browser reads it: the URL Standard, for a page's media and the crawler's links alike."""

import codecs
import re
from urllib.parse import quote

from ada_url import join_url

MAX_BASE = 2000  # characters; every relative link repeats the base, so a longer one is ignored

_NO_BASE = "about:blank"  # only an absolute URL resolves against it
_SAFE_SCHEMES = ("http:", "https:", "ftp:", "mailto:")
_SCHEME = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:")
# The standard strips controls and spaces. Editors leave the other three around pasted links.
_BLANKS = "".join(map(chr, range(0x21))) + "\xa0\u3000\ufeff"
_LINE_BREAKS = re.compile(r"[\t\n\r]")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_KEPT_IN_QUERY = "!$%&()*+,/:;=?@[\\]^`{|}"
_UNENCODABLE = "mainblock.query"


def resolve(base: str | None, href: str, encoding: str = "utf-8") -> str | None:
    """The absolute URL, of any scheme and with its fragment, or None if there is none.

    `encoding` is the page's. A query is escaped in it, which is what the server of a GBK site expects.
    """
    href = href.strip(_BLANKS)
    if not href.isascii() and "?" in href and not encoding.lower().startswith("utf"):
        href = _escape_query(href, encoding)
    try:
        url = join_url(base or _NO_BASE, href)
    except ValueError:
        return resolve(None, href) if base else None  # the fault may be the base's
    return url if base or href[:1] != "#" else None


def safe_link(base: str | None, href: str | None, encoding: str = "utf-8") -> str | None:
    """A link that is safe to write: no `javascript:` or `data:` gets through. Without a base, it stays relative."""
    if not href or not (href := href.strip(_BLANKS)):
        return None
    url = resolve(base, href, encoding)
    if url is None:
        href = escape_controls(_LINE_BREAKS.sub("", href))
        return None if base or _SCHEME.match(href) else href
    is_beside_page = url.startswith("file:") and (base or "").startswith("file:")
    return url if url.startswith(_SAFE_SCHEMES) or is_beside_page else None


def escape_controls(url: str) -> str:
    """Percent-encode what could drive a terminal or break a line, and leave the rest of the URL as it is."""
    return url if url.isprintable() else _CONTROLS.sub(lambda match: quote(match[0]), url)


def _escape_query(href: str, encoding: str) -> str:
    """ada escapes in UTF-8 alone, but leaves alone what is escaped already."""

    def escape(match: re.Match[str]) -> str:
        return quote(match[0].encode(encoding, _UNENCODABLE), _KEPT_IN_QUERY)

    target, hash_mark, fragment = href.partition("#")
    path, question_mark, query = target.partition("?")
    return path + question_mark + _NOT_ASCII.sub(escape, query) + hash_mark + fragment


def _as_reference(error: UnicodeError) -> tuple[str, int]:
    """A character that the page's encoding lacks is sent as `&#20013;`, escaped."""
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end]
    return "".join(f"%26%23{ord(character)}%3B" for character in lacking), error.end


codecs.register_error(_UNENCODABLE, _as_reference)
