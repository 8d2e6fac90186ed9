"""The store: one row for each crawl and URL (or capture), in SQLite or PostgreSQL."""

import hashlib
import socket
import uuid
from collections.abc import Iterator, Sequence
from typing import Any

import orjson

from mainblock.pipelines.store.database import Database, Row, StoreError, connect
from mainblock.pipelines.store.rows import NON_TOPIC, TOPIC, Content, Crawl, Known, StoredPage, Visit

FORMAT = 1
_TABLES = (
    "CREATE TABLE mainblock (format INTEGER NOT NULL, id TEXT NOT NULL)",
    """CREATE TABLE crawls (
        name {name} PRIMARY KEY, spider TEXT NOT NULL, pass_id TEXT NOT NULL, started_at TEXT NOT NULL,
        finished_at TEXT, is_shared INTEGER NOT NULL, stores TEXT NOT NULL, signature TEXT)""",
    # The large columns come last, so that SQLite can count and filter without reading them.
    """CREATE TABLE pages (
        id {serial}, crawl {name} NOT NULL, key {name} NOT NULL, url TEXT NOT NULL, host TEXT NOT NULL,
        pass_id TEXT NOT NULL, share TEXT NOT NULL, outcome TEXT NOT NULL, cause TEXT, detail TEXT,
        depth INTEGER NOT NULL, visited_at TEXT NOT NULL, first_seen TEXT NOT NULL,
        last_changed TEXT, changed_in TEXT, etag TEXT, last_modified TEXT,
        signature TEXT, is_kept INTEGER, is_topic INTEGER, stage INTEGER, score DOUBLE PRECISION, kind TEXT,
        language TEXT, published TEXT, fetched_at TEXT, digest TEXT, findings {bytes}, record TEXT,
        UNIQUE (crawl, key))""",
    "CREATE INDEX pages_in_order ON pages (crawl, id)",
)
_VISIT = ("url", "host", "pass_id", "share", "outcome", "cause", "detail", "depth", "visited_at")
_CONTENT = ("last_changed", "changed_in", "etag", "last_modified", *Content._fields)
_BATCH = 200

IS_CURRENT = "pages.signature = (SELECT signature FROM crawls WHERE name = pages.crawl)"
"""SQL: the row's content was made with the crawl's latest options and models."""
IS_RECORD = f"is_kept = 1 AND {IS_CURRENT}"
"""SQL: the row holds a record that belongs in an export."""


def _upsert(columns: tuple[str, ...]) -> str:
    names = ("crawl", "key", "first_seen", *columns)
    updates = ", ".join(f"{name} = excluded.{name}" for name in columns)
    return (
        f"INSERT INTO pages ({', '.join(names)}) VALUES ({', '.join('?' * len(names))}) "
        f"ON CONFLICT (crawl, key) DO UPDATE SET {updates} "
        f"WHERE pages.pass_id <> excluded.pass_id OR pages.outcome NOT IN ('{TOPIC}', '{NON_TOPIC}')"
    )


_SAVE_VISIT, _SAVE_CONTENT = _upsert(_VISIT), _upsert(_VISIT + _CONTENT)


