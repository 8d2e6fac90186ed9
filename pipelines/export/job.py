"""One export, from the stores to a file or a folder."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object

from mainblock.pipelines.export.chunks import Chunk, cut_record
from mainblock.pipelines.export.crawls import StoredCrawls
from mainblock.pipelines.export.dedupe import drop_duplicates
from mainblock.pipelines.export.errors import ExportError
from mainblock.pipelines.export.exporters import Exporter
from mainblock.pipelines.export.filters import Filter
from mainblock.pipelines.export.folder import write_folder
from mainblock.pipelines.export.join import join_pages
from mainblock.pipelines.export.output import naming_errors, open_output
from mainblock.pipelines.export.tails import mend_tail
from mainblock.pipelines.record import Record


def select_records(
    stored: StoredCrawls,
    wanted: Filter,
    counts: Counter[str],
    *,
    join: bool = False,
    dedupe: bool = False,
    identify: Callable[[str], str | None] = str,
) -> Iterator[Record]:
    """Pages are joined first, since a second page often lacks the date that a filter asks for."""
    records = join_pages(stored.records, counts, identify) if join else (record for _, record in stored.records())
    admitted: Iterable[Record] = filter(wanted.admits, records)
    for record in drop_duplicates(admitted, counts) if dedupe else admitted:
        counts["records"] += 1
        yield record


def cut_records(records: Iterable[Record], size: int, counts: Counter[str]) -> Iterator[Chunk]:
    for record in records:
        chunks = cut_record(record, size)
        counts["chunks"] += len(chunks)
        counts["without text"] += not chunks
        yield from chunks


def write_records(
    records: Iterable[Any], output: str, append: bool, settings: BaseSettings, row_type: type = Record
) -> None:
    """`output` is as for a crawl, FILE or FILE:FORMAT, or else FOLDER/ for Markdown. `row_type` is a TypedDict."""
    exporters = {name: path for name, path in settings.getwithbase("FEED_EXPORTERS").items() if path}
    target, form = _split_output(output, [*map(str, exporters), "markdown"])
    if form == "markdown":
        if row_type is not Record:
            raise ExportError(f"{output}: a folder holds whole records only; name a file, such as rows.jsonl")
        write_folder(records, Path(target).expanduser())
        return
    fields = settings.getdictorlist("FEED_EXPORT_FIELDS") or None
    known = list(row_type.__annotations__)
    if unknown := [name for name in fields or () if name not in known]:
        raise ExportError(f"FEED_EXPORT_FIELDS: a {row_type.__name__.lower()} has no field {unknown[0]}")
    exporter_class = load_object(exporters[form])
    is_ours = isinstance(exporter_class, type) and issubclass(exporter_class, Exporter)
    if append and target != "-":
        with naming_errors(target):
            mend_tail(Path(target).expanduser(), form)
    with open_output(target, append) as file:
        if form == "json" and append and target != "-" and file.seekable() and file.tell():
            raise ExportError("a JSON file cannot be appended to; use -O")
        exporter = exporter_class(
            file,
            # With its columns named, a CSV file has a header even when it has no records.
            fields_to_export=fields or (known if form == "csv" else None),
            encoding=settings["FEED_EXPORT_ENCODING"],
            indent=settings.getint("FEED_EXPORT_INDENT"),
            **({"row_type": row_type} if is_ours else {}),
        )
        exporter.start_exporting()
        for record in records:
            exporter.export_item(record)
        exporter.finish_exporting()


def _split_output(output: str, formats: list[str]) -> tuple[str, str]:
    target, colon, named = output.rpartition(":")
    if not colon or named.lower() not in formats:
        is_folder = output.endswith(("/", "\\")) or Path(output).is_dir()
        target, named = output, "markdown" if is_folder else "jsonl" if output == "-" else Path(output).suffix[1:]
    if "://" in target:
        raise ExportError("export writes to a local file or folder, not to a URL")
    if named.lower() not in formats:
        raise ExportError(f"{output}: end the name in .jsonl, .csv, .xlsx, .xml or .parquet, or in / for Markdown")
    return target, named.lower()
