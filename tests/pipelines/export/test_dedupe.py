import random
from collections import Counter

import pytest

from mainblock.pipelines.export import dedupe
from tests.pipelines.export.samples import prose, record

NOTICE = (
    "因供水管网改造施工，{}一带将于3月{}日8时至18时暂停供水。请沿线单位和居民提前做好储水准备，停水期间关好家中水龙头，"
    "以免恢复供水后造成损失。恢复供水初期可能出现短时水浑现象，排放片刻即可正常使用。由此带来的不便，敬请谅解。"
)


def kept(records):
    return [page["url"] for page in dedupe.drop_duplicates(records, Counter())]


@pytest.mark.parametrize("chinese", [False, True])
def test_the_first_published_is_kept_in_any_order(chinese):
    records = []
    for story in range(30):
        words = prose(story, chinese=chinese)
        edited = prose("source", 8, chinese) + words[:100] + words[103:300] + ["3"] + words[300:-15]
        records.append(record(f"http://a.test/original/{story}", "".join(words), title="One", published="2025-03-01"))
        records.append(record(f"http://b.test/{story}", "".join(edited), title="Other", published="2025-03-02"))
    first = kept(records)
    assert set(first) == {page["url"] for page in records[::2]}
    random.Random(0).shuffle(records)
    assert kept(records) == first


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (("停水通知", NOTICE.format("东街", 5)), ("停水通知", NOTICE.format("东街", 19))),
        (("东街停水通知", NOTICE.format("东街", 5)), ("西港停水通知", NOTICE.format("西港", 5))),
        (("Bulletin 11", "".join(prose(0))), ("Bulletin 12", "".join(prose(0)[:-9] + prose(1, 9)))),
        ((None, "".join(prose(0))), (None, "".join(prose(0)[:200] + prose(1, 200)))),
        ((None, "".join(prose(0))), (None, "".join(prose(0)[:150]))),
        (("A picture", None), ("A picture", None)),
    ],
    ids=["other day", "other street", "other issue", "same opening", "excerpt", "no text"],
)
def test_look_alikes_are_not_merged(one, other):
    assert (
        len(kept([record(f"http://a.test/{n}", text, title=title) for n, (title, text) in enumerate([one, other])]))
        == 2
    )


def test_work_is_bounded_among_look_alikes_and_exact_copies_are_still_found(monkeypatch):
    comparisons = []
    monkeypatch.setattr(dedupe, "_is_copy", lambda *pair, real=dedupe._is_copy: comparisons.append(1) or real(*pair))
    notices = [record(f"http://a.test/{n}", NOTICE.format("东街", n % 150)) for n in range(300)]
    assert len(kept(notices)) == 150
    assert len(comparisons) <= 4 * len(notices)


@pytest.mark.parametrize(
    ("path", "is_topic"), [("", True), ("tag/ferry/", True), ("news/page/10/", True), ("2025/03/", True), ("n", False)]
)
def test_a_post_is_preferred_to_an_older_list_that_repeats_it(path, is_topic):
    text = "".join(prose(0))
    post = record("http://a.test/2025/03/night-ferry/", text, title="Night ferry", published="2025-03-18")
    teaser = "".join(prose(1, 30))
    listing = record(f"http://a.test/{path}", text + teaser, title="News", published="2025-03-01", is_topic=is_topic)
    assert kept([listing, post]) == [post["url"]]


def test_a_post_is_not_dropped_for_a_list_that_only_its_text_gives_away():
    text = "".join(prose(0))
    post = record("http://a.test/night-ferry", text, title="Night ferry")
    assert post["url"] in kept([record("http://a.test/news", f"Night ferry\n{text}", title="News"), post])
