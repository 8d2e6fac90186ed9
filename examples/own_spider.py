"""mainblock's pipelines in a spider of your own.

    scrapy runspider examples/own_spider.py -a url=https://example.com/ -O pages.jsonl

Each FetchedPage that the spider yields is analysed on all cores and stored. A topic page goes on, as its record, to the
pipelines behind these two and to the feeds.
"""

from collections.abc import AsyncIterator, Iterator
from typing import Any

import scrapy
from scrapy.http import HtmlResponse, Response

from mainblock import FetchedPage


class OwnSpider(scrapy.Spider):
    name = "own"
    url: str
    custom_settings = {  # noqa: RUF012
        "ITEM_PIPELINES": {
            "mainblock.AnalysisPipeline": 100,
            "mainblock.StorePipeline": 200,
        },
        "STORE_URL": "sqlite:///mainblock.db",
        "ROBOTSTXT_OBEY": True,
        "DEPTH_LIMIT": 1,
    }

    async def start(self) -> AsyncIterator[Any]:
        yield scrapy.Request(self.url)

    def parse(self, response: Response) -> Iterator[FetchedPage | scrapy.Request]:
        if isinstance(response, HtmlResponse):
            yield FetchedPage.from_response(response)
            yield from response.follow_all(css="a[href^='/']:not([href^='//'])")
