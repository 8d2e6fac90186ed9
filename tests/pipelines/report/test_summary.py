import io
import random
import re
from dataclasses import replace
from urllib.parse import quote

import pytest

from mainblock.pipelines.export.crawls import open_crawls
from mainblock.pipelines.report import listing
from mainblock.pipelines.report.addresses import readable_url
from mainblock.pipelines.report.causes import plain_detail
from mainblock.pipelines.report.summary import write_report
from mainblock.pipelines.store import FAILED, SKIPPED, Crawl, Visit, open_store
from tests.pipelines.export.samples import fill_store, record, visit
from tests.support.browser import faint_texts, fits, texts, walk_by_keyboard
from tests.support.runs import User

MARKUP = '</title></script><rows>"><img src=x onerror="window.ran=1"><script>window.ran=1</script>&amp;<!--'
HOME = "http://a.test/"
CHINESE = f"http://a.test/{quote('新闻/水库开闸')}/{'long' * 60}.html"
TWISTED = "[<twisted.python.failure.Failure twisted.internet.error.ConnectionDone: Connection was closed cleanly.>]"
TEXT = "水库今日开闸。\n" + "The gates open at six. " * 40 + "The last word is heron."
NEWS = [
    replace(visit(record(CHINESE, TEXT, stage=1, topic_score=0.99, language="zh", title="开闸")), linked_from=HOME),
    record("http://a.test/markup", MARKUP, topic_score=0.52, title=MARKUP, reason=MARKUP, author=MARKUP),
    record("javascript:window.ran=1", stage=1, topic_score=0.9, kind="table", language=MARKUP),
    record("http://b.test/list", None, is_topic=False, stage=3, topic_score=0.3, reason="teasers", title="All news"),
    Visit("1", "http://b.test/broken", FAILED, "connection failed", TWISTED),
    Visit("2", f"http://b.test/{MARKUP}", FAILED, "connection failed", MARKUP),
    Visit("3", "http://a.test/3.pdf", SKIPPED, MARKUP),
]
NOTICES = [
    record("http://c.test/1", title="Notice"),
    Visit("4", "http://c.test/private", SKIPPED, "denied by robots.txt"),
]


def fill(url):
    fill_store(url, NEWS, crawl=MARKUP)
    fill_store(url, NOTICES, crawl="notices", finished_at=None)
    return url


def report_on(*stores):
    with open_crawls(list(map(str, stores))) as stored:
        write_report(stored, file := io.BytesIO())
    return file.getvalue().decode()


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    fill(folder / "mainblock.db")
    User(folder).run("report", "-o", "out.html")
    return (folder / "out.html").read_text("utf-8")


def found(page, query):
    page.fill("#search", query)
    return texts(page, "#rows .url")


def open_all(page):
    page.evaluate("document.querySelectorAll('details').forEach((row) => row.open = true)")


def test_markup_stays_text(show, report, width):
    page = show(report, width)
    open_all(page)
    assert texts(page, "#crawls a")[0] == texts(page, "#rows .text")[1] == texts(page, "#rows .title")[1] == MARKUP
    assert page.locator("img, a:not([href^='http://'], [href^='#'])").count() == 0
    assert page.evaluate("window.ran") is None


def test_the_counts_are_the_stores(show, report):
    page = show(report)
    assert texts(page, ".tile b") == ["9", "4", "1", "2", "2"]
    assert texts(page, ".stage .counts") == [
        "2 settled (40%) 2 topic 0 non-topic",
        "2 settled (40%) 2 topic 0 non-topic",
        "1 settled (20%) 0 topic 1 non-topic",
    ]
    assert texts(page, "#pages-by-host tr") == ["a.test 3", "b.test 3", "c.test 2", "no host 1"]
    assert texts(page, "#topic-pages-by-kind tr") == ["article 3", "table 1"]
    assert "zh 1" in texts(page, "#topic-pages-by-language tr")


def test_a_row_opens_to_the_pages_text(show, report, width):
    page = show(report, width)
    assert not page.locator("#rows .text:visible").count()
    page.click("#rows .topic summary")
    assert page.locator("#rows .text:visible").inner_text() == TEXT
    assert "Linked from http://a.test/" in texts(page, "#rows [open] p")


def test_a_non_topic_row_has_its_title_and_says_why_it_has_no_text(show, report, width):
    page = show(report, width)
    page.click(".tile.non-topic")
    assert texts(page, "#rows .title") == ["All news"]
    page.click("#rows summary")
    assert re.search("not stored.*keep=all.*teasers", texts(page, "#rows details")[0])


def test_every_outcome_is_searched(show, report, width):
    page = show(report, width)
    assert found(page, "PRIVATE") == found(page, "robots.txt") == ["http://c.test/private"]
    assert found(page, "broken b.test") == ["http://b.test/broken"]
    assert len(found(page, "heron")) == 1
    assert found(page, "no such page") == []
    assert "mainblock show URL" in texts(page, "#nothing:visible")[0]
    assert not page.locator("#sampled, #cut").count()


def test_past_its_size_the_report_says_so_and_names_show(show, tmp_path, monkeypatch, width):
    monkeypatch.setattr(listing, "MAX_URLS", 150)
    monkeypatch.setattr(listing, "MAX_TEXT", 150 * 100)
    pages = [record(f"http://a.test/{n}", "字" * 500, topic_score=0.51 if n == 333 else 0.9) for n in range(400)]
    fill_store(tmp_path / "a.db", pages[::2])
    fill_store(tmp_path / "b.db", [*pages[1::2], NEWS[4]])
    page = show(report_on(tmp_path / "a.db", tmp_path / "b.db"), width)
    assert re.search("up to 150 URLs.*not all 401.*mainblock show URL", texts(page, "#sampled")[0])
    assert "first 100 characters" in texts(page, "#cut")[0]
    page.click("#more")
    assert page.locator("#rows details").count() == 150
    assert found(page, "broken") == ["http://b.test/broken"]
    assert found(page, "http://a.test/333") == ["http://a.test/333"]
    assert re.search(" 字{100} This is only the start.*mainblock show URL", texts(page, "#rows [open]")[0])


