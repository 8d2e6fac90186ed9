"""One small face for SQLite and PostgreSQL, so that the store's SQL is written once."""

import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from mainblock.pipelines.outages import ServiceError, Unavailable, redact

Row = tuple[Any, ...]

IDLE_SECONDS = 30.0
_CACHE_KILOBYTES = 32_000  # enough for the indexes of some 100,000 pages, which are written at random places


class StoreError(ServiceError):
    """A store that cannot be used, however long we wait."""


class Database:
    """A connection that is made when needed, and made again after an error. SQL marks its parameters with `?`."""

    label: str
    is_remote: bool
    types: dict[str, str]
    """What the dialects spell differently: column types, and how to reach the store's own tables and JSON."""
    _errors: type[Exception]
    _begin: str
    _connection: Any = None

    def run(self, sql: str, parameters: Sequence[Any] | Mapping[str, Any] = ()) -> list[Row]:
        with self._cursor() as cursor:
            cursor.execute(self._dialect(sql), parameters)
            return list(cursor.fetchall()) if cursor.description else []

    def run_many(self, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        if rows:
            with self._cursor() as cursor:
                self._run_many(cursor, self._dialect(sql), rows)

    def select(self, table: str, columns: Sequence[str], crawl: str, keys: Sequence[str]) -> dict[str, Row]:
        """The rows of these keys, from a table whose rows each belong to a crawl and a key."""
        if not keys:
            return {}
        sql = f"SELECT key, {', '.join(columns)} FROM {table} WHERE crawl = ? AND key IN ({', '.join('?' * len(keys))})"
        return {row[0]: row[1:] for row in self.run(sql, [crawl, *keys])}

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.run(self._begin)
        try:
            yield
            self.run("COMMIT")
        except BaseException:
            self.close()
            raise

    def has_table(self, name: str) -> bool:
        raise NotImplementedError

    def lock(self) -> None:
        """Until this transaction ends, keep out the other workers that ask for this lock too."""

    def close(self) -> None:
        if self._connection is not None:
            with suppress(self._errors):
                self._connection.close()
            self._connection = None

    @contextmanager
    def _cursor(self) -> Iterator[Any]:
        try:
            if self._connection is None:
                self._connection = self._connect()
            yield self._connection.cursor()
        except self._errors as error:
            self.close()
            raise self._explain(error) from None

    def _connect(self) -> Any:
        raise NotImplementedError

    def _explain(self, error: Exception) -> ServiceError:
        raise NotImplementedError

    def _dialect(self, sql: str) -> str:
        return sql

    def _run_many(self, cursor: Any, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        cursor.executemany(sql, rows)


class Sqlite(Database):
    is_remote = False
    _errors = sqlite3.Error
    _begin = "BEGIN IMMEDIATE"

    def __init__(self, path: Path, sync_commits: bool = False) -> None:
        self.path = path.resolve()
        self.label = str(self.path)
        self.types = {
            "serial": "INTEGER PRIMARY KEY",
            "name": "TEXT",
            "bytes": "BLOB",
            "own": "main.",
            "title": "json_extract(record, '$.title')",
        }
        self._synchronous = "FULL" if sync_commits else "NORMAL"

    def has_table(self, name: str) -> bool:
        return bool(self.run("SELECT 1 FROM sqlite_master WHERE name = ?", [name]))

    def _connect(self) -> sqlite3.Connection:
        # Even a reader makes two files beside the database. Where it cannot, and no writer has, the file stands alone.
        is_frozen = not os.access(self.path.parent, os.W_OK) and not os.path.exists(f"{self.path}-wal")
        uri = self.path.as_uri() + ("?immutable=1" if is_frozen and self.path.exists() else "")
        connection = sqlite3.connect(uri, timeout=2, isolation_level=None, check_same_thread=False, uri=True)
        connection.executescript(
            "PRAGMA page_size = 8192; PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 12000;"
            f"PRAGMA synchronous = {self._synchronous}; PRAGMA cache_size = -{_CACHE_KILOBYTES}"
        )
        return connection

    def _explain(self, error: Exception) -> ServiceError:
        is_busy = getattr(error, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_PROTOCOL"))
        return (Unavailable if is_busy else StoreError)(f"the store {self.label}: {error}")


class Postgres(Database):
    """Keeps nothing in the session, not even a prepared statement, so that a pooler such as PgBouncer may share it."""

    is_remote = True

    def __init__(self, url: str, idle_seconds: float) -> None:
        try:
            import psycopg
        except ImportError:
            raise StoreError("a PostgreSQL store needs an extra: pip install 'mainblock[postgres]'") from None
        self._psycopg = psycopg
        self._errors = psycopg.Error
        self._url = url
        self.label = redact(url)
        # A worker that freezes within a transaction must not hold its rows' locks for ever.
        self._begin = f"BEGIN; SET LOCAL idle_in_transaction_session_timeout = {round(idle_seconds * 1000)}"
        self.types = {
            "serial": "BIGSERIAL PRIMARY KEY",
            # Byte order, as in SQLite and Python, lets the pages of several stores be merged as they stream.
            "name": 'TEXT COLLATE "C"',
            "bytes": "BYTEA",
            "own": "",
            "title": r"CAST(replace(record, '\u0000', '\ufffd') AS json) ->> 'title'",
        }

    def has_table(self, name: str) -> bool:
        # Not to_regclass, whose cache misses a table that another worker has made while we waited for the lock.
        return bool(self.run("SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = ?", [name]))

    def lock(self) -> None:
        self.run("SELECT pg_advisory_xact_lock(hashtext('mainblock'))")

    def _connect(self) -> Any:
        try:
            given = self._psycopg.conninfo.conninfo_to_dict(self._url)
        except self._errors:
            # The library's message quotes the URL, password and all.
            raise StoreError(f"STORE_URL: {self.label} is not a valid PostgreSQL URL") from None
        defaults = {"connect_timeout": 5, "tcp_user_timeout": 20_000, "keepalives_idle": 10, "client_encoding": "utf8"}
        options: dict[str, Any] = {**defaults, **given}
        cursors = self._psycopg.ClientCursor
        return self._psycopg.connect(autocommit=True, prepare_threshold=None, cursor_factory=cursors, **options)

    def _run_many(self, cursor: Any, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        # One message. `executemany` sends many, and a client that freezes between them does not count as idle.
        cursor.execute(";".join(cursor.mogrify(sql, row) for row in rows))

    def _explain(self, error: Exception) -> ServiceError:
        cause = redact(self._url, within=str(error).strip().partition("\n")[0])
        is_refusal = any(words in cause for words in ("authentication failed", "does not exist", "no password"))
        errors = self._psycopg.errors
        # A server is read-only for a moment during a failover.
        passing = (errors.OperationalError, errors.ReadOnlySqlTransaction, errors.IdleInTransactionSessionTimeout)
        may_pass = isinstance(error, passing) and not is_refusal and not isinstance(error, errors.DiskFull)
        return (Unavailable if may_pass else StoreError)(f"the store {self.label}: {cause}")

    def _dialect(self, sql: str) -> str:
        return sql.replace("%", "%%").replace("?", "%s")


def sqlite_path(url: str) -> Path | None:
    """The file that a store's URL or plain path names, or None for a server."""
    if url.startswith("sqlite:///"):
        return Path(url.removeprefix("sqlite:///")).expanduser()
    return None if "://" in url else Path(url).expanduser()


def connect(url: str, create: bool, sync_commits: bool = False, idle_seconds: float = IDLE_SECONDS) -> Database:
    if url.startswith(("postgresql://", "postgres://")):
        return Postgres(url, idle_seconds)
    path = sqlite_path(url)
    if path is None or path.is_dir():
        raise StoreError(f"STORE_URL: {redact(url)!r} is neither sqlite:///FILE nor postgresql://HOST/DATABASE")
    if not create and not path.exists():
        raise StoreError(f"there is no store at {path}; run a crawl first, or set STORE_URL")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StoreError(f"the store {path}: {error.strerror}") from None
    return Sqlite(path, sync_commits)
