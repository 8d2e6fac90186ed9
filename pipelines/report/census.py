"""One walk over the stores, which notes a few facts of each URL in a scratch table. The report asks that table."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from mainblock.models.site import site_of
from mainblock.pipelines.export.crawls import StoredCrawls
from mainblock.pipelines.export.scratch import scratch_database
from mainblock.pipelines.record import Record
from mainblock.pipelines.store import NON_TOPIC, TOPIC, StoredPage

FEWEST_SIBLINGS = 5
MOST = 0.8  # of a page's siblings: what so many have, the page should have too
NEARLY_ALL = 0.9
# A page is far shorter if it is below both of these shares. The second spares sites whose pages vary a lot.
SHARE_OF_MEDIAN, SHARE_OF_LOWER_QUARTILE = 0.2, 0.33

_SCHEMA = """CREATE TABLE urls (
    store INTEGER, id INTEGER, in_pass INTEGER, crawl TEXT, host TEXT, outcome TEXT, cause TEXT,
    stage INTEGER, score REAL, kind TEXT, language TEXT, siblings TEXT, length INTEGER, has_title, has_date,
    site TEXT, has_layout, doubt TEXT)"""
_NOTE_DOUBTS = f"""
    WITH topics AS (
        SELECT siblings, length, has_title, has_date,
               PERCENT_RANK() OVER (PARTITION BY siblings ORDER BY length) AS rank
        FROM urls WHERE outcome = '{TOPIC}'
    ), usual AS (
        SELECT siblings, COUNT(*) AS topics, AVG(has_title) AS titled, AVG(has_date) AS dated,
               MAX(length * (rank <= 0.5)) AS median, MAX(length * (rank <= 0.25)) AS quartile
        FROM topics GROUP BY siblings HAVING COUNT(*) >= {FEWEST_SIBLINGS}
    ), groups AS (
        SELECT usual.*, analysed FROM usual JOIN (
            SELECT siblings, COUNT(*) AS analysed FROM urls WHERE siblings NOTNULL GROUP BY siblings
        ) USING (siblings)
    )
    UPDATE urls SET doubt = CASE
        WHEN outcome = '{NON_TOPIC}' THEN
            IIF(topics >= {NEARLY_ALL} * analysed, 'no topic page, though nearly all its siblings are', NULL)
        WHEN length < {SHARE_OF_MEDIAN} * median AND length < {SHARE_OF_LOWER_QUARTILE} * quartile THEN
            printf('far shorter than its siblings: %,d characters against a usual %,d', length, median)
        WHEN NOT has_title AND titled >= {MOST} THEN 'no title, though its siblings have one'
        WHEN NOT has_date AND dated >= {MOST} THEN 'no date, though its siblings have one'
    END FROM groups WHERE groups.siblings = urls.siblings"""
_LAST_STEP = re.compile(r"[^/]+(?:/(?:index|default)\.\w+|/)?$")
_DIGITS = re.compile(r"\d+")


@contextmanager
def take_census(stored: StoredCrawls) -> Iterator[sqlite3.Connection]:
    """`store` is a place in `stored.stores`. `doubt` says why a page is worth a look."""
    with scratch_database(_SCHEMA) as census:
        for crawl in stored.crawls:
            for number, store in enumerate(stored.stores):
                for in_pass, where in ((True, "pass_id = ?"), (False, "pass_id <> ?")):
                    pages = store.pages(crawl.name, where, [crawl.pass_id])
                    rows = ((number, page.id, in_pass, *_facts(page)) for page in pages)
                    census.executemany(f"INSERT INTO urls VALUES ({'?, ' * 17}NULL)", rows)
        census.execute(_NOTE_DOUBTS)
        yield census


def read_page(stored: StoredCrawls, store: int, crawl: str, page_id: int) -> StoredPage:
    return stored.stores[store].pages_after(crawl, page_id - 1, "id = ?", [page_id])[0]


def text_of(record: Record) -> str:
    return record["text"] or record["markdown"] or record["xhtml"] or ""


def _facts(page: StoredPage) -> tuple[object, ...]:
    return (
        *(page.crawl, page.host, page.outcome, page.cause, page.stage, page.score, page.kind, page.language),
        _siblings(page) if page.outcome in (TOPIC, NON_TOPIC) else None,
        len(text_of(page.record)) if page.is_kept else 0,
        bool(page.title),
        bool(page.published),
        site_of(page.url) if page.json else None,
        bool(page.layout),
    )


def _siblings(page: StoredPage) -> str:
    """A name for the pages in one folder, digits aside, or behind one script with the same parameters."""
    path, _, query = page.url.partition("://")[2].partition("/")[2].partition("?")
    shape = f"{path}?{re.sub('=[^&]*', '', query)}" if query else _LAST_STEP.sub("*", path)
    return f"{page.crawl} {page.host} {page.kind == 'document'} {_DIGITS.sub('0', shape)}"
