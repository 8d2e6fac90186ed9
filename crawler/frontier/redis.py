"""The shared frontier. Each step is one call of a script, so any number of workers need no coordinator."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files
from typing import Any
from urllib.parse import quote

import orjson
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from mainblock.crawler.frontier.backend import (
    FORMAT,
    PRIORITIES,
    Ask,
    Changes,
    HostState,
    Pass,
    Plan,
    QueuedWork,
    Reply,
    Status,
    check_format,
)
from mainblock.crawler.frontier.fingerprints import SHARDS
from mainblock.pipelines.outages import ServiceError, Unavailable, redact

CRAWLS = "mainblock:crawls"
_MAY_PASS = (
    redis.ConnectionError,  # also while Redis loads its data
    redis.TimeoutError,
    redis.ReadOnlyError,
    redis.exceptions.MasterDownError,
    redis.exceptions.TryAgainError,
)
# Inside a script or a transaction, these codes come after other words.
_PASSING_CODES = re.compile(r"\b(?:BUSY|LOADING|MASTERDOWN|NOREPLICAS|READONLY)\b|MASTER is down")


class RedisBackend:
    is_shared = True

    def __init__(self, url: str, crawl: str) -> None:
        self.label = f"Redis at {redact(url)}"
        self._url = url
        self._crawl = crawl
        self._prefix = f"mainblock:{quote(crawl, safe='')}:"
        try:
            # Repeating is left to the caller, which says that it waits.
            self._redis: Any = redis.Redis.from_url(
                url, socket_timeout=10, socket_connect_timeout=3, retry=Retry(NoBackoff(), 0), protocol=2
            )
        except ValueError, TypeError:
            raise ServiceError(f"REDIS_URL: {redact(url)!r} is not like redis://HOST:6379/0") from None
        self._exchange, self._passes = (
            self._redis.register_script(files("mainblock.crawler.frontier").joinpath(name).read_text("utf-8"))
            for name in ("exchange.lua", "passes.lua")
        )

    def crawl_names(self) -> list[str]:
        with self._errors():
            return sorted(name.decode() for name in self._redis.smembers(CRAWLS))

    def prepare(self) -> list[str]:
        """Look for the server's settings under which it can lose a crawl."""
        with self._errors(), suppress(redis.ResponseError):  # a managed server may not tell
            info = self._redis.info()
            evicts = info.get("maxmemory") and str(info.get("maxmemory_policy")).startswith("allkeys")
            if evicts:
                raise ServiceError(f"{self.label} evicts keys, which loses pages; set maxmemory-policy noeviction")
            if info.get("aof_enabled") == 0:
                return [f"{self.label} keeps no append-only file, so its restart can cost the pass; set appendonly yes"]
        return []

    def status(self) -> Status | None:
        with self._errors(), self._redis.pipeline() as pipeline:
            pipeline.time().hgetall(f"{self._prefix}pass").hlen(f"{self._prefix}failed")
            pipeline.zrange(f"{self._prefix}workers", 0, -1, withscores=True).hgetall(f"{self._prefix}rates")
            (seconds, microseconds), fields, failed, workers, rates = pipeline.execute()
        if not fields:
            return None
        check_format(self.label, format := int(fields.get(b"format", 0)))
        now = seconds + microseconds / 1e6
        live = [worker for worker, expiry in workers if expiry / 1000 > now]
        return Status(
            current=Pass(**orjson.loads(fields[b"fixed"])),
            format=format,
            now=now,
            started=int(fields[b"started"]) / 1000,
            finished=int(fields[b"finished"]) / 1000 if b"finished" in fields else None,
            queued=int(fields[b"queued"]),
            leased=int(fields[b"leased"]),
            done=int(fields[b"done"]),
            failed=failed,
            workers=len(live),
            rate=sum(float(rates.get(worker, 0)) for worker in live),
        )

    def begin(self, new: Pass, replacing: str, worker: str, lease_seconds: float) -> None:
        self._step("begin", self._crawl, replacing, new.id, orjson.dumps(new), FORMAT, worker, lease_seconds)

    def requeue_failed(self) -> int:
        return self._step("requeue_failed")

    def exchange(self, ask: Ask, changes: Changes, plan: Plan) -> Reply | None:
        if (fields := self._turn("report", ask, changes)) is None:
            return None
        # Lua writes an empty list as an empty object.
        fields.update({name: [] for name, value in fields.items() if value == {}})
        reply = Reply(**fields)
        reply.waiting = [HostState(*host) for host in reply.waiting]
        if reply.waiting and (claims := plan(reply)):
            granted = self._turn("claim", ask, [tuple(claim) for claim in claims])
            reply.grant([QueuedWork(*entry) for entry in granted or ()])
        return reply

    def read_note(self, name: str) -> bytes | None:
        with self._errors():
            note: bytes | None = self._redis.hget(f"{self._prefix}notes", name)
            return note

    def write_note(self, name: str, value: bytes) -> None:
        with self._errors():
            self._redis.hset(f"{self._prefix}notes", name, value)

    def claim_note(self, name: str, value: bytes) -> bytes:
        with self._errors():
            self._redis.hsetnx(f"{self._prefix}notes", name, value)
        return self.read_note(name) or value

    def forget(self) -> bool:
        return bool(self._step("forget", self._crawl))

    def close(self) -> None:
        self._redis.close()

    def _turn(self, step: str, ask: Ask, argument: object) -> Any:
        with self._errors():
            answer = self._exchange(args=[self._prefix, step, PRIORITIES, orjson.dumps(ask), orjson.dumps(argument)])
        return orjson.loads(answer) if answer else None

    def _step(self, step: str, *arguments: str | bytes | float) -> int:
        with self._errors():
            return int(self._passes(keys=[CRAWLS], args=[self._prefix, step, PRIORITIES, SHARDS, *arguments]))

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except redis.RedisError as error:
            is_busy = _PASSING_CODES.search(str(error))
            may_pass = is_busy or (isinstance(error, _MAY_PASS) and not isinstance(error, redis.AuthenticationError))
            cause = redact(self._url, within=str(error))
            raise (Unavailable if may_pass else ServiceError)(f"{self.label}: {cause}") from None
