"""Deploys an egg to a real scrapyd that has our dependencies, but not mainblock itself."""

import json
import shutil
import subprocess
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest

from mainblock.crawler.archive import Recorder
from tests.support.runs import CHECKOUT
from tests.support.servers import free_port, require, wait_until
from tests.support.sites import article, story, tree

SOURCES = ("crawler", "pipelines", "models", "mainblock", "pyproject.toml", "setup.py", "scrapy.cfg", "README.md")


def python_without_mainblock(folder):
    """Links to all that is installed but mainblock, which would otherwise shadow the egg."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": str(folder)}))
    for installed in Path(sysconfig.get_path("purelib")).iterdir():
        if "mainblock" not in installed.name and installed.name not in SOURCES:
            (packages / installed.name).symlink_to(installed)
    return folder / "bin/python"


@pytest.fixture
def scrapyd(user, tmp_path_factory):
    require(find_spec("scrapyd") and find_spec("scrapyd_client"), "pip install 'mainblock[scrapyd]'")
    port, checkout = free_port(), tmp_path_factory.mktemp("checkout")
    env = {name: value for name, value in user.env.items() if name != "PYTHONPATH"}
    options = f"[scrapyd]\nbind_address=127.0.0.1\nhttp_port={port}\npoll_interval=0.1\nmax_proc=4\nitems_dir=items\n"
    (user.folder / "scrapyd.conf").write_text(options)
    python = python_without_mainblock(tmp_path_factory.mktemp("server"))
    assert subprocess.run([python, "-c", "import mainblock"], cwd=user.folder, env=env, capture_output=True).returncode

    def call(endpoint, *fields):
        data = urlencode([("project", "mainblock"), *fields]).encode() if fields else None
        try:
            with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/{endpoint}.json", data) as answer:
                return json.load(answer)
        except OSError:
            return None

    for name in SOURCES:
        (shutil.copytree if (CHECKOUT / name).is_dir() else shutil.copy)(CHECKOUT / name, checkout / name)
    (checkout / "scrapy.cfg").write_text(
        (CHECKOUT / "scrapy.cfg").read_text().replace("localhost:6800", f"127.0.0.1:{port}")
    )
    with subprocess.Popen([python, "-m", "scrapyd"], cwd=user.folder, env=env) as server:
        try:
            wait_until(lambda: call("daemonstatus"))
            deploy = [sys.executable, "-c", "from scrapyd_client.deploy import main; main()"]
            subprocess.run(deploy, cwd=checkout, env=env, check=True, timeout=200)
            yield call
        finally:
            server.terminate()


def test_jobs_share_one_crawl_run_another_and_can_be_cancelled(user, serve, redis_server, scrapyd):
    shared, endless = serve(tree(80), latency=0.2), serve(tree(2000), latency=0.2)
    recorder = Recorder(user.folder / "warcs", "old")
    recorder.write("http://example.com/old", "2025-03-18T08:00:00Z", 200, [], article("old").encode())
    recorder.close()
    settings = ("setting", f"REDIS_URL={redis_server.url}"), ("setting", "DOWNLOAD_DELAY=0")
    jobs = [
        *[scrapyd("schedule", ("spider", "site"), ("url", shared.url + story(0)), *settings) for _ in range(2)],
        scrapyd("schedule", ("spider", "warc"), ("path", user.folder / "warcs")),
        scrapyd("schedule", ("spider", "site"), ("url", endless.url + story(0)), *settings),
    ]
    assert [job["status"] for job in jobs] == ["ok"] * 4
    wait_until(lambda: len(endless.hits) > 3)
    scrapyd("cancel", ("job", jobs[3]["jobid"]))
    wait_until(lambda: scrapyd("daemonstatus")["finished"] == 4)

    items = [[record["url"] for record in user.records(next(user.folder.rglob(f"{job['jobid']}.jl")))] for job in jobs]
    assert items[0] and items[1] and sorted(items[0] + items[1]) == sorted(shared.url + path for path in tree(80))
    assert items[2] == ["http://example.com/old"] and len(items[3]) == len(endless.hits)
    assert len(user.rows()) == sum(map(len, items))
    assert all(not crawl["leased"] for crawl in user.status(REDIS_URL=redis_server.url))
    logs = "".join(log.read_text() for log in user.folder.rglob("*.log"))
    assert "Traceback" not in logs and "queue-secret" not in logs and "80 topic" in logs
