import pytest

from mainblock.pipelines.export.crawls import open_crawls
from mainblock.pipelines.report.figures import LEAST_CERTAIN, SPREAD, gather_figures
from mainblock.pipelines.report.summary import render_report
from mainblock.pipelines.store import FAILED, SKIPPED, Visit
from tests.pipelines.export.samples import fill_store, record
from tests.support.runs import User

MARKUP = '</title></script>"><img src=x onerror="window.ran=1"><script>window.ran=1</script>&amp;'
PAGES = [
    record("http://a.test/sure", "水库今日开闸。", stage=1, topic_score=0.99, language="zh", title="开闸"),
    record("http://a.test/" + "long" * 99, MARKUP, topic_score=0.52, title=MARKUP, reason=MARKUP, author=MARKUP),
    record("javascript:window.ran=1", stage=1, topic_score=0.9, kind="table", language=MARKUP),
    record("http://b.test/list", None, is_topic=False, stage=3, topic_score=0.3, kind=None, reason="teasers"),
    Visit("1", f"http://b.test/{MARKUP}", FAILED, "timed out", MARKUP),
    Visit("2", "http://b.test/2", FAILED, "timed out"),
    Visit("3", "http://a.test/3.pdf", SKIPPED, MARKUP),
]


def figures_of(*stores):
    with open_crawls(list(map(str, stores))) as stored:
        return gather_figures(stored)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    fill_store(folder / "mainblock.db", PAGES, crawl=MARKUP)
    User(folder).run("report", "-o", "out.html")
    return (folder / "out.html").read_text("utf-8")


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_inner_texts()]


@pytest.mark.parametrize("width", [360, 1200])
def test_markup_stays_text(show, report, width):
    page = show(report, width)
    assert page.title().startswith(MARKUP)
    assert texts(page, "h1") == [MARKUP]
    assert texts(page, "#records h3")[0] == MARKUP
    assert page.locator("img, a:not([href^='http://'])").count() == 0


def test_the_counts_are_the_stores(show, report):
    page = show(report)
    assert texts(page, ".tile b") == ["7", "3", "1", "1", "2"]
    assert texts(page, ".stage .counts") == [
        "2 settled (50%) 2 topic 0 non-topic",
        "1 settled (25%) 1 topic 0 non-topic",
        "1 settled (25%) 0 topic 1 non-topic",
    ]
    assert texts(page, "#pages-by-host tr") == ["a.test 3", "b.test 3", "no host 1"]
    assert texts(page, "#topic-pages-by-kind tr") == ["article 2", "table 1"]
    assert "zh 1" in texts(page, "#topic-pages-by-language tr")
    [failure] = texts(page, "#failures-by-cause tr")
    assert failure.startswith("timed out such as http://b.test/") and failure.endswith(" 2")


def test_the_sample_starts_with_the_least_certain_and_can_be_searched(show, report):
    page = show(report)
    assert texts(page, "#records b") == ["0.52", "0.30", "0.90", "0.99"]
    page.fill("#search", "水库 A.TEST")
    assert texts(page, "#records li:visible h3") == ["开闸"]
    page.fill("#search", "")
    page.select_option("#verdict", "non-topic")
    assert texts(page, "#records li:visible .reason") == ["teasers"]
    assert texts(page, "#shown") == ["1 shown"]


def test_a_crawl_without_pages_has_a_report(show, tmp_path):
    fill_store(tmp_path / "a.db", [], finished_at=None)
    page = show(render_report(figures_of(tmp_path / "a.db")))
    assert texts(page, ".tile b") == ["0"] * 5
    assert texts(page, ".warning") == ["not finished"]


def test_postgresql_gives_the_same_report(postgres_server, report):
    fill_store(url := postgres_server.new_database(), PAGES, crawl=MARKUP)
    assert render_report(figures_of(url)) == report


def test_large_stores_add_up_to_a_small_report(tmp_path):
    pages = [record(f"http://{n}.test/", "字" * 2000, topic_score=0.5 + n / 6000) for n in range(3000)]
    fill_store(tmp_path / "a.db", pages[::2])
    fill_store(tmp_path / "b.db", pages[1::2])
    figures = figures_of(tmp_path / "a.db", tmp_path / "b.db")
    assert figures.analysed == 3000
    assert [sample.url for sample in figures.sample[:LEAST_CERTAIN]] == [page["url"] for page in pages[:LEAST_CERTAIN]]
    assert len(figures.sample) <= LEAST_CERTAIN + SPREAD
    assert figures.sample[-1].score > 0.95
    html = render_report(figures)
    assert "2,984" in html  # all other hosts
    assert len(html.encode()) < 600_000
