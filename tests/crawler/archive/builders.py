"""Makes small archives byte by byte, so that tests can break them."""

import gzip
import io
import random
import zipfile
from compression import zstd

from mainblock.crawler.archive import Capture, Damage, decode_body, read_archive


def page(number, words=60):
    chance = random.Random(number)
    text = " ".join(f"{chance.getrandbits(32):x}" for _ in range(words))
    return f"<html><body><p>第{number}页 {text}</p></body></html>".encode()


def http(body, *headers, status="200 OK", content_type="text/html"):
    lines = [f"HTTP/1.1 {status}", *([f"Content-Type: {content_type}"] if content_type else []), *headers]
    return "\r\n".join([*lines, "", ""]).encode() + body


def warc(url, block, *headers, kind="response", version="1.0", content_type="application/http", length=None):
    lines = [
        f"WARC/{version}",
        f"WARC-Type: {kind}",
        f"WARC-Target-URI: {url}",
        "WARC-Date: 2024-05-06T07:08:09Z",
        f"Content-Type: {content_type}",
        f"Content-Length: {len(block) if length is None else length}",
        *headers,
    ]
    return "\r\n".join([*lines, "", ""]).encode() + block + b"\r\n\r\n"


def arc(url, block, more=""):
    content_type = "text/html" if url.startswith("http") else "text/plain"
    return f"{url} 192.0.2.1 20240506070809 {content_type} {more}{len(block)}\n".encode() + block + b"\n"


def url(number):
    return f"http://example.test/{number}"


def records(count, words=60):
    return [warc(url(number), http(page(number, words))) for number in range(count)]


def pages(count, words=60):
    return {url(number): page(number, words) for number in range(count)}


def zstd_frame(data, dictionary=None):
    return zstd.compress(data, options={zstd.CompressionParameter.checksum_flag: 1}, zstd_dict=dictionary)


def zstd_with_dictionary(parts):
    dictionary = zstd.train_dict(records(200), 2000)
    packed = zstd.compress(dictionary.dict_content)
    frame = b"\x5d\x2a\x4d\x18" + len(packed).to_bytes(4, "little") + packed
    return frame + b"".join(zstd_frame(part, dictionary) for part in parts)


def gzip_each(parts):
    return b"".join(gzip.compress(part, mtime=0) for part in parts)


def gzip_blocks(parts):
    whole = b"".join(parts)
    return gzip_each(whole[at : at + 500] for at in range(0, len(whole), 500))


def wacz(parts, method=zipfile.ZIP_STORED, pack=gzip_each, suffix=".warc.gz"):
    target = io.BytesIO()
    with zipfile.ZipFile(target, "w", method) as archive:
        archive.writestr("pages/pages.jsonl", "{}")
        archive.writestr(f"archive/a{suffix}", pack(parts[:2]))
        archive.writestr(f"archive/b{suffix}", pack(parts[2:]))
    return target.getvalue()


def multi_wacz(parts, method=zipfile.ZIP_STORED):
    target = io.BytesIO()
    with zipfile.ZipFile(target, "w", method) as archive:
        archive.writestr("first.wacz", wacz(parts[:3]))
        archive.writestr("second.wacz", wacz(parts[3:]))
        archive.writestr("datapackage.json", '{"profile": "multi-wacz-package"}')
    return target.getvalue()


PACKINGS = {
    "plain": b"".join,
    "gzip by record": gzip_each,
    "gzip whole": lambda parts: gzip_each([b"".join(parts)]),
    "gzip by block": gzip_blocks,
    "zstd by record": lambda parts: b"".join(map(zstd_frame, parts)),
    "zstd without checksums": lambda parts: b"".join(map(zstd.compress, parts)),
    "zstd whole": lambda parts: zstd_frame(b"".join(parts)),
    "zstd with a dictionary": zstd_with_dictionary,
    "wacz stored": wacz,
    "wacz of several": multi_wacz,
    "wacz deflated": lambda parts: wacz(parts, zipfile.ZIP_DEFLATED, b"".join, ".warc"),
}


def read(folder, content, name="test.warc"):
    path = folder / name
    path.write_bytes(content)
    return list(read_archive(path))


def bodies(found):
    captures = [item for item in found if isinstance(item, Capture) and not item.skip and not item.failure]
    return {item.url: decode_body(item.body, item.content_encoding, item.chunked) for item in captures}


def damages(found):
    return [item for item in found if isinstance(item, Damage)]
