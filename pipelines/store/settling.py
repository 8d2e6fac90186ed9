"""What takes more than one page to see, and so waits for the end of a pass: moves, and replaced attachments.

It goes by the rows that `saving` has marked. What a killed worker leaves undone, the next pass does.
"""

from collections import defaultdict
from typing import NamedTuple

import orjson

from mainblock.pipelines.record import Record
from mainblock.pipelines.store.database import Database
from mainblock.pipelines.store.history import keep_versions, wording_now
from mainblock.pipelines.store.listed import complete_stored
from mainblock.pipelines.store.rows import IS_ANALYSED, NON_TOPIC, TOPIC, Content, Crawl, read_record
from mainblock.pipelines.store.saving import GONE_FILE
from mainblock.pipelines.store.wording import Wording, address_of, is_same

_PERMANENT_STATUSES = (301, 308)
_LONGEST_CHAIN = 20
_BATCH = 500
_OF_PAGE = "WHERE crawl = ? AND key = ?"


class _Row(NamedTuple):
    key: str
    url: str
    outcome: str
    status: int | None
    target: str | None
    visited_at: str
    first_seen: str
    last_changed: str | None
    removed_at: str | None
    file_hash: str | None
    unsent_in: str | None
    sent_in: str | None
    is_kept: int | None
    is_topic: int | None
    digest: str | None
    is_unsettled: int | None


def settle(database: Database, crawl: Crawl) -> None:
    if crawl.is_shared:  # A list and a page that two workers store at the same moment do not see each other.
        complete_stored(database, crawl.name)
    marked = "SELECT key, url, file_hash, target FROM pages WHERE crawl = ? AND is_unsettled = 1"
    rows = database.run(marked, [crawl.name])
    if files := {key: url for key, url, file_hash, target in rows if file_hash and not target}:
        _change_attaching_pages(database, crawl, files)
    for start in range(0, len(rows), _BATCH):
        with database.transaction():
            database.lock()
            for key, *_ in rows[start : start + _BATCH]:
                old = _read(database, crawl, key)
                if old and old.is_unsettled and old.digest and (new := _destination(database, crawl, old)):
                    _move(database, crawl, old, new)
                database.run(f"UPDATE pages SET is_unsettled = NULL {_OF_PAGE}", [crawl.name, key])


def send_rest(database: Database, crawl: Crawl, share: str, moment: str) -> list[str]:
    """The records that `changed_only` has still to emit in this pass. A repeat with the same moment gives the same."""
    rows = database.run(
        "UPDATE pages SET unsent_in = NULL, sent_in = ?, share = ?, visited_at = ? WHERE crawl = ? AND pass_id = ? "
        f"AND is_kept = 1 AND {IS_ANALYSED} AND (unsent_in IS NOT NULL OR visited_at = ?) RETURNING record",
        [crawl.started_at, share, moment, crawl.name, crawl.pass_id, moment],
    )
    return [record for (record,) in rows]


def _read(database: Database, crawl: Crawl, key: str) -> _Row | None:
    row = database.select("pages", _Row._fields, crawl.name, [key]).get(key)
    return _Row(*row) if row else None


def _destination(database: Database, crawl: Crawl, old: _Row) -> _Row | None:
    """Where a page has moved to. A redirect to a login or to the home page is no move."""
    if old.removed_at and not old.target:
        twins = "SELECT key FROM pages WHERE digest = ? AND crawl = ? AND removed_at IS NULL AND is_kept = 1"
        keys = [key for (key,) in database.run(f"{twins} ORDER BY id DESC LIMIT 1", [old.digest, crawl.name])]
        return _read(database, crawl, keys[0]) if keys and _is_new(database, crawl, keys[0]) else None
    new: _Row | None = old
    for _ in range(_LONGEST_CHAIN):
        if new and new.target:
            new = _read(database, crawl, new.target)
    if new is None or new.outcome not in (TOPIC, NON_TOPIC) or new.key == old.key or not new.is_kept:
        return None
    is_for_good = old.status in _PERMANENT_STATUSES and new.is_topic == old.is_topic
    return new if is_for_good or _says_the_same(database, crawl, old, new) else None


def _says_the_same(database: Database, crawl: Crawl, old: _Row, new: _Row) -> bool:
    if old.digest == new.digest:
        return True
    before, after = (wording_now(database, crawl.name, row.key) for row in (old, new))
    return bool(before and after and is_same(before, after))


