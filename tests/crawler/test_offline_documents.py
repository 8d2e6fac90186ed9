"""Documents in archives and folders."""

import gzip

import pytest

from tests.crawler.archive.builders import http, warc
from tests.support.documents import docx, paragraph, pdf
from tests.support.sites import article

BASE = "http://example.test/"
NOTICE = "news/2025/0318/7.html"
LINKS = '<a href="/files/2025 plan.pdf">Harbour plan</a> <a href="/download.jsp?id=3">Ferry fares</a></body>'
# The documents come before the page that links them.
FILES = {
    "download.jsp?id=3": (docx(paragraph("A single crossing costs four pounds.")), "application/octet-stream"),
    "files/2025 plan.pdf": (pdf(["The quay will be rebuilt by autumn."]), "application/pdf"),
    "files/scan.pdf": (pdf([]), "application/pdf"),
    "files/broken.pdf": (b"%PDF-1.4 and no more", "application/pdf"),
    NOTICE: (article(7).replace("</body>", LINKS).encode(), "text/html"),
}


def write_folder(folder):
    for name, (body, _) in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(body)
    return {"base_url": BASE}


def write_archive(file):
    captures = [
        warc(BASE + name.replace(" ", "%20"), http(body, content_type=kind)) for name, (body, kind) in FILES.items()
    ]
    file.write_bytes(gzip.compress(b"".join(captures)))
    return {}


@pytest.mark.parametrize(("spider", "write"), [("files", write_folder), ("warc", write_archive)])
def test_documents_are_counted_or_read_with_the_link_that_led_to_them(user, spider, write):
    options = {**write(user.folder / "input"), "path": "input", "POOL_SIZE": 1}
    log = user.run("crawl", spider, **options).log
    assert "4 PDF or Office files were passed over; -a documents=true" in log

    log = user.run("crawl", spider, "-O", "pages.jsonl", documents="true", **options).log
    documents = {record["title"]: record for record in user.records() if record["kind"] == "document"}
    assert {title: (record["text"], record["linked_from"]) for title, record in documents.items()} == {
        "Harbour plan": ("The quay will be rebuilt by autumn.", BASE + NOTICE),
        "Ferry fares": ("A single crossing costs four pounds.", BASE + NOTICE),
    }
    stored = user.stored()
    assert (stored["/files/scan.pdf"].outcome, stored["/files/broken.pdf"].outcome) == ("skipped", "failed")
    assert len(stored) == len(FILES) and "passed over" not in log