class Store:
    """Methods raise StoreError, or Unavailable where waiting may help. Each may safely be repeated."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.label = database.label
        self.id = ""

    @property
    def whereabouts(self) -> str:
        """Where the store is, for someone on another machine."""
        return self.label if self.database.is_remote else f"{self.label} on {socket.gethostname()}"

    def prepare(self, create: bool) -> None:
        """Check the format, and make the tables of a new store."""
        if not self.database.has_table("mainblock"):
            if not create:
                raise StoreError(f"{self.label} holds no crawls; run one first, or set STORE_URL")
            self._create_tables()
        [(found, self.id)] = self.query("SELECT format, id FROM mainblock")
        if found != FORMAT:
            raise StoreError(f"the store {self.label} has format {found}; this mainblock reads format {FORMAT}")

    def close(self) -> None:
        self.database.close()

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        """Run SQL that both databases know, such as a count by column, with `?` for each parameter."""
        return self.database.run(sql, parameters)

    def crawls(self) -> list[Crawl]:
        rows = self.query(
            "SELECT name, spider, pass_id, started_at, finished_at, is_shared, stores FROM crawls ORDER BY name"
        )
        return [Crawl(*row[:5], bool(row[5]), orjson.loads(row[6])) for row in rows]  # type: ignore[call-arg]

    def pages(
        self, crawl: str, where: str = "1 = 1", parameters: Sequence[Any] = (), by_key: bool = False
    ) -> Iterator[StoredPage]:
        """Stream a crawl's rows that meet an SQL condition in constant memory, oldest first or by key."""
        after: int | str = "" if by_key else 0
        while batch := self.pages_after(crawl, after, where, parameters):
            yield from batch
            after = batch[-1].key if by_key else batch[-1].id

    def pages_after(self, crawl: str, after: int | str, where: str, parameters: Sequence[Any]) -> list[StoredPage]:
        """The next few of a crawl's rows behind an id or a key."""
        order = "key" if isinstance(after, str) else "id"
        rows = self.query(
            f"SELECT {', '.join(StoredPage._fields[:-1])}, record FROM pages "
            f"WHERE crawl = ? AND {order} > ? AND ({where}) ORDER BY {order} LIMIT {_BATCH}",
            [crawl, after, *parameters],
        )
        return [StoredPage(*row) for row in rows]

    def tally(self, crawl: Crawl) -> list[tuple[str, str | None, int]]:
        """How many URLs of the crawl's latest pass ended in each outcome and cause, the commonest first."""
        return self.query(
            "SELECT outcome, cause, COUNT(*) FROM pages WHERE crawl = ? AND pass_id = ? "
            "GROUP BY outcome, cause ORDER BY 3 DESC, 2",
            [crawl.name, crawl.pass_id],
        )

    def note_crawl(self, crawl: Crawl) -> None:
        stores = orjson.dumps(crawl.stores).decode()
        self.query(
            "INSERT INTO crawls (name, spider, pass_id, started_at, finished_at, is_shared, stores) "
            "VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (name) DO UPDATE SET spider = excluded.spider, "
            "pass_id = excluded.pass_id, started_at = excluded.started_at, finished_at = excluded.finished_at, "
            "is_shared = excluded.is_shared, stores = excluded.stores",
            [crawl.name, crawl.spider, crawl.pass_id, crawl.started_at, crawl.finished_at, +crawl.is_shared, stores],
        )

    def forget(self, name: str) -> bool:
        """Delete a crawl, and say whether there was one."""
        with self.database.transaction():
            self.query("DELETE FROM pages WHERE crawl = ?", [name])
            return bool(self.query("DELETE FROM crawls WHERE name = ? RETURNING name", [name]))

    def recall(self, crawl: str, keys: Sequence[str]) -> list[Known | None]:
        """For each key, what is known of the page, if it was ever analysed."""
        keys = [_storable_key(key) for key in keys]
        found = self._select(", ".join(Known._fields), crawl, keys)
        return [Known(*row) if (row := found.get(key)) and row[2] else None for key in keys]

    def save(
        self, crawl: Crawl, visits: Sequence[Visit], share: str = "", changed_only: bool = False
    ) -> list[str | None]:
        """Store visits in one transaction. For each, give its record as JSON if this pass has still to emit it.

        Within a pass the first content stays, so a repeat changes nothing and is not emitted again.
        """
        keys = [_storable_key(visit.key) for visit in visits]
        plain: list[Row] = []
        full: list[Row] = []
        emitted: list[str | None] = []
        with self.database.transaction():
            before = self._select("pass_id, outcome, visited_at, digest, last_changed, changed_in", crawl.name, keys)
            for key, visit in zip(keys, visits, strict=True):
                pass_id, outcome, visited_at, digest, *change = before.get(key) or (None,) * 6
                # The same time means the same visit: it was committed, but the answer was lost in an outage.
                is_settled = outcome in (TOPIC, NON_TOPIC) or visit.is_tentative
                if pass_id == crawl.pass_id and is_settled and visited_at != visit.visited_at:
                    emitted.append(None)
                    continue
                before[key] = (crawl.pass_id, visit.outcome, None, digest, *change)
                row = (crawl.name, key, _seconds(visit.visited_at), *_visit_columns(visit, crawl.pass_id, share))
                if (content := visit.content) is None:
                    plain.append(row)
                    stands = visit.outcome in (TOPIC, NON_TOPIC) and not changed_only
                    emitted.append(self._kept_record(crawl.name, key) if stands else None)
                    continue
                if content.digest != digest:
                    change = [_seconds(visit.visited_at), crawl.pass_id]
                full.append((*row, *change, _text(visit.etag), _text(visit.last_modified), *content))
                is_wanted = content.is_kept and (change[1] == crawl.pass_id or not changed_only)
                emitted.append(content.record if is_wanted else None)
            self._write(crawl.name, plain, full)
        return emitted

    def _write(self, crawl: str, plain: list[Row], full: list[Row]) -> None:
        self.database.run_many(_SAVE_VISIT, plain)
        self.database.run_many(_SAVE_CONTENT, full)
        if full:
            # Only now do older records give way, so a run with other options that stores nothing hides nothing.
            signature = full[0][-len(Content._fields)]
            self.query(
                "UPDATE crawls SET signature = ? WHERE name = ? AND (signature IS NULL OR signature <> ?)",
                [signature, crawl, signature],
            )

    def _kept_record(self, crawl: str, key: str) -> str | None:
        rows = self.query("SELECT record FROM pages WHERE crawl = ? AND key = ? AND is_kept = 1", [crawl, key])
        return rows[0][0] if rows else None

    def _select(self, columns: str, crawl: str, keys: Sequence[str]) -> dict[str, Row]:
        marks = ", ".join("?" * len(keys))
        rows = self.query(f"SELECT key, {columns} FROM pages WHERE crawl = ? AND key IN ({marks})", [crawl, *keys])
        return {row[0]: row[1:] for row in rows}

    def _create_tables(self) -> None:
        with self.database.transaction():
            self.database.lock_schema()
            if not self.database.has_table("mainblock"):
                for statement in _TABLES:
                    self.query(statement.format(**self.database.types))
                self.query("INSERT INTO mainblock VALUES (?, ?)", [FORMAT, uuid.uuid4().hex])


def open_store(url: str, create: bool = False) -> Store:
    """Open `sqlite:///FILE`, a plain path or `postgresql://…`."""
    store = Store(connect(url, create))
    store.prepare(create)
    return store


def _visit_columns(visit: Visit, pass_id: str, share: str) -> Row:
    url = _text(visit.url) or ""
    authority = url.partition("://")[2].partition("/")[0].partition("?")[0].rpartition("@")[2]
    host = (authority.partition("]")[0][1:] if authority.startswith("[") else authority.partition(":")[0]).lower()
    cause, detail = _text(visit.cause), _text(visit.detail)
    return url, host, pass_id, share, visit.outcome, cause, detail, visit.depth, visit.visited_at


def _seconds(moment: str) -> str:
    return f"{moment[:19]}Z"


def _text(value: str | None) -> str | None:
    """Text from outside as both databases take it: no NUL, no lone surrogate."""
    return value and value.replace("\0", "\ufffd").encode(errors="replace").decode()


def _storable_key(key: str) -> str:
    """The key itself, or its hash where PostgreSQL could not index it."""
    if len(key) <= 600 and key.isprintable():
        return key
    return hashlib.sha256(key.encode(errors="surrogatepass")).hexdigest()
