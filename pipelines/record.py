"""The record: what users get for each page. It is a plain dictionary of JSON values."""

from typing import TypedDict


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


FIELDS = tuple(Record.__annotations__)
