"""Each site's template, as a value of SELECTORS that a user can copy and change."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from mainblock.models.errors import ModelError
from mainblock.models.site import FEWEST_PAGES
from mainblock.models.site.template import Layout, read_template
from mainblock.pipelines.export.crawls import StoredCrawls

MAX_SITES = 100
_LARGEST = """SELECT crawl, site, COUNT(*), SUM(has_layout) FROM urls WHERE site NOTNULL
              GROUP BY 1, 2 HAVING COUNT(*) >= ? ORDER BY 3 DESC, 2, 1 LIMIT ?"""


class SiteTemplate(NamedTuple):
    crawl: str
    site: str
    pages: int
    fitted: int
    keep: list[str]
    drop: list[str]

    @property
    def selectors(self) -> str | None:
        """JSON that is safe between a shell's single quotes. None for saved files, which have no host to name."""
        if not (host := self.site.partition(":")[0]):
            return None
        # What is left out is often the headline or the byline, and `drop` would take the title and date with it.
        rules = {"keep": [*self.keep, *(f"!{selector}" for selector in self.drop)]}
        return json.dumps({host: rules}, ensure_ascii=False).replace("'", r"\u0027")


def site_templates(stored: StoredCrawls, census: sqlite3.Connection) -> Iterator[SiteTemplate]:
    """Of the largest sites. SELECTORS has one rule for a host, so a site's layouts are joined."""
    for crawl, site, pages, fitted in census.execute(_LARGEST, [FEWEST_PAGES, MAX_SITES]):
        layouts = list(_layouts(stored, crawl, site))
        if keep := list(dict.fromkeys(selector for layout in layouts for selector in layout.keep)):
            drop = list(dict.fromkeys(selector for layout in layouts for selector in layout.drop))
            yield SiteTemplate(crawl, site, pages, fitted, keep, drop)


def _layouts(stored: StoredCrawls, crawl: str, site: str) -> Iterator[Layout]:
    for store in stored.stores:
        if template := store.template(crawl, site):
            with suppress(ModelError):  # another release's, which the next pass learns again
                yield from read_template(template.data)
