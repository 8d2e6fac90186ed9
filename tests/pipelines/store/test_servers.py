"""Crawls into stores that are frozen, read-only or behind a pooler."""

import os
import shutil
import signal
import socket
import subprocess
from contextlib import suppress

import psycopg
import pytest

from tests.pipelines.store.read_only import read_only_outputs
from tests.support.servers import free_port, require, wait_until
from tests.support.sites import story, tree


def count(database, sql):
    return database.execute(f"SELECT COUNT(*) FROM {sql}").fetchone()[0]


@pytest.fixture
def pooled_url(postgres_server):
    """PgBouncer in transaction mode. It resets the session after each transaction, as if another server answered."""
    program = require(shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin"), "apt-get install pgbouncer")
    name, port = postgres_server.new_database().rpartition("/")[2], free_port()
    (settings := postgres_server.folder / "pgbouncer.ini").write_text(
        f"[databases]\n{name} = host=127.0.0.1 port={postgres_server.port} user=tester "
        f"password={postgres_server.PASSWORD}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n"
        "unix_socket_dir =\nauth_type = any\npool_mode = transaction\nserver_reset_query_always = 1\n"
    )

    def listens():
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
            return True

    with subprocess.Popen([program, "-q", settings], user=postgres_server.user) as pooler:
        try:
            wait_until(listens)
            yield f"postgresql://tester@127.0.0.1:{port}/{name}"
        finally:
            pooler.kill()


def test_a_crawl_is_stored_through_pgbouncer(user, serve, pooled_url):
    site = serve(tree(30, fanout=2))
    user.crawl(url=site.url + story(0), STORE_URL=pooled_url)
    assert sorted(user.stored(pooled_url)) == sorted(tree(30))


def test_a_worker_waits_while_postgres_is_read_only(user, serve, postgres_server):
    site, url = serve(tree(60), latency=0.1), postgres_server.new_database()
    server = url.rpartition("/")[0]
    run = user.start_crawl("-O", "pages.jsonl", url=site.url + story(0), STORE_URL=url)
    wait_until(lambda: site.hits)
    with psycopg.connect(f"{server}/postgres", autocommit=True) as admin:
        admin.execute("ALTER SYSTEM SET default_transaction_read_only = on")
        admin.execute("SELECT pg_reload_conf()")
        try:
            wait_until(lambda: "read-only transaction" in run.log)
        finally:
            admin.execute("SET default_transaction_read_only = off")
            admin.execute("ALTER SYSTEM RESET default_transaction_read_only")
            admin.execute("SELECT pg_reload_conf()")
    site.latency = 0
    assert "Going on after an outage" in run.wait().log and user.paths() == sorted(tree(60))


def test_a_worker_that_freezes_in_a_transaction_holds_up_no_other(user, serve, postgres_server, redis_server):
    site, url = serve(tree(40), latency=0.2), postgres_server.new_database()
    options = {"url": site.url + story(0), "STORE_URL": url, "REDIS_URL": redis_server.url, "LEASE_SECONDS": 2}
    frozen = user.start_crawl(OUTAGE_SECONDS=1, **options)
    wait_until(lambda: site.hits)
    with psycopg.connect(url, autocommit=True) as admin:
        with admin.transaction():
            admin.execute("LOCK pages IN EXCLUSIVE MODE")
            wait_until(lambda: count(admin, "pg_locks WHERE NOT granted"))
            frozen.process.send_signal(signal.SIGSTOP)
        wait_until(lambda: count(admin, "pg_stat_activity WHERE state = 'idle in transaction'"))
    site.latency = 0
    user.crawl(**options)
    assert sorted(user.stored(url)) == sorted(tree(40))
    frozen.process.send_signal(signal.SIGCONT)
    frozen.wait()


def test_a_store_in_a_read_only_folder_can_be_read(user, serve, tmp_path):
    site, folder = serve(tree(3)), tmp_path / "kept"
    user.crawl(url=site.url + story(0), STORE_URL=folder / "store.db")
    outputs = read_only_outputs(user, folder / "store.db", "export", "changes", "report", "status")
    assert outputs["export"].count("\n") == outputs["changes"].count("\n") == 3 and "finished" in outputs["status"]
    assert (tmp_path / "report.html").exists()
