"""A limit on the size of files fails a write just as a full disk does."""

import errno
import os
import random
import resource
from contextlib import contextmanager
from pathlib import Path

import pytest

from mainblock.pipelines.export.errors import ExportError
from tests.pipelines.export.samples import record
from tests.pipelines.export.test_formats import export

OLD = [record(f"http://{n % 3}.test/{n}", title=f"old {n}") for n in range(12)]
LARGE = record("http://new.test/large", random.Random(0).randbytes(15_000).hex())
NEW = [*(page | {"text": "new"} for page in OLD[:6]), LARGE, record("http://new.test/last")]


@contextmanager
def files_limited_to(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def contents(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.csv", "a.xml", "a.parquet", "a.xlsx", "corpus/"])
@pytest.mark.parametrize("has_old", [True, False])
def test_a_failed_export_leaves_all_as_it_was(tmp_path, name, has_old):
    if has_old:
        export(f"{tmp_path}/{name}", OLD)
    before = contents(tmp_path)
    with pytest.raises(ExportError, match=r"cannot write .*too large"), files_limited_to(16_000):
        export(f"{tmp_path}/{name}", NEW)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("failing", [0, 5, 12, 19, 20])
def test_a_folder_is_put_back_if_a_move_fails(tmp_path, monkeypatch, failing):
    before, moves = contents(export(tmp_path, OLD)), iter(range(100))

    def move(source, target):
        if next(moves) == failing:
            raise OSError(errno.ENOSPC, "No space left on device")
        os.replace(source, target)

    monkeypatch.setattr(Path, "replace", move)
    with pytest.raises(ExportError, match="No space"):
        export(tmp_path, NEW)
    assert contents(tmp_path) == before
    assert len(list(export(tmp_path, NEW).rglob("*.md"))) == len(NEW)
