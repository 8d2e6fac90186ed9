"""The two items that go down the item pipelines. Both are frozen: each step hands on a new one."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

from mainblock.pipelines.record import Record
from mainblock.pipelines.store.rows import Visit, now

if TYPE_CHECKING:
    from scrapy.http import Response

    from mainblock.models.page.document import Document

Survey = Callable[["Document"], Callable[[Record], bytes]]
"""Runs in the pool. It reads a tree before the analysis, and returns what turns the record into the page's findings."""


@dataclass(frozen=True, slots=True)
class FetchedPage:
    """A page to analyse and store. A user's spider needs only `FetchedPage.from_response`."""

    url: str
    body: bytes = field(default=b"", repr=False)
    content_type: str | None = None
    fetched_at: str | None = None
    key: str | None = None
    """What makes it the same page in the store; the URL by default."""
    depth: int = 0
    etag: str | None = None
    last_modified: str | None = None
    decode: Callable[[bytes], bytes] | None = field(default=None, repr=False)
    """Runs in the pool, and turns `body` into the page's own bytes."""
    survey: Survey | None = field(default=None, repr=False)
    size: int = 0
    """Of a body that `decode` gets from elsewhere."""
    is_capture: bool = False
    """From an archive, so it will never have another version."""
    is_document: bool = False
    """A PDF or an office file, and no HTML."""
    linked_from: str | None = None
    link_text: str | None = None
    robots_headers: tuple[str, ...] = ()
    """The values of `X-Robots-Tag`."""
    ticket: int = field(default=0, repr=False)
    """Tells which lease the page belongs to, even if a user's pipeline hands on a copy."""

    @classmethod
    def from_response(cls, response: Response) -> Self:
        content_type = response.headers.get("Content-Type")
        return cls(response.url, response.body, content_type.decode("latin-1") if content_type else None, now())

    def content(self) -> bytes:
        """The body without its compression."""
        return self.decode(self.body) if self.decode else self.body


@dataclass(frozen=True, slots=True)
class AnalysedPage:
    """What the analysis hands to the store."""

    url: str
    visit: Visit = field(repr=False)
    ticket: int = field(default=0, repr=False)
