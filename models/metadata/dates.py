"""Read a calendar date from a short text in any language. Relative, yearless and ambiguous dates give None."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime
from functools import cache
from typing import NamedTuple

from mainblock.models.words import read_lists

_WORD = r"[^\s\d.,،/:;|()\[\]·•–—-]"
_MONTH = rf"(?P<name>{_WORD}{{2,12}}(?: (?:الأول|الثاني))?|(?:[ก-๙]{{1,2}}\.){{2}})"
_DAY = r"(?<!\d)(?P<day>\d{1,2})(?:st|nd|rd|th|er|º|°)?"
# Years are found first, and the rest is matched around them, so text without one costs a single scan.
_YEAR = re.compile(r"\d{4}")
_AFTER_YEAR = (
    re.compile(r"\s?[-/.年년]\s?(?P<month>\d{1,2})\s?[-/.月월]\s?(?P<day>\d{1,2})(?:(?!\d)|(?=\d\d:\d\d))"),
    re.compile(rf"(?:\.? m\.|[.,])?[ /-]{_MONTH}\.?[ /-]{_DAY}(?![\d:])"),
)
_BEFORE_YEAR = (
    re.compile(rf"{_DAY}[.,]?[\s/-]*(?:de |of |d['’])?{_MONTH}\.?[,،]?[\s/-]*(?:del? |พ\.ศ\. ?)?$", re.I),
    re.compile(rf"{_MONTH}\.?[\s/-]*{_DAY}(?:\s?[,.]\s*|[\s/-]+)$", re.I),
    re.compile(rf"{_DAY} ?(?P<mark>[-/.]|tháng) ?(?P<month>\d{{1,2}}) ?(?:[-/.,]|năm) ?$", re.I),
)
_SHORT_YEAR = re.compile(r"(?<![\d./-])(?P<day>\d\d?)(?P<mark>[./-])(?P<month>\d\d?)(?P=mark)(\d\d)(?![\d/-]|\.\d)")
_MARK_BETWEEN_DIGITS = re.compile(r"[./-]\d\d?[./-]\d")  # far quicker to search for than _SHORT_YEAR
_HAN_NUMBER = r"[\d〇○零ＯO元一二三四五六七八九十]"
_HAN_DATE = re.compile(
    rf"(民[國国]|令和|平成)? ?({_HAN_NUMBER}{{1,4}}) ?年 ?({_HAN_NUMBER}{{1,2}}) ?月 ?({_HAN_NUMBER}{{1,3}}) ?日"
)
_HAN_DIGITS = str.maketrans("〇○零ＯO元一二三四五六七八九", "000001123456789")
_ERAS = {"民國": 1911, "民国": 1911, "令和": 2018, "平成": 1988}
_BUDDHIST_ERA, _BUDDHIST_YEARS = 543, range(2531, 2640)
_YEARS = range(1901, 2100)
_LAST_SHORT_YEAR = 60  # 61 is 1961
_MONTHS = 12
_DATE_LETTERS = 26  # before the year
_MOST_VALUE_LETTERS = 100
_EITHER_ORDER = ("", "en", "en-ca")  # the locales in which 01/02 may start with the day or the month
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_WEEKDAY = re.compile(rf"\b({'|'.join(_WEEKDAYS)})[a-z]*[.,]? $")
_WEEKDAY_LETTERS = len("Wednesday, ")
_CLOCK_BEFORE_YEAR = re.compile(r" \d\d:\d\d:\d\d(?: [A-Z]{3,4}| [+-]\d{4})?(?= \d{4}$)")
_URL_DATE = re.compile(r"[/_t-]((?:19|20)\d\d)(?:[/_-](\d\d?)[/_-](\d\d?)|[/-]?(\d\d)/?(\d\d))(?=[/_.-]|$)")
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:T?\d{4}(?:\d\d)?(?!\d)|$)")
_TIMESTAMP = re.compile(r"(1\d{9})(?:\d{3})?")


class FoundDate(NamedTuple):
    iso: str
    start: int
    end: int


def find_dates(text: str, locale: str = "") -> Iterator[FoundDate]:
    """The dates in a text. `locale`, such as en-GB, settles whether 01/02/2024 starts with the day."""
    found = False
    for year in _YEAR.finditer(text):
        if around := _around_year(text, year, locale):
            found = True
            yield around
    if not found:
        yield from _without_full_year(text, locale)


def read_date(value: str, locale: str = "") -> str | None:
    """The date in a value written for machines, such as a meta tag's, where bare digits are a date too."""
    value = value.strip()[:_MOST_VALUE_LETTERS]
    if compact := _COMPACT.match(value):
        return _iso(*map(int, compact.groups()))
    if timestamp := _TIMESTAMP.fullmatch(value):
        return datetime.fromtimestamp(int(timestamp[1]), UTC).date().isoformat()
    # The year comes last in the output of ctime: Tue Mar 18 10:30:00 CST 2025.
    value = _CLOCK_BEFORE_YEAR.sub("", value)
    return next((found.iso for found in find_dates(value, locale)), None)


