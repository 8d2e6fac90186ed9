import gzip
import zlib
from compression import zstd

import brotli
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mainblock.crawler.bodies import MAX_BODY_BYTES, decode_body
from mainblock.models.errors import PageError
from tests.crawler.archive.builders import page

PACK = {
    "identity": bytes,
    "gzip": lambda body: gzip.compress(body, 1),
    "deflate": lambda body: zlib.compress(body, 1),
    "raw deflate": lambda body: zlib.compress(body, 1, -15),
    "br": lambda body: brotli.compress(body, quality=1),
    "zstd": zstd.compress,
    "gzip, gzip": lambda body: gzip.compress(gzip.compress(body, 1)),
    "gzip in two members": lambda body: gzip.compress(body[:99], 1) + gzip.compress(body[99:], 1),
}
COMPRESSED = list(PACK)[1:]


def chunk(body):
    pieces = [body[at : at + 100] for at in range(0, len(body), 100)]
    return b"".join(b"%X;note=1\r\n%s\r\n" % (len(piece), piece) for piece in pieces) + b"0\r\nTrailer: 1\r\n\r\n"


@pytest.mark.parametrize("actual", PACK)
def test_the_bytes_decide_whatever_the_headers_say(actual):
    body = page(0, words=9000)
    packed = PACK[actual](body)
    for declared in (None, "gzip", "deflate", "br", "zstd", "utf-8"):
        for says_chunked in (False, True):
            assert decode_body(packed, declared, says_chunked) == body
            assert decode_body(chunk(packed), declared, says_chunked) == body


@pytest.mark.parametrize("encoding", COMPRESSED)
def test_a_cut_compressed_body_is_an_error(encoding):
    with pytest.raises(PageError, match="cut"):
        decode_body(PACK[encoding](page(0))[:-70], encoding, False)


@pytest.mark.parametrize("size", [200, 229, 231])
def test_a_cut_chunked_body_is_an_error(size):
    with pytest.raises(PageError, match="cut"):
        decode_body(chunk(page(0))[:size], None, True)


def test_a_whole_page_needs_no_last_chunk_or_gzip_trailer():
    assert decode_body(chunk(page(0)).removesuffix(b"0\r\nTrailer: 1\r\n\r\n"), None, True) == page(0)
    assert decode_body(gzip.compress(page(0))[:-8], "gzip", False) == page(0)


def test_a_wrong_checksum_is_an_error():
    with pytest.raises(PageError, match="corrupt"):
        decode_body(gzip.compress(page(0))[:-8] + bytes(8), "gzip", False)


@pytest.mark.parametrize("encoding", PACK)
def test_a_body_past_the_limit_is_refused(encoding):
    with pytest.raises(PageError, match="larger than 32 MB"):
        decode_body(PACK[encoding](b"<" * (MAX_BODY_BYTES + 1)), encoding, False)


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(categories=["L", "N", "P", "Zs"])), st.sampled_from([None, "gzip", "br"]))
def test_plain_text_is_left_alone(text, declared):
    body = f"{text}<p>正文</p>".encode()
    assert decode_body(body, declared, True) == body
