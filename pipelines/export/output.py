"""Opens an output file so that a command that fails leaves it as it was."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from mainblock.pipelines.export.errors import ExportError

_BUFFER_BYTES = 2**20


@contextmanager
def open_output(target: str, append: bool = False) -> Iterator[IO[bytes]]:
    """`-` is standard output."""
    with naming_errors("the output" if target == "-" else target), _opened(target, append) as file:
        yield file


@contextmanager
def naming_errors(place: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ExportError(f"cannot write {place}: {error.strerror or error}") from None


def put_in_place(draft: Path, path: Path) -> None:
    with draft.open("rb") as file:
        os.fsync(file.fileno())  # Some file systems tell of a full disk only now.
    draft.replace(path)


@contextmanager
def _opened(target: str, append: bool) -> Iterator[IO[bytes]]:
    path = Path(target).expanduser()
    if target == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif path.exists() and not path.is_file():  # a pipe or a device
        with path.open("wb") as file:
            yield file
    elif append and path.exists():
        size = path.stat().st_size
        try:
            with path.open("ab", _BUFFER_BYTES) as file:
                yield file
        except BaseException:
            os.truncate(path, size)
            raise
    else:
        with _replacing(path.resolve()) as file:
            yield file


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name[:50]}.{os.urandom(4).hex()}.part")
    try:
        with draft.open("xb", _BUFFER_BYTES) as file:
            if path.exists():
                shutil.copymode(path, draft)  # A private file's successor is private from its first byte.
            yield file
        put_in_place(draft, path)
    finally:
        draft.unlink(missing_ok=True)