def test_urls_are_decoded_for_display_and_search_and_wrapped(show, report, width):
    page = show(report, width)
    readable = f"http://a.test/新闻/水库开闸/{'long' * 60}.html"
    assert found(page, "新闻/水库") == found(page, quote("新闻")) == found(page, CHINESE) == [readable]
    assert page.locator("#rows a").get_attribute("href") == CHINESE
    assert fits(page)


def test_each_crawl_has_its_counts_and_each_failure_plain_words(show, report, width):
    page = show(report, width)
    assert texts(page, "#crawls td.count") == ["3", "1", "1", "2", "1", "0", "1", "0"]
    assert texts(page, "#crawls .warning") == ["not finished"]
    [failure] = texts(page, "#failures-by-cause tr")
    assert re.fullmatch(r"connection failed .*retry_failed=true.*broken \(Connection was closed cleanly.\) 2", failure)
    assert "twisted" not in report
    page.click("#crawls a:text('notices')")
    assert texts(page, "#rows .url") == ["http://c.test/private", "http://c.test/1"]


def test_the_controls_and_the_list_agree_after_back(show, report, width):
    page = show(report, width)
    elsewhere = {"body": '<link rel="icon" href="data:,">Elsewhere', "content_type": "text/html"}
    page.route("http://b.test/broken", lambda route: route.fulfill(**elsewhere), times=1)
    page.select_option("#outcome", "failed")
    page.fill("#search", "broken")
    page.click("#rows summary")
    page.click("#rows a")
    page.wait_for_url("http://b.test/broken")
    for go_back in (page.go_back, lambda: page.click(".tile.topic") or page.go_back()):
        go_back()
        page.wait_for_selector("#rows .failed[open]")
        assert (page.input_value("#outcome"), page.input_value("#search")) == ("failed", "broken")
        assert texts(page, "#rows .url") == ["http://b.test/broken"]


def test_the_list_can_be_ordered(show, report):
    page = show(report)
    page.select_option("#order", label="least certain first")
    assert texts(page, "#rows .url")[:2] == ["http://a.test/markup", "http://b.test/list"]


def test_the_keyboard_reaches_all_in_view_and_no_text_is_faint(show, report, width):
    page = show(report, width)
    assert walk_by_keyboard(page, "Tab", 20) == 20
    page.keyboard.press("Enter")
    assert page.locator("#rows [open]").count() == 1
    assert walk_by_keyboard(page, "Shift+Tab", 12) == 12
    open_all(page)
    assert not faint_texts(page)


def test_pages_unlike_their_siblings_are_worth_a_look(show, tmp_path, width):
    chance = random.Random(0)

    def story(name, **fields):
        usual = {"text": "x" * chance.randint(900, 3000), "title": name, "published": "2025-03-18"}
        return record(f"http://a.test/news/{chance.randint(2020, 2025)}/{name}.html", **usual | fields)

    odd = [story("short", text="Short."), story("undated", published=None), story("untitled", title=None)]
    odd.append(story("rejected", is_topic=False))
    briefs = [record(f"http://a.test/briefs/{n}.html", "Short.") for n in range(6)]
    fill_store(tmp_path / "a.db", [*(story(f"usual-{n}") for n in range(20)), *odd, *briefs])
    page = show(report_on(tmp_path / "a.db"), width)
    doubts = sorted(doubt.split(",")[0].split(":")[0] for doubt in texts(page, "#doubts .warning"))
    assert doubts == ["far shorter than its siblings", "no date", "no title", "no topic page"]
    page.click("#doubts a:text-is('short')")
    assert texts(page, "#rows [open] .text") == ["Short."]
    page.click("#doubts a:text('List all 4')")
    assert texts(page, "#rows .url") == [page["url"] for page in odd]


def test_a_partial_pass_hides_no_url(show, tmp_path):
    fill_store(tmp_path / "a.db", NOTICES)
    store = open_store(str(tmp_path / "a.db"), create=True)
    store.note_crawl(Crawl("news", "site", "second", "2025-03-19T08:00:00Z"))
    store.close()
    page = show(report_on(tmp_path / "a.db"))
    assert texts(page, ".tile b") == ["0"] * 5
    assert len(found(page, "c.test")) == 2


def test_postgresql_gives_the_same_report(postgres_server, report):
    assert report_on(fill(postgres_server.new_database())) == report


@pytest.mark.parametrize(
    ("url", "readable"),
    [
        ("http://xn--fsq.test/%E6%96%B0?q=%D0%C2%CE%C5", "http://例.test/新?q=新闻"),
        ("http://a.test/caf%c3%a9/a%2Fb%20c%3F", "http://a.test/café/a%2Fb%20c%3F"),
        ("http://a.test/%E2%80%AE%1B/%E9t%E9/%ED%EE%E2%EE", None),  # unseen characters, Latin-1 and Windows-1251
    ],
)
def test_only_letters_are_decoded_in_a_url(url, readable):
    assert readable_url(url) == (readable or url)


def test_openssls_wrapping_comes_off_a_detail():
    raw = "[<twisted.python.failure.Failure OpenSSL.SSL.Error: [('SSL routines', '', 'certificate verify failed')]>]"
    assert plain_detail(raw) == "certificate verify failed"
