"""The embedded frontier: tables beside the store's, which one process at a time works on."""

import fcntl
import hashlib
import time
from collections import deque
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import orjson

from mainblock.crawler.frontier.backend import FORMAT, NO_HOST, Ask, Changes, Entry, Pass, Reply, Status, check_format
from mainblock.pipelines.outages import ServiceError
from mainblock.pipelines.store.database import Row, Sqlite

# A piece of work is queued, due later, fetching (it occupies its host), held, or failed. When done, it is deleted.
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
        check_format(self.label, self._value("SELECT format FROM queue_passes WHERE crawl = :crawl"))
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
        return Status(current, now, started, finished, undone - leased, leased, done, failed, workers, rate)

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
            self._renew(Ask(new.id, worker, 0, lease_seconds, is_supplying=True), time.time())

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

    def exchange(self, ask: Ask, changes: Changes) -> Reply | None:
        with self._database.transaction():
            select = "SELECT finished, capped, undone, done, amount FROM queue_passes WHERE crawl = :crawl AND id = :id"
            if not (rows := self._run(select, id=ask.pass_id)):
                return None
            finished, is_capped, undone, done, amount = rows[0]
            reply = Reply([], None, [], 60, 0, 0, amount, 1, 1, bool(is_capped) or ask.is_capping, finished is not None)
            if not reply.is_finished:
                self._take_turn(ask, changes, reply, undone, done)
            news = "SELECT text FROM queue_news WHERE crawl = :crawl AND number >= :first ORDER BY number"
            reply.news = [text for (text,) in self._run(news, first=ask.news_read if reply.held is None else 0)]
            return reply

    def read_note(self, name: str) -> bytes | None:
        note: bytes | None = self._value("SELECT value FROM queue_notes WHERE crawl = :crawl AND name = :n", n=name)
        return note

    def write_note(self, name: str, value: bytes) -> None:
        self._run("INSERT OR REPLACE INTO queue_notes VALUES (:crawl, :name, :value)", name=name, value=value)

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

    def _take_turn(self, ask: Ask, changes: Changes, reply: Reply, undone: int, done: int) -> None:
        now = time.time()
        undone += self._add(changes.add) - self._give_up(ask.worker, changes.failed)
        for payload, count, amount in changes.done:
            if self._run(f"DELETE FROM queue_work WHERE {_LEASE} RETURNING 1", worker=ask.worker, payload=payload):
                undone, done, reply.amount = undone - 1, done + count, reply.amount + amount
        self._apply_rest(ask.worker, changes, now)
        workers = self._run("SELECT worker, expiry, serial, is_supplying FROM queue_workers WHERE crawl = :crawl")
        if next((serial for worker, _, serial, _ in workers if worker == ask.worker), 0) + 1 != ask.serial:
            held = self._run("SELECT payload FROM queue_work WHERE crawl = :crawl AND worker = :w", w=ask.worker)
            reply.held = [payload for (payload,) in held]
            ask = replace(ask, is_supplying=True)
        self._renew(ask, now)
        is_supplied = ask.is_supplying
        for worker, expiry, _, is_supplying in workers:
            if worker != ask.worker and expiry < now:
                self._dismiss(worker, deaths=1)
            elif worker != ask.worker:
                reply.workers, is_supplied = reply.workers + 1, is_supplied or is_supplying
        if ask.is_leaving:
            self._dismiss(ask.worker, deaths=0)

        reply.is_capped = reply.is_capped or 0 < ask.cap <= reply.amount
        want, leased = ask.want, self._count_leased()
        if ask.cap and not reply.is_capped:
            want = min(want, ask.cap - reply.amount - leased)
        if want > 0:
            self._lease(ask, want, now, reply)
        reply.leased = leased + len(reply.leases)
        reply.queued = undone - reply.leased
        reply.is_finished = not (undone or is_supplied or ask.is_leaving)
        self._database.run(
            "UPDATE queue_passes SET finished = ?, capped = ?, undone = ?, done = ?, amount = ? WHERE crawl = ?",
            [now if reply.is_finished else None, reply.is_capped, undone, done, reply.amount, self._crawl],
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

    def _give_up(self, worker: str, failures: list[tuple[str, str]]) -> int:
        fail = f"UPDATE queue_work SET state = 'failed', worker = NULL, cause = :cause WHERE {_LEASE} RETURNING 1"
        return sum(len(self._run(fail, worker=worker, payload=payload, cause=cause)) for payload, cause in failures)

    def _apply_rest(self, worker: str, changes: Changes, now: float) -> None:
        for payload, delay, attempts in changes.again:
            self._run(
                f"UPDATE queue_work SET state = 'later', worker = NULL, due = :due, attempts = attempts + :more "
                f"WHERE {_LEASE}",
                worker=worker,
                payload=payload,
                due=now + delay,
                more=attempts,
            )
        for payload in changes.fetched:
            self._run(f"UPDATE queue_work SET state = 'held' WHERE {_LEASE}", worker=worker, payload=payload)
        for host, delay, concurrency, pause in changes.paces:
            self._run("INSERT OR IGNORE INTO queue_hosts (crawl, host) VALUES (:crawl, :host)", host=host)
            self._run(
                "UPDATE queue_hosts SET delay = iif(:delay < 0, delay, :delay), next = max(next, :until), "
                "concurrency = iif(:most < 0, concurrency, :most) WHERE crawl = :crawl AND host = :host",
                host=host,
                delay=delay,
                most=concurrency,
                until=now + pause,
            )
        for text in changes.news:
            last = "SELECT MAX(number) FROM queue_news WHERE crawl = :crawl"
            self._run(f"INSERT INTO queue_news VALUES (:crawl, coalesce(({last}), -1) + 1, :text)", text=text)

    def _renew(self, ask: Ask, now: float) -> None:
        self._database.run(
            "INSERT OR REPLACE INTO queue_workers VALUES (?, ?, ?, ?, ?, ?)",
            [self._crawl, ask.worker, now + ask.lease_seconds, ask.serial, ask.rate, ask.is_supplying],
        )

    def _dismiss(self, worker: str, deaths: int) -> None:
        self._run(
            "UPDATE queue_work SET state = 'later', worker = NULL, due = 0, deaths = deaths + :deaths "
            "WHERE crawl = :crawl AND worker = :worker",
            worker=worker,
            deaths=deaths,
        )
        self._run("DELETE FROM queue_workers WHERE crawl = :crawl AND worker = :worker", worker=worker)

    def _lease(self, ask: Ask, want: int, now: float, reply: Reply) -> None:
        horizon = float("inf") if reply.is_capped else now
        due = "UPDATE queue_work SET state = 'queued', due = NULL WHERE crawl = :crawl AND due <= :now RETURNING host"
        for (host,) in set(self._run(due, now=horizon)):
            self._mark_host(host, has_work=True)
        fetching = "SELECT host, COUNT(*) FROM queue_work WHERE crawl = :crawl AND state = 'fetching' GROUP BY host"
        busy: dict[str, int] = dict(self._run(fetching))
        hosts = deque(
            self._run(
                "SELECT host, delay, concurrency FROM queue_hosts WHERE crawl = :crawl AND has_work = 1 "
                "AND next <= :now ORDER BY next LIMIT :most",
                now=horizon,
                most=want + len(busy),
            )
        )
        # Hosts take turns, the longest waiting first.
        share = max(1, want // max(1, len(hosts)))
        while hosts and (left := want - len(reply.leases)):
            host, own_delay, concurrency = hosts.popleft()
            is_polite, count = host != NO_HOST and not reply.is_capped, min(left, share)
            delay = max(ask.delay, own_delay) if is_polite else 0
            if is_polite:
                count = min(1 if delay else count, (concurrency or ask.concurrency) - busy.get(host, 0))
            if count > 0 and (entries := self._take(ask.worker, host, count, is_polite, now + delay)):
                reply.leases += entries
                busy[host] = busy.get(host, 0) + len(entries)
                if not delay and len(entries) == count:
                    hosts.append((host, own_delay, concurrency))
        if len(reply.leases) < want:
            [times] = self._run(
                "SELECT (SELECT MIN(next) FROM queue_hosts WHERE crawl = :crawl AND has_work = 1 AND next > :now), "
                "(SELECT MIN(due) FROM queue_work WHERE crawl = :crawl AND due IS NOT NULL)",
                now=now,
            )
            reply.wait = min((moment - now for moment in times if moment is not None), default=60)

    def _take(self, worker: str, host: str, count: int, is_polite: bool, next_request: float) -> list[Entry]:
        rows = self._run(
            "SELECT id, payload, host, attempts, deaths FROM queue_work "
            "WHERE crawl = :crawl AND state = 'queued' AND host = :host ORDER BY priority, id LIMIT :count",
            host=host,
            count=count + 1,
        )
        state = "fetching" if is_polite else "held"
        taken = [(state, worker, row[0]) for row in rows[:count]]
        self._database.run_many("UPDATE queue_work SET state = ?, worker = ? WHERE id = ?", taken)
        self._mark_host(host, has_work=len(rows) > count, next_request=next_request if rows else 0)
        return [Entry(*row[1:]) for row in rows[:count]]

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
