"""The date that a list shows for a row: whole, split over boxes, or short, with its year elsewhere on the page."""

import re
from bisect import bisect_left
from datetime import date

import numpy as np

from mainblock.models.metadata.dates import find_dates, read_date
from mainblock.models.page.characters import Character, squeeze
from mainblock.models.page.tree import TAG_CODES
from mainblock.models.page.walk import Page

_NEAR_BLOCKS = 8  # at each end of a long row
_LONGEST_LINE = 200  # characters; a date in a longer line is something that the text speaks of
_LONGEST_HEADER = 40
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_MONTH, _DAY = r"(?P<month>\d\d?)", r"(?P<day>\d\d?)"
# A calendar's leaf has its parts in boxes of their own, which are parted by tabs here.
_SPLIT = [
    re.compile(rf"(?<![^\t]){pattern}(?![^\t])")
    for pattern in (
        rf"{_DAY}日?\t{_YEAR} ?[-/.年] ?{_MONTH}月?",
        rf"{_YEAR} ?[-/.年] ?{_MONTH}月?\t{_DAY}日?",
        rf"{_MONTH}[-/.月]\t?{_DAY}日?\t{_YEAR}年?",
        rf"{_YEAR}年?\t{_MONTH}[-/.月]\t?{_DAY}日?",
        rf"{_DAY}\t{_MONTH}月\t{_YEAR}年?",
    )
]
_DATE_FIGURES = re.compile(r"[\[(]?(?:\d{2,4}[-/.年])?\d{1,4}[-/月]\d\d?日?[\d:\s\])]*")
_SPLIT_START = re.compile(r"\t(?<=[\d年月日]\t)\d")
_SHORT_YEAR_FIRST = re.compile(r"(?<![\d/.-])(?P<year>\d\d)[-/.](?P<month>\d\d)[-/.](?P<day>\d\d)(?![\d/.-])")
_YEARLESS = re.compile(rf"(?<![^\s\[(（【]){_MONTH}[-/月]{_DAY}(?![^\s\])）】日])")
_DAY_AND_NAME = re.compile(r"[^\W\d]{3,9}\.? \d\d?(?:st|nd|rd|th)?|\d\d?\.? [^\W\d]{3,9}")
_YEAR_HEADER = re.compile(rf"(?:[^\W\d]{{3,9}},? )?{_YEAR} ?年?(?:[-/.]? ?\d\d? ?月?)?")
_YEAR_IN_URL = re.compile(rf"[/_t]{_YEAR}(?:[01]\d(?:[0-3]\d)?)?[/_-]")
_YEAR_FIRST_LANGUAGES = ("zh", "ja", "ko")


def is_date(text: str) -> bool:
    """Whether a text is little more than a date, or a part of one."""
    if len(text := text.strip()) > _LONGEST_HEADER:
        return False
    return bool(_DATE_FIGURES.fullmatch(text)) or _read_lone_date(text, "") is not None


def _read_lone_date(text: str, locale: str) -> str | None:
    found = next(find_dates(text, locale), None)
    return found.iso if found and 2 * (found.end - found.start) > len(text) else None


class RowDates:
    """Reads the rows of one list in order, and remembers the years and days that head groups of them."""

    def __init__(self, page: Page) -> None:
        self._page = page
        is_cjk = 10 * page.characters[:, Character.HAN].sum() > page.characters.sum()
        self._locale = "zh" if is_cjk else page.document.root.get("lang", "").lower()
        self._times = np.flatnonzero(page.tree.tags == TAG_CODES["time"])
        self._time_blocks = page.last_piece.searchsorted(page.tree.opens[self._times]).tolist()
        self._year = ""
        self._day: str | None = None

    def pass_over(self, blocks: range) -> None:
        """Take in what stands between two rows."""
        for text in self._page.texts[blocks.start : blocks.stop]:
            if len(text) <= _LONGEST_HEADER:
                if header := _YEAR_HEADER.fullmatch(text):
                    self._year = header["year"]
                self._day = _read_lone_date(text, self._locale)

    def read(self, row: range, title: str, url: str) -> str | None:
        stated, parts = self._read_stated(row), self._read_parts(row, title)
        in_url = _YEAR_IN_URL.search(url)
        year = self._year or (stated or "")[:4] or (in_url["year"] if in_url else "")
        shown = self._read_whole(parts) or (self._read_yearless(parts, year) if year else None)
        # A <time> is often in UTC, and so a day off the date that the list shows.
        if stated and shown and abs(date.fromisoformat(stated) - date.fromisoformat(shown)).days > 1:
            return stated
        return shown or stated or self._day

    def _read_stated(self, row: range) -> str | None:
        place = bisect_left(self._time_blocks, row.start)
        if place == len(self._times) or self._time_blocks[place] >= row.stop:
            return None
        return read_date(self._page.tree.elements[self._times[place]].get(b"datetime", ""), self._locale)

    def _read_parts(self, row: range, title: str) -> list[str]:
        """The short texts of a row, piece by piece, without its title."""
        page, parts = self._page, []
        for block in row if len(row) <= 2 * _NEAR_BLOCKS else [*row[:_NEAR_BLOCKS], *row[-_NEAR_BLOCKS:]]:
            text = page.texts[block].replace(title, "", 1)
            is_sentence = text.endswith((".", "。", "…")) and len(text) > _LONGEST_HEADER
            if 0 < len(text) <= _LONGEST_LINE and not is_sentence and not page.preformatted[block]:
                pieces = map(squeeze, page.pieces[page.first_piece[block] : page.last_piece[block] + 1])
                parts += [piece for piece in pieces if piece and piece != title]
        return parts

    def _read_whole(self, parts: list[str]) -> str | None:
        line = "\t".join(parts)
        if _SPLIT_START.search(line):
            for pattern in _SPLIT:
                if found := _to_iso(pattern.search(line)):
                    return found
        if whole := next(find_dates(" ".join(parts), self._locale), None):
            return whole.iso
        short = _SHORT_YEAR_FIRST.search(line) if self._locale.startswith(_YEAR_FIRST_LANGUAGES) else None
        return short and _to_iso(short, f"20{short['year']}")

    def _read_yearless(self, parts: list[str], year: str) -> str | None:
        for part in parts:
            if _DAY_AND_NAME.fullmatch(part) and (found := read_date(f"{part} {year}", self._locale)):
                return found
            if found := _to_iso(_YEARLESS.search(part), year):
                return found
        return None


def _to_iso(match: re.Match[str] | None, year: str = "") -> str | None:
    try:
        return match and date(int(year or match["year"]), int(match["month"]), int(match["day"])).isoformat()
    except ValueError:
        return None
