import gzip
import subprocess
import sys

import pytest

from mainblock.crawler.archive import ArchiveError, Recorder, find_archives, read_archive
from tests.crawler.archive.builders import bodies, page, pages, url

DATE = "2024-05-06T07:08:09Z"
HTML = [(b"Content-Type", b"text/html; charset=gbk")]


def replay(folder):
    return [item for path in find_archives(str(folder)) for item in read_archive(path)]


def test_a_recording_passes_warcio_check_and_replays(tmp_path):
    recorder = Recorder(tmp_path / "new", "../my crawl")
    stale = [(b"Transfer-Encoding", b"chunked"), (b"Content-Length", b"5"), (b"X-Odd", b"\xd6\xd0\r\n\r\nWARC/1.0")]
    recorder.write(url(0), DATE, 200, HTML + stale, page(0), [(b"User-Agent", b"test")])
    recorder.write(url(1), DATE, 200, [*HTML, (b"Content-Encoding", b"gzip")], gzip.compress(page(1)), [])
    recorder.write(url("旧"), DATE, 301, [(b"Location", b"/1")], b"", [])
    recorder.close()

    [path] = (tmp_path / "new").iterdir()
    command = [sys.executable, "-m", "warcio.cli", "check", "-v", path]
    assert subprocess.run(command, check=True, capture_output=True, text=True).stdout.count("digest pass") == 7
    found = replay(path)
    assert bodies(found) == pages(2)
    assert (found[0].date, found[0].content_type) == (DATE, "text/html; charset=gbk")
    assert (found[2].url, found[2].skip) == (url("旧"), "status 301")


def test_recorders_share_a_folder_rotate_and_need_no_close(tmp_path):
    recorders = [Recorder(tmp_path, "same", max_file_bytes=size) for size in (1, 10**6)]
    for number in range(4):
        recorders[number % 2].write(url(number), DATE, 200, HTML, page(number), [])
    assert len(list(tmp_path.iterdir())) == 3
    assert bodies(replay(tmp_path)) == pages(4)
    recorders[1].close()


def test_credentials_are_not_recorded(tmp_path):
    recorder = Recorder(tmp_path, "private")
    sent = [(name, b"secret") for name in (b"Authorization", b"Proxy-Authorization", b"Cookie")]
    recorder.write(
        url(0), DATE, 200, [*HTML, (b"set-Cookie", b"id=secret; HttpOnly")], page(0), [*sent, (b"Accept", b"text/html")]
    )
    recorder.close()
    content = gzip.decompress(next(tmp_path.iterdir()).read_bytes())
    assert b"GET /0 HTTP/1.1\r\nHost: example.test\r\nAccept: text/html\r\n\r\n" in content
    assert b"secret" not in content


def test_a_folder_that_cannot_be_made_is_a_clear_error(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ArchiveError, match="cannot record in"):
        Recorder(tmp_path / "file", "crawl")
