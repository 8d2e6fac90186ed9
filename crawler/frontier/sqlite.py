"""The embedded frontier: tables beside the store's, which one process at a time works on."""

import fcntl
import hashlib
import time
from pathlib import Path
from typing import IO, Any

import orjson

from mainblock.crawler.frontier.backend import (
    FORMAT,
    PRIORITIES,
    Ask,
    Changes,
    Claim,
    HostState,
    Pass,
    Plan,
    QueuedWork,
    Reply,
    Status,
    check_format,
)
from mainblock.pipelines.outages import ServiceError
from mainblock.pipelines.store.database import Row, Sqlite

# A piece of work is queued, due later, fetching (it occupies its host), held, vouched, or failed.
# When done, it is deleted.
_SCHEMA = """
CREATE TABLE queue_passes (
    crawl INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, format INTEGER NOT NULL, id TEXT NOT NULL,
    fixed BLOB NOT NULL, started REAL NOT NULL, finished REAL, capped INTEGER DEFAULT 0,
    undone INTEGER DEFAULT 0, done INTEGER DEFAULT 0, amount INTEGER DEFAULT 0);
CREATE TABLE queue_seen (crawl INTEGER, fingerprint TEXT, PRIMARY KEY (crawl, fingerprint)) WITHOUT ROWID;
CREATE TABLE queue_work (
    id INTEGER PRIMARY KEY, crawl INTEGER, host TEXT, priority INTEGER, payload TEXT, state TEXT DEFAULT 'queued',
    attempts INTEGER DEFAULT 0, deaths INTEGER DEFAULT 0, worker TEXT, due REAL, cause TEXT);
CREATE INDEX queue_work_in_order ON queue_work (crawl, state, host, priority);
CREATE INDEX queue_work_leased ON queue_work (crawl, worker, payload) WHERE worker IS NOT NULL;
CREATE INDEX queue_work_due ON queue_work (crawl, due) WHERE due IS NOT NULL;
CREATE TABLE queue_hosts (
    crawl INTEGER, host TEXT, has_work INTEGER DEFAULT 0, next REAL DEFAULT 0, delay REAL DEFAULT 0,
    concurrency INTEGER DEFAULT 0, PRIMARY KEY (crawl, host)) WITHOUT ROWID;
CREATE INDEX queue_hosts_ready ON queue_hosts (crawl, has_work, next);
CREATE TABLE queue_workers (
    crawl INTEGER, worker TEXT, expiry REAL, serial INTEGER, rate REAL, is_supplying INTEGER,
    PRIMARY KEY (crawl, worker)) WITHOUT ROWID;
CREATE TABLE queue_news (crawl INTEGER, number INTEGER, text TEXT, PRIMARY KEY (crawl, number)) WITHOUT ROWID;
CREATE TABLE queue_notes (crawl INTEGER, name TEXT, value BLOB, PRIMARY KEY (crawl, name))
"""
_TABLES = ("passes", "seen", "work", "hosts", "workers", "news", "notes")
_LEASE = "crawl = :crawl AND worker = :worker AND payload = :payload"
_BUSY = "SELECT COUNT(*) FROM queue_work WHERE crawl = :crawl AND state = 'fetching' AND host = queue_hosts.host"


