"""Walks endless and merely long sites through the trap rules, with no network."""

import calendar
import random
from collections import deque

import pytest

from mainblock.crawler.site.findings import Findings
from mainblock.crawler.site.links import Survey
from mainblock.crawler.site.traps import Traps, inherent_trap
from mainblock.crawler.site.urls import path_of
from mainblock.models.page.document import parse
from mainblock.pipelines.record import blank_record
from tests.support.sites import listing, prose

CREDIT = 20


def crawl(start, page_at, most=3000):
    """`page_at` gives a path's links, its text, whether it is a topic page, and the rows of any tables."""
    traps, queue, seen = Traps(CREDIT), deque([(f"http://a{start}", 0)]), set()
    while queue and len(seen) < most:
        url, source = queue.popleft()
        if url in seen or traps.cut(url, source) or inherent_trap(url, 2083):
            continue
        seen.add(url)
        links, text, is_topic, *tables = page_at(path_of(url))
        record = blank_record(url) | {"is_topic": is_topic, "text": text, "tables": [{"rows": rows} for rows in tables]}
        findings = Findings.unpack(Survey()(parse(listing(links, extra=text), url), record.copy)[1])
        source = traps.learn(url, source, is_topic, findings)
        queue += [(link, source) for link in findings.links]
    return len(seen)


def number(path):
    return int("".join(filter(str.isdigit, path)))


def month(path):
    year, month = map(int, path.partition("=")[2].split("-")[:2])
    days = [f"/events?on={year}-{month}-{day}" for day in range(1, 29)]
    following = f"/events?on={year + month // 12}-{month % 12 + 1}"
    return [following, *days], f"Nothing is planned in {calendar.month_name[month]} {year}.", True


def month_grid(path):
    year, month = map(int, path.split("/")[2:])
    rows = [[f"{month}/{year}"], *([str(day) for day in week] for week in calendar.monthcalendar(year, month))]
    return [f"/events/{year + month // 12}/{month % 12 + 1}"], str(rows), True, rows


def counted_views(path):
    rows = [["Price", "4.50"], ["Views", str(number(path))]]
    return [f"/item?visit={number(path) + 1}"], str(rows), True, rows


@pytest.mark.parametrize(
    ("start", "page_at"),
    [
        ("/events/2025/3", month_grid),
        ("/item?visit=1", counted_views),
        ("/events?on=2025-3", month),
        ("/shop/", lambda path: ([f"{name}/" for name in ("x", "y", "z", "up", "more")], f"This is {path}", False)),
        ("/q?k=", lambda path: ([f"{path}x", f"{path}y"], f"Results for {path.partition('=')[2]}", False)),
        ("/list?page=1", lambda path: ([f"/list?page={number(path) + 1}"], "No entries", False)),
    ],
)
def test_a_trap_ends(start, page_at):
    assert crawl(start, page_at) < 600


def test_a_list_is_followed_for_as_long_as_it_leads_to_articles():
    def page_at(path):
        if path.startswith("/story"):
            return [], prose(path)[0], True
        return [f"/story/{number(path)}", f"/browse?from={min(number(path) + 1, 1000)}"], "Stories", False

    assert crawl("/browse?from=1", page_at) == 2000


def test_a_diary_by_dates_is_no_calendar():
    def page_at(path):
        return [f"/diary/{min(int(path[7:11]) + 1, 2000)}/01/01"], prose(path)[0], True

    assert crawl("/diary/1701/01/01", page_at) == 300


def test_daily_price_tables_are_no_calendar_though_only_their_numbers_differ():
    def page_at(path):
        chance = random.Random(path)
        rows = [[name, f"{chance.uniform(1, 9):.2f}"] for name in ("leeks", "onions", "pears", "plums")]
        return [f"/prices/{min(int(path[8:12]) + 1, 2000)}-01-01.html"], str(rows), True, rows

    assert crawl("/prices/1701-01-01.html", page_at) == 300
