"""Records and stores of our own making."""

import random
from contextlib import closing

from mainblock.models.content.fingerprint import fingerprint
from mainblock.pipelines.record import blank_record
from mainblock.pipelines.store import NON_TOPIC, TOPIC, Crawl, Visit, open_store
from mainblock.pipelines.store.content import content_of

STARTED = "2025-03-18T08:00:00Z"


def record(url="http://example.test/1", text="正文。", **fields):
    verdict = {"is_topic": True, "topic_score": 0.75, "stage": 2, "reason": "much plain text", "kind": "article"}
    content = {"text": text, "fingerprint": fingerprint(text or "")}
    return blank_record(url, STARTED) | verdict | content | fields


def prose(seed, words=400, chinese=False):
    chance = random.Random(seed)
    if chinese:
        return [chr(0x4E00 + chance.randrange(1500)) for _ in range(words)]
    return ["".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 6))) + " " for _ in range(words)]


def visit(page, key=None):
    content = content_of(page, "options", page["is_topic"])
    return Visit(key or page["url"], page["url"], TOPIC if page["is_topic"] else NON_TOPIC, content=content)


def fill_store(url, pages, crawl="news", other_stores=(), finished_at=STARTED):
    """Pages are records or visits. Returns the store as a crawl would know it."""
    with closing(open_store(str(url), create=True)) as store:
        itself = {store.id: store.label}
        known = Crawl(crawl, "site", "pass", STARTED, finished_at, stores=itself | dict(other_stores))
        store.note_crawl(known)
        for at in range(0, len(pages), 500):
            store.save(known, [page if isinstance(page, Visit) else visit(page) for page in pages[at : at + 500]])
        return itself
