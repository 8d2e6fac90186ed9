"""What the store knows of one URL, for a terminal or a program."""

import re
from collections.abc import Iterator
from typing import Any

import orjson

from mainblock.pipelines.report.addresses import readable_url
from mainblock.pipelines.report.causes import NOT_STORED, advice_for, plain_detail
from mainblock.pipelines.store import NON_TOPIC, TOPIC, StoredPage

_VISIT = ("url", "crawl", "outcome", "cause", "detail", "depth", "visited_at", "first_seen", "last_changed")
_SHORT_FIELDS = ("id", "kind", "title", "author", "published", "language", "fetched_at", "next_page")
_LISTED_FIELDS = ("breadcrumbs", "robots", "attachments")
_COUNTED_FIELDS = ("headings", "posts", "tables", "images", "entries")
_FROM_INPUT = "directly: it is a start URL, or in the files that were read"
_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def as_json(page: StoredPage, trail: list[str]) -> str:
    visit = {name: getattr(page, name) for name in (*_VISIT, "removed_at", "moved_to")}
    return orjson.dumps(visit | {"reached_through": trail, "record": page.record}).decode()


def as_text(page: StoredPage, trail: list[str]) -> str:
    lines = [f"{label:<14}{' '.join(str(value).split())}" for label, value in _describe(page, trail) if value]
    if page.is_kept:
        lines += ["", page.record["markdown"] or page.record["text"] or page.record["xhtml"] or "(no text)"]
    return "\n".join(lines)


def for_terminal(text: str) -> str:
    """A page's control characters must not drive the terminal. JSON reads the escapes as the same characters."""
    return _CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", text)


def _describe(page: StoredPage, trail: list[str]) -> Iterator[tuple[str, object]]:
    record = page.record
    yield "url", readable_url(page.url)
    yield "crawl", page.crawl
    yield "outcome", page.outcome
    if page.outcome in (TOPIC, NON_TOPIC):
        yield "cause", f"{record['reason']} (stage {record['stage']}, score {record['topic_score']:.2f})"
        yield "advice", None if page.is_kept else NOT_STORED
    else:
        yield "cause", ": ".join(filter(None, (page.cause, plain_detail(page.detail or ""))))
        yield "advice", advice_for(page.cause or "")
        yield "", page.is_kept and "The record from an earlier visit is still in the store."
    yield "moved to", readable_url(page.moved_to or "")
    yield (
        "reached",
        f"at depth {page.depth}" if trail or page.depth else _FROM_INPUT,
    )
    yield from (("  from", readable_url(url)) for url in trail)
    yield "visited", f"{page.visited_at[:19]}Z"
    yield from (("first seen", page.first_seen), ("last changed", page.last_changed), ("removed", page.removed_at))
    fields: dict[str, Any] = dict(record or {})
    yield from ((name, readable_url(str(fields.get(name) or ""))) for name in _SHORT_FIELDS)
    for name in _LISTED_FIELDS:
        yield name, ", ".join(map(readable_url, fields.get(name) or ()))
    yield from ((name, len(fields.get(name) or ())) for name in _COUNTED_FIELDS)
