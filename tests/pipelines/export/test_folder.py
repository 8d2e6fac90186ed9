import json

import pytest
from markdown_it import MarkdownIt

from mainblock.pipelines.export.folder import write_folder
from tests.pipelines.export.samples import record


def test_a_file_has_front_matter_that_a_title_cannot_break(tmp_path):
    title = '水库: "开闸"\n---\nkind: x\x85'
    write_folder([record(title=title, markdown="## 一\n\n正文")], tmp_path)
    [path] = tmp_path.glob("example.test/水库-开闸-*.md")
    _, front_matter, body = path.read_text("utf-8").split("---\n")
    fields = {name: json.loads(value) for name, value in (line.split(": ", 1) for line in front_matter.splitlines())}
    assert (fields["title"], fields["kind"], fields["author"]) == (title, "article", None)
    assert body == "\n## 一\n\n正文\n"


def test_plain_text_stays_text(tmp_path):
    write_folder([record(text="# <script>x</script>\n*two*")], tmp_path)
    body = next(tmp_path.rglob("*.md")).read_text("utf-8").split("---\n")[2]
    assert MarkdownIt().render(body) == "<p># &lt;script&gt;x&lt;/script&gt;</p>\n<p>*two*</p>\n"


@pytest.mark.parametrize(
    "url", ["http://../../x", "http://con/", "http://user:pw@[::1]:80/", "http://" + "h" * 999, ""]
)
@pytest.mark.parametrize("title", ["../../up", "𠀀" * 999, "a\\b:*?\0", "-rf", None], ids=range(5))
def test_names_are_safe_and_no_record_overwrites_another(tmp_path, url, title):
    write_folder([record(url, title=title)] * 3, tmp_path / "out")
    paths = list(tmp_path.rglob("*.md"))
    assert len(paths) == 3
    for path in paths:
        assert path.parent.parent == tmp_path / "out"
        assert path.parent.name not in ("con", "user")
        assert path.stem.replace("-", "").isalnum() and path.stem[0] != "-"


def test_a_second_export_replaces_its_own_files_only(tmp_path):
    write_folder([record(title="old")], tmp_path)
    (tmp_path / "example.test" / "notes.md").write_text("mine")
    write_folder([record(title="new")], tmp_path)
    assert sorted(path.stem.partition("-")[0] for path in tmp_path.rglob("*.md")) == ["new", "notes"]
