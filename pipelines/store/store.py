"""The store: a row for each URL or capture of each crawl, with its outcome, its record and its earlier versions."""

import socket
from collections.abc import Iterator, Sequence
from typing import Any

import orjson

from mainblock.pipelines.store.database import Database, Row, StoreError, connect
from mainblock.pipelines.store.rows import (
    IS_ANALYSED,
    Crawl,
    Known,
    StoredPage,
    Template,
    Version,
    Visit,
    read_record,
    storable_key,
    storable_text,
)
from mainblock.pipelines.store.schema import FORMAT, TABLES_BY_CRAWL, URL_START, bring_up_to_date, format_1_prefix

_BATCH = 200
_SELECT_PAGES = f"SELECT {', '.join(StoredPage._fields[:-1])}, record FROM pages"
_START_OF_PARAMETER = URL_START.replace("url", "?")


class Store:
    """Methods raise StoreError, or Unavailable where waiting may help. Each may safely be repeated."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.label = database.label
        self.id = ""
        self.completed_late = 0
        """How many records took a date or a title from a list after they were stored."""
        self._prefix = ""

    @property
    def whereabouts(self) -> str:
        """Where the store is, for someone on another machine."""
        return self.label if self.database.is_remote else f"{self.label} on {socket.gethostname()}"

    def prepare(self, create: bool) -> None:
        """Check the format. With `create`, get ready to write: make a new store's tables, or migrate old ones."""
        self._prefix = ""
        is_new = not self.database.has_table("mainblock")
        if is_new and not create:
            raise StoreError(f"{self.label} holds no crawls; run one first, or set STORE_URL")
        if create and (is_new or self.query("SELECT format FROM mainblock") == [(1,)]):
            bring_up_to_date(self.database)
        [(found, self.id)] = self.query("SELECT format, id FROM mainblock")
        if found == 1:
            self._prefix = format_1_prefix(self.database)
        elif found != FORMAT:
            raise StoreError(f"the store {self.label} has format {found}; this mainblock reads up to {FORMAT}")

    def close(self) -> None:
        self.database.close()

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        """Run SQL that both databases know, such as a count by column, with `?` for each parameter."""
        if self._prefix and sql.lstrip().startswith("WITH "):
            sql = f", {sql.lstrip().removeprefix('WITH ')}"
        return self.database.run(self._prefix + sql, parameters)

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
            f"{_SELECT_PAGES} WHERE crawl = ? AND {order} > ? AND ({where}) ORDER BY {order} LIMIT {_BATCH}",
            [crawl, after, *parameters],
        )
        return [StoredPage(*row) for row in rows]

    def pages_by_key(self, crawl: str, keys: Sequence[str]) -> dict[str, StoredPage]:
        rows = self.query(f"{_SELECT_PAGES} WHERE crawl = ? AND key IN ({', '.join('?' * len(keys))})", [crawl, *keys])
        return {page.key: page for page in map(StoredPage._make, rows)}

    def find(self, url: str) -> list[StoredPage]:
        """The rows of all crawls with exactly this URL, oldest first."""
        # Given a bare `url = ?`, SQLite puts the value into the indexed expression, and then reads the whole table.
        sql = f"{_SELECT_PAGES} WHERE {URL_START} = {_START_OF_PARAMETER} AND url || '' = ? ORDER BY id"
        return [StoredPage(*row) for row in self.query(sql, [storable_text(url)] * 2)]

    def urls_near(self, url: str, count: int) -> list[str]:
        """So many stored URLs from each side of this one, in the order of the alphabet."""
        urls = []
        for side, direction in (("<", "DESC"), (">=", "ASC")):
            where = f"{URL_START} {side} {_START_OF_PARAMETER}"
            sql = f"SELECT url FROM pages WHERE {where} ORDER BY {URL_START} {direction} LIMIT ?"
            urls += [found for (found,) in self.query(sql, [storable_text(url), count])]
        return sorted(set(urls))

    def versions(self, crawl: str, key: str) -> list[Version]:
        """A page's earlier records, the oldest first."""
        sql = "SELECT seen_at, record FROM versions WHERE crawl = ? AND key = ? AND record IS NOT NULL"
        rows = self.query(f"{sql} ORDER BY changed_in", [crawl, key])
        return [Version(seen_at, read_record(record)) for seen_at, record in rows]

    def tally(self, crawl: Crawl) -> list[tuple[str, str | None, int]]:
        """How many URLs of the crawl's latest pass ended in each outcome and cause, the commonest first."""
        return self.query(
            "SELECT outcome, cause, COUNT(*) FROM pages WHERE crawl = ? AND pass_id = ? "
            "GROUP BY outcome, cause ORDER BY 3 DESC, 2",
            [crawl.name, crawl.pass_id],
        )

    def note_crawl(self, crawl: Crawl) -> None:
        stores = orjson.dumps(crawl.stores).decode()
        with self.database.transaction():
            self.query(
                "INSERT INTO crawls (name, spider, pass_id, started_at, finished_at, is_shared, stores) "
                "VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (name) DO UPDATE SET spider = excluded.spider, "
                "pass_id = excluded.pass_id, started_at = excluded.started_at, finished_at = excluded.finished_at, "
                "is_shared = excluded.is_shared, stores = excluded.stores",
                [
                    crawl.name,
                    crawl.spider,
                    crawl.pass_id,
                    crawl.started_at,
                    crawl.finished_at,
                    +crawl.is_shared,
                    stores,
                ],
            )
            if crawl.finished_at:
                finished = [crawl.name, crawl.started_at, crawl.finished_at]
                self.query("INSERT INTO finished_passes VALUES (?, ?, ?) ON CONFLICT DO NOTHING", finished)

    def forget(self, name: str) -> bool:
        """Delete a crawl, and say whether there was one."""
        self.prepare(create=True)
        with self.database.transaction():
            for table in TABLES_BY_CRAWL:
                self.query(f"DELETE FROM {table} WHERE crawl = ?", [name])
            return bool(self.query("DELETE FROM crawls WHERE name = ? RETURNING name", [name]))

    def recall(self, crawl: str, keys: Sequence[str]) -> list[Known | None]:
        """For each key, what is known of the page, if it was ever analysed."""
        keys = [storable_key(key) for key in keys]
        found = {key: Known(*row) for key, row in self.database.select("pages", Known._fields, crawl, keys).items()}
        return [known if (known := found.get(key)) and known.signature else None for key in keys]

    def save(
        self, crawl: Crawl, visits: Sequence[Visit], share: str = "", changed_only: bool = False
    ) -> list[str | None]:
        """Store visits in one transaction. For each, give its record as JSON if this pass has still to emit it.

        Within a pass the first content stays, so a repeat changes nothing and is not emitted again.
        """
        from mainblock.pipelines.store.saving import Saving  # readers need not load what compares pages

        saving = Saving(self.database, crawl, share, changed_only)
        emitted = saving.save(visits)
        self.completed_late += saving.completed_late
        return emitted

    def settle(self, crawl: Crawl, moment: str, share: str = "", changed_only: bool = False) -> list[str]:
        """At the end of a pass, find its moves and replaced attachments. Gives the records that are now due."""
        from mainblock.pipelines.store.settling import send_rest, settle

        settle(self.database, crawl)
        return send_rest(self.database, crawl, share, moment) if changed_only else []

    def emitted_after(self, crawl: Crawl, after: int, share: str | None, changed_only: bool) -> list[StoredPage]:
        """The next few records that belong in this pass's feeds, of one worker's share or of all.

        For `changed_only`, that includes what an earlier pass emitted to feeds that were never closed whole.
        """
        if changed_only:
            delivered = "SELECT COALESCE(delivered_in, '') FROM crawls WHERE name = crawl"
            where, parameters = f"(sent_in = ? OR sent_in > ({delivered}))", [crawl.started_at]
        else:
            where, parameters = f"pass_id = ? AND {IS_ANALYSED}", [crawl.pass_id]
        if share is not None:
            where, parameters = f"{where} AND share = ?", [*parameters, share]
        return self.pages_after(crawl.name, after, f"is_kept = 1 AND {where}", parameters)

    def watch(self, crawl: Crawl) -> None:
        """From now on, a pass without `changed_only` leaves its changes for the next pass with it."""
        self.query("UPDATE crawls SET delivered_in = '' WHERE name = ? AND delivered_in IS NULL", [crawl.name])

    def note_delivery(self, crawl: Crawl, of_this_pass: bool = True) -> None:
        """The feeds have all that `changed_only` has emitted in earlier passes, and perhaps in this one."""
        just_before = crawl.started_at[:-1]
        last = crawl.started_at if of_this_pass else just_before
        self.query("UPDATE crawls SET delivered_in = ? WHERE name = ?", [last, crawl.name])

    def templates(self, crawl: str) -> dict[str, Template]:
        rows = self.query("SELECT site, revision, signature, data FROM templates WHERE crawl = ? ORDER BY 1", [crawl])
        return {site: Template(*template) for site, *template in rows}

    def template(self, crawl: str, site: str) -> Template | None:
        sql = "SELECT revision, signature, data FROM templates WHERE crawl = ? AND site = ?"
        return next((Template(*row) for row in self.query(sql, [crawl, storable_key(site)])), None)

    def swap_template(self, crawl: str, site: str, replacing: int, signature: str, data: bytes) -> Template:
        """Replace this revision of a site's template, or none for 0. If another worker was first, give its template."""
        self.query(
            "INSERT INTO templates VALUES (?, ?, ?, ?, ?) ON CONFLICT (crawl, site) DO UPDATE SET "
            "revision = excluded.revision, signature = excluded.signature, data = excluded.data "
            "WHERE templates.revision = ?",
            [crawl, storable_key(site), replacing + 1, signature, data, replacing],
        )
        standing = self.template(crawl, site)
        assert standing
        return standing


def open_store(url: str, create: bool = False) -> Store:
    """Open `sqlite:///FILE`, a plain path or `postgresql://…`."""
    store = Store(connect(url, create))
    store.prepare(create)
    return store
