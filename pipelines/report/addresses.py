"""URLs as people read them."""

import re
from contextlib import suppress
from urllib.parse import unquote_to_bytes

_NOT_ASCII = re.compile(r"(?:%[89A-F][0-9A-F])+", re.IGNORECASE)
# The common characters of GB 2312, which older Chinese sites escape their URLs in. Other old charsets seldom fit this.
_GB2312 = re.compile(r"(?:%(?:[BC].|D[0-7]|A[13])%[A-F].)+", re.IGNORECASE)
_PUNYCODE = re.compile(r"(?<=[/.])xn--[a-z0-9-]+(?=[.:/]|$)")


def readable_url(url: str) -> str:
    """Letters are decoded. What would change the URL's meaning, or could not be seen, stays escaped."""
    return _PUNYCODE.sub(_decode_label, _NOT_ASCII.sub(_decode_run, url))


def _decode_run(run: re.Match[str]) -> str:
    for encoding in ("utf-8", "gb2312") if _GB2312.fullmatch(run[0]) else ("utf-8",):
        with suppress(UnicodeDecodeError):
            text = unquote_to_bytes(run[0]).decode(encoding)
            return text if text.isprintable() else run[0]
    return run[0]


def _decode_label(label: re.Match[str]) -> str:
    with suppress(UnicodeError):
        return label[0].encode().decode("idna")
    return label[0]
