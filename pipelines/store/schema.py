"""The store's tables, and how those of format 1 become them.

A crawl migrates an old store. A reader leaves it as it is, and sees it through a WITH clause instead. Both work from
the same definitions.
"""

import uuid
from collections.abc import Iterator

from mainblock.pipelines.store.database import Database

FORMAT = 2
URL_START = "substr(url, 1, 500)"
"""SQL: as much of a URL as is indexed."""
UNKNOWN_CHANGE = "The earlier text was not kept."

_TABLES = {
    "mainblock": "format INTEGER NOT NULL, id TEXT NOT NULL",
    # `delivered_in` is the last `changed_only` pass whose feeds were closed whole, and NULL until one has begun.
    "crawls": """
        name {name} PRIMARY KEY, spider TEXT NOT NULL, pass_id TEXT NOT NULL, started_at TEXT NOT NULL,
        finished_at TEXT, is_shared INTEGER NOT NULL, stores TEXT NOT NULL, delivered_in {name}""",
    # The large columns come last, so that SQLite can count and filter without reading them.
    "pages": """
        id {serial}, crawl {name} NOT NULL, key {name} NOT NULL, url TEXT NOT NULL, host TEXT NOT NULL,
        pass_id TEXT NOT NULL, share TEXT NOT NULL, outcome TEXT NOT NULL, cause TEXT, detail TEXT,
        depth INTEGER NOT NULL, visited_at TEXT NOT NULL, linked_from TEXT, status INTEGER, target {name},
        first_seen TEXT NOT NULL, last_changed TEXT, removed_at TEXT, moved_to TEXT, file_hash TEXT,
        unsent_in {name}, sent_in {name}, is_unsettled INTEGER, etag TEXT, last_modified TEXT,
        signature TEXT, is_kept INTEGER, is_topic INTEGER, stage INTEGER, score DOUBLE PRECISION, kind TEXT,
        language TEXT, published TEXT, fetched_at TEXT, digest TEXT, title TEXT, body_hash TEXT, layout TEXT,
        findings {bytes}, record TEXT, wording {bytes},
        UNIQUE (crawl, key)""",
    "finished_passes": "crawl {name}, started_at {name}, finished_at TEXT, PRIMARY KEY (crawl, started_at)",
    # A row for each pass that changed a page, with the page as it was before. Without a record, it was not there.
    "versions": """
        crawl {name}, key {name}, changed_in {name}, seen_at {name}, note TEXT, record TEXT, wording {bytes},
        PRIMARY KEY (crawl, key, changed_in)""",
    "listed": "crawl {name}, key {name}, published TEXT, title TEXT, PRIMARY KEY (crawl, key)",
    "templates": """
        crawl {name}, site {name}, revision INTEGER, signature TEXT, data {bytes}, PRIMARY KEY (crawl, site)""",
}
TABLES_BY_CRAWL = ("pages", "finished_passes", "versions", "listed", "templates")
_INDEXES = (
    "pages_in_order ON pages (crawl, id)",
    f"pages_by_url ON pages ({URL_START})",
    "pages_by_digest ON pages (digest) WHERE digest IS NOT NULL",
    "pages_unsettled ON pages (crawl, id) WHERE is_unsettled = 1",
)

# Format 1 lacks these columns. Each has its type, and its value unless that is NULL.
_ADDED_COLUMNS: dict[str, dict[str, tuple[str, str | None]]] = {
    "crawls": {"delivered_in": ("{name}", None)},
    "pages": {
        **dict.fromkeys(("linked_from", "removed_at", "moved_to", "file_hash", "body_hash", "layout"), ("TEXT", None)),
        **dict.fromkeys(("target", "unsent_in", "sent_in"), ("{name}", None)),
        **dict.fromkeys(("status", "is_unsettled"), ("INTEGER", None)),
        "title": ("TEXT", "{title}"),
        "wording": ("{bytes}", None),
    },
}
# Format 1 knows only its latest pass. That pass's start, cut to the second, stands for all earlier ones.
_SECOND_OF_START = "substr(started_at, 1, 19)"
_KEPT_PAGES = "{own}pages JOIN {own}crawls ON crawl = name WHERE is_kept = 1"
_ADDED_ROWS = {
    "finished_passes": f"""
        SELECT name AS crawl, started_at, finished_at FROM {{own}}crawls WHERE finished_at IS NOT NULL
        UNION ALL SELECT name, {_SECOND_OF_START}, NULL FROM {{own}}crawls""",
    "versions": f"""
        SELECT crawl, key, CASE WHEN first_seen < {_SECOND_OF_START} THEN first_seen ELSE started_at END AS changed_in,
            first_seen AS seen_at, NULL AS note, NULL AS record, CAST(NULL AS {{bytes}}) AS wording FROM {_KEPT_PAGES}
        UNION ALL SELECT crawl, key, started_at, last_changed, '{UNKNOWN_CHANGE}', record, NULL
            FROM {_KEPT_PAGES} AND changed_in = crawls.pass_id AND first_seen < {_SECOND_OF_START}""",
    "listed": "SELECT '' AS crawl, '' AS key, '' AS published, '' AS title LIMIT 0",
    "templates": """
        SELECT '' AS crawl, '' AS site, 0 AS revision, '' AS signature, CAST(NULL AS {bytes}) AS data LIMIT 0""",
}


def bring_up_to_date(database: Database) -> None:
    """Make a new store's tables, or migrate those of format 1, unless another worker has just done so."""
    with database.transaction():
        database.lock()
        if not database.has_table("mainblock"):
            statements = _creation()
        elif database.run("SELECT format FROM mainblock") == [(1,)]:
            statements = _migration()
        else:
            return
        for statement in (*statements, *(f"CREATE INDEX IF NOT EXISTS {index}" for index in _INDEXES)):
            database.run(statement.format(**database.types))


def format_1_prefix(database: Database) -> str:
    """What to put before a SELECT, so that it finds today's tables in a store of format 1."""
    selects = dict(_ADDED_ROWS)
    for table, columns in _ADDED_COLUMNS.items():
        added = ", ".join(f"CAST({value or 'NULL'} AS {kind}) AS {name}" for name, (kind, value) in columns.items())
        selects[table] = f"SELECT *, {added.replace('{name}', 'TEXT')} FROM {{own}}{table}"
    clauses = ", ".join(f"{table} AS NOT MATERIALIZED ({select})" for table, select in selects.items())
    return f"WITH {clauses} ".format(**database.types)


def _creation() -> Iterator[str]:
    for table, columns in _TABLES.items():
        yield f"CREATE TABLE {table} ({columns})"
    yield f"INSERT INTO mainblock VALUES ({FORMAT}, '{uuid.uuid4().hex}')"


def _migration() -> Iterator[str]:
    for table, select in _ADDED_ROWS.items():
        yield f"CREATE TABLE {table} ({_TABLES[table]})"
        yield f"INSERT INTO {table} {select}"
    for table, columns in _ADDED_COLUMNS.items():
        for name, (kind, _) in columns.items():
            yield f"ALTER TABLE {table} ADD COLUMN {name} {kind}"
    # The changes that an interrupted pass has found may not have reached its feed.
    yield """
        UPDATE pages SET title = {title}, digest = CASE WHEN is_kept = 1 THEN digest END, sent_in = (
            SELECT started_at FROM crawls WHERE name = crawl AND pass_id = changed_in AND finished_at IS NULL)"""
    yield "ALTER TABLE pages DROP COLUMN changed_in"
    yield "ALTER TABLE crawls DROP COLUMN signature"
    yield f"UPDATE mainblock SET format = {FORMAT}"
