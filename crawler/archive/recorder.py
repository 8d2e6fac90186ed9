"""Records a crawl as WARC 1.1 files, gzipped by record."""

import re
import secrets
import string
from collections.abc import Iterable
from datetime import UTC, datetime
from http.client import responses
from io import BytesIO
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any
from urllib.parse import quote, urlsplit

from isal import isal_zlib
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from mainblock.crawler.archive.captures import SHELL_FIELD
from mainblock.crawler.archive.files import ArchiveError

if TYPE_CHECKING:
    from mainblock.pipelines.items import FetchedPage

Headers = Iterable[tuple[bytes, bytes]]

MAX_FILE_BYTES = 10**9  # the size that the WARC standard advises
_CREDENTIALS = ("authorization", "proxy-authorization", "cookie")
_LEFT_OUT_OF_RESPONSES = ("set-cookie", "set-cookie2", "transfer-encoding", "content-length")


class Recorder:
    """Each recorder has files of its own, so workers and later passes can share a folder."""

    def __init__(self, folder: str | Path, name: str, max_file_bytes: int = MAX_FILE_BYTES) -> None:
        self._folder = Path(folder).expanduser()
        safe_name = re.sub(r"[^\w.-]+", "-", name).strip(".-")[:50] or "crawl"
        self._stem = f"{safe_name}-{datetime.now(UTC):%Y%m%d%H%M%S}-{secrets.token_hex(4)}"
        self._max_file_bytes = max_file_bytes
        self._serial = 0
        self._file: IO[bytes] | None = None
        self._builder = WARCWriter(BytesIO(), gzip=False, warc_version="1.1")
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise ArchiveError(f"cannot record in {folder}: {error.strerror}") from error

    def write(
        self,
        url: str,
        date: str,
        status: int,
        headers: Headers,
        body: bytes,
        request_headers: Headers = (),
        is_shell: bool = False,
    ) -> None:
        """Add one fetch. `body` is no longer chunked, and `headers` say how it is compressed, if it still is."""
        kept = [pair for pair in _as_text(headers) if pair[0].lower() not in _LEFT_OUT_OF_RESPONSES]
        status_line = f"{status} {responses.get(status, 'Unknown')}"
        response_head = StatusAndHeaders(status_line, [*kept, ("Content-Length", str(len(body)))], "HTTP/1.1")
        url = url.replace("\r", "%0D").replace("\n", "%0A")
        fields = {"WARC-Date": date, SHELL_FIELD: "true"} if is_shell else {"WARC-Date": date}
        response = self._build(url, "response", response_head, body, fields)
        pairing = {"WARC-Date": date, "WARC-Concurrent-To": response.rec_headers["WARC-Record-ID"]}
        request = self._build(url, "request", _request_head(url, request_headers), b"", pairing)
        self._append(response, request)

    def write_rendered(self, page: FetchedPage) -> None:
        """Add a page as a browser has shown it. No server has sent that, so it is a resource and no response."""
        fields = {"WARC-Date": page.fetched_at or "", "Content-Type": page.content_type or ""}
        resource = self._build(page.url, "resource", None, page.body, fields)
        for name, value in _as_text((b"X-Robots-Tag", each.encode("latin-1")) for each in page.robots_headers):
            resource.rec_headers.add_header(name, value)
        self._append(resource)

    def close(self) -> None:
        file, self._file = self._file, None
        if file:
            file.close()

    def _append(self, *records: Any) -> None:
        try:
            file = self._file or self._open()
            file.write(b"".join(map(self._pack, records)))
            file.flush()
            if file.tell() >= self._max_file_bytes:
                self.close()
        except OSError as error:
            raise ArchiveError(f"cannot record in {self._folder}: {error.strerror}") from error

    def _open(self) -> IO[bytes]:
        name = f"{self._stem}-{self._serial:05}.warc.gz"
        self._serial += 1
        self._file = (self._folder / name).open("xb")
        info = {"software": "mainblock", "format": "WARC File Format 1.1"}
        self._file.write(self._pack(self._builder.create_warcinfo_record(name, info)))
        return self._file

    def _build(self, url: str, kind: str, head: StatusAndHeaders | None, body: bytes, fields: dict[str, str]) -> Any:
        return self._builder.create_warc_record(
            url, kind, BytesIO(body), len(body), warc_headers_dict=fields, http_headers=head
        )

    def _pack(self, record: Any) -> bytes:
        # warcio's own gzip is fixed at zlib's slowest level, which would cost more than analysing the page.
        self._builder.out = BytesIO()
        self._builder.write_record(record)
        return isal_zlib.compress(self._builder.out.getvalue(), wbits=31)


def _request_head(url: str, headers: Headers) -> StatusAndHeaders:
    """Archives get shared, so the user's credentials stay out."""
    parts = urlsplit(url)
    target = quote((parts.path or "/") + (f"?{parts.query}" if parts.query else ""), safe=string.punctuation)
    kept = [pair for pair in _as_text(headers) if pair[0].lower() not in (*_CREDENTIALS, "host")]
    host = parts.netloc.rpartition("@")[2]
    return StatusAndHeaders(f"GET {target} HTTP/1.1", [("Host", host), *kept], is_http_request=True)


def _as_text(headers: Headers) -> list[tuple[str, str]]:
    """Percent-encode line ends and non-ASCII bytes, so that no header can break the record."""
    return [(quote(name), quote(value, safe=string.punctuation + " \t")) for name, value in headers]
