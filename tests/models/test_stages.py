"""The three stages, alone and in their order."""

from dataclasses import replace

import numpy as np
import pytest

from mainblock import extract
from mainblock.models.features.pages import count_page
from mainblock.models.network import Network
from mainblock.models.stages import Verdict
from mainblock.models.stages.feedback import decide_by_yield
from mainblock.models.stages.thresholds import Thresholds, decide_by_thresholds
from tests.support.pages import CHINESE, ENGLISH, STORIES, URL, links, modern, paragraphs, section, walked

PAPER = Thresholds()


def stage_1(html, url=URL, limits=PAPER):
    return decide_by_thresholds(count_page(walked(html, url)), limits).is_topic


@pytest.mark.parametrize("clause", ["河水上涨，", "The river rose. "])
@pytest.mark.parametrize(("marks", "verdict"), [(4, False), (5, None), (20, None), (21, True)])
def test_the_papers_thresholds_count_chinese_and_western_punctuation(clause, marks, verdict):
    assert stage_1(clause * marks) is verdict


@pytest.mark.parametrize("url", ["https://a.test", "https://a.test/index.html", "https://a.test/news/"])
def test_by_the_papers_thresholds_a_home_or_directory_url_outweighs_the_text(url):
    assert stage_1("河水上涨，" * 30, url) is False


def test_denoising_leaves_links_scripts_and_copyright_lines_uncounted():
    clauses = "河水上涨，" * 30
    assert stage_1(f"<a href='/a'>{clauses}</a><script>{clauses}</script><p>版权所有，{clauses[:60]}</p>") is False


def test_a_script_without_punctuation_is_not_rejected_for_that():
    assert stage_1(paragraphs(STORIES["th"].body * 3)) is True


def test_one_threshold_can_be_overridden():
    assert stage_1("河水上涨，" * 21, limits=replace(PAPER, topic_punctuation=30)) is None
    fitted, paper = (
        extract(modern(ENGLISH), "https://a.test/news/mill/", settings={"STAGE1_THRESHOLDS": choice})
        for choice in ("fitted", "paper")
    )
    assert (fitted["is_topic"], paper["is_topic"], paper["stage"]) == (True, False, 1)


@pytest.mark.parametrize("url", ["https://www.example.org/news/list_2.html", None])
@pytest.mark.parametrize("language", STORIES)
def test_a_story_is_a_topic_page_and_a_section_is_not_with_or_without_a_url(language, url):
    story = STORIES[language]
    topic, other = extract(modern(story), url and URL), extract(section(story), url)
    assert (topic["is_topic"], other["is_topic"]) == (True, False)
    assert 0 <= other["topic_score"] < 0.5 <= topic["topic_score"] <= 1


def test_a_login_page_says_why_it_is_no_topic_page():
    form = '<form>用户名<input name="u">密码<input type="password"><button>登录</button></form>'
    record = extract(f"<title>登录</title><ul>{links(CHINESE.menu)}</ul>{form}", "https://a.test/login.php")
    assert not record["is_topic"] and "password field" in record["reason"]


@pytest.mark.parametrize(
    ("html", "reason"),
    [
        ("", "no text"),
        ('<div id="app"></div><noscript>Enable JavaScript.</noscript><script src="a.js"></script>', "shell"),
    ],
)
def test_a_page_with_nothing_to_read_says_so(html, reason):
    record = extract(html, URL)
    assert (record["is_topic"], record["stage"]) == (False, 1) and reason in record["reason"]


def test_stage_3_overturns_a_page_that_yields_next_to_nothing():
    earlier = Verdict(2, True, 0.9, "", {})
    yields = [{"kept_length": size, "kept_link_share": 0.1, "kept_files": 0} for size in (2.0, 5.0)]
    assert [decide_by_yield(earlier, signs, None).is_topic for signs in yields] == [False, True]
    assert decide_by_yield(earlier, yields[0] | {"kept_files": 1}, None).is_topic


def test_one_short_line_confirms_a_topic_page_but_overturns_no_other():
    line = {"kept_length": 3.5, "kept_link_share": 0.0, "kept_files": 0}
    assert decide_by_yield(Verdict(2, True, 0.6, "", {}), line, None).is_topic
    assert "next to no" in decide_by_yield(Verdict(2, False, 0.4, "", {}), line, None).reason


@pytest.mark.parametrize(
    ("change", "is_topic"),
    [({}, True), ({"site.has_headline": 0}, False), ({"span_link_share": 0.6}, False), ({"url_names_list": 1}, False)],
)
def test_sure_sentences_under_the_sites_usual_headline_outweigh_the_models(change, is_topic):
    text = {"kept_length": 6, "kept_prose": 6, "certainty": 0.99, "site.kept_own": 1}
    marks = dict.fromkeys(["site.has_headline", "headline_in_title"], 1)
    absent = ["kept_link_share", "span_link_share", "kept_files", "site.has_byline", "title_names_index"]
    signs = text | marks | dict.fromkeys([*absent, "url_names_list", "url_is_numbered"], 0) | change
    always_no = Network([np.array([[0.0, -5.0]])], ["kept_length"], np.zeros(1), np.ones(1))
    assert decide_by_yield(Verdict(2, False, 0.2, "", {}), signs, always_no).is_topic == is_topic


def test_size_alone_changes_neither_the_verdict_nor_the_text():
    index = f"<ul>{links(f'Log of buoy {number}' for number in range(20_000))}</ul>"
    assert not extract(f"<title>All logs</title><h1>All logs</h1>{index}", URL)["is_topic"]
    assert extract(modern(ENGLISH, paragraphs(ENGLISH.body) + index), URL)["text"].splitlines() == ENGLISH.body


def test_a_home_page_that_is_one_long_text_is_a_topic_page():
    sentences = [f"{text[:-1]}, as rule {number} has it." for number in range(3) for text in ENGLISH.body]
    assert extract(modern(ENGLISH, paragraphs(sentences)), "https://docs.example.org/")["is_topic"]
