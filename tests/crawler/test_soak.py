"""A site of 2,000 pages is watched for ten passes, through a seeded mix of all that goes wrong."""

import json
import random
from collections import Counter
from functools import partial

import psutil

from tests.support.runs import path_of
from tests.support.sites import Reply, listing, prose
from tests.support.troubles import TROUBLES, Spell, with_etag

SEED = 1
PAGES, PER_LIST, PASSES = 2000, 100, 10
MISHAPS = ("outage", "block", "long block", "kill", "full disk")


class Watched(Spell):
    """The site, with the truth about it."""

    def __init__(self):
        super().__init__({})
        self.truth, self.edits, self._written = {}, Counter(), 0
        for number in range(PAGES):
            self.write(f"/news/{100_000 + number}.html")
        self._list()

    def write(self, path):
        self._written += 1
        text = self.truth[path] = " ".join(prose(self._written, paragraphs=2))
        title = f"Report {path[6:12]}"
        html = f"<title>{title}</title><article><h1>{title}</h1><p>{text}</p></article>"
        # One page in ten has no validator.
        self.pages[path] = with_etag(html) if self._written % 10 else Reply(html)
        self.edits[path, text] += 1

    def edit(self, chance):
        for path in chance.sample(sorted(self.truth), 12):
            self.write(path)
        for _ in range(3):
            self.write(f"/news/{200_000 + self._written}.html")
        self._list()

    def _list(self):
        paths = sorted(self.truth)
        lists = {f"/list/{at}": listing(paths[at : at + PER_LIST]) for at in range(0, len(paths), PER_LIST)}
        self.pages |= {path: with_etag(html) for path, html in {"/": listing(lists), **lists}.items()}


def strike(runs, mishap, _):
    """The crawler waits for this answer, so the pass cannot end first."""
    if mishap == "kill":
        runs[0].kill()
    else:
        psutil.Process(runs[0].process.pid).rlimit(psutil.RLIMIT_FSIZE, (50_000, 50_000))
    return Reply(status=500)


def test_a_watch_loses_nothing_and_reports_each_edit_once(user, serve):
    chance, watched = random.Random(SEED), Watched()
    site = serve({}, watched)
    options = {"url": site.url, "changed_only": "true", "CONCURRENT_REQUESTS_PER_DOMAIN": 8}
    blocks = [name for name in TROUBLES if name not in ("bad gateway", "forbidden")]

    def start(patience=20):
        return user.start_crawl("-o", "changes.jsonl", OUTAGE_SECONDS=patience, **options)

    mishaps = [*MISHAPS] * (PASSES // len(MISHAPS))
    chance.shuffle(mishaps)
    for number, mishap in enumerate(mishaps):
        if number:
            watched.edit(chance)
        moment = chance.randrange(1, PAGES)
        trouble = TROUBLES[chance.choice(["bad gateway", "forbidden"] if mishap == "outage" else blocks)]
        if mishap in ("outage", "block"):
            watched.cast(trouble, after=moment, seconds=chance.uniform(0.1, 1))
        elif mishap == "long block":
            watched.cast(trouble, after=moment)
            assert "resumes the pass" in start(patience=0.5).wait(1).log
            watched.cast(None)
        else:
            runs = []
            watched.cast(partial(strike, runs, mishap), after=moment, requests=1)
            runs.append(start())
            runs[0].wait(None)
        assert "finished" in start().wait().log, mishap

    user.run("export", "-O", "pages.jsonl")
    assert {path_of(record["url"]): record["text"] for record in user.records()} == watched.truth
    with (user.folder / "changes.jsonl").open() as changes:
        emitted = Counter((path_of(record["url"]), record["text"]) for record in map(json.loads, changes))
    assert emitted == watched.edits
