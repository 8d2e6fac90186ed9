"""A folder of Markdown files, one for each record, with YAML front matter."""

import hashlib
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path

import orjson

from mainblock.pipelines.export.markdown import markdown_of
from mainblock.pipelines.export.output import naming_errors
from mainblock.pipelines.export.scratch import scratch_database
from mainblock.pipelines.record import Record

MANIFEST = ".mainblock-export"

_DRAFT = f"{MANIFEST}.part"
_FRONT_MATTER = (
    *("url", "title", "author", "published", "language", "kind", "fetched_at", "topic_score"),
    *("id", "breadcrumbs", "attachments", "attachment_names", "linked_from", "robots"),
)
_NOT_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_OUR_FILE = re.compile(r"\w[\w.-]*/[\w-]+\.md")
_WINDOWS_DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)")


def write_folder(records: Iterable[Record], folder: Path) -> None:
    """Replace the files of the last export to this folder, which its manifest lists. No other file is touched.

    All is written to a draft first, so an export that fails leaves the folder as it was.
    """
    is_new, draft = not folder.exists(), folder / _DRAFT
    fresh, aside = draft / "new", draft / "old"
    with naming_errors(str(folder)):
        if aside.exists():  # An export was killed while it swapped, and the manifest does not list its files.
            _move(fresh / MANIFEST, folder, aside)
        shutil.rmtree(draft, ignore_errors=True)
        try:
            _write_draft(records, fresh, folder)
            _swap(folder, fresh, aside)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
            if is_new:
                _remove_if_empty(folder)


def _write_draft(records: Iterable[Record], fresh: Path, folder: Path) -> None:
    fresh.mkdir(parents=True)
    with (
        scratch_database("CREATE TABLE ours (name TEXT PRIMARY KEY)") as last,
        (fresh / MANIFEST).open("w", encoding="utf-8") as manifest,
    ):

        def is_free(name: str) -> bool:
            is_ours = last.execute("SELECT 1 FROM ours WHERE name = ?", [name]).fetchone()
            return not (fresh / name).exists() and bool(is_ours or not (folder / name).exists())

        last.executemany("INSERT OR IGNORE INTO ours VALUES (?)", zip(_listed(folder / MANIFEST)))
        for record in records:
            name = next(filter(is_free, _names_for(record)))
            (fresh / name).parent.mkdir(exist_ok=True)
            (fresh / name).write_bytes(_render(record).encode())
            print(name, file=manifest)


def _swap(folder: Path, fresh: Path, aside: Path) -> None:
    """Even a move can meet a full disk, so the old files are only set aside until all the new ones are in."""
    aside.mkdir()
    with ExitStack() as undo:
        undo.callback(_move, folder / MANIFEST, aside, folder)
        _move(folder / MANIFEST, folder, aside)
        undo.callback(_move, fresh / MANIFEST, folder, fresh)
        _move(fresh / MANIFEST, fresh, folder)
        (fresh / MANIFEST).replace(folder / MANIFEST)
        undo.pop_all()


def _move(manifest: Path, source: Path, target: Path) -> None:
    for name in _listed(manifest):
        if (source / name).is_file():
            (target / name).parent.mkdir(exist_ok=True)
            (source / name).replace(target / name)
        _remove_if_empty((source / name).parent)


def _listed(manifest: Path) -> Iterator[str]:
    with suppress(FileNotFoundError), manifest.open(encoding="utf-8", errors="replace") as lines:
        yield from filter(_OUR_FILE.fullmatch, map(str.strip, lines))


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _names_for(record: Record) -> Iterator[str]:
    """The same URL may come again, from another capture or crawl."""
    stem = _name_of(record)
    yield f"{stem}.md"
    dated = f"{stem}-{re.sub('[^0-9]', '', record['fetched_at'] or '0')[:14]}"
    yield f"{dated}.md"
    yield from (f"{dated}-{number}.md" for number in count(2))


def _name_of(record: Record) -> str:
    """HOST/TITLE-HASH, of letters, digits and hyphens only, and short enough for every file system."""
    url = record["url"] or ""
    authority = re.split("[/?#]", url.partition("://")[2])[0].rpartition("@")[2]
    host = re.sub(r"[^a-z0-9.]+", "-", authority.lower())[:80].strip(".-") or "unknown"
    title = re.sub(r"[\W_]+", "-", (record["title"] or "").lower())[:50].strip("-") or "page"
    digest = hashlib.blake2b(url.encode(), digest_size=5).hexdigest()
    return f"{'_' if _WINDOWS_DEVICE.match(host) else ''}{host}/{title}-{digest}"


def _render(record: Record) -> str:
    # A JSON value is a YAML value too, once the few characters that YAML refuses are escaped.
    lines = "\n".join(f"{name}: {orjson.dumps(record.get(name)).decode()}" for name in _FRONT_MATTER)
    front_matter = _NOT_IN_YAML.sub(lambda match: f"\\u{ord(match[0]):04x}", lines)
    return f"---\n{front_matter}\n---\n\n{markdown_of(record)}\n"
