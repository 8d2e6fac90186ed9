"""One run of `changes`, from the store to a file."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from scrapy.settings import BaseSettings

from mainblock.pipelines.changes.atom import write_atom
from mainblock.pipelines.changes.digest import render_digest
from mainblock.pipelines.changes.rows import Change, find_changes
from mainblock.pipelines.export.crawls import StoredCrawls
from mainblock.pipelines.export.errors import ExportError
from mainblock.pipelines.export.filters import read_filter
from mainblock.pipelines.export.job import write_records
from mainblock.pipelines.export.output import open_output

_FORMAT = re.compile(r"(?is)(.*):(\w+)|(.*\.(\w+))")
_DIGEST_FORMATS = ("html", "htm")
_ATOM_FORMATS = ("atom", "xml")


def select_changes(stored: StoredCrawls, since: str | None, counts: Counter[str]) -> Iterator[Change]:
    for crawl in stored.crawls:
        if len(crawl.stores) > 1:
            raise ExportError(f"the workers of {crawl.name} kept a store each; to see changes, they need one for all")
        for store in stored.stores:
            for change in find_changes(store, crawl.name, since):
                counts[change["change"]] += 1
                yield change


def write_changes(
    changes: Iterable[Change],
    stored: StoredCrawls,
    since: str | None,
    output: str,
    append: bool,
    settings: BaseSettings,
) -> None:
    """`output` is FILE or FILE:FORMAT."""
    match = _FORMAT.fullmatch(output)
    target, form = (match[1] or match[3], (match[2] or match[4]).lower()) if match else (output, "")
    if form not in _DIGEST_FORMATS + _ATOM_FORMATS:
        if output != "-" and form not in settings.getwithbase("FEED_EXPORTERS"):
            raise ExportError(f"{output}: end the name in .html, .atom, .csv, .xlsx or .jsonl")
        write_records(changes, output, append, settings, Change)
        return
    if append:
        raise ExportError(f"{target} cannot be appended to; use -O")
    with open_output(target) as file:
        if form in _ATOM_FORMATS:
            write_atom(changes, stored.crawls, file)
        else:
            file.write(render_digest(changes, stored.crawls, since).encode())


def read_since(value: str | None) -> str | None:
    """A year, month, day or time, as the start of a time in the store. Without a zone it is in UTC."""
    if value is None or ":" not in value:
        return read_filter(fetched_since=value).fetched.since or None
    try:
        moment = datetime.fromisoformat(value.strip())
    except ValueError:
        raise ExportError(f"{value!r} is not a time such as 2025-03-18T09:30+08:00") from None
    return f"{moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
