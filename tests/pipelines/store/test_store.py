"""What the store promises, in both databases."""

import json
from contextlib import closing
from dataclasses import replace

import pytest

from mainblock.pipelines.store import (
    FAILED,
    SKIPPED,
    TOPIC,
    Crawl,
    StoreError,
    Visit,
    open_store,
    read_records,
)
from mainblock.pipelines.store.content import content_of
from tests.pipelines.export.samples import record

FIRST = Crawl("crawl", "site", "first", "2025-01-01")
SECOND = replace(FIRST, pass_id="second", started_at="2025-01-02")


def page(key, text, signature="options", day=1, kind="article"):
    stored = record(f"http://a/{key}", text, kind=kind, fetched_at=f"2025-01-0{day}", title=f"On {key}")
    return Visit(key, stored["url"], TOPIC, content=content_of(stored, signature, True, b"\0links"), etag=text)


def texts(*stores, **condition):
    return [found.record["text"] for found in read_records(stores, "crawl", **condition)]


def save(store, *arguments, **options):
    return [emitted and json.loads(emitted)["text"] for emitted in store.save(*arguments, **options)]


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
    assert save(store, FIRST, [page("a", "新闻"), page("a", "again")]) == ["新闻", None]
    assert save(store, FIRST, [page("a", "once more"), Visit("a", "http://a/a", FAILED, "timed out")]) == [None, None]
    assert texts(store) == ["新闻"] and store.tally(FIRST) == [(TOPIC, None, 1)]


def test_a_save_whose_answer_was_lost_still_emits(store):
    visits = [page("a", "text")]
    assert save(store, FIRST, visits) == save(store, FIRST, visits) == ["text"]


def test_a_later_failure_keeps_the_content_and_a_304_stands_for_it(store):
    save(store, FIRST, [page("a", "one"), page("b", "two")])
    later = [Visit("a", "http://a/a", FAILED, "status 500"), Visit("b", "http://a/b", TOPIC)]
    assert save(store, SECOND, later) == [None, "two"]
    assert texts(store) == ["one", "two"]
    known, unknown = store.recall("crawl", ["a", "c"])
    assert (known.etag, known.findings, unknown) == ("one", b"\0links", None)


def test_changed_only_emits_what_is_new_or_different(store):
    save(store, FIRST, [page("a", "same"), page("b", "old")])
    visits = [page("a", "same"), page("b", "new"), page("c", "added")]
    assert save(store, SECOND, visits, changed_only=True) == [None, "new", "added"]


def test_a_skip_without_a_fetch_hides_no_other_outcome(store):
    save(store, FIRST, [Visit("a", "http://a/a", FAILED, "status 404")])
    save(store, FIRST, [Visit("a", "http://a/a", SKIPPED, "trap", is_tentative=True)])
    assert store.tally(FIRST) == [(FAILED, "status 404", 1)]


def test_a_partial_pass_with_other_options_hides_nothing(store):
    save(store, FIRST, [page("a", "old"), page("b", "old")])
    store.note_crawl(SECOND)
    save(store, SECOND, [page("a", "new", signature="other options")])
    assert texts(store) == ["new", "old"]


def test_a_url_is_found_with_its_title_and_the_page_that_linked_it(store):
    long_url = "http://a/" + "新" * 3000
    linked = [replace(page(key, "text"), linked_from="http://a/") for key in "abcde"]
    save(store, FIRST, [*linked, *(Visit(long_url + end, long_url + end, FAILED) for end in "12")])
    save(store, SECOND, [Visit("c", "http://a/c", TOPIC)])
    assert [(found.title, found.linked_from) for found in store.find("http://a/c")] == [("On c", "http://a/")]
    assert [found.url for found in store.find(long_url + "2")] == [long_url + "2"] and store.find("http://a/") == []
    assert store.urls_near("http://a/bb", 1) == ["http://a/b", "http://a/c"]


def test_finding_a_url_does_not_read_the_other_rows(tmp_path):
    with closing(open_store(str(tmp_path / "store.db"), create=True)) as store:
        store.save(FIRST, [Visit(str(n), f"http://a/{n}", FAILED) for n in range(500)])
        steps = []
        store.database._connection.set_progress_handler(lambda: steps.append(1), 1)
        assert store.find("http://a/77") and store.urls_near("http://a/77", 3) and len(steps) < 500


def test_of_two_workers_that_learn_a_template_the_first_wins(store):
    assert store.template("crawl", "a") is None
    first = store.swap_template("crawl", "a", 0, "options", b"\0first")
    assert store.swap_template("crawl", "a", 0, "options", b"late") == first == (1, "options", b"\0first")
    assert store.swap_template("crawl", "a", 1, "options", b"again").data == b"again"
    assert store.swap_template("crawl", "a", 1, "options", b"late").data == b"again"
    assert list(store.templates("crawl")) == ["a"] and store.forget("crawl") and not store.templates("crawl")


def test_an_undated_page_takes_its_entrys_date_whichever_is_stored_first(store):
    entries = [(key, "2024-05-06", "As listed") for key in "ab"]
    save(store, FIRST, [page("a", "early")])
    save(store, FIRST, [replace(page("list", "rows"), entries=entries), page("b", "late")])
    assert save(store, SECOND, [page("a", "early"), page("b", "late")], changed_only=True) == [None, None]
    dated = {found.key: (found.published, found.record["published"]) for found in store.pages("crawl")}
    assert dated == {"a": ("2024-05-06",) * 2, "b": ("2024-05-06",) * 2, "list": (None, None)}


def test_any_text_can_be_stored(store):
    odd = "'); DROP TABLE pages; -- %s ? \0 \ud800" + "".join(map(chr, range(0x4E00, 0x5E00)))
    save(store, FIRST, [Visit(odd, odd, FAILED, odd, odd)])
    assert [found.cause[:30] for found in store.pages("crawl")] == ["'); DROP TABLE pages; -- %s ? "]


def test_stores_merge_into_each_pages_newest_version(store, tmp_path):
    with closing(open_store(str(tmp_path / "other.db"), create=True)) as other:
        other.note_crawl(SECOND)
        save(store, FIRST, [page(f"{name}{n}", "old") for name in "aB_" for n in range(150)])
        other.save(SECOND, [page("B7", "new", day=2, kind="table"), page("c", "added", day=2)])
        assert sorted(texts(store, other)) == ["added", "new"] + ["old"] * 449
        assert len(texts(store, other, where="kind = ?", parameters=["article"])) == 450


def test_a_store_of_a_newer_format_is_refused(store, url):
    store.query("UPDATE mainblock SET format = 99")
    with pytest.raises(StoreError, match="has format 99"):
        open_store(url)
