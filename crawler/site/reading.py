"""Tells what a response holds: a page, a document, a sitemap, or nothing of use."""

from contextlib import suppress
from functools import partial

from scrapy.http import Headers, Response

from mainblock.crawler.bodies import declares_type, decode_body, is_html
from mainblock.crawler.frontier.policy import Work
from mainblock.crawler.site.discovery import Reach
from mainblock.crawler.site.fetching import Skip
from mainblock.crawler.site.findings import Findings
from mainblock.crawler.site.headers import all_values, content_type, header, url_header
from mainblock.crawler.site.links import Survey
from mainblock.crawler.site.urls import identity, path_of
from mainblock.crawler.site.work import GUESS, LISTING, NOT_HTML, START, linking_page
from mainblock.models.errors import PageError
from mainblock.pipelines.documents.kinds import DOCUMENT, SNIFFED_BYTES, is_document
from mainblock.pipelines.items import FetchedPage
from mainblock.pipelines.store import Known
from mainblock.pipelines.store.rows import hash_body, now

EMPTY = "empty"
FETCHED_AT = "mainblock_fetched_at"
"""The key in `Response.meta` for the time that an archive has been given."""
TINY_BODY = 64  # may be nothing, once it is decompressed
MOST_BYTES_COMPARED = 8 * 2**20

_MEDIA = ("image/", "audio/", "video/", "font/", "text/css", "text/javascript", "application/javascript")


def is_wanted(work: Work, reach: Reach, headers: Headers, start: bytes | None) -> bool | None:
    """Whether to download the rest of a body. None if only its first bytes can tell."""
    kind = content_type(headers)
    if is_html(kind, b"") or not declares_type(kind) or may_be_listing(work, reach, kind):
        return True
    if is_document(kind, _file_names(work, headers), start or b""):
        return reach.reads_documents
    if start is None and not (kind or "").lower().startswith(_MEDIA):
        return None
    # A compressed body's first bytes say nothing.
    return reach.reads_documents and start is not None and "Content-Encoding" in headers


def may_be_listing(work: Work, reach: Reach, content_type: str | None) -> bool:
    if work.kind in (LISTING, GUESS):
        return True
    kind = (content_type or "").partition(";")[0].strip().lower()
    is_xml = kind.endswith(("/xml", "rss+xml", "atom+xml", "rdf+xml"))
    is_named = work.kind == START and "sitemap" in path_of(work.url).lower() and "html" not in kind
    return reach.follows and (is_xml or is_named)


def read_page(work: Work, reach: Reach, response: Response) -> FetchedPage:
    """The page or the document in a response. Any other body is a Skip."""
    headers, body = response.headers, response.body
    kind, encoding = content_type(headers), header(headers, "Content-Encoding")
    is_whole = "download_stopped" not in response.flags
    if is_whole and encoding and (len(body) < TINY_BODY or not is_html(kind, b"")):
        with suppress(PageError):
            body, encoding = decode_body(body, encoding), None
    # A server may give a block page for a file, or a file under the type of HTML.
    is_file = not is_html(None, body) and is_document(kind, _file_names(work, headers), body[:SNIFFED_BYTES])
    if is_file and not (reach.reads_documents and is_whole):
        raise Skip(DOCUMENT, kind)
    if not is_file and not is_html(kind, body if declares_type(kind) else _decoded(body)):
        raise Skip(NOT_HTML, kind)
    refresh, robots = url_header(headers, "Refresh"), all_values(headers, "X-Robots-Tag")
    if not refresh and (not body or body.isspace()):
        raise Skip(EMPTY)
    return FetchedPage(
        work.url,
        body,
        kind,
        response.meta.get(FETCHED_AT) or now(),
        identity(work.url),
        work.depth,
        etag=header(headers, "ETag"),
        last_modified=header(headers, "Last-Modified"),
        decode=None if is_file and not encoding else partial(decode_body, content_encoding=encoding),
        survey=Survey("\n".join([kind or "", refresh or "", *robots]), refresh, reach.reads_documents),
        is_document=is_file,
        linked_from=linking_page(work),
        link_text=work.link_text or None,
        robots_headers=robots,
    )


def is_as_stored(page: FetchedPage, known: Known, stored: Findings) -> bool:
    """The same bytes under the same headers need no analysis."""
    if not page.is_document and not (isinstance(page.survey, Survey) and page.survey.headers == stored.headers):
        return False
    return known.body_hash == hash_body(page.body if page.decode is None else _decoded(page.body))


def _decoded(body: bytes) -> bytes:
    with suppress(PageError):
        return decode_body(body, limit=MOST_BYTES_COMPARED)
    return body


def _file_names(work: Work, headers: Headers) -> str:
    return f"{path_of(work.url)} {header(headers, 'Content-Disposition') or ''}"
