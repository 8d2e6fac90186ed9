"""Models of format 1, which did not name their features.

Release 0.1.0 trained them on our own stories. It was taught that a footer is content, and that the Thai story is no
topic page, and so it judged.
"""

from pathlib import Path

import pytest

from mainblock import extract
from mainblock.models.weights import load_models
from tests.support.pages import STORIES, URL, modern, section

FOLDER = str(Path(__file__).parent / "format_1")


@pytest.mark.parametrize("language", STORIES)
def test_they_judge_as_they_did(language):
    story, settings = STORIES[language], {"MODEL_DIR": FOLDER}
    record = extract(modern(story), URL, settings=settings)
    assert (record["is_topic"], record["text"].splitlines()) == (language != "th", [*story.body, story.footer])
    assert not extract(section(story), "https://www.example.org/", settings=settings)["is_topic"]


def test_no_shipped_model_overrules_them():
    models = load_models(FOLDER)
    assert (models.context, models.site_context, models.site_feedback) == (None, None, None)
