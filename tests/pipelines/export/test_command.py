import json

import pandas as pd
import pytest

from tests.pipelines.export.samples import fill_store, prose, record
from tests.pipelines.export.test_formats import export
from tests.support.sites import article, story


def urls(result):
    return sorted(json.loads(line)["url"] for line in result.output.splitlines())


def test_every_crawl_is_exported_unless_one_is_named(user, tmp_path):
    fill_store(tmp_path / "mainblock.db", [record("http://a.test/"), record("http://a.test/list", is_topic=False)])
    fill_store(tmp_path / "mainblock.db", [record("http://b.test/")], crawl="running", finished_at=None)
    everything = user.run("export")
    assert urls(everything) == ["http://a.test/", "http://b.test/"]
    assert "the crawl running has not finished" in everything.log
    assert urls(user.run("export", "news")) == ["http://a.test/"]


def test_stores_are_merged_and_a_missing_one_is_named(user, tmp_path):
    later = record("http://a.test/both", "new", fetched_at="2025-03-19T00:00:00Z")
    far = fill_store(tmp_path / "far.db", [record("http://a.test/far"), later])
    fill_store(tmp_path / "near.db", [record("http://a.test/near"), record(later["url"], "old")], other_stores=far)
    part = user.run("export", "--store", "near.db", "-O", "pages.jsonl", status=1)
    assert "far.db" in part.log
    assert not (tmp_path / "pages.jsonl").exists()
    whole = user.run("export", "--store", "near.db", "--store", "sqlite:///far.db")
    assert urls(whole) == ["http://a.test/both", "http://a.test/far", "http://a.test/near"]
    assert '"old"' not in whole.output


def test_pages_are_joined_then_filtered_then_deduplicated(user, tmp_path):
    start, end = "".join(prose(1)), "".join(prose(2))
    pages = [
        record("http://a.test/1", start, published="2025-03-01", next_page="http://a.test/1_2"),
        record("http://a.test/1_2", end),
        record("http://b.test/reprint", start + end, published="2025-03-02"),
        record("http://b.test/old", published="2020-01-01"),
    ]
    fill_store(tmp_path / "mainblock.db", pages)
    result = user.run("export", "-O", "corpus/", "--join-pages", "--dedupe", "--since", "2025")
    [path] = (tmp_path / "corpus").glob("*/*.md")
    assert path.parent.name == "a.test"
    assert end.strip() in path.read_text("utf-8")
    assert "dropped: 1." in result.log


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--crawl", "nwes"], "the store has: news"),
        (["--store", "gone.db"], "no store at"),
        (["-O", "pages.doc"], "end the name in"),
        (["-O", "mainblock.db/pages.csv"], "cannot write"),
    ],
)
def test_bad_input_is_one_line(user, tmp_path, arguments, cause):
    fill_store(tmp_path / "mainblock.db", [record()])
    result = user.run("export", *arguments, status=1)
    [line] = result.log.splitlines()
    assert cause in line


def test_a_crawls_own_feeds_are_the_same_as_an_export(user, serve):
    site = serve({story(1): article(1).replace("<p>", "<p>=1+1 中文 ", 1)})
    names = ["pages.csv", "pages.xml", "pages.jsonl", "pages.parquet"]
    user.crawl(
        "-O", "pages.xlsx", *(word for name in names for word in ("-O", name)), url=site.url + story(1), keep="all"
    )
    assert pd.read_csv(user.folder / "pages.csv").text[0].startswith("'=1+1 中文 ")
    assert pd.read_excel(user.folder / "pages.xlsx").text[0].startswith("=1+1 中文 ")
    for name in names:
        export(user.folder / "again" / name, user.records())
        assert (user.folder / "again" / name).read_bytes() == (user.folder / name).read_bytes()


def test_chunks_are_rows_of_any_format(user, tmp_path):
    page = record(markdown="## One\n\nFirst.\n\n## Two\n\nSecond.", title="Guide")
    fill_store(tmp_path / "mainblock.db", [page, record("http://a.test/picture", None)])
    result = user.run("export", "--chunks", "100", "-O", "chunks.parquet")
    frame = pd.read_parquet(tmp_path / "chunks.parquet")
    assert list(frame) == ["id", "url", "title", "headings", "markdown"]
    assert list(map(list, frame.headings)) == [["One"], ["Two"]]
    assert result.log == "Wrote 2 chunks of 2 records to chunks.parquet. Records without text: 1.\n"
    assert "from 20 up" in user.run("export", "--chunks", "0", status=2).log
