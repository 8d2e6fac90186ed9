"""What the benchmarks run on: archives of a chosen size, a site on loopback, and a Redis server."""

import gzip
import random
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle, islice
from pathlib import Path
from threading import Thread
from typing import Any

from warcio import ArchiveIterator, WARCWriter

from benchmarks.measure import BenchmarkError, usable_cores

PAGES_IN_FILE = 100
Place = tuple[Path, int]


def is_page(record: Any) -> bool:
    headers = record.http_headers
    if record.rec_type != "response" or headers is None:
        return False
    return headers.get_statuscode() == "200" and "html" in headers.get("Content-Type", "html")


def find_pages(corpus: Path) -> list[Place]:
    """Where each page under the folder starts, in a shuffled but fixed order, so that any sample is a fair one."""
    places = []
    for path in sorted(corpus.rglob("*.warc.gz")):
        with path.open("rb") as stream:
            records = ArchiveIterator(stream)
            places += [(path, records.get_record_offset()) for record in records if is_page(record)]
    if not places:
        raise BenchmarkError(f"{corpus}: no HTML pages in .warc.gz files under this folder")
    random.Random(0).shuffle(places)
    return places


@contextmanager
def open_record(place: Place) -> Iterator[Any]:
    with place[0].open("rb") as stream:
        stream.seek(place[1])
        yield next(ArchiveIterator(stream))


def write_archives(places: list[Place], pages: int, folder: Path) -> None:
    """Fill a new folder with small archives. When the corpus runs out, its pages come again as later captures."""
    folder.mkdir()
    captures = list(enumerate(islice(cycle(places), pages)))
    size = min(PAGES_IN_FILE, max(1, pages // (4 * usable_cores())))  # The baselines share out whole files.
    with ProcessPoolExecutor(usable_cores()) as pool:
        list(pool.map(partial(_write_archive, folder), (captures[at : at + size] for at in range(0, pages, size))))


def _write_archive(folder: Path, captures: list[tuple[int, Place]]) -> None:
    with (folder / f"{captures[0][0]:07}.warc.gz").open("wb") as out:
        for number, place in captures:
            with open_record(place) as record, gzip.GzipFile("", "wb", 1, out) as member:
                date = datetime(2025, 1, 1, tzinfo=UTC) + timedelta(seconds=number)
                record.rec_headers.replace_header("WARC-Date", f"{date:%Y-%m-%dT%H:%M:%SZ}")
                record.rec_headers.replace_header("WARC-Record-ID", f"<urn:uuid:00000000-0000-4000-8000-{number:012}>")
                WARCWriter(member, gzip=False).write_record(record)


def join_archives(folder: Path, path: Path) -> None:
    with path.open("wb") as out:
        for part in sorted(folder.iterdir()):
            out.write(part.read_bytes())


class Site(ThreadingHTTPServer):
    """Serves a folder, and notes the pages that it gave out, so that no crawler is taken at its word."""

    request_queue_size = 256

    def __init__(self, folder: Path) -> None:
        super().__init__(("127.0.0.1", 0), partial(_Handler, directory=str(folder)))
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self.served: set[str] = set()
        self.has_validators = True

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A crawler hangs up on a file that it does not want."""


class _Handler(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Site

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        path = self.path.partition("?")[0]
        if code == 200 and path.endswith(("/", ".html", ".htm")):
            self.server.served.add(path.removesuffix("index.html"))

    def send_header(self, keyword: str, value: str) -> None:
        if keyword != "Last-Modified" or self.server.has_validators:
            super().send_header(keyword, value)

    def log_message(self, format: str, *args: Any) -> None:
        """Keep the table of results clean."""


@contextmanager
def serve_site(folder: Path) -> Iterator[Site]:
    if not (folder / "index.html").is_file():
        raise BenchmarkError(f"{folder}: no index.html; give --site a folder of HTML pages, or install python3.11-doc")
    with Site(folder) as site:
        Thread(target=site.serve_forever, daemon=True).start()
        try:
            yield site
        finally:
            site.shutdown()


@contextmanager
def serve_redis(folder: Path) -> Iterator[str]:
    """A Redis of our own, with the append-only file that a shared crawl needs."""
    if not shutil.which("redis-server"):
        raise BenchmarkError("redis-server is not installed; install it, or leave out the row `redis`")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--appendonly", "yes", "--save", ""]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None and not _is_listening(port):
                time.sleep(0.05)
            yield f"redis://127.0.0.1:{port}"
        finally:
            server.terminate()


def _is_listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
