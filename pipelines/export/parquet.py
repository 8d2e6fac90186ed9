"""The Parquet exporter. pyarrow is an optional extra, and is imported only when a Parquet file is written."""

from typing import IO, Any, get_args, get_origin, get_type_hints, is_typeddict

from mainblock.pipelines.export.dates import DATE_FIELDS
from mainblock.pipelines.export.errors import ExportError
from mainblock.pipelines.export.exporters import Exporter

_GROUP_CHARACTERS = 2_000_000
_ROW_CHARACTERS = 500  # what a row costs besides its texts
_DATED_LISTS = ("posts", "entries")
# Statistics and dictionaries of whole articles help no query, and cost most of the time.
_SHORT_COLUMNS = ["is_topic", "stage", "kind", "language", "published", "fetched_at"]


class ParquetExporter(Exporter):
    """The columns have the record's own types, so that files from different crawls can be read as one table."""

    def __init__(self, file: IO[bytes], **options: Any) -> None:
        super().__init__(file, **options)
        try:
            import pyarrow.parquet
        except ImportError:
            raise ExportError("Parquet needs pyarrow: pip install 'pyarrow>=15', or the extra [parquet]") from None
        self._arrow = pyarrow
        self._hints = get_type_hints(self.row_type)
        self._writer: Any = None
        self._rows: list[dict[str, Any]] = []
        self._size = 0

    def start_exporting(self) -> None:
        if self.is_appending():
            raise ExportError("a Parquet file cannot be appended to; use -O")

    def export_item(self, item: Any) -> None:
        if isinstance(item, dict) and "topic_score" in item:
            item = _with_dates(item) | {name: list(map(_with_dates, item.get(name) or ())) for name in _DATED_LISTS}
        elif self._writer is None:  # not a record, so its `published` may be any text
            self._hints = {name: hint for name, hint in self._hints.items() if name not in DATE_FIELDS}
        self._rows.append(fields := self.fields_of(item))
        self._size += _ROW_CHARACTERS + sum(len(value) for value in fields.values() if isinstance(value, str))
        if self._size > _GROUP_CHARACTERS:
            self._write_group()

    def finish_exporting(self) -> None:
        self._write_group()
        self._writer.close()

    def _write_group(self) -> None:
        if self._writer is None:
            self._writer = self._arrow.parquet.ParquetWriter(
                self.file, self._make_schema(), use_dictionary=_SHORT_COLUMNS, write_statistics=_SHORT_COLUMNS
            )
        if self._rows:
            self._writer.write_table(self._arrow.Table.from_pylist(self._rows, self._writer.schema))
        self._rows, self._size = [], 0

    def _make_schema(self) -> Any:
        names = self.chosen_names or {name: name for name in (self._rows[0] if self._rows else self._hints)}
        return self._arrow.schema(
            (name, self._type_of(self._hints[field], field) if field in self._hints else self._infer_type(name))
            for field, name in names.items()
        )

    def _infer_type(self, name: str) -> Any:
        inferred = self._arrow.array([row.get(name) for row in self._rows]).type
        return self._arrow.string() if inferred == self._arrow.null() else inferred

    def _type_of(self, hint: Any, field: str = "") -> Any:
        arrow = self._arrow
        if field in DATE_FIELDS:
            return arrow.date32() if field == "published" else arrow.timestamp("us", "UTC")
        if is_typeddict(hint):
            return arrow.struct((name, self._type_of(inner, name)) for name, inner in get_type_hints(hint).items())
        if type(None) in get_args(hint):
            return self._type_of(get_args(hint)[0])
        if get_origin(hint) is list:
            return arrow.list_(self._type_of(get_args(hint)[0]))
        return {str: arrow.string(), int: arrow.int64(), float: arrow.float64(), bool: arrow.bool_()}[hint]


def _with_dates(fields: dict[str, Any]) -> dict[str, Any]:
    return fields | {name: read(fields[name]) for name, read in DATE_FIELDS.items() if fields.get(name)}
