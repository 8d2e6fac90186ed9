"""Stores that release 0.1.0 made, in two passes over `site.json`, between which the bridge's page was rewritten."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from mainblock.pipelines.record import FIELDS, record_id
from mainblock.pipelines.store import open_store, read_records
from tests.pipelines.store.read_only import read_only_outputs
from tests.support.sites import prose

FIXTURES = Path(__file__).with_name("format_1")
FERRY = "/news/2025/ferry-returns.html"


@pytest.fixture(params=["sqlite", "postgres"])
def restore(request, tmp_path):
    def restore(host="site.test"):
        script = (FIXTURES / f"{request.param}.sql").read_text().replace("site.test", host)
        if request.param == "sqlite":
            (tmp_path / "kept").mkdir()
            with closing(sqlite3.connect(tmp_path / "kept/old.db")) as database:
                database.executescript(f"PRAGMA journal_mode = WAL; {script}")
            return str(tmp_path / "kept/old.db")
        import psycopg

        url = request.getfixturevalue("postgres_server").new_database()
        with psycopg.connect(url) as database:
            database.execute(script)
        return url

    return restore


def contents(store):
    tables = [store.query(f"SELECT * FROM {table} ORDER BY 1, 2, 3") for table in ("versions", "finished_passes")]
    return list(store.pages("news")), store.crawls(), store.templates("news"), tables


def test_an_old_store_reads_the_same_before_and_after_its_migration(restore):
    url = restore()
    read_only = "?options=-c%20default_transaction_read_only%3Don" if "://" in url else ""
    with closing(open_store(url + read_only)) as store:
        before = contents(store)
        records = [page.record for page in read_records([store], "news")]
        assert [page.title for page in store.find(f"http://site.test{FERRY}")] == ["The ferry returns"]
        assert store.query("WITH one AS (SELECT format FROM mainblock) SELECT * FROM one") == [(1,)]
    assert len(before[0]) == 7 and len(records) == 4
    assert all(tuple(record) == FIELDS and record["id"] == record_id(record["url"]) for record in records)
    assert "图书馆延长开放时间" in {record["title"] for record in records}
    with closing(open_store(url, create=True)) as store:
        assert store.query("SELECT format FROM mainblock") == [(2,)] and contents(store) == before


@pytest.mark.parametrize("restore", ["sqlite"], indirect=True)
def test_an_old_store_in_a_read_only_folder_gives_its_records_and_its_last_change(restore, user):
    outputs = read_only_outputs(user, Path(restore()), "export", "changes")
    change = json.loads(outputs["changes"])
    assert outputs["export"].count("\n") == 4
    assert (change["title"], change["change"]) == ("Repairs to the bridge", "changed")


def test_after_an_upgrade_only_an_edit_is_a_change(restore, user, serve):
    pages = json.loads((FIXTURES / "site.json").read_text())
    pages = {path: html.replace("NOW", "another time") for path, html in pages.items()}
    pages[FERRY] = pages[FERRY].replace("</article>", f"<p>{prose('added')[0]}</p></article>")
    site = serve(pages)
    url = restore(site.host)
    user.crawl("-O", "pages.jsonl", url=site.url + "/", crawl="news", changed_only="true", STORE_URL=url)
    assert user.paths() == [FERRY]
    assert "10^3" in user.stored(url)["/news/2025/garden-manual.html"].record["text"]
