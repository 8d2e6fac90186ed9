import json

from mainblock.pipelines.items import FetchedPage
from mainblock.pipelines.options import Options
from mainblock.pipelines.results import Question, analyse_pages
from mainblock.pipelines.store.rows import FAILED
from tests.support.sites import dated_list, story


def question(number, extra=""):
    text = f"<p>Boat {number} crossed the harbour, and the crew noted depth, drift and wind at each buoy.</p>" * 12
    body = f"<title>Boat {number}</title><h1>Boat {number}</h1>{text}{extra}".encode()
    return Question(FetchedPage(f"https://example.com/notes/{number}.html", body, fetched_at="2025-01-01T00:00:00Z"))


def outcome(result):
    return result.visit.url, result.visit.outcome, result.visit.cause, result.visit.content


def test_a_page_gives_the_same_result_in_a_batch_as_alone():
    too_deep, fills_a_group = "<div>" * 3000, f"<!--{'x' * 2**20}-->"
    too_wide = "<table>" + "<tr><td colspan=1000>Depth at the buoy<td colspan=1000>12.5" * 3000
    extras = ["", too_deep, "", fills_a_group, too_wide, "", too_deep]
    questions = [question(number, extra) for number, extra in enumerate(extras)]
    options = Options(keep_all=True, extraction="climb")

    together = analyse_pages(options, "", questions)

    alone = [analyse_pages(options, "", [each])[0] for each in questions]
    assert list(map(outcome, together)) == list(map(outcome, alone))
    assert [number for number, result in enumerate(together) if result.visit.outcome == FAILED] == [1, 4, 6]


def test_entries_are_found_only_where_they_are_emitted_or_may_be_followed():
    body = dated_list([story(number) for number in range(9)], []).encode()

    def entries(options, survey=None):
        [result] = analyse_pages(options, "", [Question(FetchedPage("https://example.com/", body, survey=survey))])
        return len(json.loads(result.visit.content.record)["entries"])

    assert entries(Options(keep_all=True)) == 9
    assert entries(Options(), survey=lambda document: lambda record: b"") == 9
    assert entries(Options()) == 0
