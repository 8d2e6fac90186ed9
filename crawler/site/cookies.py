"""Scrapy's cookies, loaded when a site first sets one, and with no request that the user did not ask for."""

from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response


class Cookies:
    """A downloader middleware."""

    def __init__(self, crawler: Crawler) -> None:
        if not crawler.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        self._crawler = crawler
        self._jar: Any = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_request(self, request: Request) -> None:
        if self._jar or request.cookies:
            self._loaded().process_request(request)

    def process_response(self, request: Request, response: Response) -> Response:
        if b"Set-Cookie" in response.headers:
            self._loaded().process_response(request, response)
        return response

    def _loaded(self) -> Any:
        if self._jar is None:
            from scrapy.downloadermiddlewares import cookies
            from tldextract import TLDExtract

            # Scrapy's own downloads the public suffix list, and stalls the crawl meanwhile. The bundled list will do.
            cookies._split_domain = TLDExtract(cache_dir=None, suffix_list_urls=(), include_psl_private_domains=True)
            self._jar = cookies.CookiesMiddleware.from_crawler(self._crawler)
        return self._jar
