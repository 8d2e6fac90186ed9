"""What a site crawl makes of a list's entries, and of the documents that pages link."""

from tests.support.documents import docx, paragraph, pdf
from tests.support.runs import path_of
from tests.support.sites import Reply, article, dated_list, listing, prose, story
from tests.support.troubles import notice, with_etag


def test_entries_go_first_and_give_their_dates_whenever_their_pages_are_fetched(user, serve):
    entries, menu = [f"/n/{name}" for name in "abcdefgh"], [story(number) for number in range(1, 4)]
    pages = {
        "/": listing([story(0), "/notices"]),
        "/notices": dated_list([story(0), *entries], menu),
        **{path: article(path) for path in (story(0), *entries, *menu)},
    }
    site = serve({path: with_etag(html) for path, html in pages.items()})
    expected = {path: f"2025-03-{day:02}" for day, path in enumerate([story(0), *entries], 1)} | dict.fromkeys(menu)
    for _ in range(2):
        user.crawl("-O", "pages.jsonl", url=site.url, CONCURRENT_REQUESTS_PER_DOMAIN=1)
        assert {path_of(record["url"]): record["published"] for record in user.records()} == expected
    assert list(site.hits) == ["/", story(0), "/notices", *entries, *menu]


def test_documents_are_counted_and_read_when_asked_for(user, serve):
    word, padding = docx(paragraph(prose(1)[0])), b"\n%" + bytes(9000)
    files = {
        "/plan.pdf": Reply(pdf(prose(0)[0][:60]), content_type="application/pdf"),
        "/download.jsp?id=3": Reply(word, content_type="application/octet-stream"),
        "/download.jsp?id=4": Reply(pdf(prose(2)[0][:60]) + padding, content_type="application/octet-stream"),
    }
    links = "".join(f'<p><a href="{path}">File number {number}</a></p>' for number, path in enumerate(files))
    other = Reply(bytes(2**20), content_type="application/octet-stream")
    site = serve({"/": article(0, ["/blob"], extra=links), "/blob": other, **files})
    run = user.crawl(url=site.url)
    assert all(user.stored()[path].cause == "a document" for path in files)
    assert "documents=true" in run.log and "/plan.pdf" not in site.hits

    user.crawl("-O", "pages.jsonl", url=site.url, documents="true")
    records = {path_of(record["url"]): record for record in user.records() if record["kind"] == "document"}
    assert records.keys() == files.keys() and user.stored()["/blob"].cause == "not HTML"
    assert {record["linked_from"] for record in records.values()} == {f"{site.url}/"}
    assert records["/download.jsp?id=3"]["title"] == "File number 1"

    site.pages["/plan.pdf"] = notice()
    user.crawl("-O", "pages.jsonl", url=site.url, documents="true")
    assert site.hits["/plan.pdf"] == 3, "a page in a document's place is looked at twice"
