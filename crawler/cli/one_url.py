"""What `show` does. It needs no Scrapy, whose import takes longer than all the rest."""

import argparse
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import quote

import orjson

from mainblock.crawler.cli.failures import CommandError
from mainblock.crawler.cli.store_options import add_store_options
from mainblock.crawler.site.urls import clean_url
from mainblock.pipelines.export.crawls import open_crawls
from mainblock.pipelines.export.output import open_output
from mainblock.pipelines.report.account import as_json, as_text, for_terminal
from mainblock.pipelines.report.addresses import readable_url
from mainblock.pipelines.report.lookup import find_pages, nearest_urls, trail_to

_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")


def add_options(parser: argparse.ArgumentParser) -> None:
    add_store_options(parser)
    parser.add_argument("--json", action="store_true", help="print a JSON line for each crawl or capture of the URL")


def show(url: str, opts: argparse.Namespace, settings: Mapping[str, Any]) -> None:
    spellings = list(dict.fromkeys(_spellings(url.strip())))
    with open_crawls(opts.store or [settings["STORE_URL"]], opts.crawl) as stored:
        if pages := find_pages(stored, spellings):
            describe, gap = (as_json, "\n") if opts.json else (as_text, "\n\n")
            return _print(gap.join(describe(page, trail_to(stored, page)) for page in pages))
        nearest = nearest_urls(stored, [*spellings, *map(_toggle_www, spellings)])
    if opts.json:
        _print(orjson.dumps({"outcome": None, "nearest": nearest}).decode())
    elif nearest:
        _print("\n  ".join(["The nearest URLs in the store:", *map(readable_url, nearest)]))
    unknown = for_terminal(readable_url(url))
    queued = "" if all(crawl.finished_at for crawl in stored.crawls) else "it may still be in the queue, or "
    raise CommandError(f"{unknown} is not in the store: {queued}no link led to it, or it is out of the crawl's scope")


def _print(text: str) -> None:
    with open_output("-") as output:
        output.write(f"{for_terminal(text)}\n".encode())


def _spellings(typed: str) -> Iterator[str]:
    """As it was typed, as a crawl would have cleaned it, and as an archive may have escaped it."""
    for url in [typed] if "://" in typed else [typed, f"https://{typed}", f"http://{typed}"]:
        yield from (url, clean_url(url) or url, readable_url(url))
        for encoding in ("utf-8", "gbk"):
            with suppress(UnicodeError):
                escaped = _NOT_ASCII.sub(partial(_escape, encoding), readable_url(url.partition("#")[0]))
                yield from (escaped, clean_url(escaped) or escaped)
                yield _ESCAPE.sub(lambda escape: escape[0].lower(), escaped)


def _escape(encoding: str, letters: re.Match[str]) -> str:
    return quote(letters[0], encoding=encoding)


def _toggle_www(url: str) -> str:
    return url.replace("://www.", "://", 1) if "://www." in url else url.replace("://", "://www.", 1)
