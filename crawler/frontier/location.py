"""Finds the back end that the settings mean, and lists or removes the crawls in it."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from scrapy.settings import BaseSettings

from mainblock.crawler.frontier.backend import Status
from mainblock.crawler.frontier.sqlite import SqliteBackend
from mainblock.pipelines.outages import ServiceError
from mainblock.pipelines.store import Store, open_store
from mainblock.pipelines.store.database import connect, sqlite_path

if TYPE_CHECKING:
    from mainblock.crawler.frontier.redis import RedisBackend


def open_backend(settings: BaseSettings, crawl: str) -> RedisBackend | SqliteBackend:
    if url := settings.get("REDIS_URL"):
        from mainblock.crawler.frontier.redis import RedisBackend  # redis-py is slow to import

        return RedisBackend(url, crawl)
    return SqliteBackend(_embedded_path(settings), crawl)


def list_crawls(settings: BaseSettings) -> dict[str, Status | None]:
    """The queue's crawls, and without a status those that only the store knows."""
    crawls: dict[str, Status | None] = {}
    if store := _existing_store(settings):
        with closing(store):
            crawls = {crawl.name: None for crawl in store.crawls()}
    if _has_queue(settings):
        with closing(open_backend(settings, "")) as backend:
            crawls |= {name: _status(settings, name) for name in backend.crawl_names()}
    return dict(sorted(crawls.items()))


def forget_crawl(settings: BaseSettings, name: str) -> list[str]:
    """Remove a crawl that nobody is working on, and say where it was."""
    crawls = list_crawls(settings)
    if name not in crawls:
        raise ServiceError(f"there is no crawl named {name!r}; `status` lists them")
    if (status := crawls[name]) and status.workers:
        raise ServiceError(
            f"the crawl {name} has live workers; stop them first (a killed one counts for LEASE_SECONDS)"
        )
    places = []
    if status:
        with closing(open_backend(settings, name)) as backend:
            backend.forget()
            places.append(backend.label)
    if store := _existing_store(settings):
        with closing(store):
            places += [store.label] * store.forget(name)
    return list(dict.fromkeys(places))


def _status(settings: BaseSettings, name: str) -> Status | None:
    with closing(open_backend(settings, name)) as backend:
        status = backend.status()
        # The lock knows at once that a worker was killed.
        if status and status.workers and isinstance(backend, SqliteBackend) and backend.lock(seconds=0):
            return replace(status, workers=0, rate=0)
        return status


def _embedded_path(settings: BaseSettings) -> Path:
    """The store's own file if it has one: after a power cut, the queue is then never ahead of the store."""
    return sqlite_path(settings["STORE_URL"]) or Path("mainblock.db.queue")


def _has_queue(settings: BaseSettings) -> bool:
    return bool(settings.get("REDIS_URL")) or _embedded_path(settings).exists()


def _existing_store(settings: BaseSettings) -> Store | None:
    path = sqlite_path(settings["STORE_URL"])
    if path and not path.exists():
        return None
    with closing(connect(settings["STORE_URL"], create=False)) as database:
        return open_store(settings["STORE_URL"]) if database.has_table("mainblock") else None
