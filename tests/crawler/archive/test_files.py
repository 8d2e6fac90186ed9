import pytest

from mainblock.crawler.archive import ArchiveError, find_archives
from tests.crawler.archive.builders import gzip_each, records


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "2024 [old]").mkdir()
    for name in ("a.warc", "B.WARC.GZ", "2024 [old]/c.wacz", "labels.jsonl", "._a.warc", "index.cdx.gz"):
        (tmp_path / name).write_bytes(b"{}")
    (tmp_path / "part-0001").write_bytes(gzip_each(records(1)))
    (tmp_path / "loop").symlink_to(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("path", "names"),
    [
        ("", ["c.wacz", "B.WARC.GZ", "a.warc", "part-0001"]),
        ("*.*", ["B.WARC.GZ", "a.warc"]),
        ("2024 [old]", ["c.wacz"]),
        ("labels.jsonl", ["labels.jsonl"]),
    ],
)
def test_a_file_a_folder_or_a_glob(folder, path, names):
    assert [found.name for found in find_archives(str(folder / path))] == names


@pytest.mark.parametrize(
    ("path", "cause"), [("gone.warc", "no such file"), ("*.arc", "nothing matches"), ("*.jsonl", "no WARC, ARC")]
)
def test_no_archive_is_an_error_that_names_the_path(folder, path, cause):
    with pytest.raises(ArchiveError, match=cause) as error:
        find_archives(str(folder / path))
    assert path in str(error.value)
