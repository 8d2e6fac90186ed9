"""`extract()` and the settings that change a record."""

import json
import subprocess
import sys

import pytest

from mainblock import extract
from mainblock.pipelines.options import read_options
from mainblock.pipelines.record import FIELDS
from tests.support.pages import ENGLISH, STORIES, URL, modern
from tests.support.runs import CHECKOUT

PAGE = modern(ENGLISH)


def text_with(**settings):
    return extract(PAGE, URL, settings=settings)["text"].splitlines()


def test_the_record_is_plain_json_and_the_same_whatever_came_before():
    first = extract(PAGE, URL)
    extract(modern(STORIES["ar"]), "https://other.test/a/b.html")
    assert tuple(first) == FIELDS
    assert json.loads(json.dumps(first)) == first == extract(PAGE.encode(), URL)


def test_extracting_imports_neither_scikit_learn_nor_scrapy():
    code = "import sys, mainblock; mainblock.extract('<p>Text.</p>'); print({'sklearn', 'scrapy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=CHECKOUT, text=True).strip() == "set()"


def test_the_climb_keeps_all_under_its_node_where_the_model_chooses():
    page = PAGE.replace("</p>", '</p><div class="share"><a href="/s">Share</a></div>', 1)
    climbed = extract(page, URL, settings={"EXTRACTION": "Climb"})["text"].splitlines()
    assert climbed == [ENGLISH.body[0], "Share", *ENGLISH.body[1:]]
    assert extract(page, URL)["text"].splitlines() == ENGLISH.body


@pytest.mark.parametrize(
    ("selectors", "lines"),
    [
        ({"example.org": {"keep": "aside"}}, ENGLISH.others),
        ({"https://WWW.example.org/": {"keep": ["//aside", "footer"]}}, [*ENGLISH.others, ENGLISH.footer]),
        ({"example.org": {"drop": ".content > p:last-child"}}, ENGLISH.body[:-1]),
        ('{"example.org": {"keep": "aside", "drop": "(//aside//li)[1]"}}', ENGLISH.others[1:]),
        ({"example.org": {"keep": ["aside", "!(//aside//li)[1]"]}}, ENGLISH.others[1:]),
        ({"example.org": {"keep": ".absent"}}, ENGLISH.body),
        ({"ample.org": {"keep": "aside"}}, ENGLISH.body),
    ],
)
def test_selectors_keep_and_drop_on_their_host(selectors, lines):
    assert text_with(SELECTORS=selectors) == lines


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("EXTRACTION", "best", "use learned or climb"),
        ("STAGE1_THRESHOLDS", '{"commas": 3}', "unknown value 'commas'"),
        ("STAGE1_THRESHOLDS", {"topic_punctuation": "many"}, "must be a number"),
        ("SELECTORS", "{", "not JSON"),
        ("SELECTORS", {"a.test": "p"}, "must map to"),
        ("SELECTORS", {"a.test": {"keep": "p["}}, "no CSS or XPath selector"),
        ("SELECTORS", {"a.test": {"keep": "p::text"}}, "must select elements"),
        ("MODEL_DIR", "/no/such/folder", "no trained models"),
    ],
)
def test_a_wrong_setting_names_its_cause(name, value, cause):
    with pytest.raises(ValueError, match=f"{name}.*{cause}"):
        text_with(**{name: value})


def test_each_option_that_changes_a_record_changes_the_signature():
    choices = [
        read_options({}),
        read_options({}, keep="all"),
        read_options({}, formats="text"),
        read_options({"EXTRACTION": "climb"}),
        read_options({"STAGE1_THRESHOLDS": "paper"}),
        read_options({"SELECTORS": {"a.test": {"keep": "p"}}}),
    ]
    assert len({options.signature for options in choices}) == len(choices)
    assert read_options({}, formats="Markdown, text").signature == choices[0].signature