class SqliteBackend:
    is_shared = False

    def __init__(self, path: Path, crawl: str) -> None:
        self._database = Sqlite(path)
        self.label = self._database.label
        self._name = crawl
        # Derived from the name, so that no statement needs a look-up first.
        self._crawl = int.from_bytes(hashlib.sha256(crawl.encode()).digest()[:6])
        self._lock: IO[bytes] | None = None

    def lock(self, seconds: float = 1) -> bool:
        """Become the one process that works on this crawl. The system frees the lock however the process ends."""
        try:
            self._lock = self._lock or Path(f"{self._database.path}.lock").open("ab")  # noqa: SIM115
        except OSError as error:
            raise ServiceError(f"cannot lock {self.label}: {error.strerror}") from None
        deadline = time.monotonic() + seconds
        while True:
            try:
                fcntl.lockf(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, self._crawl)
            except OSError:
                if time.monotonic() >= deadline:
                    return False
                time.sleep(0.05)
            else:
                return True

    def prepare(self) -> list[str]:
        """Whoever worked here before is dead if the lock is free, so their leases need not be waited for."""
        if not self.lock():
            raise ServiceError(
                f"another process is running the crawl {self._name}; set REDIS_URL for both if they are to share it"
            )
        if self._has_tables():
            self._run("UPDATE queue_workers SET expiry = 0 WHERE crawl = :crawl")
        return []

    def crawl_names(self) -> list[str]:
        rows = self._run("SELECT name FROM queue_passes ORDER BY name") if self._has_tables() else []
        return [name for (name,) in rows]

    def status(self) -> Status | None:
        if not self._has_tables() or not self._run("SELECT 1 FROM queue_passes WHERE crawl = :crawl"):
            return None
        check_format(self.label, format := self._value("SELECT format FROM queue_passes WHERE crawl = :crawl"))
        now = time.time()
        [(fixed, started, finished, undone, done)] = self._run(
            "SELECT fixed, started, finished, undone, done FROM queue_passes WHERE crawl = :crawl"
        )
        [(workers, rate)] = self._run(
            "SELECT COUNT(*), TOTAL(rate) FROM queue_workers WHERE crawl = :crawl AND expiry > :now", now=now
        )
        failed = self._value("SELECT COUNT(*) FROM queue_work WHERE crawl = :crawl AND state = 'failed'")
        leased = self._count_leased()
        current = Pass(**orjson.loads(fixed))
        return Status(current, format, now, started, finished, undone - leased, leased, done, failed, workers, rate)

    def begin(self, new: Pass, replacing: str, worker: str, lease_seconds: float) -> None:
        with self._database.transaction():
            if not self._has_tables():
                for statement in _SCHEMA.split(";"):
                    self._run(statement)
            if (self._value("SELECT id FROM queue_passes WHERE crawl = :crawl") or "") != replacing:
                return
            self._clear()
            self._database.run(
                "INSERT INTO queue_passes (crawl, name, format, id, fixed, started) VALUES (?, ?, ?, ?, ?, ?)",
                [self._crawl, self._name, FORMAT, new.id, orjson.dumps(new), time.time()],
            )
            self._renew(Ask(new.id, worker, 0, lease_seconds), is_supplying=True)

    def requeue_failed(self) -> int:
        with self._database.transaction():
            rows = self._run(
                "UPDATE queue_work SET state = 'later', due = 0, attempts = 0, deaths = 0, cause = NULL "
                "WHERE crawl = :crawl AND state = 'failed' RETURNING 1"
            )
            if rows:
                reopen = "UPDATE queue_passes SET undone = undone + :count, finished = NULL WHERE crawl = :crawl"
                self._run(reopen, count=len(rows))
            return len(rows)

    def exchange(self, ask: Ask, changes: Changes, plan: Plan) -> Reply | None:
        with self._database.transaction():
            select = "SELECT finished, capped, undone, amount FROM queue_passes WHERE crawl = :crawl AND id = :id"
            if not (rows := self._run(select, id=ask.pass_id)):
                return None
            finished, is_capped, undone, amount = rows[0]
            reply = Reply([], undone, 0, amount, 1, bool(is_capped) or ask.is_capping, finished is not None)
            if not reply.is_finished:
                self._report(ask, changes, reply)
            if ask.want and reply.queued:
                self._list_waiting(ask, reply)
                self._grant(ask, plan(reply), reply)
            news = "SELECT text FROM queue_news WHERE crawl = :crawl AND number >= :first ORDER BY number"
            reply.news = [text for (text,) in self._run(news, first=ask.news_read if reply.held is None else 0)]
            return reply

    def read_note(self, name: str) -> bytes | None:
        note: bytes | None = self._value("SELECT value FROM queue_notes WHERE crawl = :crawl AND name = :n", n=name)
        return note

    def write_note(self, name: str, value: bytes) -> None:
        self._run("INSERT OR REPLACE INTO queue_notes VALUES (:crawl, :name, :value)", name=name, value=value)

    def claim_note(self, name: str, value: bytes) -> bytes:
        self._run("INSERT OR IGNORE INTO queue_notes VALUES (:crawl, :name, :value)", name=name, value=value)
        return self.read_note(name) or value

    def forget(self) -> bool:
        if self._name not in self.crawl_names():
            return False
        with self._database.transaction():
            self._clear()
        return True

    def close(self) -> None:
        self._database.close()
        if self._lock:
            self._lock.close()

    def _report(self, ask: Ask, changes: Changes, reply: Reply) -> None:
        undone = reply.queued + self._add(changes.add)
        done = 0
        for payload, count, amount in changes.done:
            if self._run(f"DELETE FROM queue_work WHERE {_LEASE} RETURNING 1", worker=ask.worker, payload=payload):
                undone -= 1
                done += count
                reply.amount += amount
        for payload, cause in changes.failed:
            fail = f"UPDATE queue_work SET state = 'failed', worker = NULL, cause = :cause WHERE {_LEASE} RETURNING 1"
            undone -= len(self._run(fail, worker=ask.worker, payload=payload, cause=cause))
        self._apply_rest(ask.worker, changes)
        is_supplied = self._call_roll(ask, reply)

        reply.leased = self._count_leased()
        reply.queued = undone - reply.leased
        reply.is_capped = reply.is_capped or 0 < ask.cap <= reply.amount
        reply.is_finished = not (undone or is_supplied or ask.is_leaving)
        self._database.run(
            "UPDATE queue_passes SET finished = ?, capped = ?, undone = ?, done = done + ?, amount = ? WHERE crawl = ?",
            [time.time() if reply.is_finished else None, reply.is_capped, undone, done, reply.amount, self._crawl],
        )
        if reply.is_finished:
            self._run("DELETE FROM queue_workers WHERE crawl = :crawl")

    def _add(self, additions: list[tuple[str, str, int, str]]) -> int:
        see = "INSERT OR IGNORE INTO queue_seen VALUES (:crawl, :seen) RETURNING 1"
        new = [(self._crawl, *work) for seen, *work in additions if self._run(see, seen=seen)]
        self._database.run_many("INSERT INTO queue_work (crawl, host, priority, payload) VALUES (?, ?, ?, ?)", new)
        for host in {work[1] for work in new}:
            self._mark_host(str(host), has_work=True)
        return len(new)

    def _apply_rest(self, worker: str, changes: Changes) -> None:
        now = time.time()
        for payload, delay, attempts, is_last in changes.again:
            update = "state = 'later', worker = NULL, due = :due, attempts = attempts + :attempts"
            if is_last:
                update += f", priority = {PRIORITIES - 1}, id = (SELECT MAX(id) + 1 FROM queue_work)"
            again = f"UPDATE queue_work SET {update} WHERE {_LEASE}"
            self._run(again, worker=worker, payload=payload, due=now + delay, attempts=attempts)
        for state, payloads in (("held", changes.fetched), ("vouched", changes.vouched)):
            for payload in payloads:
                self._run(f"UPDATE queue_work SET state = '{state}' WHERE {_LEASE}", worker=worker, payload=payload)
        for host, delay, concurrency, pause in changes.paces:
            self._run("INSERT OR IGNORE INTO queue_hosts (crawl, host) VALUES (:crawl, :host)", host=host)
            self._run(
                "UPDATE queue_hosts SET delay = iif(:delay < 0, delay, :delay), "
                "next = iif(:pause < 0, 0, max(next, :now + :pause)), "
                "concurrency = iif(:most < 0, concurrency, :most) WHERE crawl = :crawl AND host = :host",
                host=host,
                delay=delay,
                most=concurrency,
                now=now,
                pause=pause,
            )
        for text in changes.news:
            last = "SELECT MAX(number) FROM queue_news WHERE crawl = :crawl"
            self._run(f"INSERT INTO queue_news VALUES (:crawl, coalesce(({last}), -1) + 1, :text)", text=text)

    def _call_roll(self, ask: Ask, reply: Reply) -> bool:
        """Renew this worker, dismiss the silent ones, and say whether any worker may still add work."""
        last_serial, is_supplied = 0, False
        roll = "SELECT worker, expiry, serial, is_supplying FROM queue_workers WHERE crawl = :crawl"
        for worker, expiry, serial, is_supplying in self._run(roll):
            if worker == ask.worker:
                last_serial = serial
            elif expiry < time.time():
                self._dismiss(worker, deaths=1)
            else:
                reply.workers += 1
                is_supplied = is_supplied or is_supplying
        if has_gap := last_serial + 1 != ask.serial:
            held = self._run("SELECT payload FROM queue_work WHERE crawl = :crawl AND worker = :w", w=ask.worker)
            reply.held = [payload for (payload,) in held]
        self._renew(ask, ask.is_supplying or has_gap)
        if ask.is_leaving:
            self._dismiss(ask.worker, deaths=0)
        return is_supplied or ask.is_supplying or has_gap

    def _renew(self, ask: Ask, is_supplying: bool) -> None:
        self._database.run(
            "INSERT OR REPLACE INTO queue_workers VALUES (?, ?, ?, ?, ?, ?)",
            [self._crawl, ask.worker, time.time() + ask.lease_seconds, ask.serial, ask.rate, is_supplying],
        )

    def _dismiss(self, worker: str, deaths: int) -> None:
        self._run(
            "UPDATE queue_work SET state = 'later', worker = NULL, due = 0, "
            "deaths = iif(state = 'vouched', 0, deaths + :deaths) WHERE crawl = :crawl AND worker = :worker",
            worker=worker,
            deaths=deaths,
        )
        self._run("DELETE FROM queue_workers WHERE crawl = :crawl AND worker = :worker", worker=worker)

    def _list_waiting(self, ask: Ask, reply: Reply) -> None:
        now = time.time()
        due = "UPDATE queue_work SET state = 'queued', due = NULL WHERE crawl = :crawl AND due <= :now RETURNING host"
        for (host,) in set(self._run(due, now=float("inf") if reply.is_capped else now)):
            self._mark_host(host, has_work=True)
        if next_due := self._value("SELECT MIN(due) FROM queue_work WHERE crawl = :crawl AND due IS NOT NULL"):
            reply.has_later, reply.wait = True, next_due - now
        rows = self._run(
            f"SELECT host, next - :now, ({_BUSY}), delay, concurrency FROM queue_hosts "
            "WHERE crawl = :crawl AND has_work = 1 ORDER BY next LIMIT :most",
            now=now,
            most=ask.hosts + 1,
        )
        # One more than was asked for tells that there are more. Counting them all would take long.
        reply.hosts, reply.waiting = len(rows), [HostState(*row) for row in rows[: ask.hosts]]

    def _grant(self, ask: Ask, claims: list[Claim], reply: Reply) -> None:
        """The report was made in this same transaction, so each claim still holds."""
        is_limited = ask.cap and not reply.is_capped
        most = min(ask.want, ask.cap - reply.amount - reply.leased) if is_limited else ask.want
        leases: list[QueuedWork] = []
        for claim in claims:
            if (count := min(claim.count, most - len(leases))) > 0:
                leases += self._take(ask.worker, claim, count)
        reply.grant(leases)

    def _take(self, worker: str, claim: Claim, count: int) -> list[QueuedWork]:
        rows = self._run(
            "SELECT id, payload, host, attempts, deaths FROM queue_work "
            "WHERE crawl = :crawl AND state = 'queued' AND host = :host ORDER BY priority, id LIMIT :count",
            host=claim.host,
            count=count + 1,
        )
        state = "fetching" if claim.concurrency else "held"
        taken = [(state, worker, row[0]) for row in rows[:count]]
        self._database.run_many("UPDATE queue_work SET state = ?, worker = ? WHERE id = ?", taken)
        self._mark_host(claim.host, has_work=len(rows) > count, next_request=time.time() + claim.delay)
        return [QueuedWork(*row[1:]) for row in rows[:count]]

    def _mark_host(self, host: str, has_work: bool, next_request: float = 0) -> None:
        self._database.run(
            "INSERT INTO queue_hosts (crawl, host, has_work, next) VALUES (?, ?, ?, ?) ON CONFLICT (crawl, host) "
            "DO UPDATE SET has_work = excluded.has_work, next = max(next, excluded.next)",
            [self._crawl, host, has_work, next_request],
        )

    def _count_leased(self) -> int:
        return int(self._value("SELECT COUNT(*) FROM queue_work WHERE crawl = :crawl AND worker IS NOT NULL"))

    def _clear(self) -> None:
        for table in _TABLES:
            self._run(f"DELETE FROM queue_{table} WHERE crawl = :crawl")

    def _has_tables(self) -> bool:
        return self._database.has_table("queue_passes")

    def _run(self, sql: str, **parameters: Any) -> list[Row]:
        return self._database.run(sql, {"crawl": self._crawl, **parameters})

    def _value(self, sql: str, **parameters: Any) -> Any:
        rows = self._run(sql, **parameters)
        return rows[0][0] if rows else None
