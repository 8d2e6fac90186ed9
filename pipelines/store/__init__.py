"""The store of records and outcomes, in SQLite or PostgreSQL.

To read it: `open_store` each URL, pick from `latest_crawls`, `require_whole`, then `read_records`. `Store.pages`
streams every outcome, and `Store.query` counts by column. All of them raise `ServiceError` with a message for users.
"""

from mainblock.pipelines.outages import ServiceError
from mainblock.pipelines.store.database import StoreError
from mainblock.pipelines.store.merge import latest_crawls, read_records, require_whole
from mainblock.pipelines.store.rows import (
    FAILED,
    IS_ANALYSED,
    NON_TOPIC,
    OUTCOMES,
    SKIPPED,
    TOPIC,
    Content,
    Crawl,
    Known,
    StoredPage,
    Template,
    Version,
    Visit,
    hash_body,
)
from mainblock.pipelines.store.store import Store, open_store

__all__ = [
    "FAILED",
    "IS_ANALYSED",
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
    "Template",
    "Version",
    "Visit",
    "hash_body",
    "latest_crawls",
    "open_store",
    "read_records",
    "require_whole",
]
