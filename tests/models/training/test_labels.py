"""Reading labels, matching them to blocks, and scoring records by them."""

import json

import numpy as np
import pytest

from mainblock.models.errors import ModelError
from mainblock.models.training.labels import LabelledPage, label_blocks, read_labels
from mainblock.models.training.scoring import Tally, judge
from tests.support.pages import ENGLISH, URL, modern, walked

LABELS = [
    {"url": "https://a.test/河", "topic": True, "text": "河水\u2028上涨"},
    {"url": "https://a.test/", "topic": False, "without": ["a b"]},
]
LINES = [json.dumps(label, ensure_ascii=False) for label in LABELS]


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(LINES).encode(),
        "\r\n\r\n".join([*LINES, " "]).encode("utf-8-sig"),
        "\r".join(LINES).encode("utf-16"),
        "\n".join(LINES).replace('"topic"', '"Topic"').encode(),
        "\n".join(LINES).replace("a b", " a\xa0b ").encode(),
    ],
    ids=["clean", "windows", "utf-16", "capitals", "spaces"],
)
def test_labels_are_read_as_people_save_them(tmp_path, content):
    (path := tmp_path / "labels.jsonl").write_bytes(content)
    assert list(read_labels(path).values()) == LABELS


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("My labels", "Expecting value"),
        ("[]", "one JSON object"),
        ("{}", "no url"),
        ('{"url": "a", "topic": "yes"}', "true or false"),
    ],
)
def test_a_bad_label_is_named_with_its_line(tmp_path, line, cause):
    (path := tmp_path / "labels.jsonl").write_text(f"{LINES[1]}\n\n{line}\n")
    with pytest.raises(ModelError, match=f"line 3: .*{cause}"):
        read_labels(path)


@pytest.mark.parametrize(
    "label",
    [{"text": "\n".join(ENGLISH.body)}, {"with": ["wheel of the old", "entry will be"], "without": ["Bus fares"]}],
)
def test_a_reference_or_snippets_mark_the_blocks_of_the_body(label):
    page = walked(modern(ENGLISH))
    assert [page.texts[block] for block in np.flatnonzero(label_blocks(page, label) > 0.5)] == ENGLISH.body


def test_a_site_is_its_registered_domain():
    urls = ["http://news.a.com.cn/1", "https://bbs.a.com.cn/", "https://web.archive.org/web/2010/http://www.b.org/x"]
    assert [LabelledPage("", url, None, b"", {}).site for url in urls] == ["a.com.cn", "a.com.cn", "b.org"]


def test_figures_count_a_missing_record_as_wrong():
    tally = Tally()
    tally.add({"url": URL, "topic": True, "text": "a b c d", "ngram": 1}, {"is_topic": True, "text": "A, b; x y"})
    tally.add({"url": URL, "topic": True, "text": "a b c d"}, {})
    tally.add({"url": URL, "topic": False}, {"is_topic": False})
    assert tally.figures() == {
        "text": 0.25,
        "topic": 0.75,
        "topic.kept": 0.5,
        "topic.rejected": 1,
        "topic.rejected.deep": 1,
    }


@pytest.mark.parametrize(
    ("change", "is_flawless"),
    [
        ({}, True),
        ({"text": "\n".join(["Usage", *ENGLISH.body, "Back to top"])}, True),
        ({"text": "\n".join(ENGLISH.body)}, False),
        ({"text": "\n".join(["Usage", *ENGLISH.body, ENGLISH.footer])}, False),
        ({"title": "The Valley Post"}, False),
        ({"is_topic": False}, False),
    ],
    ids=["right", "optional line", "lost heading", "footer", "title", "verdict"],
)
def test_a_page_is_flawless_only_if_all_of_it_is_right(change, is_flawless):
    text = "\n".join(["Usage", *ENGLISH.body])
    label = {"url": URL, "site": "a", "topic": True, "title": ENGLISH.title, "text": text, "parts": ["Usage"]}
    record = {"is_topic": True, "title": ENGLISH.title, "text": text} | change
    assert judge(label | {"optional": ["Back to top"]}, record)["flawless"] == is_flawless
