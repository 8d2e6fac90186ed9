"""The Excel exporter. Rows go to a temporary file as they come, so memory stays flat."""

import shutil
from datetime import date, datetime
from tempfile import TemporaryDirectory
from typing import IO, Any
from urllib.parse import quote

from mainblock.pipelines.export.dates import DATE_FIELDS
from mainblock.pipelines.export.errors import ExportError
from mainblock.pipelines.export.exporters import Exporter, to_json

# Excel's limits. It counts characters in UTF-16, where an emoji is two.
MAX_CELL = 32_767
MAX_ROWS = 1_048_576
MAX_LINKS = 65_530
_MAX_LINK = 2000
_FIRST_YEAR = 1900

_CUT_MARK = " […cut here: Excel's cell is full. The whole text has {:,} characters.]"
_LINK_FIELDS = ("url", "next_page", "linked_from")
_WIDTHS = {"url": 50, "title": 50, "text": 80, "markdown": 80, "fetched_at": 19}
_USUAL_WIDTH = 14
_STYLES = {
    "header": {"bold": True, "bottom": 1},
    "text": {"quote_prefix": True},  # Text stays text even when somebody edits the cell.
    "day": {"num_format": "yyyy-mm-dd"},
    "moment": {"num_format": "yyyy-mm-dd hh:mm:ss"},
}


class XlsxExporter(Exporter):
    def __init__(self, file: IO[bytes], **options: Any) -> None:
        super().__init__(file, **options)
        self._names: list[str] = []
        self._sources = {name: source for source, name in self.chosen_names.items()}
        self._sheet: Any = None
        self._row = self._links = 0

    def start_exporting(self) -> None:
        from xlsxwriter import Workbook

        if self.is_appending():
            raise ExportError("an Excel file cannot be appended to; use -O")
        self._scratch = TemporaryDirectory(prefix="mainblock-")
        options = {"constant_memory": True, "tmpdir": self._scratch.name, "remove_timezone": True, "use_zip64": True}
        self._book = Workbook(f"{self._scratch.name}/book.xlsx", options)
        self._styles = {name: self._book.add_format(style) for name, style in _STYLES.items()}

    def export_item(self, item: Any) -> None:
        fields = self.fields_of(item)
        if self._sheet is None or self._row + 1 == MAX_ROWS:
            self._add_sheet(list(fields))
        self._row += 1
        for column, name in enumerate(self._names):
            self._write(column, self._sources.get(name, name), fields.get(name))

    def finish_exporting(self) -> None:
        from xlsxwriter.exceptions import FileCreateError

        if self._sheet is None:
            self._add_sheet(list(self.row_type.__annotations__))
        try:
            with self._scratch:
                self._book.close()
                with open(self._book.filename, "rb") as book:
                    shutil.copyfileobj(book, self.file)
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError that it wraps

    def _add_sheet(self, names: list[str]) -> None:
        self._names = self._names or list(self._sources) or names
        self._sheet, self._row, self._links = self._book.add_worksheet(), 0, 0
        self._sheet.freeze_panes(1, 0)
        for column, name in enumerate(self._names):
            self._sheet.set_column(column, column, _WIDTHS.get(self._sources.get(name, name), _USUAL_WIDTH))
            self._sheet.write_string(0, column, name, self._styles["header"])

    def _write(self, column: int, field: str, value: Any) -> None:
        sheet, place = self._sheet, (self._row, column)
        if field in DATE_FIELDS and isinstance(value, str):
            value = DATE_FIELDS[field](value) or value
        if value in (None, "", []):
            return
        if isinstance(value, int | float):
            sheet.write(*place, value)
        elif isinstance(value, date) and value.year >= _FIRST_YEAR:
            sheet.write_datetime(*place, value, self._styles["moment" if isinstance(value, datetime) else "day"])
        elif field in _LINK_FIELDS and self._links < MAX_LINKS and _is_link(value):
            self._links += 1
            sheet.write_url(*place, value)
        else:
            sheet.write_string(*place, _fit(_as_text(value)), self._styles["text"])


def _is_link(value: Any) -> bool:
    """Only the web is linked. The length is that of the URL once Excel has escaped it."""
    return isinstance(value, str) and value.startswith(("http://", "https://")) and len(quote(value, "%/")) <= _MAX_LINK


def _as_text(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        text = "\n".join(value)
    else:
        text = to_json(value).decode() if isinstance(value, list | tuple | dict) else str(value)
    # XlsxWriter would take text of this shape for XML of its own making, and copy it unescaped.
    return f"{text} " if text.startswith("<r>") and text.endswith("</r>") else text


def _fit(text: str) -> str:
    if len(text) <= MAX_CELL // 2 or len(units := text.encode("utf-16-le")) <= 2 * MAX_CELL:
        return text
    mark = _CUT_MARK.format(len(text))
    return units[: 2 * (MAX_CELL - len(mark))].decode("utf-16-le", "ignore") + mark
