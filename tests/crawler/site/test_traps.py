"""Walks endless and merely long sites through the trap rules, with no network."""

import calendar
import random
from collections import deque
from datetime import date, timedelta

import pytest

from mainblock.crawler.site.findings import Findings
from mainblock.crawler.site.links import Survey
from mainblock.crawler.site.traps import Traps, inherent_trap
from mainblock.crawler.site.urls import path_of
from mainblock.models.page.document import parse
from mainblock.pipelines.record import blank_record
from tests.support.sites import article, listing, prose

CREDIT = 20


def crawl(start, page_at, most=3000, credit=CREDIT):
    """`page_at` gives a path's links, its text, whether it is a topic page, and the rows of any tables."""
    traps, queue, seen = Traps(credit), deque([(f"http://a{start}", 0)]), set()
    while queue and len(seen) < most:
        url, source = queue.popleft()
        if url in seen or traps.cut(url, source) or inherent_trap(url, 2083):
            continue
        seen.add(url)
        links, text, is_topic, *tables = page_at(path_of(url))
        record = blank_record(url) | {"is_topic": is_topic, "text": text, "tables": [{"rows": rows} for rows in tables]}
        findings = Findings.unpack(Survey()(parse(listing(links, extra=text), url))(record))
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


def counted_day(path):
    day, chance = date(2025, 1, 1) + timedelta(number(path)), random.Random(path)
    text = f"No events on {day:%d.%m.%Y}. Visitor {9000 + number(path)}, at 12:{day:%d}, in {chance.random():.3f} s"
    return [f"/calendar?day={number(path) + 1}"], text, False


def counted_rows(page):
    return f"Rows {page * 20} to {page * 20 + 19}: none"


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
        ("/calendar?day=1", counted_day),
        ("/rows?page=1", lambda path: ([f"/rows?page={number(path) + 1}"], counted_rows(number(path)), False)),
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


def test_bulletins_with_the_same_sentences_and_new_figures_are_no_trap():
    days = [f"/bulletin/{date(2023, 1, 1) + timedelta(day)}.html" for day in range(600)]

    def page_at(path):
        if "/page/" in path:
            page = number(path)
            return [*days[page * 30 - 30 : page * 30], f"/bulletin/page/{min(page + 1, 20)}"], "Bulletins", False
        level, rain = random.Random(path).sample(range(1, 400), 2)
        return [], f"On {path[10:20]} the river stood at {level} cm, after {rain} mm of rain.", True

    assert crawl("/bulletin/page/1", page_at) == 620


def test_products_that_differ_only_in_their_figures_are_no_trap():
    def page_at(path):
        n = number(path)
        if "page" in path:
            return [*(f"/shop?id={n * 20 - at}" for at in range(20)), f"/shop?page={min(n + 1, 50)}"], "Shop", False
        return [], f"Wool socks. Size {36 + n % 7}, price {5 + n / 100:.2f}, {n % 13} in stock.", False

    assert crawl("/shop?page=1", page_at) == 1050


def test_a_known_trap_gets_no_new_allowance_and_hides_no_new_page(user, serve):
    def day(_):
        return listing([f"/calendar?day={random.randrange(10**9)}" for _ in range(3)], extra="<p>No events.</p>")

    site = serve({"/": listing(["/calendar?day=1"])}, lambda request: day(request) if "?" in request.path else None)
    costs, rows = [], []
    for _ in range(3):
        site.requests.clear()
        assert "trap: " in user.crawl("-O", "pages.jsonl", url=site.url, TRAP_PAGES=40).log
        costs.append(sum(site.hits.values()))
        rows.append(len(user.rows()))
        site.pages["/calendar?day=1"] = article(0, ["/calendar?day=2"])
        site.pages["/calendar?day=2"] = article(1, ["/calendar?day=3"])
    assert max(costs[1:]) <= costs[0] and rows[2] - rows[1] < rows[0] / 4, (costs, rows)
    assert user.paths() == ["/calendar?day=1", "/calendar?day=2"]
