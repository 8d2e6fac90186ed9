"""The store of records and outcomes, in SQLite or PostgreSQL.

To read it: `open_store` each URL, pick from `latest_crawls`, `require_whole`, then `read_records`. `Store.pages`
streams every outcome, and `Store.query` counts by column. All of them raise `ServiceError` with a message for users.
"""

from mainblock.pipelines.outages import ServiceError
from mainblock.pipelines.store.database import StoreError
from mainblock.pipelines.store.merge import latest_crawls, read_records, require_whole
from mainblock.pipelines.store.rows import (
    FAILED,
    NON_TOPIC,
    OUTCOMES,
    SKIPPED,
    TOPIC,
    Content,
    Crawl,
    Known,
    StoredPage,
    Visit,
)
from mainblock.pipelines.store.store import IS_CURRENT, IS_RECORD, Store, open_store

__all__ = [
    "FAILED",
    "IS_CURRENT",
    "IS_RECORD",
    "NON_TOPIC",
    "OUTCOMES",
    "SKIPPED",
    "TOPIC",
    "Content",
    "Crawl",
    "Known",
    "ServiceError",
    "Store",
    "StoreError",
    "StoredPage",
    "Visit",
    "latest_crawls",
    "open_store",
    "read_records",
    "require_whole",
]