def date_in_path(url: str) -> str | None:
    """The date in a URL's path: /2025/03/18/, /2025-03/18/, /2025/0318/ or /t20250318_1.html."""
    match = _URL_DATE.search(url.partition("?")[0])
    return _iso(*(int(part) for part in match.groups() if part)) if match else None


def _around_year(text: str, match: re.Match[str], locale: str) -> FoundDate | None:
    year, (start, end) = int(match[0]), match.span()
    if year in _BUDDHIST_YEARS:
        year -= _BUDDHIST_ERA
    if year not in _YEARS:
        return None
    if (after := _AFTER_YEAR[0].match(text, end)) and (iso := _from_parts(year, after, locale)):
        return FoundDate(iso, start, after.end())
    for pattern in _BEFORE_YEAR:
        before = pattern.search(text, max(0, start - _DATE_LETTERS), start)
        if before and (iso := _from_parts(year, before, locale)):
            return FoundDate(iso, before.start(), end)
    if (after := _AFTER_YEAR[1].match(text, end)) and (iso := _from_parts(year, after, locale)):
        return FoundDate(iso, start, after.end())
    return None


def _without_full_year(text: str, locale: str) -> Iterator[FoundDate]:
    if "年" in text:
        for match in _HAN_DATE.finditer(text):
            year, month, day = map(_han_number, match.groups()[1:])
            if iso := _iso(year + _ERAS.get(match[1], 0), month, day):
                yield FoundDate(iso, *match.span())
    # In these languages, 25-03-18 may start with the year or with the day.
    elif _MARK_BETWEEN_DIGITS.search(text) and not locale.startswith(("zh", "ja", "ko")):
        for match in _SHORT_YEAR.finditer(text):
            is_version = match["mark"] == "." and len(match[0]) < len("dd.mm.yy")
            century = 1900 if int(match[4]) > _LAST_SHORT_YEAR else 2000
            if not is_version and (iso := _from_parts(century + int(match[4]), match, locale)):
                yield FoundDate(iso, *match.span())


def _from_parts(year: int, match: re.Match[str], locale: str) -> str | None:
    parts = match.groupdict()
    day = int(parts["day"])
    if "name" in parts:
        return _iso(year, _month_number(parts["name"], locale), day)
    month = int(parts["month"])
    if "mark" not in parts:
        return _iso(year, month, day)
    if month > _MONTHS:
        return _iso(year, day, month)
    if day > _MONTHS or day == month or parts["mark"] == ".":
        return _iso(year, month, day)
    if locale.lower() == "en-us":
        return _iso(year, day, month)
    if locale.lower() in _EITHER_ORDER:
        return _by_weekday(match, [_iso(year, month, day), _iso(year, day, month)])
    return _iso(year, month, day)


def _by_weekday(match: re.Match[str], readings: list[str | None]) -> str | None:
    """The one reading that falls on the weekday named before it, as in "Wed, 07/08/2013"."""
    named = _WEEKDAY.search(match.string, max(0, match.start() - _WEEKDAY_LETTERS), match.start())
    if not named:
        return None
    fitting = [iso for iso in readings if iso and _WEEKDAYS[date.fromisoformat(iso).weekday()] == named[1]]
    return fitting[0] if len(fitting) == 1 else None


def _month_number(name: str, locale: str) -> int:
    """0 for any other word. The language matters only where two disagree: listopad is October in Croatian."""
    numbers = _months().get(name.lower().replace(".", "").replace("\u0307", "").replace(" ", "_"), {})
    return numbers.get(locale.partition("-")[0]) or next(iter(numbers.values()), 0)


@cache
def _months() -> dict[str, dict[str, int]]:
    months: dict[str, dict[str, int]] = {}
    for language, line in read_lists("months").items():
        for number, names in enumerate(line.split(","), 1):
            for name in names.split():
                months.setdefault(name, {})[language] = number
    return months


def _han_number(text: str) -> int:
    tens, ten, units = text.translate(_HAN_DIGITS).replace("十", "_", 1).replace("十", "").partition("_")
    return int(tens or 1) * 10 + int(units or 0) if ten else int(tens)


def _iso(year: int, month: int, day: int) -> str | None:
    try:
        iso = date(year, month, day).isoformat()
    except ValueError:
        return None
    # The start of Unix time is what software prints for a date that it lacks.
    return iso if year in _YEARS and iso not in ("1970-01-01", "1969-12-31") else None
