"""One request through Scrapy's downloader, and what its failures mean."""

from collections.abc import Callable, Mapping
from typing import Any

from scrapy import Request, exceptions, signals
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response
from twisted.web._newclient import HTTPParser
from w3lib.http import basic_auth_header

from mainblock.crawler.bodies import too_large
from mainblock.crawler.site.guard import ROOT, PrivateAddress
from mainblock.crawler.site.headers import retry_after
from mainblock.crawler.site.urls import origin_of, site_of, without_route

MAX_HEADER_LINE = 256 * 1024  # what Chromium allows for all headers
LONGEST_DETAIL = 300
IN_BROWSER = "in the browser, "
"""How the cause of a failure begins that comes from running a page's scripts."""

Wants = Callable[[Headers, bytes | None], bool | None]
"""Whether a body is worth reading, by its headers and its first bytes. None if that takes the bytes."""

_WANTS = "mainblock_wants"
_UNDECIDED = "mainblock_undecided"
_WORTH_KEEPING_CONNECTION = 4096
SLOW_DOWN = (429, 503)
_LONG_HEADER = f"a header longer than {MAX_HEADER_LINE // 1024} KB"
_CAUSES: dict[type[Exception], str] = {
    exceptions.CannotResolveHostError: "host not found",
    exceptions.DownloadConnectionRefusedError: "connection refused",
    exceptions.DownloadTimeoutError: "timed out",
    exceptions.ResponseDataLossError: "response cut short",
}


class Skip(Exception):
    """The URL ends without a page, and nothing is wrong."""

    def __init__(self, cause: str, detail: str | None = None) -> None:
        self.cause, self.detail = cause, detail


class Failure(Exception):
    """The URL ends without a page, for a fault of that page."""

    def __init__(self, cause: str, detail: str | None = None, retries: int = 0) -> None:
        self.cause, self.detail, self.retries = cause, detail, retries


class Refusal(Failure):
    """An error status, or no answer at all. The fault may be the whole host's."""

    status: int | None = None
    wait: float | None = None
    """Set if the server has asked to be left alone: for how long, or 0 if it did not say."""


class Stopped(Exception):
    """The crawl is stopping, so the URL is for the next run."""


class NoBrowser(Exception):
    """Its text says why there is none."""


class Fetcher:
    def __init__(self, crawler: Crawler, logins: Mapping[str, tuple[str, str]]) -> None:
        settings = crawler.settings
        self._crawler = crawler
        self._logins = logins
        self.retries = settings.getint("RETRY_TIMES") if settings.getbool("RETRY_ENABLED") else 0
        self._retry_statuses = set(map(int, settings.getlist("RETRY_HTTP_CODES")))
        self._most_bytes = settings.getint("DOWNLOAD_MAXSIZE")
        self._headers = (
            {"Accept-Encoding": "gzip, deflate, br, zstd"} if settings.getbool("COMPRESSION_ENABLED") else {}
        )
        self._own_slots = settings.getdict("DOWNLOAD_SLOTS")
        crawler.signals.connect(self._see_headers, signals.headers_received)
        # Twisted hangs up on a header of 16 KB without saying why, and has no setting for that.
        HTTPParser.MAX_LENGTH = MAX_HEADER_LINE
        HTTPParser.lineLengthExceeded = _refuse_long_header  # type: ignore[method-assign, assignment]

    async def get(
        self,
        url: str,
        root: str,
        wants: Wants | None = None,
        headers: Mapping[str, str] | None = None,
        meta: Mapping[str, Any] | None = None,
    ) -> Response:
        """The response, still compressed, whatever its status. A body that is not wanted is not read."""
        meta = {ROOT: root, _WANTS: wants, "download_slot": self.slot_of(url), "verbatim_url": True, **(meta or {})}
        request = Request(without_route(url), headers={**self._headers, **(headers or {})}, meta=meta)
        if self._logins:
            origin = origin_of(url)
            if login := self._logins.get(origin) or self._logins.get(origin.replace("https:", "http:", 1)):
                request.headers["Authorization"] = basic_auth_header(*login)
        if not self._crawler.engine.running:
            raise Stopped
        try:
            return await self._crawler.engine.download_async(request)
        except Exception as error:
            raise self._explain(error) from None

    def slot_of(self, url: str) -> str:
        """Scrapy's name for the host: its own, if the user has settings for it."""
        name = url.split("/", 3)[2].partition(":")[0]
        return name if name in self._own_slots else site_of(url)

    def refusal(self, response: Response) -> Refusal:
        status = response.status
        refusal = Refusal(f"status {status}", retries=self.retries if status in self._retry_statuses else 0)
        refusal.status = status
        if status in SLOW_DOWN:
            refusal.wait = retry_after(response.headers)
        if status == 429:  # being told to slow down says nothing against the page
            refusal.retries *= 2
        return refusal

    def _explain(self, error: Exception) -> Exception:
        if not self._crawler.engine.running:
            return Stopped()
        detail = " ".join(str(error).split())[:LONGEST_DETAIL] or type(error).__name__
        if isinstance(error, PrivateAddress):
            return Skip("private address", detail)
        if isinstance(error, exceptions.IgnoreRequest):
            return Skip("ignored by a downloader middleware", detail)
        if isinstance(error, exceptions.DownloadCancelledError):
            return Failure(too_large(self._most_bytes))
        if _LONG_HEADER in detail:
            return Failure(_LONG_HEADER)
        if "certificate" in detail.lower() or "VerificationError" in detail:
            return Refusal("certificate not trusted", detail)
        cause = next((cause for kind, cause in _CAUSES.items() if isinstance(error, kind)), "connection failed")
        return Refusal(cause, detail, self.retries)

    def _see_headers(self, headers: Headers, body_length: object, request: Request) -> None:
        wants = request.meta.get(_WANTS)
        if wants is None or (isinstance(body_length, int) and 0 <= body_length <= _WORTH_KEEPING_CONNECTION):
            return
        is_wanted = wants(headers, None)
        if is_wanted is None:
            request.meta[_UNDECIDED] = headers
            # Only now, since most crawls never need a call for each piece of each body.
            self._crawler.signals.connect(self._see_first_bytes, signals.bytes_received)
        elif not is_wanted:
            raise exceptions.StopDownload(fail=False)

    def _see_first_bytes(self, data: bytes, request: Request) -> None:
        headers = request.meta.pop(_UNDECIDED, None)
        if headers is not None and not request.meta[_WANTS](headers, data):
            raise exceptions.StopDownload(fail=False)


def _refuse_long_header(self: HTTPParser, line: bytes) -> None:
    raise ValueError(_LONG_HEADER)
