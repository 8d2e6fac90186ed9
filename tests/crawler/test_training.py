"""`train` and `evaluate` on a user's own pages."""

import json
import re

import pytest

from mainblock import extract
from tests.crawler.archive.builders import http, warc
from tests.support.pages import ENGLISH, STORIES, URL, modern, paragraphs, section


def write_set(folder, label_story, label_section, sites=24):
    """A story and a section for each site. A page whose label is None gets no line."""
    folder.mkdir()
    records, labels = [], []
    for number in range(sites):
        story = list(STORIES.values())[number % len(STORIES)]
        for path, html, label in (
            (f"news/2025/{number}.html", modern(story, paragraphs(story.body * 4)), label_story(story)),
            ("", section(story), label_section),
        ):
            records.append(warc(url := f"https://site{number}.test/{path}", http(html.encode())))
            labels += [json.dumps({"url": url, **label})] if label else []
    (folder / "pages.warc").write_bytes(b"".join(records))
    if labels:
        (folder / "labels.jsonl").write_text("\n".join(labels))


def trained(folder):
    return {path.stem: path.read_bytes() for path in folder.iterdir()}


def test_a_users_text_labels_train_the_block_model_alone_and_alike_each_time(user):
    write_set(user.folder / "own", lambda story: {"text": "\n".join(story.others)}, None)
    runs = [user.start("train", "own"), user.start("train", "own", "-o", "again")]
    assert "Not trained: classifier; the shipped one stays" in runs[0].wait().log and runs[1].wait()
    models = user.folder / "trained-models"
    assert sorted(trained(models)) == ["blocks", "context"] and trained(models) == trained(user.folder / "again")
    assert extract(modern(ENGLISH), URL, settings={"MODEL_DIR": models})["text"].splitlines() == ENGLISH.others


def test_a_users_verdicts_train_stage_2_and_a_crawl_loads_it(user):
    write_set(user.folder / "own", lambda story: {"topic": False}, {"topic": True})
    user.run("train", "own", MODEL_DIR="mine")
    undecided = json.dumps({"topic_punctuation": 1e9, "reject_punctuation": 0, "reject_url_levels": 0})
    user.crawl("-O", "pages.jsonl", path="own", MODEL_DIR="mine", STAGE1_THRESHOLDS=undecided, keep="all")
    stories = [record for record in user.records() if "/news/" in record["url"]]
    assert {(record["is_topic"], record["stage"]) for record in stories} == {(False, 2)}


def test_knn_needs_no_labels(user):
    write_set(user.folder / "own", lambda story: None, None, sites=40)
    user.run("train", "own", "--classifier", "knn")
    settings = {"MODEL_DIR": user.folder / "trained-models"}
    assert list(trained(settings["MODEL_DIR"])) == ["classifier"]
    record = extract(modern(ENGLISH), URL, settings=settings)
    assert (record["is_topic"], record["stage"]) == (True, 2)


@pytest.mark.parametrize("how", [[], ["--out-of-fold"]], ids=["shipped", "out of fold"])
def test_evaluate_prints_the_figures_and_the_pages_by_stage(user, how):
    write_set(user.folder / "own", lambda story: {"topic": True, "title": story.footer}, {"topic": False})
    output = user.run("evaluate", "own", *how, "-o", "pages.jsonl").output
    assert dict(re.findall(r"^  (\S+) +(\S+)$", output, re.MULTILINE)) == {
        "metadata.title": "0.000",
        "topic": "1.000",
        "topic.kept": "1.000",
        "topic.rejected": "1.000",
    }
    by_stage = re.findall(r"^stage \d +(\d+) +(\d+)", output, re.MULTILINE)
    assert [sum(map(int, side)) for side in zip(*by_stage, strict=True)] == [24, 24]
    assert len(user.records()) == 48


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["train", "absent"], "absent is no folder"),
        (["train", "bare"], "labels.jsonl: No such file"),
        (["train", "own"], "too few labels"),
        (["evaluate", "own", "--out-of-fold"], "at least 20 sites"),
    ],
)
def test_unusable_sets_get_one_line_that_names_the_cause(user, arguments, cause):
    write_set(user.folder / "own", lambda story: {"topic": True}, {"topic": False}, sites=3)
    write_set(user.folder / "bare", lambda story: None, None, sites=1)
    assert cause in user.run(*arguments, status=None).log.splitlines()[-1]
