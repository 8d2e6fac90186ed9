"""The changes as an Atom feed (RFC 4287). An entry keeps its id, so that a reader shows each change once."""

import re
from collections.abc import Iterable, Sequence
from typing import IO

from lxml import etree
from lxml.builder import E

from mainblock.pipelines.changes.diffs import mark_up
from mainblock.pipelines.changes.rows import Change, stable_id
from mainblock.pipelines.report.addresses import readable_url
from mainblock.pipelines.report.markup import is_linkable, render
from mainblock.pipelines.store import Crawl

_NEVER = "1970-01-01T00:00:00Z"
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_atom(changes: Iterable[Change], crawls: Sequence[Crawl], file: IO[bytes]) -> None:
    names = [crawl.name for crawl in crawls]
    updated = max((crawl.finished_at or crawl.started_at for crawl in crawls), default=_NEVER)
    with etree.xmlfile(file, encoding="utf-8") as xml:
        xml.write_declaration()
        with xml.element("feed", xmlns="http://www.w3.org/2005/Atom"):
            xml.write(E.id(stable_id(*names)), E.title(f"Changes of {', '.join(names)}"), E.updated(updated))
            xml.write(E.author(E.name("mainblock")), "\n")
            for change in changes:
                xml.write(_entry(change), "\n")


def _entry(change: Change) -> etree._Element:
    url = _clean(change["url"])
    title = f"{change['change'].title()}: {change['title'] or readable_url(url)}"
    entry: etree._Element = E.entry(E.id(change["id"]), E.title(_clean(title)), E.updated(change["seen_at"]))
    entry.append(E.category(term=change["change"]))
    if is_linkable(url):
        entry.append(E.link(href=url))
    if change["diff"]:
        entry.append(E.content(_clean(render("diff.html", passages=mark_up(change["diff"]))), type="html"))
    else:
        entry.append(E.content(_clean(change["opening"] or url), type="text"))
    return entry


def _clean(text: str) -> str:
    return _NOT_XML.sub("\ufffd", text)
