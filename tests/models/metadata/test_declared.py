"""What a page declares for machines."""

import pytest

from mainblock.models.metadata.declared import read_declared
from mainblock.models.page.document import parse


def test_a_date_that_a_script_would_fill_in_is_declared():
    script = "<script>var ct = '1733094000'; var createTime = '2024-12-02 07:00';</script>"
    assert read_declared(parse(f"<em id=publish_time></em>{script}", None)).published[0] == "2024-12-02"
    assert read_declared(parse(f"<p>No place for a date</p>{script}", None)).published == []


@pytest.mark.parametrize(
    "title", ["Map< Key, List< Value > > Reference", "The pier (north - east) opens", "《东门桥-南段》施工方案"]
)
def test_a_title_is_not_cut_inside_brackets(title):
    declared = read_declared(parse(f"<title>{title} | Example</title>", "https://example.com/a"))
    assert declared.bare_titles == [title]
