"""The record: what users get for each page. It is a plain dictionary of JSON values."""

import hashlib
from typing import TypedDict, cast


class MainBlock(TypedDict):
    xpath: str
    start: int
    length: int


class Post(TypedDict):
    text: str
    author: str | None
    published: str | None


class Table(TypedDict):
    caption: str | None
    rows: list[list[str]]


class Heading(TypedDict):
    level: int
    text: str
    anchor: str | None


class ListEntry(TypedDict):
    url: str
    title: str
    published: str | None
    summary: str | None


class Record(TypedDict):
    url: str | None
    fetched_at: str | None
    is_topic: bool
    topic_score: float
    stage: int
    reason: str
    kind: str | None
    title: str | None
    author: str | None
    published: str | None
    language: str | None
    text: str | None
    markdown: str | None
    xhtml: str | None
    main_block: MainBlock | None
    posts: list[Post]
    tables: list[Table]
    images: list[str]
    attachments: list[str]
    next_page: str | None
    fingerprint: str | None
    id: str | None
    attachment_names: list[str]
    headings: list[Heading]
    breadcrumbs: list[str]
    entries: list[ListEntry]
    robots: list[str]
    linked_from: str | None


FIELDS = tuple(Record.__annotations__)
_LISTS = tuple(name for name, kind in Record.__annotations__.items() if getattr(kind, "__origin__", None) is list)
_ID_DIGITS = 32


def record_id(url: str | None) -> str | None:
    """The same for a URL in every pass, crawl and store."""
    return hashlib.sha256(url.encode("utf-8", "replace")).hexdigest()[:_ID_DIGITS] if url else None


def blank_record(url: str | None, fetched_at: str | None = None) -> Record:
    """A record with every field, of which all but these and `id` are null or empty."""
    known = {"url": url, "fetched_at": fetched_at, "id": record_id(url)}
    return cast(Record, dict.fromkeys(FIELDS) | {name: [] for name in _LISTS} | known)
