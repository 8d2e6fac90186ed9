import gzip
import zipfile

import pytest

from mainblock.crawler.archive import MAX_BODY_BYTES, read_archive
from tests.crawler.archive.builders import (
    PACKINGS,
    arc,
    bodies,
    damages,
    http,
    multi_wacz,
    page,
    pages,
    read,
    records,
    url,
    warc,
)


@pytest.mark.parametrize("packing", PACKINGS)
def test_every_packing_gives_every_page_and_resumes_at_each(tmp_path, packing):
    found = read(tmp_path, PACKINGS[packing](records(8, words=9000)))
    assert bodies(found) == pages(8, words=9000)
    assert len({capture.capture_id for capture in found}) == 8
    for index, capture in enumerate(found):
        assert list(read_archive(tmp_path / "test.warc", capture.position)) == found[index:]


@pytest.mark.parametrize("version", ["0.17", "0.18", "1.0", "1.1"])
def test_url_and_date_are_the_records_own(tmp_path, version):
    [capture] = read(tmp_path, warc("<http://example.test/新闻 1>", http(page(0)), version=version))
    assert (capture.url, capture.date) == ("http://example.test/新闻 1", "2024-05-06T07:08:09Z")


@pytest.mark.parametrize("more", ["", "200 - - 0 test.arc "], ids=["version 1", "version 2"])
@pytest.mark.parametrize("packing", ["plain", "gzip by record"])
def test_arc_is_read(tmp_path, more, packing):
    parts = [arc("filedesc://test.arc", b"1 0 test\nURL IP-address\n", more), arc("dns:example.test", b"A", more)]
    found = read(tmp_path, PACKINGS[packing]([*parts, arc("http://example.test/a b", http(page(0)), more)]))
    assert bodies(found) == {"http://example.test/a b": page(0)}
    assert [capture.date for capture in found] == ["2024-05-06T07:08:09Z"]


def test_identical_captures_stay_apart(tmp_path):
    first, second = read(tmp_path, records(1)[0] * 2)
    assert first.capture_id != second.capture_id


@pytest.mark.parametrize(
    "record",
    [
        warc(url(0), page(0), kind="resource", content_type="text/html; charset=utf-8"),
        warc(url(0), http(page(0), content_type="Application/XHTML+xml")),
        warc(url(0), http(page(0), content_type=None)),
        warc(url(0), http(gzip.compress(page(0)), "Content-Encoding: gzip", content_type=None)),
        warc(url(0), b"HTTP/1.1 100 Continue\r\n\r\n" + http(page(0))),
        warc(url(0), http(page(0)).replace(b"HTTP/1.1 200 OK", b"HTTP/2 200")),
        warc(url(0), page(0)),
        warc(url(0), http(page(0), "Content-Length: 99999")),
        b"\xef\xbb\xbf\r\n" + warc(url(0), http(page(0))) + b"\0" * 9000,
        warc(url(0), http(page(0)))[:-3],
    ],
    ids=lambda record: "",
)
def test_unusual_records_are_pages(tmp_path, record):
    found = read(tmp_path, record)
    assert bodies(found) == pages(1)
    assert not damages(found)


@pytest.mark.parametrize(
    ("record", "skip"),
    [
        (warc(url(0), http(b""), kind="revisit"), "revisit"),
        (warc(url(0), b"", kind="revisit"), "revisit"),
        (warc(url(0), http(page(0), status="404 Not Found")), "status 404"),
        (warc(url(0), http(page(0), content_type="text/plain")), "not HTML"),
        (warc(url(0), http(b"GIF89a", content_type=None)), "not HTML"),
        (warc(url(0), http(b"\r\n")), "empty"),
        (warc(url(0), http(b"0\r\n\r\n", "Transfer-Encoding: chunked")), "empty"),
        (warc(url(0), http(gzip.compress(b"", mtime=0), "Content-Encoding: gzip")), "empty"),
        (warc(url(0), b"Text", kind="conversion", content_type="text/plain"), "a WET file holds extracted text"),
        (warc(url(0), b'{"Envelope": 1}', kind="metadata", content_type="application/json"), "a WAT file holds"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_page_says_why(tmp_path, record, skip):
    [capture] = read(tmp_path, record)
    assert capture.skip.startswith(skip)
    assert capture.body == b""


def test_bookkeeping_records_are_no_captures(tmp_path):
    request = warc(url(0), b"GET /0 HTTP/1.1\r\n\r\n", kind="request")
    log = warc("metadata://tool/log", b"done", kind="resource", content_type="text/plain")
    assert read(tmp_path, request + log + warc("dns:example.test", b"A", content_type="text/dns")) == []


@pytest.mark.parametrize(
    "record",
    [
        warc(url(0), http(page(0)[:200]), "WARC-Truncated: length"),
        warc(url(0), http(page(0)[:200]), "WARC-Segment-Number: 1"),
        warc(url(0), http(page(0)[:200], f"Content-Length: {len(page(0))}")),
    ],
    ids=["truncated", "segment", "short"],
)
def test_a_page_archived_in_part_is_a_failure_in_a_sound_file(tmp_path, record):
    [capture] = read(tmp_path, record)
    assert capture.failure
    assert capture.body == b""


@pytest.mark.parametrize("excess", [1, 2**20])
def test_a_huge_page_costs_only_itself(tmp_path, excess):
    huge = warc(url(9), http(b"<p>" + b"x" * (MAX_BODY_BYTES + excess)))
    found = read(tmp_path, gzip.compress(huge + records(1)[0], 1))
    assert found[0].failure == "body larger than 32 MB"
    assert bodies(found) == pages(1)
    assert not damages(found)


def test_a_wacz_may_hold_others_deflated(tmp_path):
    assert bodies(read(tmp_path, multi_wacz(records(6), zipfile.ZIP_DEFLATED))) == pages(6)


def test_control_characters_in_a_url_are_escaped(tmp_path):
    [capture] = read(tmp_path, warc("http://example.test/\x1b[31m", http(page(0))))
    assert capture.url == "http://example.test/%1B[31m"
