"""A page's earlier versions."""

from collections.abc import Sequence

from mainblock.pipelines.store.database import Database
from mainblock.pipelines.store.rows import Crawl, read_record
from mainblock.pipelines.store.wording import Wording

KEPT_VERSIONS = 20

_INSERT = "INSERT INTO versions (crawl, key, changed_in, seen_at, record, wording)"
_OF_PAGE = "crawl = ? AND key = ?"


def note_arrivals(database: Database, crawl: Crawl, seen: Sequence[tuple[str, str]]) -> None:
    """These keys, each with the time when it was seen, had no page before this pass."""
    rows = [(crawl.name, key, crawl.started_at, seen_at) for key, seen_at in seen]
    database.run_many(f"{_INSERT} VALUES (?, ?, ?, ?, NULL, NULL) ON CONFLICT DO NOTHING", rows)


def keep_versions(database: Database, crawl: Crawl, seen: Sequence[tuple[str, str]]) -> None:
    """Call this before the pages are overwritten. A page that changes twice in a pass keeps the earlier version."""
    database.run_many(
        f"{_INSERT} SELECT crawl, key, ?, ?, record, wording FROM pages WHERE {_OF_PAGE} ON CONFLICT DO NOTHING",
        [(crawl.started_at, seen_at, crawl.name, key) for key, seen_at in seen],
    )
    with_records = f"FROM versions WHERE {_OF_PAGE} AND record IS NOT NULL"
    oldest_kept = f"SELECT changed_in {with_records} ORDER BY changed_in DESC LIMIT 1 OFFSET {KEPT_VERSIONS - 1}"
    database.run_many(
        f"DELETE {with_records} AND changed_in < ({oldest_kept})", [(crawl.name, key) * 2 for key, _ in seen]
    )


def wording_now(database: Database, crawl: str, key: str) -> Wording | None:
    [row] = database.run(f"SELECT record, wording FROM pages WHERE {_OF_PAGE}", [crawl, key])
    return read_wording(*row)


def wording_before(database: Database, crawl: str, key: str, changed_in: str) -> Wording | None:
    """None if the page was not there before that pass, if that version is gone, or if more changed than it shows."""
    since = f"FROM versions WHERE {_OF_PAGE} AND changed_in >= ?"
    rows = database.run(f"SELECT changed_in, note, record, wording {since} ORDER BY 1", [crawl, key, changed_in])
    if not rows or rows[0][0] != changed_in or any(note for _, note, _, _ in rows):
        return None
    return read_wording(*rows[0][2:])


def read_wording(record: str | None, packed: bytes | None) -> Wording | None:
    if packed:
        return Wording.unpack(packed)
    return Wording.of(read_record(record)) if record else None
