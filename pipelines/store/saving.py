"""Stores visits, and decides for each whether its page has changed and whether its record is emitted."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from operator import attrgetter

from mainblock.pipelines.store.database import Database, Row
from mainblock.pipelines.store.history import keep_versions, note_arrivals, read_wording, wording_before, wording_now
from mainblock.pipelines.store.listed import complete, note_entries
from mainblock.pipelines.store.rows import (
    FAILED,
    IS_ANALYSED,
    NON_TOPIC,
    TOPIC,
    Content,
    Crawl,
    Visit,
    storable_key,
    storable_text,
)
from mainblock.pipelines.store.wording import Wording, is_same

_GONE_STATUSES = (404, 410)
_BLOCK_PAGE = "a block page"
GONE_FILE = "gone"
"""The `file_hash` of a document that has been removed."""


@dataclass(slots=True)
class _State:
    """The columns of a page's row that decide what a visit means. A visit updates them, and they are written back."""

    pass_id: str | None = None
    outcome: str | None = None
    visited_at: str | None = None
    signature: str | None = None
    is_kept: int | None = None
    is_topic: int | None = None
    body_hash: str | None = None
    digest: str | None = None
    """Of the last record that was kept, even if a non-topic verdict has followed it."""
    linked_from: str | None = None
    etag: str | None = None
    last_modified: str | None = None
    last_changed: str | None = None
    removed_at: str | None = None
    moved_to: str | None = None
    file_hash: str | None = None
    unsent_in: str | None = None
    """The first pass with a change that `changed_only` has not emitted yet."""
    sent_in: str | None = None
    """The last pass in which `changed_only` emitted the page."""
    is_unsettled: int | None = None
    """The visit may concern other pages too, which `settling` looks into at the end of the pass."""


_STATE = tuple(column.name for column in fields(_State))
_CARRIED = _STATE[_STATE.index("linked_from") :]
_VISIT = ("url", "host", "pass_id", "share", "outcome", "cause", "detail", "depth", "visited_at", "status", "target")
_carried = attrgetter(*_CARRIED)


def _upsert(columns: tuple[str, ...]) -> str:
    names = ("crawl", "key", "first_seen", *columns)
    updates = ", ".join(f"{name} = excluded.{name}" for name in columns)
    return (
        f"INSERT INTO pages ({', '.join(names)}) VALUES ({', '.join('?' * len(names))}) "
        f"ON CONFLICT (crawl, key) DO UPDATE SET {updates} "
        f"WHERE pages.pass_id <> excluded.pass_id OR NOT pages.{IS_ANALYSED}"
    )


_SAVE_VISIT = _upsert(_VISIT + _CARRIED)
_SAVE_CONTENT = _upsert(_VISIT + _CARRIED + Content._fields)


