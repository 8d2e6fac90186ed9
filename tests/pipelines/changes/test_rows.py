"""What counts as a change, for `changes` and `changed_only` alike."""

import random
from dataclasses import replace

import pytest

from mainblock.models.stages.walls import MISSING
from mainblock.pipelines.store.history import KEPT_VERSIONS
from tests.pipelines.changes.watching import SITE, failure, page, redirect, scan, unmodified

in_both_databases = pytest.mark.parametrize("watcher", ["sqlite", "postgres"], indirect=True)
A, B, C = "The ferry leaves at 9.", "Tickets cost 5 pounds.", "Dogs travel free of charge."


@in_both_databases
def test_new_changed_and_removed_pages_are_told_once(watcher):
    assert watcher.run(page("a", A), page("b", B), page("c", C), page("list", is_topic=False)) == ["a", "b", "c"]
    assert watcher.changes() == dict.fromkeys("abc", "new")
    second = page("a", A, "Or at 11."), failure("b", 410), failure("c", 503), page("d", "More"), failure("list", 404)
    assert watcher.run(*second) == ["a", "d"]
    assert watcher.changes() == {"a": "changed", "b": "removed", "d": "new"}
    assert watcher.exported()["b"] == B
    assert watcher.run(*second) == [] and watcher.changes() == {}
    assert watcher.changes(since="2025-03-02") == {"a": "changed", "b": "removed", "d": "new"}
    assert watcher.changes(since="2025") == dict.fromkeys("acd", "new")
    assert watcher.run(unmodified("b")) == [] and watcher.changes() == {"b": "new"}


@in_both_databases
def test_an_unfinished_pass_counts_with_the_next_finished_one(watcher):
    watcher.run(page("a", A), page("b", A, B))
    watcher.run(page("a", B), unmodified("b"))
    watcher.run(page("a", C), page("b", B), finishes=False)
    assert [(row["url"], row["diff"]) for row in watcher.rows()] == [(SITE + "a", f"- {A}\n+ {B}")]
    assert [found.key for found in watcher.store.emitted_after(watcher.crawl, 0, None, True)] == ["a", "b"]
    watcher.run(unmodified("a"), unmodified("b"))
    assert [row["diff"] for row in watcher.rows()] == [f"- {B}\n+ {C}", f"- {A}"]


@in_both_databases
def test_changed_only_emits_what_changed_since_its_own_last_run(watcher):
    watcher.run(page("a", A), page("b", B), page("c", C), changed_only=False)
    assert watcher.run(page("a", A), page("b", B), page("c", C)) == []
    watcher.run(page("a", A, B), page("b", "A slip"), page("d", "More"), changed_only=False)
    assert watcher.run(unmodified("a"), page("b", B), page("c", C), failure("d", 500)) == ["a"]
    assert watcher.run(unmodified("a"), unmodified("d")) == ["d"]


def test_seeded_passes_emit_every_edit_once(watcher):
    chance, keys = random.Random(1), "abcdef"
    texts, told = {key: f"Page {key}, version 0." for key in keys}, {}
    for day in range(28):
        texts |= {key: f"Page {key}, version {chance.randrange(3)}." for key in chance.sample(keys, 2)}
        reached, changed_only = chance.sample(keys, 4), not day or chance.random() < 0.6
        visits = [page(key, texts[key], beside=f"Day {day}") if key in reached else failure(key, 502) for key in keys]
        emitted = watcher.run(*visits, changed_only=changed_only)
        if changed_only:
            assert emitted == sorted(key for key in reached if told.get(key) != texts[key])
            told |= {key: texts[key] for key in reached}


@pytest.mark.parametrize(
    ("later", "is_change"),
    [
        (page("a", A, B, C, beside="Another menu", extracted=[A, B]), False),
        (page("a", A, B, C, beside="Another menu"), False),
        (page("a", A, B, C, beside="Another menu", extracted=[B]), False),
        (page("a", A, B, C, beside="Menu", extracted=["Written quite otherwise"]), False),
        (page("a", A, B, C, "Read 12 times.", beside="Menu", extracted=[A, B, "Read 12 times."]), False),
        (page("a", A, B, C, title="A notice (corrected)", extracted=[A, B]), True),
        (page("a", A, B.replace("5", "50"), C), True),
        (page("a", B, A, C, extracted=[B, A]), True),
        (page("a", A, C, extracted=[A]), True),
        (page("a", A, B, C, extracted=[A, B], files=["new.pdf"]), True),
    ],
)
def test_another_extraction_of_the_same_content_is_no_change(watcher, later, is_change):
    watcher.run(page("a", A, B, C, beside="Menu", extracted=[A, B]))
    assert bool(watcher.run(later)) == bool(watcher.changes()) == is_change
    assert watcher.exported()["a"] in later.content.record.replace("\\n", "\n")


