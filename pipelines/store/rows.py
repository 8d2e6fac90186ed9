"""What goes into the store and what comes out."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

import orjson

from mainblock.pipelines.record import FIELDS, Record, blank_record

TOPIC, NON_TOPIC, SKIPPED, FAILED = OUTCOMES = ("topic", "non-topic", "skipped", "failed")
IS_ANALYSED = f"outcome IN ('{TOPIC}', '{NON_TOPIC}')"
"""SQL: the latest visit got the page."""

_LONGEST_KEY = 600  # PostgreSQL cannot index a much longer one


def now(precision: str = "seconds") -> str:
    return datetime.now(UTC).isoformat(timespec=precision).replace("+00:00", "Z")


@dataclass(frozen=True)
class Crawl:
    """A crawl and its latest pass, as one store knows them."""

    name: str
    spider: str
    pass_id: str
    started_at: str
    """Also what orders the passes, and names one in the columns that end in `_in`."""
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
    digest: str | None
    """Of what a kept record says."""
    findings: bytes | None
    record: str
    title: str | None = None
    body_hash: str | None = None
    layout: str | None = None
    """Which layout of its site's template the page fitted."""
    wording: bytes | None = None
    """A packed `Wording`, where it says more than the record does."""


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
    linked_from: str | None = None
    """The URL of the page that led here."""
    status: int | None = None
    """The HTTP status, if it is to be believed. A 404 or 410 removes a known page."""
    target: str | None = None
    """The key of the page that a redirect leads to."""
    file_hash: str | None = None
    """`hash_body` of a document that was fetched but gave no record, such as a scan."""
    entries: Sequence[tuple[str, str | None, str]] = ()
    """What a list says of the pages that it links: each one's key, date and title."""
    wall: str | None = None
    """What the analysis took the page for, if it only stands in the way of one, such as a check for robots."""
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
    body_hash: str | None
    layout: str | None
    url: str
    cause: str | None
    depth: int
    linked_from: str | None


class Template(NamedTuple):
    """What was learned of a site. The store does not look into `data`."""

    revision: int
    signature: str
    data: bytes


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
    linked_from: str | None
    status: int | None
    removed_at: str | None
    """When the page was found to be gone. After a 404 or 410, its last record stays."""
    moved_to: str | None
    """The URL under which the page and its history are kept now."""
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
    title: str | None
    layout: str | None
    json: str | None

    @property
    def record(self) -> Record:
        return read_record(self.json or "null")


class Version(NamedTuple):
    """A page as it was until a change."""

    replaced_at: str
    record: Record


def read_record(json: str) -> Record:
    """A record that an earlier release stored gets the fields that have been added since."""
    record: Record = orjson.loads(json)
    if record and len(record) < len(FIELDS):
        return blank_record(record["url"]) | record
    return record


def hash_body(body: bytes) -> str:
    return hashlib.sha256(body).hexdigest()[:32]


def storable_text(value: str | None) -> str | None:
    """Text from outside as both databases take it: no NUL, no lone surrogate."""
    if not value or value.isprintable():
        return value
    return value.replace("\0", "\ufffd").encode(errors="replace").decode()


def storable_key(key: str) -> str:
    """The key itself, or its hash where PostgreSQL could not index it."""
    if len(key) <= _LONGEST_KEY and key.isprintable():
        return key
    return hashlib.sha256(key.encode(errors="surrogatepass")).hexdigest()
