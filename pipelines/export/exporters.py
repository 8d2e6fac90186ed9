"""Scrapy feed exporters, for a crawl's -O file and for `scrapy export` alike."""

import codecs
import csv
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from io import StringIO
from typing import IO, Any

import orjson
from scrapy.exporters import BaseItemExporter
from scrapy.utils.serialize import ScrapyJSONEncoder

from mainblock.models.page.urls import escape_controls
from mainblock.pipelines.export.cells import quote_cell
from mainblock.pipelines.export.errors import ExportError
from mainblock.pipelines.record import FIELDS, Record

_NOT_XML = bytes(set(range(32)) - set(b"\t\n\r"))
_NOT_IN_TAG = re.compile(r"^(?=[\d.-])|[^\w.-]")
_URL_FIELDS = {"url", "next_page", "linked_from", "images", "attachments"}
_ENCODER = ScrapyJSONEncoder()


class Exporter(BaseItemExporter):
    def __init__(self, file: IO[bytes], row_type: type = Record, **options: Any) -> None:
        """`row_type` is the TypedDict that names the columns and their types."""
        super().__init__(dont_fail=True, **options)
        self.file, self.row_type = file, row_type
        self.codec = codecs.lookup(self.encoding or "utf-8").name.removesuffix("-sig")

    def fields_of(self, item: Any) -> dict[str, Any]:
        """The chosen fields, under their chosen names."""
        if type(item) is not dict:
            return dict(self.get_serialized_fields(item))
        # A plain dictionary has no serializers, and looking for them in each cell and post costs more than writing it.
        for name in item.keys() & _URL_FIELDS:
            if item[name] and (urls := _without_controls(item[name])) != item[name]:
                item = item | {name: urls}
        names = self.chosen_names
        return {names[name]: item[name] for name in names if name in item} if names else item

    @cached_property
    def chosen_names(self) -> Mapping[str, str]:
        """For each chosen field, its name in the output. Empty if all fields are wanted."""
        chosen = self.fields_to_export or ()
        return chosen if isinstance(chosen, Mapping) else dict(zip(chosen, chosen, strict=True))

    def is_appending(self) -> bool:
        with suppress(OSError, AttributeError):  # A pipe cannot tell.
            return self.file.tell() > 0
        return False


class JsonLinesExporter(Exporter):
    def export_item(self, item: Any) -> None:
        line = to_json(self.fields_of(item))
        if self.codec != "utf-8":
            line = _ENCODER.encode(orjson.loads(line)).encode()  # ASCII, which is right in every such encoding
        self.file.write(line + b"\n")


class CsvExporter(Exporter):
    """CSV for Excel: with a byte-order mark, lists and objects as JSON, and no cell that runs as a formula."""

    def __init__(self, file: IO[bytes], include_headers_line: bool = True, **options: Any) -> None:
        super().__init__(file, **options)
        self._dialect = csv.writer(StringIO(), **self._kwargs).dialect
        self._encoder = codecs.getincrementalencoder("utf-8-sig" if self.codec == "utf-8" else self.codec)("replace")
        self._has_header = include_headers_line
        self._names: list[str] = []

    def start_exporting(self) -> None:
        names = list(self.chosen_names.values())
        if self.is_appending():
            self._encoder.setstate(0)  # no second byte-order mark
            names = (self._has_header and self._read_header()) or names
            self._has_header = False
        self._set_columns(names)

    def export_item(self, item: Any) -> None:
        fields = self.fields_of(item)
        if not self._names:
            self._set_columns(list(fields))
        self._write_row(map(fields.get, self._names))

    def _read_header(self) -> list[str]:
        """The file keeps its columns, though records have gained fields since it was begun."""
        encoding = "utf-8-sig" if self.codec == "utf-8" else self.codec
        with suppress(OSError, AttributeError, csv.Error):  # not a file that can be read back
            if isinstance(path := self.file.name, str):
                with open(path, encoding=encoding, errors="replace", newline="") as file:
                    header = next(csv.reader(file, self._dialect), [])
                    return header if set(header) & set(self.chosen_names.values() or FIELDS) else []
        return []

    def _set_columns(self, names: list[str]) -> None:
        self._names = names
        if names and self._has_header:
            self._write_row(names)

    def _write_row(self, values: Iterable[Any]) -> None:
        # csv.writer looks at each character twice, which on whole articles halves the rate of an export.
        delimiter = self._dialect.delimiter
        row = delimiter.join([_to_cell(value, delimiter) for value in values])
        self.file.write(self._encoder.encode(row + self._dialect.lineterminator))


class XmlExporter(Exporter):
    """Scrapy's layout, but well-formed whatever the text holds, and with an empty element for null."""

    def __init__(
        self, file: IO[bytes], root_element: str = "items", item_element: str = "item", **options: Any
    ) -> None:
        super().__init__(file, **options)
        self._root, self._item = root_element, item_element

    def start_exporting(self) -> None:
        if self.is_appending():
            raise ExportError("an XML file cannot be appended to; use -O")
        self.file.write(f'<?xml version="1.0" encoding="utf-8"?>\n<{self._root}>\n'.encode())

    def export_item(self, item: Any) -> None:
        fields = {_NOT_IN_TAG.sub("_", name): value for name, value in self.fields_of(item).items()}
        element = _to_xml(self._item, fields).replace("\ufffe", "").replace("\uffff", "")
        self.file.write(element.encode(errors="replace").translate(None, _NOT_XML) + b"\n")

    def finish_exporting(self) -> None:
        self.file.write(f"</{self._root}>\n".encode())


def _without_controls(urls: Any) -> Any:
    """An archive can hold any URL, and ESC in one would drive the terminal that shows it."""
    if isinstance(urls, list):
        return list(map(_without_controls, urls))
    return escape_controls(urls) if isinstance(urls, str) else urls


def to_json(value: Any) -> bytes:
    try:
        return orjson.dumps(value, option=orjson.OPT_PASSTHROUGH_DATETIME)
    except TypeError:  # something in a user's own item that only Scrapy's encoder knows
        return _ENCODER.encode(value).encode()


def _to_cell(value: Any, delimiter: str) -> str:
    if value is None:
        return ""
    if isinstance(value, int | float):
        return str(value)
    text = to_json(value).decode() if isinstance(value, list | tuple | dict) else str(value)
    return quote_cell(text, delimiter)


def _to_xml(tag: str, value: Any) -> str:
    if isinstance(value, dict):
        content = "".join([_to_xml(name, inner) for name, inner in value.items()])
    elif isinstance(value, list | tuple):
        content = "".join([_to_xml("value", inner) for inner in value])
    elif value is None:
        return f"<{tag}/>"
    elif isinstance(value, bool):
        content = "true" if value else "false"
    else:
        content = str(value).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("\r", "&#13;")
    return f"<{tag}>{content}</{tag}>"