def test_another_verdict_on_the_same_page_is_no_change(watcher):
    watcher.run(page("a", A, is_topic=False), page("b", B), page("c", "Coming soon", is_topic=False))
    assert watcher.run(page("a", A, beside="Menu"), page("b", B, is_topic=False), page("c", C)) == ["c"]
    assert watcher.changes() == {"c": "new"}


def test_a_page_that_stood_in_for_an_article_leaves_no_trace(watcher):
    watcher.run(page("a", A))
    for visit in (page("a", title="Please wait", is_topic=False), page("a", A, beside="Menu")):
        assert watcher.run(visit) == [] and watcher.changes() == {}
    assert watcher.store.versions("news", "a")[0].record["text"] == A


def test_a_block_page_overwrites_nothing_and_a_notice_that_the_page_is_gone_removes_it(watcher):
    watcher.run(page("a", A), page("b", B))
    walls = {"a": "a check for robots", "b": MISSING}
    visits = [replace(page(key, title="Sorry", is_topic=False), wall=wall) for key, wall in walls.items()]
    assert watcher.run(*visits) == [] and watcher.changes() == {"b": "removed"} and watcher.exported() == {"a": A}
    assert watcher.run(*visits) == [] and watcher.changes() == {}
    assert watcher.run(page("a", A), page("b", B)) == [] and watcher.changes() == {"b": "new"}


@in_both_databases
@pytest.mark.parametrize("order", [1, -1])
def test_a_move_is_no_change_and_the_page_is_kept_under_its_new_url(watcher, order):
    old = {"a": A, "b": B, "c": C, "d": "Text d", "e": "Text e", "f": "Text f"}
    watcher.run(*(page(key, text) for key, text in old.items()))
    visits = [
        *(page("new-a", A), redirect("a", "between", 302), redirect("between", "new-a")),
        *(page("new-b", B, C), redirect("b", "new-b")),
        *(page("new-c", C), failure("c", 404)),
        *(page("copy-of-d", "Text d"), unmodified("d")),
        *(page("home", is_topic=False), redirect("e", "home")),
        *(page("login", "Please log in."), redirect("f", "login", 302)),
    ]
    assert watcher.run(*visits[::order]) == ["copy-of-d", "login", "new-b"]
    assert watcher.changes() == {"new-b": "changed", "copy-of-d": "new", "login": "new"}
    assert sorted(watcher.exported()) == ["copy-of-d", "d", "e", "f", "login", "new-a", "new-b", "new-c"]
    assert watcher.store.find(SITE + "a")[0].moved_to == SITE + "new-a"
    assert watcher.store.find(SITE + "new-a")[0].first_seen == "2025-03-01T08:00:00Z"
    assert watcher.run(*visits) == [] and watcher.changes() == {}
    assert watcher.run(page("a", A), redirect("new-a", "a")) == [] and "new-a" not in watcher.exported()


@in_both_databases
@pytest.mark.parametrize("order", [1, -1])
def test_an_attachment_that_is_added_replaced_or_removed_changes_its_pages(watcher, order):
    files = {
        "a": ["1.pdf"],
        "b": ["get?id=1"],
        "c": ["scan.pdf"],
        "d": ["gone.pdf"],
        "e": ["5.pdf"],
        "f": ["6.pdf?t=1"],
    }
    pages = [page(key, f"Notice {key}", files=attached) for key, attached in files.items()]
    get = redirect("get?id=1", "1.pdf", 302)
    watcher.run(*pages, get, page("1.pdf", A, kind="document"), scan("scan.pdf", b"1"), scan("gone.pdf", b"1"))
    visits = [
        *(page("a", "Notice a", "With more", files=["1.pdf"]), *map(unmodified, "bcd"), get),
        *(page("e", "Notice e", files=["5b.pdf"]), page("f", "Notice f", files=["6.pdf?t=2"])),
        *(page("1.pdf", B, kind="document"), scan("scan.pdf", b"2"), failure("gone.pdf", 404)),
    ]
    assert watcher.run(*visits[::order]) == ["1.pdf", *"abcde"]
    assert {row["url"].removeprefix(SITE): row["diff"].replace(SITE, "") for row in watcher.rows()} == {
        "1.pdf": f"- {A}\n+ {B}",
        "a": "+ With more\n\n! Attachment replaced: Annex 1.pdf",
        "b": "! Attachment replaced: Annex get?id=1",
        "c": "! Attachment replaced: Annex scan.pdf",
        "d": "! Attachment removed: Annex gone.pdf",
        "e": "- Attachment: Annex 5.pdf\n+ Attachment: Annex 5b.pdf",
    }
    assert watcher.run(*visits) == [] and watcher.changes() == {}


@in_both_databases
def test_only_so_many_earlier_versions_are_kept(watcher):
    for version in range(KEPT_VERSIONS + 3):
        watcher.run(page("a", f"Version {version}."))
    kept = [version.record["text"] for version in watcher.store.versions("news", "a")]
    assert kept == [f"Version {version}." for version in range(2, KEPT_VERSIONS + 2)]
