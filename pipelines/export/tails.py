"""JSON Lines and CSV files that are appended to: what they hold, and the end that a kill or a full disk has cut."""

import codecs
import csv
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, Any

import orjson

LINE_FORMATS = ("jsonlines", "jsonl", "jl", "csv")

_CHUNK_BYTES = 2**20
_LONGEST_CELL = 2**31 - 1


def mend_tail(path: Path, form: str, delimiter: str = ",") -> None:
    """Remove a last line or row that was cut, so that the next is not glued to it. A whole one gets its line end."""
    if form not in LINE_FORMATS or not path.is_file() or not path.stat().st_size:
        return
    with path.open("r+b") as file:
        if file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
            return
        file.truncate(size := _whole_rows(file, delimiter) if form == "csv" else _whole_lines(file))
        file.seek(max(0, size - 1))
        if (last := file.read(1)) not in (b"", b"\n"):
            file.write(b"\r\n" if form == "csv" and last != b"\r" else b"\n")


def read_rows(path: Path, form: str, delimiter: str = ",") -> Iterator[dict[str, Any]]:
    if not path.is_file():
        return
    csv.field_size_limit(_LONGEST_CELL)
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        if form == "csv":
            yield from csv.DictReader(file, delimiter=delimiter)
            return
        for line in file:
            with suppress(orjson.JSONDecodeError):
                if isinstance(row := orjson.loads(line), dict):
                    yield row


def _whole_lines(file: IO[bytes]) -> int:
    """How many bytes to keep. A last line that is no start of a JSON object is somebody else's, and stays."""
    size = start = file.seek(0, 2)
    tail = b""
    while start and b"\n" not in tail:
        start = file.seek(max(0, start - _CHUNK_BYTES))
        tail = file.read()
    line = tail.rpartition(b"\n")[2]
    try:
        orjson.loads(line)
    except orjson.JSONDecodeError:
        return size - len(line) if line.startswith(b"{") else size
    return size


def _whole_rows(file: IO[bytes], delimiter: str) -> int:
    """How many bytes to keep. A cell may hold line ends, so only reading from the start tells where a row ends."""
    file.seek(0)
    quotes = sum(chunk.count(b'"') for chunk in iter(partial(file.read, _CHUNK_BYTES), b""))
    size = file.seek(-1, 2) + 1
    has_line_end = file.read(1) == b"\n"
    if has_line_end and quotes % 2 == 0:
        return size
    file.seek(0)
    csv.field_size_limit(_LONGEST_CELL)
    rows = csv.reader((line.decode("utf-8-sig", "replace") for line in file), delimiter=delimiter, strict=True)
    header: list[str] = []
    start = end = 0
    try:
        for row in rows:
            header, start, end = header or row, end, file.tell()
    except csv.Error as error:
        return end if "end of data" in str(error) else size
    file.seek(0)
    is_our_header = not start and codecs.BOM_UTF8.startswith(file.read(len(codecs.BOM_UTF8)))
    return start if not has_line_end and (len(row) < len(header) or is_our_header) else size
