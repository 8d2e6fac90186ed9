"""`crawl files`, on folders of our own making."""

import gzip
import os

import pytest

from mainblock.crawler.folder.listing import find_folder
from mainblock.pipelines.options import OptionError
from tests.support.sites import article

BASE = "https://example.com/mirror/"
PAGES = {
    "news/2025/1.html": "news/2025/1.html",
    "news/2025/LOUD.HTM": "news/2025/LOUD.HTM",
    "news/2025/view.php?id=3": "news/2025/view.php?id=3",
    "news/2025/why? 100% #1.html": "news/2025/why%3F%20100%25%20%231.html",
    "news/2025/通知.html": "news/2025/%E9%80%9A%E7%9F%A5.html",
    os.fsdecode(b"news/2025/\xcd\xa8.html"): "news/2025/%CD%A8.html",
    "news/2025/line\nend": "news/2025/line%0Aend",
}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def test_each_file_of_a_mirror_has_an_outcome_under_its_url_and_a_second_pass_reads_what_changed(user):
    mirror = user.folder / "mirror"
    write(mirror, {name: article(number) for number, name in enumerate(PAGES)})
    write(mirror, {"news/2025/packed.html.gz": gzip.compress(article(20).encode()), "cut.html": b"\x1f\x8b\x08 cut"})
    write(mirror, {"logo.png": b"\x89PNG", "notes": "words", "empty.html": "", "a.html.orig": article(21)})
    write(user.folder, {"private/secret.html": article(22), "mirror/.git/x.html": article(23)})
    links = {"out.html": "../private/secret.html", "out": "../private", "loop": ".", "broken.html": "gone.html"}
    for name, target in {**links, "news/2025/same.html": "通知.html"}.items():
        (mirror / name).symlink_to(target)
    os.mkfifo(mirror / "pipe.html")

    user.run("crawl", "files", "-O", "pages.jsonl", path="mirror", base_url=BASE.rstrip("/"), POOL_SIZE=1)
    pages = [*PAGES.values(), "news/2025/packed.html.gz", "news/2025/same.html"]
    assert sorted(record["url"] for record in user.records()) == sorted(BASE + path for path in pages)
    assert {row.url.removeprefix(BASE): (row.outcome, row.cause) for row in user.rows() if row.cause} == {
        **dict.fromkeys(["logo.png", "notes", "pipe.html"], ("skipped", "not HTML")),
        **dict.fromkeys(["out.html", "out"], ("skipped", "a link out of the folder")),
        "loop": ("skipped", "a link to a folder"),
        "empty.html": ("skipped", "empty"),
        "a.html.orig": ("skipped", "a backup copy"),
        "broken.html": ("failed", "cannot be read: No such file or directory"),
        "cut.html": ("failed", "body cut short"),
    }

    (mirror / "news/2025/LOUD.HTM").write_text(article(30))
    (mirror / pages[0]).write_text("<title>Access denied</title><h1>Access denied</h1>")
    (mirror / "news/2025/view.php?id=3").unlink()
    user.run("crawl", "files", "-O", "pages.jsonl", path="mirror", base_url=BASE, POOL_SIZE=1)
    rows = {row.url.removeprefix(BASE): row for row in user.rows()}
    assert [path for path in pages if rows[path].detail != "not modified"] == pages[:3]
    assert rows[pages[2]].removed_at and len(user.records()) == len(pages) - 2
    assert rows[pages[0]].cause == "a block page" and rows[pages[0]].record["is_topic"]


@pytest.mark.parametrize(
    ("path", "names"),
    [
        ("site", ["a.html", "b%5B1%5D.html", "en/c.html", "en/old/d.htm", "zh/e.html"]),
        ("site/*.html", ["a.html", "b%5B1%5D.html"]),
        ("site/*/*.html", ["en/c.html", "zh/e.html"]),
        ("site/**/*.htm", ["en/old/d.htm"]),
        ("site/e?", ["en/c.html", "en/old/d.htm"]),
        ("site/en/**", ["c.html", "old/d.htm"]),
        ("site/b[1].html", ["b%5B1%5D.html"]),
    ],
)
def test_a_glob_names_files_from_the_folder_before_its_first_wildcard(tmp_path, path, names):
    write(tmp_path / "site", dict.fromkeys(["a.html", "b[1].html", "en/c.html", "en/old/d.htm", "zh/e.html"], ""))
    folder = find_folder(f"{tmp_path}/{path}")
    assert list(folder.names()) == names
    assert folder.url_of(names[0], None) == (folder.root / folder.path_of(names[0])).as_uri()


@pytest.mark.parametrize(
    ("path", "cause"), [("gone", "no such file"), ("*.html", "nothing matches"), (".", "holds no file")]
)
def test_a_path_without_files_is_refused(tmp_path, path, cause):
    with pytest.raises(OptionError, match=cause):
        find_folder(f"{tmp_path}/{path}")
