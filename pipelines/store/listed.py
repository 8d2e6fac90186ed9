"""What lists say of the pages that they link. A record without a date or a title of its own takes its entry's.

The list may be stored before or after the page, by any worker. Neither counts as a change of the page.
"""

from collections.abc import Sequence
from dataclasses import replace

import orjson

from mainblock.pipelines.store.database import Database
from mainblock.pipelines.store.rows import Visit, read_record, storable_key, storable_text

_KEYS_AT_ONCE = 500
_KEEP_FIRST = (
    "INSERT INTO listed VALUES (?, ?, ?, ?) ON CONFLICT (crawl, key) DO UPDATE SET published = excluded.published "
    "WHERE listed.published IS NULL AND excluded.published IS NOT NULL"
)
_LACKS_SOMETHING = (
    "(pages.published IS NULL AND listed.published IS NOT NULL OR pages.title IS NULL AND listed.title IS NOT NULL)"
)


def note_entries(database: Database, crawl: str, visits: Sequence[Visit]) -> int:
    """Keep the entries of these lists, and complete the records that are stored already. Gives their number."""
    entries = [
        (crawl, storable_key(key), published, storable_text(title) or None)
        for visit in visits
        for key, published, title in visit.entries
    ]
    entries.sort(key=lambda entry: entry[1])  # Workers that lock rows in one order cannot deadlock.
    database.run_many(_KEEP_FIRST, entries)
    completed = 0
    for start in range(0, len(entries), _KEYS_AT_ONCE):
        keys = [entry[1] for entry in entries[start : start + _KEYS_AT_ONCE]]
        completed += complete_stored(database, crawl, keys)
    return completed


def complete_stored(database: Database, crawl: str, keys: Sequence[str] = ()) -> int:
    """Complete the stored records with these keys, or all. Gives the number of those that lacked something."""
    among = f"AND key IN ({', '.join('?' * len(keys))})" if keys else ""
    lacking = database.run(
        "SELECT key, record, listed.published, listed.title FROM listed JOIN pages USING (crawl, key) "
        f"WHERE crawl = ? {among} AND is_kept = 1 AND {_LACKS_SOMETHING}",
        [crawl, *keys],
    )
    database.run_many(
        # Another worker may have stored a newer record meanwhile.
        "UPDATE pages SET record = ?, published = ?, title = ? WHERE crawl = ? AND key = ? AND record = ?",
        [(*_completed(record, *entry), crawl, key, record) for key, record, *entry in lacking],
    )
    return len(lacking)


def complete(database: Database, crawl: str, keys: Sequence[str], visits: Sequence[Visit]) -> list[Visit]:
    """The visits, with their records completed by what lists have said."""
    lacking = {
        key: content
        for key, visit in zip(keys, visits, strict=True)
        if (content := visit.content) and content.is_kept and not (content.published and content.title)
    }
    contents = {}
    for key, entry in database.select("listed", ["published", "title"], crawl, list(lacking)).items():
        record, published, title = _completed(lacking[key].record, *entry)
        contents[key] = lacking[key]._replace(record=record, published=published, title=title)
    return [
        replace(visit, content=contents[key]) if key in contents and visit.content is lacking[key] else visit
        for key, visit in zip(keys, visits, strict=True)
    ]


def _completed(json: str, published: str | None, title: str | None) -> tuple[str, str | None, str | None]:
    record = read_record(json)
    record["published"] = record["published"] or published
    record["title"] = record["title"] or title
    return orjson.dumps(record).decode(), record["published"], storable_text(record["title"])
