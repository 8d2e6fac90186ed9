"""A user's item pipelines around ours, and other settings of Scrapy's."""

from tests.support.sites import listing, tree

PIPELINES = """
import copy
from scrapy.exceptions import DropItem

class Before:
    def process_item(self, item):
        if item.url.endswith("/unwanted.html"):
            raise DropItem("unwanted")
        return copy.deepcopy(item)

class Between:
    def process_item(self, item):
        return copy.copy(item)

class After:
    def process_item(self, item):
        return {**item, "seen": True}
"""


def test_a_pipeline_may_copy_change_or_drop_an_item(user, serve):
    site = serve({"/": listing([*tree(3), "/unwanted.html"]), **tree(3), "/unwanted.html": listing([])})
    (user.folder / "own.py").write_text(PIPELINES)
    priorities = '{"own.Before": 50, "own.Between": 150, "own.After": 300}'
    settings = {"ITEM_PIPELINES": priorities, "SPIDER_MIDDLEWARES": '{"own.After": null}', "HTTPCACHE_ENABLED": 1}
    run = user.crawl("-O", "pages.jsonl", url=f"{site.url}/", **settings)
    assert "SPIDER_MIDDLEWARES has no effect" in run.log
    assert any((user.folder / ".scrapy/httpcache").rglob("response_body"))
    assert user.paths() == sorted(tree(3)) and all(record["seen"] for record in user.records())
    assert user.stored()["/unwanted.html"].cause == "dropped by an item pipeline"
