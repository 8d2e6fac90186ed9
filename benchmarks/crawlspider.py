"""The baseline of the site benchmark, as people write it: Scrapy's CrawlSpider, with trafilatura in its callback."""

import sys
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from scrapy.crawler import CrawlerProcess
from scrapy.http import HtmlResponse, Response
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

from benchmarks.peers import trafilatura


class Baseline(CrawlSpider):
    name = "baseline"
    rules = (Rule(LinkExtractor(), callback="parse_start_url", follow=True),)

    def parse_start_url(self, response: Response, **kwargs: Any) -> Iterator[dict[str, str | None]]:
        if isinstance(response, HtmlResponse):
            yield {"url": response.url, **trafilatura(response.body, response.url)}


def main(url: str, output: str) -> None:
    settings = {
        "FEEDS": {output: {"format": "jsonlines"}},
        "LOG_LEVEL": "INFO",
        "DOWNLOAD_DELAY": 0,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 16,
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
    }
    process = CrawlerProcess(settings)
    process.crawl(Baseline, start_urls=[url], allowed_domains=[urlsplit(url).hostname])
    process.start()


if __name__ == "__main__":
    main(*sys.argv[1:])