def _is_new(database: Database, crawl: Crawl, key: str) -> bool:
    """Whether the page's history begins after the last finished pass."""
    last = "SELECT COALESCE(MAX(started_at), '') FROM finished_passes WHERE crawl = ? AND started_at < ?"
    first = f"SELECT changed_in > ({last}), record IS NULL FROM versions {_OF_PAGE} ORDER BY changed_in LIMIT 1"
    return any(all(row) for row in database.run(first, [crawl.name, crawl.started_at, crawl.name, key]))


def _move(database: Database, crawl: Crawl, old: _Row, new: _Row) -> None:
    keep_versions(database, crawl, [(old.key, f"{old.visited_at[:19]}Z")])
    if _is_new(database, crawl, new.key):
        is_unchanged = _says_the_same(database, crawl, old, new)
        last_changed = old.last_changed if is_unchanged else new.last_changed
        unsent_in = old.unsent_in if is_unchanged and new.unsent_in else new.unsent_in
        database.run(f"DELETE FROM versions {_OF_PAGE}", [crawl.name, new.key])
        database.run(f"UPDATE versions SET key = ? {_OF_PAGE}", [new.key, crawl.name, old.key])
        database.run(
            f"UPDATE pages SET first_seen = ?, last_changed = ?, unsent_in = ? {_OF_PAGE}",
            [old.first_seen, last_changed, unsent_in, crawl.name, new.key],
        )
    emptied = (*Content._fields, "etag", "last_modified", "removed_at", "unsent_in", "sent_in", "file_hash")
    assignments = ", ".join(f"{column} = NULL" for column in emptied)
    database.run(f"UPDATE pages SET moved_to = ?, {assignments} {_OF_PAGE}", [new.url, crawl.name, old.key])


def _change_attaching_pages(database: Database, crawl: Crawl, files: dict[str, str]) -> None:
    """`files` are the URLs, by key, of the documents that have other bytes or are gone."""
    rows = {key: _read(database, crawl, key) for key in files}
    fates = {key: "removed" if row and row.file_hash == GONE_FILE else "replaced" for key, row in rows.items()}
    by_address = {address_of(url): fates[key] for key, url in files.items()}
    by_address |= {address_of(url): fates[key] for key, url in _redirects_to(database, crawl, files)}
    attaching = "SELECT id, key, record FROM pages WHERE crawl = ? AND id > ? AND is_kept = 1 AND record LIKE ?"
    after = 0
    while pages := database.run(f"{attaching} ORDER BY id LIMIT {_BATCH}", [crawl.name, after, '%"attachments":["%']):
        for _, key, json in pages:
            if note := _note_on_files(read_record(json), by_address):
                _note_change(database, crawl, key, json, note)
        after = pages[-1][0]


def _note_on_files(record: Record, fates: dict[str, str]) -> str:
    """A line for each attachment whose address has a fate."""
    return "\n".join(
        " ".join([f"Attachment {fate}:", *name.split(), url])
        for url, name in Wording.of(record).attachments.items()
        if (fate := fates.get(address_of(url)))
    )


def _redirects_to(database: Database, crawl: Crawl, files: dict[str, str]) -> list[tuple[str, str]]:
    """A page may link a download script that redirects to the file. Gives each file's key with such URLs."""
    sources = defaultdict(list)
    redirects = "SELECT key, url, target FROM pages WHERE crawl = ? AND target IS NOT NULL"
    for key, url, target in database.run(redirects, [crawl.name]):
        sources[target].append((key, url))
    found = []
    for file in files:
        waiting = [file]
        while waiting:
            for key, url in sources.pop(waiting.pop(), ()):
                found.append((file, url))
                waiting.append(key)
    return found


def _note_change(database: Database, crawl: Crawl, key: str, json: str, note: str) -> None:
    with database.transaction():
        database.lock()
        page = _read(database, crawl, key)
        if page is None or page.removed_at:
            return
        seen_at = f"{max(page.visited_at, crawl.started_at)[:19]}Z"
        keep_versions(database, crawl, [(key, seen_at)])
        this_version = [crawl.name, key, crawl.started_at]
        database.run(f"UPDATE versions SET note = ? {_OF_PAGE} AND changed_in = ?", [note, *this_version])
        if page.sent_in == crawl.started_at:
            return
        # A feed knows a record by its URL and its time, so the record that is emitted again gets today's.
        record = orjson.dumps({**read_record(json), "fetched_at": seen_at}).decode()
        unsent_in = "COALESCE(unsent_in, (SELECT ? FROM crawls WHERE name = crawl AND delivered_in IS NOT NULL))"
        database.run(
            f"UPDATE pages SET last_changed = ?, fetched_at = ?, record = ?, unsent_in = {unsent_in} {_OF_PAGE}",
            [seen_at, seen_at, record, crawl.started_at, crawl.name, key],
        )
