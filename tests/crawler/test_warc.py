"""`crawl warc`, on archives of our own making."""

import gzip

import pytest

import mainblock
from mainblock.crawler.archive import Recorder, read_archive
from mainblock.crawler.archive.shelves import read_part, take_body
from mainblock.pipelines.pool.children import shared_file
from tests.crawler.archive.builders import http, warc
from tests.support.servers import wait_until
from tests.support.sites import article, story

HTML = [(b"Content-Type", b"text/html")]


def write_archive(folder, name, numbers):
    recorder = Recorder(folder, name)
    for number in numbers:
        recorder.write(
            f"http://example.com{story(number)}", "2025-03-18T08:00:00Z", 200, HTML, article(number).encode()
        )
    recorder.write("http://example.com/gone", "2025-03-18T08:00:00Z", 404, HTML, b"Gone")
    recorder.close()
    return next(folder.glob(f"{name}-*"))


def lines_in(path):
    return path.read_bytes().count(b"\n") if path.exists() else 0


def test_each_capture_has_an_outcome_and_a_second_run_gives_the_whole_again(user):
    write_archive(user.folder / "in", "a", [1, 2, 1])
    for _ in range(2):
        assert "1 status 404" in user.crawl("-O", "pages.jsonl", path="in/*.gz").log
        assert user.paths() == [story(1), story(1), story(2)] and len(user.rows()) == 4
    assert {record["fetched_at"] for record in user.records()} == {"2025-03-18T08:00:00Z"}


def test_a_capture_is_read_by_all_its_headers_and_a_later_block_page_does_not_hide_it(user):
    url = f"http://example.com{story(1)}"
    body = article(1).replace("<h1>", "<h1>Привет ").replace("<title>", "<title>Привет ").encode("koi8-r")
    headers = "Content-Type: text/html", "X-Robots-Tag: otherbot: noindex", "X-Robots-Tag: noai"
    first = http(body, *headers, status="203 Changed", content_type="text/html; charset=koi8-r")
    blocked = http(b"<title>Access denied</title><h1>Access denied</h1>")
    (user.folder / "a.warc").write_bytes(warc(url, first) + warc(url, blocked))
    user.crawl(path="a.warc")
    [record] = mainblock.records(store=user.folder / "mainblock.db")
    assert record["title"].startswith("Привет") and record["robots"] == ["noai"]


def test_a_cut_file_gives_what_it_holds_and_a_non_zero_status(user):
    cut = write_archive(user.folder, "a", range(10))
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size // 2])
    write_archive(user.folder, "b", [77])
    last_line = user.crawl("-O", "pages.jsonl", path=".", status=1).log.splitlines()[-1]
    assert f"{cut} at offset" in last_line and {story(0), story(3), story(77)} <= set(user.paths())


def test_a_killed_replay_resumes_inside_the_file(user):
    path = write_archive(user.folder, "large", range(600))
    run = user.start_crawl("-O", "pages.jsonl", path=path)
    wait_until(lambda: lines_in(user.folder / "pages.jsonl") > 300)
    run.kill()
    log = user.crawl("-O", "pages.jsonl", "-L", "INFO", path=path).log
    assert user.paths() == sorted(map(story, range(600)))
    assert int(log.partition("'outcomes/topic': ")[2].partition(",")[0]) < 450


@pytest.mark.parametrize("form", ["by record", "whole", "plain"])
@pytest.mark.parametrize("stride", [1, 2])
def test_a_files_parts_hold_each_capture_once_whoever_reads_them(tmp_path, form, stride):
    path = write_archive(tmp_path, "large", range(300))
    if form != "by record":
        plain = gzip.decompress(path.read_bytes())
        path.write_bytes(gzip.compress(plain) if form == "whole" else plain)
    positions, parts = [""], []
    while positions[-1] is not None:
        parts.append(read_part(path, positions[-1], shared_file(), 0))
        positions.append(parts[-1].rest)
    assert [found.url for part in parts for found, _ in part.found] == [each.url for each in read_archive(path)]
    assert len(parts) == 5 and sum(part.size for part in parts) == path.stat().st_size
    for index in [*range(0, 5, stride), 3, 1]:
        assert read_part(path, positions[index], shared_file(), 0) == parts[index]
    assert take_body(parts[1].found[0][1], None, False, b"") == article(64).encode()


def test_a_body_that_cannot_be_shelved_travels_with_its_capture(tmp_path):
    path = write_archive(tmp_path, "a", [1])
    with path.open("rb") as unwritable:
        capture, shelved = read_part(path, "", unwritable.fileno(), 0).found[0]
    assert take_body(shelved, None, False, capture.body) == article(1).encode()


def test_a_cap_ends_a_replay(user):
    user.crawl("-O", "pages.jsonl", path=write_archive(user.folder, "large", range(400)), CLOSESPIDER_PAGECOUNT=5)
    assert len(user.records()) == 5 and user.status()[0]["state"] == "finished"


def test_workers_share_one_file(user, redis_server):
    path = write_archive(user.folder, "large", range(1000))
    runs = [user.start_crawl("-O", f"{n}.jsonl", path=path, REDIS_URL=redis_server.url) for n in range(2)]
    shares = [run.wait() and user.paths(f"{n}.jsonl") for n, run in enumerate(runs)]
    assert all(shares) and sorted(shares[0] + shares[1]) == sorted(map(story, range(1000)))
