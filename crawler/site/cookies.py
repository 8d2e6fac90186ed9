"""Cookies that do not let one page change another, as a link that switches the language would.

The start pages' cookies go with every request. Any other page's go only with its own retries and redirects, until a
page turns out to need them.
"""

from collections.abc import Iterable
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from mainblock.crawler.site.urls import host_splitter

OWNERS = "mainblock_cookie_owners"
"""The key in `Request.meta` for the pages whose cookies are sent too. The first one owns those that come back."""
MAX_OWNERS = 2000
MAX_RESPONSES = 20  # for each owner

_BORROWED = object()


class Cookies:
    """A downloader middleware around Scrapy's own, which is loaded only when it has something to do."""

    def __init__(self, crawler: Crawler) -> None:
        if not crawler.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        self._crawler = crawler
        self._jars: Any = None
        self._owned: dict[str, list[Response]] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_request(self, request: Request) -> None:
        borrowed = self._responses_of(request.meta.get(OWNERS, ()))
        if not (self._jars or borrowed or request.cookies):
            return
        # Scrapy's middleware replaces the header, though a user may have given one to log in with.
        lines = request.headers.getlist("Cookie")
        self._loaded().process_request(request)
        lines += request.headers.getlist("Cookie")
        if borrowed:
            self._put_in_jar(borrowed, _BORROWED)
            self._jars.process_request(borrower := Request(request.url, meta={"cookiejar": _BORROWED}))
            lines += borrower.headers.getlist("Cookie")
            del self._jars.jars[_BORROWED]
        by_name = {pair.partition(b"=")[0].strip(): pair.strip() for line in lines for pair in line.split(b";")}
        if by_name:
            request.headers["Cookie"] = b"; ".join(by_name.values())

    def process_response(self, request: Request, response: Response) -> Response:
        if b"Set-Cookie" not in response.headers:
            return response
        if owners := request.meta.get(OWNERS):
            setter = Response(response.url, headers={"Set-Cookie": response.headers.getlist("Set-Cookie")})
            self._owned[owners[0]] = [*self._owned.pop(owners[0], ()), setter][-MAX_RESPONSES:]
            if len(self._owned) > MAX_OWNERS:
                del self._owned[next(iter(self._owned))]
        else:
            self._loaded().process_response(request, response)
        return response

    def has_any(self, owners: Iterable[str]) -> bool:
        return bool(self._responses_of(owners))

    def share(self, owners: Iterable[str]) -> None:
        """Send these pages' cookies with every request from now on."""
        self._put_in_jar(self._responses_of(owners), None)

    def _responses_of(self, owners: Iterable[str]) -> list[Response]:
        return [response for owner in owners for response in self._owned.get(owner, ())]

    def _put_in_jar(self, responses: list[Response], jar: object) -> None:
        for response in responses:
            self._loaded().process_response(Request(response.url, meta={"cookiejar": jar}), response)

    def _loaded(self) -> Any:
        if self._jars is None:
            from scrapy.downloadermiddlewares import cookies

            # Scrapy's own splitter downloads the public suffix list, and stalls the crawl meanwhile.
            cookies._split_domain = host_splitter()
            self._jars = cookies.CookiesMiddleware.from_crawler(self._crawler)
        return self._jars