class Saving:
    """One transaction's visits."""

    def __init__(self, database: Database, crawl: Crawl, share: str, changed_only: bool) -> None:
        self._database = database
        self._crawl = crawl
        self._share = share
        self._changed_only = changed_only
        self._is_watched = changed_only
        self.completed_late = 0
        self._arrived: list[tuple[str, str]] = []
        self._changed: list[tuple[str, str]] = []
        self._without_content: list[Row] = []
        self._with_content: list[Row] = []

    def save(self, visits: Sequence[Visit]) -> list[str | None]:
        keys = [storable_key(visit.key) for visit in visits]
        with self._database.transaction():
            watched = "SELECT 1 FROM crawls WHERE name = ? AND delivered_in IS NOT NULL"
            self._is_watched |= bool(self._database.run(watched, [self._crawl.name]))
            rows = self._database.select("pages", _STATE, self._crawl.name, keys)
            states = {key: _State(*rows.get(key, ())) for key in keys}
            self.completed_late = note_entries(self._database, self._crawl.name, visits)
            visits = complete(self._database, self._crawl.name, keys, visits)
            emitted = [self._take(key, visit, states[key]) for key, visit in zip(keys, visits, strict=True)]
            note_arrivals(self._database, self._crawl, self._arrived)
            keep_versions(self._database, self._crawl, self._changed)
            self._database.run_many(_SAVE_VISIT, self._without_content)
            self._database.run_many(_SAVE_CONTENT, self._with_content)
        return emitted

    def _take(self, key: str, visit: Visit, state: _State) -> str | None:
        """Plan a visit's rows, and give the record to emit."""
        is_final = state.outcome in (TOPIC, NON_TOPIC) or visit.is_tentative
        # The same time means the same visit: it was committed, but the answer was lost in an outage.
        if state.pass_id == self._crawl.pass_id and is_final and state.visited_at != visit.visited_at:
            return None
        seen = (key, f"{visit.visited_at[:19]}Z")
        is_withdrawn = _is_replaced_by_wall(visit, state) and _says_missing(visit)
        if state.is_topic and _is_replaced_by_wall(visit, state) and not is_withdrawn:
            # The site spider knows its hosts, and tells more block pages. This much holds for every source.
            visit = replace(visit, outcome=FAILED, cause=_BLOCK_PAGE, detail=visit.wall, content=None)
        content, record = visit.content, None
        self._watch_file(visit, state)
        if visit.outcome in (TOPIC, NON_TOPIC):
            is_new = state.signature is None
            if is_withdrawn:
                self._remove(seen, state)
            content = self._receive(seen, visit, state, is_withdrawn)
            if state.is_kept and (not self._changed_only or self._is_due(key, content, state, is_new)):
                record = content.record if content else self._stored_record(key)
        else:
            self._miss(seen, visit, state)
        state.pass_id, state.outcome, state.visited_at = self._crawl.pass_id, visit.outcome, None
        state.linked_from = storable_text(visit.linked_from) or state.linked_from
        row = (self._crawl.name, *seen, *self._columns_of(visit), *_carried(state))
        if content:
            self._with_content.append(row + content)
        else:
            self._without_content.append(row)
        return record

    def _receive(self, seen: tuple[str, str], visit: Visit, state: _State, is_withdrawn: bool) -> Content | None:
        """The page is there. Gives the content to store, which is None if it was not modified."""
        key, seen_at = seen
        content = visit.content
        is_changed = content is not None and self._is_changed(key, visit, content, state)
        is_kept = content.is_kept if content else state.is_kept
        is_back = is_kept and state.removed_at and not is_withdrawn
        if is_back or (is_kept and is_changed and not state.digest):
            self._arrived.append(seen)
        elif is_changed and state.digest:
            self._changed.append(seen)
        if is_changed:
            state.last_changed = seen_at
            if is_kept and self._is_watched:
                state.unsent_in = state.unsent_in or self._crawl.started_at
        if is_back:
            state.removed_at = None
        state.moved_to = None
        if content or visit.etag or visit.last_modified:
            state.etag, state.last_modified = storable_text(visit.etag), storable_text(visit.last_modified)
        if content is None:
            return None
        if not content.is_kept and state.digest:
            # If the article comes back, it is compared with itself, and not with what stood in its place.
            wording = wording_now(self._database, self._crawl.name, key)
            content = content._replace(digest=state.digest, wording=wording.pack() if wording else None)
        if content.title and not content.title.isprintable():
            content = content._replace(title=storable_text(content.title))
        state.signature, state.is_kept, state.digest = content.signature, content.is_kept, content.digest
        return content

    def _is_changed(self, key: str, visit: Visit, content: Content, state: _State) -> bool:
        if state.signature is None:
            return True
        if content.digest == state.digest or not (content.is_kept or state.is_kept):
            return False
        is_comparable = state.is_kept or not state.digest  # otherwise the body was that of a page in between
        if is_comparable and content.body_hash and content.body_hash == state.body_hash:
            return False
        validators, old_validators = (visit.etag, visit.last_modified), (state.etag, state.last_modified)
        if state.body_hash is None and any(validators) and validators == old_validators:
            return False
        old, new = wording_now(self._database, self._crawl.name, key), _wording_of(content)
        return old is None or not is_same(old, new, is_redated=validators != old_validators)

    def _miss(self, seen: tuple[str, str], visit: Visit, state: _State) -> None:
        """The visit gave no page. Whatever the cause, the content stays."""
        if not state.digest:
            return
        if visit.status in _GONE_STATUSES:
            self._remove(seen, state)
        elif visit.target:
            state.is_unsettled = 1

    def _remove(self, seen: tuple[str, str], state: _State) -> None:
        if not state.removed_at:
            self._changed.append(seen)
            state.removed_at, state.is_unsettled = seen[1], 1

    def _watch_file(self, visit: Visit, state: _State) -> None:
        """Other bytes in a document are a change of the pages that it is attached to."""
        found = visit.content.body_hash if visit.content and visit.content.kind == "document" else visit.file_hash
        if state.file_hash and visit.status in _GONE_STATUSES:
            found = GONE_FILE
        elif state.file_hash == GONE_FILE and visit.outcome == TOPIC and not visit.content:
            found = state.body_hash
        if found and found != state.file_hash:
            state.is_unsettled = 1 if state.file_hash else state.is_unsettled
            state.file_hash = found

    def _is_due(self, key: str, content: Content | None, state: _State, is_new: bool) -> bool:
        """Whether `changed_only` emits the page now. If so, it counts as sent."""
        this_pass = self._crawl.started_at
        if state.unsent_in is None:
            return state.sent_in == this_pass
        if is_new and content and self._may_have_moved(content):
            return False
        if state.unsent_in == this_pass or not self._is_undone(key, content, state.unsent_in):
            state.sent_in = this_pass
        state.unsent_in = None
        return state.sent_in == this_pass

    def _may_have_moved(self, content: Content) -> bool:
        """Whether a page that this pass has not found yet said the same. The end of the pass will tell."""
        twin = f"SELECT 1 FROM pages WHERE digest = ? AND crawl = ? AND (pass_id <> ? OR NOT {IS_ANALYSED}) LIMIT 1"
        return bool(self._database.run(twin, [content.digest, self._crawl.name, self._crawl.pass_id]))

    def _is_undone(self, key: str, content: Content | None, since: str) -> bool:
        """Whether the page says again what it said before the changes that were not emitted."""
        old = wording_before(self._database, self._crawl.name, key, since)
        new = _wording_of(content) if content else wording_now(self._database, self._crawl.name, key)
        return bool(old and new and is_same(old, new, is_redated=True))

    def _stored_record(self, key: str) -> str:
        return str(self._database.select("pages", ["record"], self._crawl.name, [key])[key][0])

    def _columns_of(self, visit: Visit) -> Row:
        url = storable_text(visit.url) or ""
        cause, detail = storable_text(visit.cause), storable_text(visit.detail)
        target = visit.target and storable_key(visit.target)
        ending = (visit.outcome, cause, detail, visit.depth, visit.visited_at, visit.status, target)
        return url, _host_of(url), self._crawl.pass_id, self._share, *ending


def _is_replaced_by_wall(visit: Visit, state: _State) -> bool:
    return bool(visit.wall and state.digest and visit.content and visit.content.body_hash != state.body_hash)


def _says_missing(visit: Visit) -> bool:
    from mainblock.models.stages.walls import MISSING  # seldom needed, and it loads the analysis

    return visit.wall == MISSING


def _wording_of(content: Content) -> Wording:
    wording = read_wording(content.record, content.wording)
    assert wording
    return wording


def _host_of(url: str) -> str:
    """An archive can hold any string as a URL, so no parser is asked."""
    authority = url.partition("://")[2].partition("/")[0].partition("?")[0].rpartition("@")[2]
    is_ipv6 = authority.startswith("[")
    return (authority.partition("]")[0][1:] if is_ipv6 else authority.partition(":")[0]).lower()
