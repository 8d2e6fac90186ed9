"""Finds the archive files that a user means by a path."""

import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path

from mainblock.crawler.archive.compression import Place
from mainblock.crawler.archive.records import at_record, open_stream

_ARCHIVE_NAME = re.compile(r"\.(w?arc|wacz|wet|wat)(\.gz|\.zstd?)?(\.open)?$", re.IGNORECASE)


class ArchiveError(ValueError):
    """Archives that cannot be found or written. The message is written for users."""


def find_archives(path: str) -> list[Path]:
    """A file is taken whatever its name. Of a folder (with its subfolders) or a glob, only the archives are taken."""
    if not path.strip():
        raise ArchiveError("the path is empty; give a WARC, ARC or WACZ file, a folder or a glob")
    expanded = os.path.expanduser(path)
    if os.path.isfile(expanded):
        return [Path(expanded).absolute()]
    matches = [expanded] if os.path.exists(expanded) else glob.glob(expanded, recursive=True)
    if not matches:
        if re.match(r"\w+://", path):
            raise ArchiveError(f"{path}: archives are read from disk; download it first")
        raise ArchiveError(f"{path}: {'nothing matches' if re.search(r'[*?[]', path) else 'no such file or folder'}")
    files = {file for match in matches for file in _walk(os.path.abspath(match))}
    if not (archives := sorted(filter(_is_archive, files))):
        raise ArchiveError(f"{path}: no WARC, ARC or WACZ file there")
    return archives


def _walk(path: str) -> Iterator[Path]:
    if not os.path.isdir(path):
        yield Path(path)
        return
    seen = set()
    for folder, subfolders, names in os.walk(path, onerror=_refuse, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:
            subfolders.clear()
            continue
        seen.add(real)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        yield from (Path(folder, name) for name in names if not name.startswith("."))


def _refuse(error: OSError) -> None:
    raise ArchiveError(f"{error.filename}: {error.strerror}")


def _is_archive(path: Path) -> bool:
    if _ARCHIVE_NAME.search(path.name):
        return True
    if not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            return at_record(open_stream(file, "", Place()))
    except OSError:
        return False
