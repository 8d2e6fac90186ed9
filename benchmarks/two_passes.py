"""Make a large store from a replay's: two_passes NEW REPLAYED RECORDS.

It runs as a process of its own, since a child's peak memory counts that of its parent.
"""

import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from benchmarks.views import EDITED
from mainblock.pipelines.record import Record, record_id
from mainblock.pipelines.store import TOPIC, Crawl, Store, Visit, open_store, read_records
from mainblock.pipelines.store.content import content_of

_BATCH = 500


def fill_store(path: Path, replayed: Path, size: int) -> str:
    """Two passes over a replay's records, repeated under new URLs. Gives one of those URLs."""
    with closing(open_store(str(path), create=True)) as store:
        for day in (1, 2):
            visits = (_visit(record, number, day) for number, record in enumerate(_repeat(replayed, size)))
            url = _save_pass(store, f"2025-03-0{day}T08:00:00Z", visits)
    return url


def _repeat(replayed: Path, size: int) -> Iterator[Record]:
    with closing(open_store(str(replayed))) as store:
        records = [page.record for crawl in store.crawls() for page in read_records([store], crawl.name)]
    return islice(cycle(records), size)


def _visit(record: Record, number: int, day: int) -> Visit:
    url = f"{record['url']}?copy={number}"
    if day == 2 and number % EDITED:
        return Visit(url, url, TOPIC)
    text = f"{record['text']}\nThe harbour is {'open' if day == 1 else 'closed to all boats'} today."
    copy = record | {"url": url, "id": record_id(url), "text": text}
    return Visit(url, url, TOPIC, content=content_of(copy, "benchmark", is_kept=True))


def _save_pass(store: Store, moment: str, visits: Iterator[Visit]) -> str:
    store.note_crawl(crawl := Crawl("views", "site", moment, moment, stores={store.id: store.label}))
    while batch := list(islice(visits, _BATCH)):
        store.save(crawl, batch)
        url = batch[-1].url
    store.note_crawl(replace(crawl, finished_at=moment))
    return url


if __name__ == "__main__":
    print(fill_store(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3])))
