"""`records`: what `export` would write."""

import os
from collections import Counter
from collections.abc import Generator, Sequence
from datetime import date

from mainblock.crawler import settings
from mainblock.crawler.site.urls import clean_url
from mainblock.pipelines.export.crawls import open_crawls
from mainblock.pipelines.export.filters import Names, read_filter
from mainblock.pipelines.export.job import select_records
from mainblock.pipelines.record import Record

Location = str | os.PathLike[str]
Day = str | int | date | None
"""Such as 2025, "2025-03" or "2025-03-18"."""


def records(
    *crawls: str,
    store: Location | Sequence[Location] | None = None,
    crawl: Names = (),
    host: Names = (),
    kind: Names = (),
    language: Names = (),
    since: Day = None,
    until: Day = None,
    fetched_since: Day = None,
    fetched_until: Day = None,
    dedupe: bool = False,
    join_pages: bool = False,
) -> Generator[Record]:
    """Yield the stored records of the named crawls, or of all. The keywords are the options of `export`.

    `store` is a URL or an SQLite file, or several to merge. A wrong option or store raises MainblockError.
    """
    store = store or os.environ.get("MAINBLOCK_STORE_URL") or settings.STORE_URL
    stores = [store] if isinstance(store, str | os.PathLike) else store
    names = [*crawls, *([crawl] if isinstance(crawl, str) else crawl)]
    wanted = read_filter(host, kind, language, *map(_as_text, (since, until, fetched_since, fetched_until)))
    with open_crawls([os.fspath(each) for each in stores], names) as stored:
        yield from select_records(stored, wanted, Counter(), join=join_pages, dedupe=dedupe, identify=clean_url)


def _as_text(day: Day) -> str | None:
    return f"{day:%Y-%m-%d}" if isinstance(day, date) else None if day is None else str(day)
