"""The report's list of URLs, as data for its script."""

import sqlite3
from collections.abc import Iterator

from mainblock.pipelines.export.crawls import StoredCrawls
from mainblock.pipelines.report.addresses import readable_url
from mainblock.pipelines.report.causes import advice_for, plain_detail
from mainblock.pipelines.report.census import read_page, text_of
from mainblock.pipelines.report.markup import is_linkable, shorten
from mainblock.pipelines.store import NON_TOPIC, TOPIC, StoredPage

MAX_URLS = 20_000
MAX_TEXT = 20_000_000  # characters, of all pages together
MAX_PAGE_TEXT = 200_000

_LONGEST_FIELD = 300
_LONGEST_URL = 2000
_CLOSE_CALL = 0.2  # from a score of 0.5
# Past the limit, each outcome of each crawl takes turns, so the rare ones are whole. Within one, the doubtful pages
# and the close calls go first, and then a scatter of all the others.
_CHOOSE = f"""
    CREATE TABLE listed AS SELECT store, crawl, id, in_pass, doubt, length FROM urls ORDER BY ROW_NUMBER() OVER (
        PARTITION BY crawl, outcome ORDER BY doubt ISNULL, ABS(score - 0.5) > {_CLOSE_CALL}, id * 40503 % 65536
    ) LIMIT ?"""


def choose_urls(census: sqlite3.Connection) -> int | None:
    """Note in the census which URLs are listed. Gives the length at which texts must be cut, if any must."""
    census.execute(_CHOOSE, [MAX_URLS])
    lengths = [length for (length,) in census.execute("SELECT length FROM listed ORDER BY length")]
    room = MAX_TEXT
    # Short texts stay whole, and the long ones share the room that is left.
    for done, length in enumerate(lengths):
        if length > (share := min(room // (len(lengths) - done), MAX_PAGE_TEXT)):
            return share
        room -= length
    return None


def list_urls(stored: StoredCrawls, census: sqlite3.Connection, cut_at: int | None) -> Iterator[dict[str, object]]:
    for in_pass, doubt, *place in census.execute(
        "SELECT in_pass, doubt, store, crawl, id FROM listed ORDER BY 4, 3, 5"
    ):
        page = read_page(stored, *place)
        row = _visit_of(page) | _content_of(page, cut_at) | {"doubt": doubt, "isEarlier": not in_pass}
        yield {name: value for name, value in row.items() if value or name == "score"}


def _visit_of(page: StoredPage) -> dict[str, object]:
    url = shorten(page.url, _LONGEST_URL)
    readable = readable_url(url)
    row: dict[str, object] = {
        "crawl": page.crawl,
        "outcome": page.outcome,
        "url": url,
        "readable": readable if readable != url else None,
        "isLink": is_linkable(page.url),
        "linkedFrom": shorten(readable_url(page.linked_from or ""), _LONGEST_FIELD),
    }
    if page.outcome not in (TOPIC, NON_TOPIC):
        detail = shorten(plain_detail(page.detail or ""), _LONGEST_FIELD)
        row |= {"cause": shorten(page.cause or "", _LONGEST_FIELD), "detail": detail}
        row["advice"] = advice_for(page.cause or "")
    return row


def _content_of(page: StoredPage, cut_at: int | None) -> dict[str, object]:
    if not page.json:
        return {}
    record = page.record
    text = text_of(record) if page.is_kept else ""
    size = f"{len(text):,} characters" if page.is_kept else None
    facts = (record["kind"], record["language"], record["published"], record["author"], size)
    attachments = record["attachment_names"] or map(readable_url, record["attachments"])
    return {
        "title": shorten(record["title"] or "", _LONGEST_FIELD),
        "score": record["topic_score"],
        "stage": record["stage"],
        "reason": shorten(record["reason"], _LONGEST_FIELD),
        "facts": shorten(" · ".join(filter(None, facts)), _LONGEST_FIELD),
        "isStored": bool(page.is_kept),
        "length": len(text),
        "text": text[:cut_at],
        "isCut": cut_at is not None and len(text) > cut_at,
        "attachments": shorten("; ".join(filter(None, attachments)), _LONGEST_URL),
    }
