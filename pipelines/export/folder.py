"""A folder of Markdown files, one for each record, with YAML front matter."""

import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, count
from pathlib import Path

import orjson

from mainblock.pipelines.record import Record
from mainblock.pipelines.render.markdown import render_markdown
from mainblock.pipelines.render.outline import PLAIN, Paragraph, Part, Run

MANIFEST = ".mainblock-export"

_FRONT_MATTER = ("url", "title", "author", "published", "language", "kind", "fetched_at", "topic_score")
_NOT_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_OUR_FILE = re.compile(r"\w[\w.-]*/[\w-]+\.md")
_WINDOWS_DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)")


def write_folder(records: Iterable[Record], folder: Path) -> None:
    """Replace the files of the last export to this folder, which its manifest lists. No other file is touched."""
    folder.mkdir(parents=True, exist_ok=True)
    _remove_last_export(folder)
    with (folder / MANIFEST).open("w", encoding="utf-8", buffering=1) as manifest:
        for record in records:
            print(_create(folder, record), file=manifest)


def _remove_last_export(folder: Path) -> None:
    with suppress(FileNotFoundError), (folder / MANIFEST).open(encoding="utf-8", errors="replace") as manifest:
        for name in filter(_OUR_FILE.fullmatch, map(str.strip, manifest)):
            (folder / name).unlink(missing_ok=True)
            with suppress(OSError):
                (folder / name).parent.rmdir()


def _create(folder: Path, record: Record) -> str:
    stem = _name_of(record)
    (folder / stem).parent.mkdir(exist_ok=True)
    # The same URL comes again from another capture or crawl.
    dated = f"{stem}-{re.sub('[^0-9]', '', record['fetched_at'] or '0')[:14]}"
    names = chain([f"{stem}.md", f"{dated}.md"], (f"{dated}-{number}.md" for number in count(2)))
    name = next(name for name in names if not (folder / name).exists())
    with (folder / name).open("xb") as file:
        file.write(_render(record).encode())
    return name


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
    return f"---\n{front_matter}\n---\n\n{record['markdown'] or _as_markdown(record['text'] or '')}\n"


def _as_markdown(text: str) -> str:
    """For a crawl that was run without the markdown format."""
    lines = filter(None, map(str.strip, text.splitlines()))
    return render_markdown([Part(Paragraph([Run(line, PLAIN)], 0), (), line) for line in lines])
