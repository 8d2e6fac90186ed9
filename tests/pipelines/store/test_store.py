"""What the store promises, in both databases."""

from contextlib import closing
from dataclasses import replace

import pytest

from mainblock.pipelines.store import (
    FAILED,
    SKIPPED,
    TOPIC,
    Content,
    Crawl,
    StoreError,
    Visit,
    open_store,
    read_records,
)

FIRST = Crawl("crawl", "site", "first", "2025-01-01")
SECOND = replace(FIRST, pass_id="second", started_at="2025-01-02")


def page(key, text, signature="options", day=1, kind="article"):
    content = Content(signature, 1, 1, 1, 0.9, kind, "zh", None, f"2025-01-0{day}", text, b"\0links", f'"{text}"')
    return Visit(key, f"http://a/{key}", TOPIC, content=content, etag="tag")


def texts(*stores, **condition):
    return [found.record for found in read_records(stores, "crawl", **condition)]


@pytest.fixture(params=["sqlite", "postgres"])
def url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/new folder/store.db"
    return request.getfixturevalue("postgres_server").new_database()


@pytest.fixture
def store(url):
    with closing(open_store(url, create=True)) as store:
        store.note_crawl(FIRST)
        yield store


def test_a_repeat_within_a_pass_changes_nothing_and_is_not_emitted(store):
    assert store.save(FIRST, [page("a", "新闻"), page("a", "again")]) == ['"新闻"', None]
    assert store.save(FIRST, [page("a", "once more"), Visit("a", "http://a/a", FAILED, "timed out")]) == [None, None]
    assert texts(store) == ["新闻"] and store.tally(FIRST) == [(TOPIC, None, 1)]


def test_a_save_whose_answer_was_lost_still_emits(store):
    visits = [page("a", "text")]
    assert store.save(FIRST, visits) == store.save(FIRST, visits) == ['"text"']


def test_a_later_failure_keeps_the_content_and_a_304_stands_for_it(store):
    store.save(FIRST, [page("a", "one"), page("b", "two")])
    later = [Visit("a", "http://a/a", FAILED, "status 500"), Visit("b", "http://a/b", TOPIC)]
    assert store.save(SECOND, later) == [None, '"two"']
    assert texts(store) == ["one", "two"]
    known, unknown = store.recall("crawl", ["a", "c"])
    assert (known.etag, known.findings, unknown) == ("tag", b"\0links", None)


def test_changed_only_emits_what_is_new_or_different(store):
    store.save(FIRST, [page("a", "same"), page("b", "old")])
    visits = [page("a", "same"), page("b", "new"), page("c", "added")]
    assert store.save(SECOND, visits, changed_only=True) == [None, '"new"', '"added"']


def test_a_skip_without_a_fetch_hides_no_other_outcome(store):
    store.save(FIRST, [Visit("a", "http://a/a", FAILED, "status 404")])
    store.save(FIRST, [Visit("a", "http://a/a", SKIPPED, "trap", is_tentative=True)])
    assert store.tally(FIRST) == [(FAILED, "status 404", 1)]


def test_records_of_other_options_give_way_once_there_are_new_ones(store):
    store.save(FIRST, [page("a", "old"), page("b", "old")])
    store.note_crawl(SECOND)
    assert texts(store) == ["old", "old"]
    store.save(SECOND, [page("a", "new", signature="other options")])
    assert texts(store) == ["new"]


def test_any_text_can_be_stored(store):
    odd = "'); DROP TABLE pages; -- %s ? \0 \ud800" + "".join(map(chr, range(0x4E00, 0x5E00)))
    store.save(FIRST, [Visit(odd, odd, FAILED, odd, odd)])
    assert [found.cause[:30] for found in store.pages("crawl")] == ["'); DROP TABLE pages; -- %s ? "]


def test_stores_merge_into_each_pages_newest_version(store, tmp_path):
    with closing(open_store(str(tmp_path / "other.db"), create=True)) as other:
        other.note_crawl(SECOND)
        store.save(FIRST, [page(f"{name}{n}", "old") for name in "aB_" for n in range(150)])
        other.save(SECOND, [page("B7", "new", day=2, kind="table"), page("c", "added", day=2)])
        assert sorted(texts(store, other)) == ["added", "new"] + ["old"] * 449
        assert len(texts(store, other, where="kind = ?", parameters=["article"])) == 450


def test_a_store_of_a_newer_format_is_refused(store, url):
    store.query("UPDATE mainblock SET format = 99")
    with pytest.raises(StoreError, match="has format 99"):
        open_store(url)
