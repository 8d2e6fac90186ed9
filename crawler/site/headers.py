"""What a response's headers say."""

import re
import time
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING
from urllib.parse import quote

from mainblock.crawler.bodies import media_type
from mainblock.models.page.urls import resolve

if TYPE_CHECKING:  # the pool's processes import this module, and must not load Scrapy
    from scrapy.http import Headers, Response

REDIRECTS = (301, 302, 303, 307, 308)

_REFRESH = re.compile(r"""\s*(\d{1,9})[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)
_KEPT_IN_URL = "".join(map(chr, range(32, 127)))


def header(headers: Headers, name: str) -> str | None:
    value = headers.get(name)
    return value.decode("latin-1") if value else None


def all_values(headers: Headers, name: str) -> tuple[str, ...]:
    return tuple(value.decode("latin-1") for value in headers.getlist(name))


def content_type(headers: Headers) -> str | None:
    return media_type(", ".join(all_values(headers, "Content-Type")))


def url_header(headers: Headers, name: str) -> str | None:
    """The bytes of a URL go back as they came, whatever their encoding."""
    value = headers.get(name)
    return quote(value, safe=_KEPT_IN_URL) if value else None


def location(response: Response) -> str | None:
    """Where a redirect leads, not yet cleaned."""
    if response.status in REDIRECTS and (target := url_header(response.headers, "Location")):
        return resolve(response.url, target) or target
    return None


def read_refresh(value: str) -> tuple[int, str] | None:
    """The seconds and the link of a `Refresh` header or meta tag."""
    match = _REFRESH.match(value)
    return (int(match[1]), match[2]) if match else None


def retry_after(headers: Headers) -> float:
    value = (header(headers, "Retry-After") or "").strip()
    with suppress(ValueError, OverflowError):
        if value.isdigit():
            return float(int(value))
        moment = parsedate_to_datetime(value)
        # An HTTP date is in UTC, also in the form that does not say so.
        return max(0.0, moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time())
    return 0
