"""A site that is edited between two passes in five ways that matter, and in five that do not."""

import csv
import json

import feedparser

from tests.support.documents import pdf
from tests.support.sites import Reply, article, listing, prose, redirect, story

PAGES = 24
MOVED = "/archive/story-of-the-day-8.html"
ROBOT_CHECK = "<title>Are you a robot?</title><h1>Are you a robot?</h1><p>Please solve the captcha.</p><form></form>"


def notice(number, menu, *more):
    paragraphs = "".join(f"<p>{paragraph}</p>" for paragraph in more)
    return article(number, menu).replace("</article>", f"{paragraphs}</article>")


def site_on(day):
    menu = ["/"] if day == 1 else ["/", story(20), story(21)]
    fee = f"The fee for a mooring is {10 * day} pounds a year, and is due in March."
    files = "".join(f'The plan is in <a href="/files/{n}.pdf">part {n}</a> of the papers. ' for n in range(1, day + 1))
    pages = {story(number): notice(number, menu) for number in range(PAGES)}
    pages[story(1)] = notice(1, menu, fee)
    pages[story(3)] = notice(3, menu, 'The rules are in <a href="/files/scan.pdf">this file</a>, as agreed.')
    pages[story(4)] = notice(4, menu, files)
    pages[story(5)] = notice(5, menu, f"This article has been read {1040 + day} times.")
    if day == 2:
        pages[story(PAGES)], pages[MOVED] = notice(PAGES, menu), pages.pop(story(8))
        del pages[story(2)]
    pages["/"] = listing(list(pages))
    pages["/files/scan.pdf"] = Reply(pdf([], title=f"Scan {day}"), content_type="application/pdf")
    pages["/files/1.pdf"] = Reply(pdf(prose("plan", 1)), content_type="application/pdf")
    if day == 2:
        pages |= {story(6): Reply(status=500), story(7): ROBOT_CHECK, story(8): redirect(MOVED, 301)}
    return pages


def test_changes_and_changed_only_tell_the_five_that_matter(user, serve):
    site = serve(site_on(1))
    options = {"url": site.url + "/", "documents": "true", "changed_only": "true", "RETRY_TIMES": 0}
    user.crawl(**options)
    site.pages = site_on(2)
    user.crawl("-O", "pages.jsonl", **options)
    expected = {story(PAGES): "new", story(2): "removed", **{story(number): "changed" for number in (1, 3, 4)}}
    assert user.paths() == sorted(expected.keys() - {story(2)})

    run = user.run("changes")
    rows = {row["url"].removeprefix(site.url): row for row in map(json.loads, run.output.splitlines())}
    assert {path: row["change"] for path, row in rows.items()} == expected and "1 new, 3 changed, 1 removed" in run.log
    assert [line[:35] for line in rows[story(1)]["diff"].splitlines()] == [
        "- The fee for a mooring is 10 pound",
        "+ The fee for a mooring is 20 pound",
    ]
    user.run("changes", "-O", "changes.atom")
    entries = feedparser.parse(str(user.folder / "changes.atom")).entries
    assert {entry.id for entry in entries} == {row["id"] for row in rows.values()}
    user.run("changes", "--since", "2020", "-O", "changes.csv")
    with (user.folder / "changes.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["change"] for row in csv.DictReader(file)] == ["new"] * (PAGES + 1)
    assert "end the name in .html" in user.run("changes", "-O", "changes.doc", status=1).log

    kept = {path for path, page in user.stored().items() if page.is_kept}
    assert kept == {*map(story, range(PAGES + 1)), MOVED, "/files/1.pdf"} - {story(8)}


def test_a_page_that_was_written_before_its_list_was_read_gets_its_entrys_date(user, serve):
    paths = [story(number) for number in range(8)]
    row = '<li><a href="{}">The council decides on the new harbour wall, part {}</a> <span>2024-05-1{}</span></li>'
    rows = "".join(row.format(path, number, number) for number, path in enumerate(paths))
    pages = {path: article(number, paths[number + 1 :][:1] or ["/list/"]) for number, path in enumerate(paths)}
    site = serve({**pages, "/list/": f"<title>News</title><h1>News</h1><ul>{rows}</ul>"})
    user.crawl("-O", "pages.jsonl", url=site.url + story(0), SITE_TEMPLATES="false")
    assert sorted(record["published"] for record in user.records()) == [f"2024-05-1{number}" for number in range(8)]
