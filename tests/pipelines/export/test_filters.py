import pytest

from mainblock.pipelines.export.errors import ExportError
from mainblock.pipelines.export.filters import read_filter
from tests.pipelines.export.samples import record

PAGE = record("https://news.example.test:8443/a", language="zh-TW", published="2025-03-18T23:00:00+08:00")


def admits(host=(), kind=(), language=(), since=None, until=None, page=PAGE):
    return read_filter(host, kind, language, since, until).admits(page)


@pytest.mark.parametrize(
    "wanted",
    [
        {"host": ["Example.test"]},
        {"host": ["other.test, https://news.example.test/"]},
        {"kind": ["table", "Article"]},
        {"language": "zh"},
        {"language": ["zh_tw"]},
        {"since": "2025-03-18", "until": "2025-03-18"},
        {"since": "2025/3/1", "until": "2025年3月"},
        {"until": "2025"},
    ],
)
def test_a_record_is_admitted(wanted):
    assert admits(**wanted)


@pytest.mark.parametrize(
    "wanted",
    [
        {"host": ["ample.test"]},
        {"kind": ["forum"]},
        {"language": ["zh-CN"]},
        {"language": ["no"], "page": record()},
        {"since": "2025-03-19"},
        {"until": "2025-02"},
        {"until": "2030", "page": record()},
    ],
)
def test_a_record_is_left_out(wanted):
    assert not admits(**wanted)


@pytest.mark.parametrize(
    "wanted",
    [
        {"kind": ["news"]},
        {"host": [""]},
        {"language": ["Chinese"]},
        {"since": "01/02/2024"},
        {"until": "2025-02-30"},
        {"since": "2025", "until": "2024"},
    ],
)
def test_a_bad_value_is_an_error(wanted):
    with pytest.raises(ExportError):
        admits(**wanted)
