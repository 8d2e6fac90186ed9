"""Finds the pages that are new, changed or removed, from the versions that the store keeps."""

import uuid
from collections.abc import Iterator
from itertools import groupby, islice
from typing import NamedTuple, TypedDict

from mainblock.pipelines.changes.diffs import write_diff
from mainblock.pipelines.store import Store, StoredPage
from mainblock.pipelines.store.history import read_wording
from mainblock.pipelines.store.wording import Wording, is_same

NEW, CHANGED, REMOVED = CHANGES = ("new", "changed", "removed")

_OPENING_CHARACTERS = 300
_STEPS_AT_ONCE = 5000
_PAGES_AT_ONCE = 20  # a record may take megabytes


class Change(TypedDict):
    url: str
    title: str | None
    change: str
    seen_at: str
    diff: str | None
    opening: str | None
    kind: str | None
    published: str | None
    crawl: str
    id: str


class _Step(NamedTuple):
    """A row of `versions`, without its large columns."""

    key: str
    changed_in: str
    seen_at: str
    note: str | None
    was_there: bool


def find_changes(store: Store, crawl: str, since: str | None = None) -> Iterator[Change]:
    """A row for each page that differs from what it was at `since`, or else before the last finished pass."""
    if since:
        until, steps = None, _steps(store, crawl, "seen_at >= ?", since)
    else:
        latest = "SELECT started_at FROM finished_passes WHERE crawl = ? ORDER BY started_at DESC LIMIT 2"
        until, before, *_ = [started_at for (started_at,) in store.query(latest, [crawl])] + ["", ""]
        steps = _steps(store, crawl, "changed_in > ?", before)
    histories = (list(history) for _, history in groupby(steps, lambda step: step.key))
    while batch := list(islice(histories, _PAGES_AT_ONCE)):
        pages = store.pages_by_key(crawl, [history[0].key for history in batch])
        for history in batch:
            within = [step for step in history if until is None or step.changed_in <= until]
            later = history[len(within) :]
            if within and (change := _compare(store, pages[history[0].key], within, later[0] if later else None)):
                yield change


def _steps(store: Store, crawl: str, condition: str, start: str) -> Iterator[_Step]:
    sql = (
        "SELECT key, changed_in, seen_at, note, record IS NOT NULL FROM versions "
        f"WHERE crawl = ? AND (key, changed_in) > (?, ?) AND {condition} "
        f"ORDER BY key, changed_in LIMIT {_STEPS_AT_ONCE}"
    )
    after = ("", "")
    while rows := store.query(sql, [crawl, *after, start]):
        yield from map(_Step._make, rows)
        after = rows[-1][:2]


def _compare(store: Store, page: StoredPage, steps: list[_Step], next_step: _Step | None) -> Change | None:
    """What all these steps together have done to a page. `next_step` has the page as they left it."""
    if page.moved_to:
        return None
    old = _before(store, page, steps[0])
    if next_step:
        new = _before(store, page, next_step)
    elif page.removed_at:
        new = None
    else:
        # Of a page that has only just come, the record says enough.
        new = _now(store, page) if old or not page.is_kept else Wording.of(page.record)
    notes = list(dict.fromkeys(line for step in steps for line in (step.note or "").splitlines()))
    if new is None:
        return _row(page, old, REMOVED, steps[-1]) if old and old.is_topic else None
    if not new.is_topic:
        return None
    if old is None or not old.is_topic:
        return _row(page, new, NEW, steps[-1])
    # The store has judged a single step already. Several may undo each other, and a move is a step too.
    is_judged = len(steps) == 1 and not next_step and page.is_kept and page.last_changed == steps[0].seen_at
    if not notes and not is_judged and is_same(old, new, is_redated=True):
        return None
    return _row(page, new, CHANGED, steps[-1], write_diff(old, new, notes))


def _before(store: Store, page: StoredPage, step: _Step) -> Wording | None:
    if not step.was_there:
        return None
    sql = "SELECT record, wording FROM versions WHERE crawl = ? AND key = ? AND changed_in = ?"
    return read_wording(*store.query(sql, [page.crawl, page.key, step.changed_in])[0])


def _now(store: Store, page: StoredPage) -> Wording | None:
    [(packed,)] = store.query("SELECT wording FROM pages WHERE id = ?", [page.id])
    return read_wording(page.json, packed)


def _row(page: StoredPage, wording: Wording, change: str, step: _Step, diff: str | None = None) -> Change:
    opening = " ".join(wording.text[: _OPENING_CHARACTERS + 1].split("\n"))
    return Change(
        url=page.url,
        title=wording.title or page.title,
        change=change,
        seen_at=step.seen_at,
        diff=diff,
        opening=f"{opening[: _OPENING_CHARACTERS - 1]}…" if len(opening) > _OPENING_CHARACTERS else opening or None,
        kind=page.kind,
        published=page.published,
        crawl=page.crawl,
        id=stable_id(page.crawl, page.key, step.changed_in),
    )


def stable_id(*names: str) -> str:
    return uuid.uuid5(uuid.NAMESPACE_URL, "\n".join(("mainblock", *names))).urn
