import subprocess
import sys

from tests.support.runs import CHECKOUT
from tests.support.sites import listing, tree


def test_the_example_spider_stores_and_emits_records_without_our_settings(user, serve):
    site = serve({"/": listing(tree(3)), **tree(3)})
    command = [sys.executable, "-m", "scrapy", "runspider", CHECKOUT / "examples/own_spider.py", "-O", "pages.jsonl"]
    quiet = ["-s", "TELNETCONSOLE_ENABLED=0", "-s", "REMOTE_CONTROL_ENABLED=0"]
    subprocess.run([*command, *quiet, "-a", f"url={site.url}/"], cwd=user.folder, env=user.env, check=True, timeout=120)
    assert user.paths() == sorted(tree(3)) and all(record["text"] for record in user.records())
    assert user.stored()["/"].outcome == "non-topic"
    user.run("export", "-O", "exported.jsonl")
    assert user.paths("exported.jsonl") == user.paths()
