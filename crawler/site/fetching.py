"""One request through Scrapy's downloader, and what its failures mean."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from urllib.parse import quote, urljoin

from scrapy import Request, exceptions, signals
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response
from w3lib.http import basic_auth_header

from mainblock.crawler.bodies import too_large
from mainblock.crawler.site.guard import ROOT, PrivateAddress
from mainblock.crawler.site.urls import origin_of, site_of

REDIRECTS = (301, 302, 303, 307, 308)
_WANTS = "mainblock_wants"
_WORTH_KEEPING_CONNECTION = 4096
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
    def __init__(self, cause: str, detail: str | None = None, retries: int = 0, wait: float | None = None) -> None:
        self.cause, self.detail = cause, detail
        self.retries = retries
        self.wait = wait
        """Set if the server has asked to be left alone: for how long, or 0 if it did not say."""


class Stopped(Exception):
    """The crawl is stopping, so the URL is for the next run."""


class Fetcher:
    def __init__(self, crawler: Crawler, logins: Mapping[str, tuple[str, str]]) -> None:
        settings = crawler.settings
        self._crawler = crawler
        self._logins = logins
        self._retries = settings.getint("RETRY_TIMES") if settings.getbool("RETRY_ENABLED") else 0
        self._retry_statuses = set(map(int, settings.getlist("RETRY_HTTP_CODES")))
        self._most_bytes = settings.getint("DOWNLOAD_MAXSIZE")
        self._headers = (
            {"Accept-Encoding": "gzip, deflate, br, zstd"} if settings.getbool("COMPRESSION_ENABLED") else {}
        )
        self._own_slots = settings.getdict("DOWNLOAD_SLOTS")
        crawler.signals.connect(self._stop_unwanted, signals.headers_received)

    async def get(
        self, url: str, root: str, wants: Callable[[str], bool] | None = None, headers: Mapping[str, str] | None = None
    ) -> Response:
        """The response, still compressed, whatever its status. A body of a type that is not wanted is not read."""
        meta = {ROOT: root, _WANTS: wants, "download_slot": self.slot_of(url), "verbatim_url": True}
        request = Request(url, headers={**self._headers, **(headers or {})}, meta=meta)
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

    def refusal(self, response: Response) -> Failure:
        status = response.status
        retries = self._retries if status in self._retry_statuses else 0
        if status not in (429, 503):
            return Failure(f"status {status}", retries=retries)
        # Being told to slow down says nothing against the page, so it gets more tries.
        return Failure(f"status {status}", None, retries * (2 if status == 429 else 1), _retry_after(response))

    def _explain(self, error: Exception) -> Exception:
        if not self._crawler.engine.running:
            return Stopped()
        detail = " ".join(str(error).split())[:300] or type(error).__name__
        if isinstance(error, PrivateAddress):
            return Skip("private address", detail)
        if isinstance(error, exceptions.IgnoreRequest):
            return Skip("ignored by a downloader middleware", detail)
        if isinstance(error, exceptions.DownloadCancelledError):
            return Failure(too_large(self._most_bytes))
        if "certificate" in detail.lower() or "VerificationError" in detail:
            return Failure("certificate not trusted", detail)
        cause = next((cause for kind, cause in _CAUSES.items() if isinstance(error, kind)), "connection failed")
        return Failure(cause, detail, self._retries)

    def _stop_unwanted(self, headers: Headers, body_length: object, request: Request) -> None:
        wants = request.meta.get(_WANTS)
        is_small = isinstance(body_length, int) and 0 <= body_length <= _WORTH_KEEPING_CONNECTION
        if wants and not is_small and not wants(header(headers, "Content-Type") or ""):
            raise exceptions.StopDownload(fail=False)


def header(headers: Headers, name: str) -> str | None:
    value = headers.get(name)
    return value.decode("latin-1") if value else None


def location(response: Response) -> str | None:
    """Where a redirect leads, not yet cleaned. Its bytes go back as they came, whatever their encoding."""
    if response.status in REDIRECTS and (target := response.headers.get("Location")):
        with suppress(ValueError):
            return urljoin(response.url, quote(target.strip(), safe="!#$%&'()*+,/:;=?@[]~")).partition("#")[0]
    return None


def _retry_after(response: Response) -> float:
    value = (header(response.headers, "Retry-After") or "").strip()
    with suppress(ValueError, OverflowError):
        return max(
            0.0, float(int(value)) if value.isdigit() else parsedate_to_datetime(value).timestamp() - time.time()
        )
    return 0
