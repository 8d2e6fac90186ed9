"""What goes into the store and what comes out."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

import orjson

from mainblock.pipelines.record import Record

TOPIC, NON_TOPIC, SKIPPED, FAILED = OUTCOMES = ("topic", "non-topic", "skipped", "failed")


def now(precision: str = "seconds") -> str:
    return datetime.now(UTC).isoformat(timespec=precision).replace("+00:00", "Z")


@dataclass(frozen=True)
class Crawl:
    """A crawl and its latest pass, as one store knows them."""

    name: str
    spider: str
    pass_id: str
    started_at: str
    finished_at: str | None = None
    is_shared: bool = False
    stores: dict[str, str] = field(default_factory=dict)
    """Every store that took part in the pass: its id, and where it is."""


class Content(NamedTuple):
    """What the analysis made of a page. Each field is a column."""

    signature: str
    is_kept: int
    is_topic: int
    stage: int
    score: float
    kind: str | None
    language: str | None
    published: str | None
    fetched_at: str | None
    digest: str
    findings: bytes | None
    record: str


@dataclass(slots=True)
class Visit:
    """How one URL or capture ended in this pass."""

    key: str
    url: str
    outcome: str
    cause: str | None = None
    detail: str | None = None
    depth: int = 0
    content: Content | None = None
    """None for a skip or a failure, and for a page that is not modified: the stored content then stays."""
    etag: str | None = None
    last_modified: str | None = None
    is_tentative: bool = False
    """A skip of a URL that was not fetched, which never replaces another outcome of the same pass."""
    visited_at: str = field(default_factory=lambda: now("microseconds"))


class Known(NamedTuple):
    """What a crawl remembers of a page with content."""

    pass_id: str
    outcome: str
    signature: str
    is_topic: int
    etag: str | None
    last_modified: str | None
    findings: bytes | None


class StoredPage(NamedTuple):
    """A row of `pages`. `outcome` is the latest visit's; the fields from `is_kept` on are the latest content's."""

    id: int
    crawl: str
    key: str
    url: str
    host: str
    outcome: str
    cause: str | None
    detail: str | None
    depth: int
    visited_at: str
    first_seen: str
    last_changed: str | None
    signature: str | None
    is_kept: int | None
    """Whether the crawl emits this record: it is a topic page, or `keep` was `all`."""
    is_topic: int | None
    stage: int | None
    score: float | None
    kind: str | None
    language: str | None
    published: str | None
    fetched_at: str | None
    json: str | None

    @property
    def record(self) -> Record:
        record: Record = orjson.loads(self.json or "null")
        return record
