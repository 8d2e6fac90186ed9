"""The item that spiders yield, and what a pool process makes of it."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

import orjson

from mainblock.models.page.document import Document, parse
from mainblock.pipelines.options import Options
from mainblock.pipelines.record import Record
from mainblock.pipelines.store.rows import Content, Visit, now

if TYPE_CHECKING:
    from scrapy.http import Response

Examiner = Callable[[Document, Callable[[], Record]], tuple[Record, bytes]]
"""Looks at a tree before and after it calls the analysis, and returns the record with findings of its own."""


@dataclass(slots=True)
class Page:
    """An HTML page to analyse and store. A user's spider needs only `Page.from_response`."""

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
    examine: Examiner | None = field(default=None, repr=False)
    visit: Visit | None = field(default=None, repr=False)
    """Set by the analysis, or by a spider that knows the page to be unchanged."""
    is_stored: bool = False

    @classmethod
    def from_response(cls, response: "Response") -> Self:
        content_type = response.headers.get("Content-Type")
        return cls(response.url, response.body, content_type.decode("latin-1") if content_type else None, now())

    def content(self) -> bytes:
        """The body without its compression."""
        return self.decode(self.body) if self.decode else self.body


def analyse_page(page: Page, options: Options, signature: str) -> tuple[str, Content]:
    """All of a page's costly work, down to the JSON that the store keeps. Gives the verdict's reason too."""
    # Imported here, so that only the pool's processes pay for loading the analysis.
    from mainblock.pipelines.analysis import analyse

    document = parse(page.content(), page.url, page.content_type)
    if page.examine:
        record, findings = page.examine(document, lambda: analyse(document, options, page.fetched_at))
    else:
        record, findings = analyse(document, options, page.fetched_at), None
    main_content = orjson.dumps([record["title"], record["text"] or record["markdown"] or record["xhtml"]])
    return record["reason"], Content(
        signature=signature,
        is_kept=int(record["is_topic"] or options.keep_all),
        is_topic=int(record["is_topic"]),
        stage=record["stage"],
        score=record["topic_score"],
        kind=record["kind"],
        language=record["language"],
        published=record["published"],
        fetched_at=record["fetched_at"],
        digest=hashlib.sha256(main_content).hexdigest()[:32],
        findings=findings,
        record=orjson.dumps(record).decode(),
    )
