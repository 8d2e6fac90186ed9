"""Passes over pages made by hand, so that a test says exactly what was on each page and what was extracted."""

import json
from dataclasses import replace
from html import escape

from mainblock.models.page.document import parse
from mainblock.pipelines.changes.rows import find_changes
from mainblock.pipelines.store import FAILED, NON_TOPIC, SKIPPED, TOPIC, Crawl, Visit, hash_body, read_records
from mainblock.pipelines.store.content import content_of
from tests.pipelines.export.samples import record

SITE = "http://example.test/"


def page(key, *lines, title="A notice", beside="", extracted=None, files=(), is_topic=True, kind="article"):
    """`lines` and `beside` are on the page. The record has `extracted`, or else the lines."""
    links = "".join(f'<a href="{file}">Annex</a>' for file in files)
    html = f"<h1>{escape(title)}</h1>{''.join(f'<p>{escape(line)}</p>' for line in lines)}{links}<p>{beside}</p>"
    text = "\n".join(lines if extracted is None else extracted) if is_topic else None
    attached = {"attachments": [SITE + file for file in files], "attachment_names": ["Annex"] * len(files)}
    found = record(SITE + key, text, title=title, is_topic=is_topic, kind=kind, **attached)
    root = None if kind == "document" else parse(html, SITE).root
    content = content_of(found, "options", is_topic, body_hash=hash_body(html.encode()), root=root)
    return Visit(key, SITE + key, TOPIC if is_topic else NON_TOPIC, content=content)


def unmodified(key):
    return Visit(key, SITE + key, TOPIC)


def failure(key, status):
    return Visit(key, SITE + key, FAILED, f"status {status}", status=status)


def redirect(key, target, status=301):
    return Visit(key, SITE + key, SKIPPED, "redirected", status=status, target=target)


def scan(key, body):
    return Visit(key, SITE + key, SKIPPED, "a scan", file_hash=hash_body(body))


class Watcher:
    def __init__(self, store):
        self.store, self.day = store, 0

    def run(self, *visits, changed_only=True, finishes=True):
        """A pass on the next day. Gives the keys of the records that it emits."""
        self.day += 1
        moment = f"2025-03-{self.day:02}T08:00:00.000000Z"
        self.crawl = crawl = Crawl("news", "site", f"pass {self.day}", moment)
        self.store.note_crawl(crawl)
        if changed_only:
            self.store.watch(crawl)
        emitted = []
        for visit in visits:
            emitted += self.store.save(crawl, [replace(visit, visited_at=moment)], "", changed_only)
        if finishes:
            emitted += self.store.settle(crawl, moment.replace("T08", "T09"), "", changed_only)
            self.store.note_crawl(replace(crawl, finished_at=moment))
            self.store.note_delivery(crawl) if changed_only else None
        return sorted(json.loads(each)["url"].removeprefix(SITE) for each in emitted if each)

    def rows(self, since=None):
        return list(find_changes(self.store, "news", since))

    def changes(self, since=None):
        return {row["url"].removeprefix(SITE): row["change"] for row in self.rows(since)}

    def exported(self):
        return {found.key: found.record["text"] for found in read_records([self.store], "news")}
