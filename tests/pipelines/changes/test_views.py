"""The diff, the digest and the feed."""

import io
import random

import feedparser
import pytest

from mainblock.pipelines.changes.atom import write_atom
from mainblock.pipelines.changes.diffs import DELETED, INSERTED, mark_up
from mainblock.pipelines.changes.digest import render_digest
from mainblock.pipelines.changes.job import read_since
from mainblock.pipelines.export.errors import ExportError
from tests.pipelines.changes.watching import SITE, failure, page
from tests.support.browser import faint_texts, texts, walk_by_keyboard

CHINESE = "为了方便读者，图书馆自3月18日起延长开放时间，每天{}闭馆，请相互转告。"
MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script> & \x1b'


@pytest.fixture
def watched(watcher):
    watcher.run(page("新闻/1", "各位读者：", CHINESE.format("21:00"), title="通知"), page("b", "Gone", title="Old"))
    watcher.run(
        page("新闻/1", "各位读者：", CHINESE.format("22:30").replace("方便", "服务"), title="通知"),
        failure("b", 404),
        page("c" * 300, MARKUP, title=MARKUP),
    )
    return watcher


def test_the_digest_marks_what_was_inserted_and_deleted(watched, show, width):
    digest = show(render_digest(watched.rows(), watched.store.crawls(), None), width)
    assert texts(digest, "nav a") == ["1 new", "1 changed", "1 removed"]
    assert (texts(digest, "del"), texts(digest, "ins")) == (["方便", "21:00"], ["服务", "22:30"])
    assert texts(digest, "#new h3")[0].startswith("<img src=x") and texts(digest, "#removed h3") == ["Old"]
    assert faint_texts(digest) == [] and walk_by_keyboard(digest, "Tab") == 6


def test_a_feed_reader_takes_the_feed_and_knows_each_entry_again(watched):
    def read(since=None):
        write_atom(watched.rows(since), watched.store.crawls(), file := io.BytesIO())
        feed = feedparser.parse(file.getvalue())
        assert feed.version == "atom10" and not feed.bozo and feed.feed.updated_parsed and feed.feed.id
        return {entry.tags[0].term: entry for entry in feed.entries}

    entries = read()
    assert (entries["changed"].title, entries["removed"].link) == ("Changed: 通知", SITE + "b")
    assert "<del>21:00</del><ins>22:30</ins>" in entries["changed"].content[0].value
    watched.run()
    assert {entry.id for entry in read("2025-03-02").values()} == {entry.id for entry in entries.values()}
    watched.run(page("新闻/1", MARKUP))
    again = read()["changed"]
    assert again.id != entries["changed"].id and "<img" not in again.content[0].value


def test_a_diff_shows_the_edit_and_neither_counters_nor_what_was_only_extracted_anew(watcher):
    signature = "The office of the harbour master"
    watcher.run(page("a", "One.", "Two.", "Three.", signature, "Views: 1", extracted=["One.", "Two.", "Three."]))
    watcher.run(page("a", "Zero.", "One.", "Two!", "Three.", signature, "Views: 2", title="Corrected"))
    assert watcher.rows()[0]["diff"] == "- Title: A notice\n+ Title: Corrected\n\n+ Zero.\n\n- Two.\n+ Two!"


def test_marked_pieces_add_up_to_both_versions():
    chance = random.Random(2)
    for _ in range(200):
        old = "".join(chance.choices(["a ", "bc", "图", "书", "1.5", ", ", "é"], k=chance.randint(1, 40)))
        cut = chance.randrange(len(old))
        new = old[:cut] + chance.choice(["馆", " x ", "7"]) + old[cut + chance.randrange(9) :]
        [pieces] = mark_up(f"- {old}\n+ {new}")
        for text, hidden in ((old, INSERTED), (new, DELETED)):
            assert "".join(piece.text for piece in pieces if piece.fate != hidden).strip("\n") == text


def test_since_takes_a_day_or_a_time():
    assert [read_since(each) for each in (None, "2025年3月", "2025-03-18 07:30+08:00")] == [
        None,
        "2025-03",
        "2025-03-17T23:30:00Z",
    ]
    with pytest.raises(ExportError, match="is not a date"):
        read_since("yesterday")
