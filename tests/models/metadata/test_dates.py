from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mainblock.models.metadata.dates import date_in_path, find_dates, read_date
from mainblock.models.words import read_lists


def first_date(text, locale=""):
    return next((found.iso for found in find_dates(text, locale)), None)


@pytest.mark.parametrize(
    "text",
    [
        "2025-03-18T23:30:00-05:00",
        "发布时间：2025年3月18日 09:30",
        "２０２５年３月１８日",
        "二〇二五年三月十八日",
        "民國114年3月18日",
        "令和7年3月18日",
        "2025년 3월 18일",
        "Tuesday, March 18th, 2025",
        "18 Mar. 2025",
        "18. März 2025 um 10:00",
        "18 de marzo de 2025",
        "18 марта 2025 г.",
        "18 marca 2025",
        "18 Μαρτίου 2025",
        "١٨ مارس ٢٠٢٥",
        "18 มีนาคม 2568",
        "ngày 18 tháng 3 năm 2025",
        "2025. március 18.",
        "18.03.2025",
        "3/18/2025",
        "18/03/25",
    ],
)
def test_a_date_is_read_in_any_language(text):
    assert first_date(text) == "2025-03-18"


@pytest.mark.parametrize(
    "text",
    [
        "3 hours ago",
        "昨天 10:30",
        "March 18",
        "March 2025",
        "© 2019-2025",
        "version 3.1.12",
        "2025-02-30",
        "1970-01-01",
    ],
)
def test_what_names_no_day_is_no_date(text):
    assert first_date(text) is None


@pytest.mark.parametrize(
    ("locale", "expected"),
    [("en-us", "2024-01-02"), ("en-gb", "2024-02-01"), ("fr", "2024-02-01"), ("en", None), ("", None)],
)
def test_the_order_of_day_and_month_is_never_guessed(locale, expected):
    assert first_date("01/02/2024", locale) == expected


def test_the_language_settles_a_month_name_with_two_meanings():
    assert first_date("5 listopada 2024", "pl") == "2024-11-05"
    assert first_date("5. listopada 2024.", "hr") == "2024-10-05"


def test_each_language_lists_twelve_months():
    assert {len(line.split(",")) for line in read_lists("months").values()} == {12}


@pytest.mark.parametrize(
    "value", ["20250318", "20250318093000", "1742290200", "1742290200000", "Tue Mar 18 10:30:00 CST 2025"]
)
def test_values_for_machines_may_be_bare_digits(value):
    assert read_date(value) == "2025-03-18"


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/2025/03/18/pier/", "2025-03-18"),
        ("/news/2025-03/18/content_1.htm", "2025-03-18"),
        ("/tzgg/202503/t20250318_310.html", "2025-03-18"),
        ("/2025/03/pier.html", None),
        ("/item/2025031877.html", None),
        ("/search?from=/2025/03/18/", None),
    ],
)
def test_a_url_gives_a_date_only_with_its_day(path, expected):
    assert date_in_path(f"https://example.com{path}") == expected


@settings(derandomize=True, deadline=None)
@given(
    st.dates(date(1991, 1, 1), date(2059, 12, 31)),
    st.sampled_from(["%Y-%m-%d", "%Y年%m月%d日", "%B %d, %Y", "%d %b %Y", "%d.%m.%Y", "%Y/%m/%d %H:%M"]),
)
def test_a_written_date_is_read_back(day, form):
    assert first_date(f"Posted {day.strftime(form)} by Ann") == day.isoformat()
