"""What `extract` does. It needs no Scrapy, whose import takes longer than all the rest of the work on a file."""

import argparse
import os
import re
import sys
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from mainblock.crawler.cli.failures import CommandError

if TYPE_CHECKING:
    from mainblock.pipelines.options import Options

# `example.com/page.html` is a URL, but neither `page.html` nor `saved/page.html` starts with a host.
_FILE_NAME = re.compile(
    r"[^/]*\.(?:[sx]?html?|php|aspx?|jsp|txt|gz)|[./~].*|(?!-|localhost(?:/|$))[^.:/]+(?:/.*)?", re.IGNORECASE
)


class Input(NamedTuple):
    body: bytes
    url: str | None = None
    content_type: str | None = None
    fetched_at: str | None = None
    robots_headers: tuple[str, ...] = ()


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--url", help="the page's address, for its verdict and its links")
    parser.add_argument(
        "--format",
        type=str.lower,
        choices=("json", "text", "markdown", "xhtml"),
        help="the record, or only its content (default: json, or text with --whole)",
    )
    parser.add_argument("--whole", action="store_true", help="the whole page instead of its main content")
    parser.add_argument("--explain", action="store_true", help="an HTML page that shows each block and verdict")
    parser.add_argument(
        "--render",
        nargs="?",
        const="always",
        metavar="WHEN",
        help="run a URL's scripts in a browser: always, as with no WHEN, or never (default: auto, if it needs them)",
    )
    parser.add_argument("-o", "-O", "--output", metavar="FILE", default="-", help="write FILE, replacing it")


def extract(
    name: str, opts: argparse.Namespace, settings: Mapping[str, Any], fetch: Callable[[str], Input] | None = None
) -> None:
    from mainblock.pipelines.export.output import open_output
    from mainblock.pipelines.options import OptionError, read_limits, read_options
    from mainblock.pipelines.single_page import run_within

    if opts.explain and (opts.whole or opts.format):
        raise OptionError("--explain writes an HTML page of its own, so it takes neither --whole nor --format")
    if opts.render not in (None, "auto", "never") and is_file(name):
        raise OptionError("--render takes a URL, since a saved page's scripts have nowhere to load their data from")
    form = opts.format or ("text" if opts.whole else "json")
    options = read_options(settings, "all") if form == "json" else read_options(settings, "all", form)
    url = _address(opts.url) if opts.url else None
    given = fetch(name) if fetch and not is_file(name) else Input(_read(name))
    given = given._replace(url=url or given.url)
    result = run_within(read_limits(settings), given.body, _render, given, options, form, opts)
    with open_output(opts.output) as file:
        # `main_block` indexes the whole page's text, so only a terminal gets a line end after that.
        is_exact = opts.whole and form == "text" and not file.isatty()
        file.write((result if is_exact or not result else result + "\n").encode())


def is_file(name: str) -> bool:
    return name == "-" or os.path.isfile(name) or bool(_FILE_NAME.fullmatch(name))


def _address(url: str) -> str:
    """The URL as it is given, like `mainblock.extract`'s, with a scheme if it has none."""
    from mainblock.crawler.site.urls import clean_url

    if clean_url(url) and url.isprintable():
        return url
    from mainblock.crawler.site.starts import read_starts

    return read_starts(url, "").urls[0]


def _read(name: str) -> bytes:
    from mainblock.crawler.bodies import MAX_BODY_BYTES, could_be_html, decode_body

    with sys.stdin.buffer if name == "-" else open(name, "rb") as file:
        body = decode_body(file.read(MAX_BODY_BYTES + 1))
    label = "standard input" if name == "-" else name
    if not body or body.isspace():
        raise CommandError(f"{label} is empty")
    if not could_be_html(body):
        raise CommandError(f"{label} is not an HTML page; for a web archive, use: crawl warc -a path=FILE")
    return body


def _render(given: Input, options: Options, form: str, opts: argparse.Namespace) -> str:
    import orjson

    from mainblock.models.page.document import parse
    from mainblock.models.page.robots import read_marks
    from mainblock.pipelines.analysis import analyse
    from mainblock.pipelines.whole import analyse_whole

    document = parse(given.body, given.url, given.content_type)
    if opts.explain:
        from mainblock.pipelines.report.explain import explain_page

        return explain_page(document, options)
    record = (analyse_whole if opts.whole else analyse)(document, options, given.fetched_at)
    record["robots"] = read_marks([*record["robots"], *given.robots_headers])
    return orjson.dumps(record).decode() if form == "json" else str(record.get(form) or "")
