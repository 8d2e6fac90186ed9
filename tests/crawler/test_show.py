import json
from contextlib import closing
from dataclasses import replace
from urllib.parse import quote

import pytest

from mainblock.crawler.cli import console
from mainblock.pipelines.store import FAILED, Visit, open_store
from tests.pipelines.export.samples import fill_store, record, visit

HOME, LIST = "https://www.a.test/", "https://www.a.test/news/"
STORY, OLD_STORY = f"{LIST}{quote('开闸')}.html", f"{LIST}view?q={quote('通知', encoding='gbk')}"
PAGES = [
    record(HOME, None, is_topic=False, title="Home", reason="mostly links"),
    replace(visit(record(LIST, None, is_topic=False)), linked_from=HOME, depth=1),
    replace(visit(record(STORY, "水库今日开闸。\x1b[31m", title="开闸\x9b")), linked_from=LIST, depth=2),
    record(OLD_STORY, "通知全文。"),
    Visit("gone", f"{LIST}gone.html", FAILED, "status 404", linked_from=LIST),
    *(record(f"{HOME}{folder}/{n}.html") for folder in ("about", "news", "shop") for n in range(100, 140)),
]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    fill_store(path := tmp_path_factory.mktemp("show") / "mainblock.db", PAGES)
    return path


@pytest.fixture
def look_up(store, capfd, monkeypatch):
    """The command, in this process."""

    def run(*arguments, status=0):
        monkeypatch.setattr("sys.argv", ["mainblock", "show", "--store", str(store), *arguments])
        monkeypatch.setattr(console, "gc", type("Gc", (), {"disable": int, "freeze": int}))
        monkeypatch.setenv("SCRAPY_SETTINGS_MODULE", "mainblock.crawler.settings")
        with pytest.raises(SystemExit) as ending:
            console.run()
        assert ending.value.code == status
        return "".join(capfd.readouterr())

    return run


def test_it_gives_the_outcome_the_way_there_and_the_record(look_up):
    lines = [" ".join(line.split()) for line in look_up(STORY).splitlines()]
    assert lines[:3] == [f"url {LIST}开闸.html", "crawl news", "outcome topic"]
    assert lines[4:7] == ["reached at depth 2", f"from {LIST}", f"from {HOME}"]
    assert r"title 开闸\u009b" in lines
    assert lines[-1] == r"水库今日开闸。\u001b[31m"
    shown = json.loads(look_up(STORY, "--json"))
    assert (shown["reached_through"], shown["record"]["title"]) == ([LIST, HOME], "开闸\x9b")


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        (f"{LIST}开闸.html", STORY),
        (f" {STORY.lower()}?utm_source=x#top", STORY),
        ("WWW.a.test/news/开闸.html", STORY),
        (f"{LIST}view?q=通知", OLD_STORY),
        (HOME.rstrip("/"), HOME),
    ],
)
def test_a_url_is_found_however_it_is_spelled(look_up, typed, url):
    assert json.loads(look_up(typed, "--json"))["url"] == url


def test_a_page_without_a_record_has_its_cause_and_advice(look_up):
    assert all(words in look_up(HOME) for words in ("non-topic", "mostly links", "keep=all", "Home"))
    assert all(words in look_up(f"{LIST}gone.html") for words in ("failed", "status 404", "no such page", LIST))


@pytest.mark.parametrize("typed", [f"{LIST}120.htm", f"{HOME}nwes/120.html", "http://a.test/news/120.html"])
def test_an_unknown_url_gives_the_nearest(look_up, typed):
    lines = look_up(typed, status=1).splitlines()
    assert lines[1].strip() == f"{LIST}120.html"
    assert "is not in the store" in lines[-1]


def test_it_starts_without_scrapy_but_works_through_it_too(user, store):
    user.env["PYTHONPROFILEIMPORTTIME"] = "1"
    quick = user.run("show", STORY, STORE_URL=store)
    assert not {"scrapy", "numpy", "jinja2"} & set(quick.log.split())
    assert user.run("show", STORY, "--nolog", STORE_URL=store).output == quick.output


def test_a_url_is_found_without_reading_the_other_rows(store):
    steps = []
    with closing(open_store(str(store))) as opened:
        opened.database._connection.set_progress_handler(lambda: steps.append(1), 1)
        assert len(opened.find(STORY)) == 1
    assert len(steps) < len(PAGES)
