"""Reads labelled sets for `train` and `evaluate`: folders of archives with a labels.jsonl."""

import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from mainblock.crawler.archive import ArchiveError, Capture, decode_body, find_archives, read_archive
from mainblock.models.errors import ModelError, PageError
from mainblock.models.training.labels import Label, LabelledPage, read_labels

LABELS = "labels.jsonl"


def say(line: str) -> None:
    print(line, file=sys.stderr)


class LabelledSets:
    """Can be read more than once, so that the pages need not stay in memory. Bad input is refused at the start."""

    def __init__(self, folders: list[str], needs_labels: bool = True) -> None:
        if not folders:
            raise ModelError(f"name at least one folder with WARC files and a {LABELS}")
        self._sets: dict[tuple[str, str], tuple[list[Path], dict[str, Label] | None]] = {}
        for folder in folders:
            path = Path(folder).expanduser()
            if not path.is_dir():
                raise ModelError(f"{folder} is no folder; name one with WARC files and a {LABELS}")
            # A folder of such folders is one collection, with a subset for each of them.
            subsets = [] if (path / LABELS).exists() else sorted(one.parent.name for one in path.glob(f"*/{LABELS}"))
            for subset in subsets or [""]:
                self._sets[folder, subset] = _open_set(path / subset, needs_labels)

    def __iter__(self) -> Iterator[LabelledPage]:
        for (collection, subset), (archives, labels) in self._sets.items():
            folder = Path(collection, subset) if subset else collection
            seen: set[str] = set()
            for capture, body in _read_pages(archives):
                if (key := unquote(capture.url)) not in seen and (labels is None or key in labels):
                    seen.add(key)
                    label = labels[key] if labels else {"url": capture.url}
                    yield LabelledPage(collection, capture.url, capture.content_type, body, label, subset)
            if not seen:
                wanted = "page" if labels is None else f"page that {LABELS} names"
                raise ModelError(f"{folder}: its archives hold no {wanted}")
            if missing := [key for key in labels or () if key not in seen]:
                say(f"Warning: {folder}: no page for {len(missing):,} of the labels, such as {missing[0]}")


def _open_set(path: Path, needs_labels: bool) -> tuple[list[Path], dict[str, Label] | None]:
    labels = read_labels(path / LABELS) if needs_labels or (path / LABELS).exists() else None
    try:
        return find_archives(str(path)), labels if needs_labels or labels else None
    except ArchiveError as error:
        raise ModelError(str(error)) from None


def _read_pages(archives: list[Path]) -> Iterator[tuple[Capture, bytes]]:
    for path in archives:
        for capture in read_archive(path):
            if not isinstance(capture, Capture):
                say(f"Warning: {path} is damaged at byte {capture.offset:,}: {capture.cause}")
            elif capture.body:
                try:
                    yield capture, decode_body(capture.body, capture.content_encoding, capture.chunked)
                except PageError as error:
                    say(f"Warning: {capture.url}: {error}")
