import random
import re
from collections import Counter
from html import escape

import pytest
from lxml import html
from markdown_it import MarkdownIt

from mainblock import extract
from mainblock.pipelines.export.chunks import cut_record
from tests.pipelines.export.samples import record

URL = "http://example.test/guide"
READER = MarkdownIt().enable(["table", "strikethrough"])
WORDS = ["ferry", "1.", "#", "-", ">", "|", "<script>", "*", "`", "a_b", "$5", "[x]", "\\", "end.", "水库，", "开闸。"]


def pieces(markdown, size):
    return [chunk["markdown"] for chunk in cut_record(record(markdown=markdown), size)]


def shown(markdown):
    """What a reader sees. No text may have become a tag, or a heading."""
    root = html.fragment_fromstring(READER.render(markdown), create_parent="div")
    assert not root.xpath("//script")
    return root


def words_of(root):
    return Counter(re.findall("[a-z]+|[一-龥]", " ".join(root.itertext())))


def check(page, size):
    """The promises of --chunks, as another Markdown parser finds them."""
    chunks = cut_record(page, size)
    assert all(0 < len(chunk["markdown"]) <= size for chunk in chunks)
    assert len({chunk["id"] for chunk in chunks}) == len(chunks)
    whole, parts = shown(page["markdown"]), [shown(chunk["markdown"]) for chunk in chunks]
    assert not words_of(whole) - sum(map(words_of, parts), Counter())
    assert sum(len(part.xpath(".//h2|.//h3")) for part in parts) <= len(whole.xpath(".//h2|.//h3"))
    headers = {head.text_content() for head in whole.iter("thead")}
    assert all(head.text_content() in headers for part in parts for head in part.iter("thead"))
    for chunk in chunks:
        assert READER.parse(chunk["markdown"] + "\n\nlast")[-2].content == "last", "a fence was left open"


def random_html(chance, depth=0):
    def words(most):
        return escape(" ".join(chance.choices(WORDS, k=chance.randint(1, most))))

    def inline():
        shapes = [
            "{}",
            "{}",
            "<b>{}</b>",
            "{}<br>",
            "<code>{}</code>",
            '<a href="/a">{}</a>',
            '<a href="/b"><code>{}</code></a>',
        ]
        return " ".join(chance.choice(shapes).format(words(20)) for _ in range(chance.randint(1, 5)))

    def several(make, most):
        return "".join(make() for _ in range(chance.randint(2, most)))

    def row():
        return f"<tr><td>{words(3)}<td>{words(chance.choice([3, 3, 60]))}"

    kinds = [
        lambda: f"<p>{inline()}</p>",
        lambda: "<h{0}>{1}</h{0}>".format(chance.choice("23"), words(4)),
        lambda: "<pre>" + several(lambda: f"  {words(chance.choice([4, 40]))}\n", 12) + "```\n## no</pre>",
        lambda: f"<table><tr><th>{words(2)}<th>{words(6)}{several(row, 12)}</table>",
        lambda: "<ol>" + several(lambda: f"<li>{random_html(chance, depth + 1)}</li>", 3) + "</ol>",
        lambda: f"<dl>{chance.choice(['', '<dt>term'])}<dd>{random_html(chance, 2)}</dl>",
        lambda: f"<blockquote>{random_html(chance, depth + 1)}</blockquote>",
    ]
    return several(lambda: chance.choice(kinds if depth < 2 else kinds[:4])(), 2 if depth else 6)


@pytest.mark.parametrize("seed", range(12))
def test_the_promises_hold_on_random_pages(seed):
    chance = random.Random(seed)
    body = f"<main><p>ferry</p>{random_html(chance)}</main>"
    page = extract(body, URL, settings={"SELECTORS": {"example.test": {"keep": "main"}}})
    for size in (20, chance.randint(21, 120), chance.randint(121, 600)):
        check(page, size)


def test_a_chunk_has_the_path_and_the_anchor_of_its_section():
    markdown = (
        "Intro.\n\n## Use `a*`\n\n### Notes\n\nOne.\n\n```\n## code\n```\n\n### More\n\nTwo.\n\n## Notes\n\nThree."
    )
    known = [(2, "Use a*", "use"), (3, "Notes", "注 1"), (3, "More", None), (2, "Notes", "notes-2")]
    headings = [{"level": level, "text": text, "anchor": anchor} for level, text, anchor in known]
    chunks = cut_record(record(URL, markdown=markdown, headings=headings, title="Guide"), 200)
    assert [(chunk["url"].removeprefix(URL), chunk["headings"], chunk["markdown"]) for chunk in chunks] == [
        ("", [], "Intro."),
        ("#%E6%B3%A8%201", ["Use a*", "Notes"], "## Use `a*`\n\n### Notes\n\nOne.\n\n```\n## code\n```"),
        ("#use", ["Use a*", "More"], "### More\n\nTwo."),
        ("#notes-2", ["Notes"], "## Notes\n\nThree."),
    ]
    older = cut_record(record(URL, markdown=markdown), 200)
    assert [(chunk["url"], chunk["headings"]) for chunk in older] == [(URL, chunk["headings"]) for chunk in chunks]


def test_an_unchanged_section_keeps_its_id():
    def ids(markdown, url=URL):
        return [chunk["id"] for chunk in cut_record(record(url, markdown=markdown), 100)]

    before = "## A\n\n### Example\n\nSame.\n\n## B\n\nOld."
    after = ids("## New\n\nText.\n\n## A\n\nIntro.\n\n### Example\n\nOther.\n\n### Example\n\nSame.\n\n## B\n\nNew.")
    same, old = ids(before)
    assert (same, False) == (after[3], old in after)
    assert same not in ids(before, "http://example.test/other")


def test_a_table_is_cut_between_rows_and_repeats_its_header():
    head = "| a | b |\n| --- | --- |"
    assert pieces(f"{head}\n| 1 | one |\n| 2 | two |\n| 3 | a long cell that must go on below |", 50) == [
        f"{head}\n| 1 | one |\n| 2 | two |",
        f"{head}\n| 3 | a long cell that |",
        f"{head}\n|  | must go on below |",
    ]


def test_code_closes_and_reopens_its_fence_in_a_quote_too():
    assert pieces("> ```py\n> if ready:\n>     start()\n> else:\n>     wait()\n> ```", 42) == [
        "> ```py\n> if ready:\n>     start()\n> ```",
        "> ```py\n> else:\n>     wait()\n> ```",
    ]


def test_text_is_cut_behind_sentences_and_a_heading_keeps_its_first():
    assert pieces("## 通知\n\n水库今日开闸，请勿靠近。下游各村注意安全。明日恢复。", 22) == [
        "## 通知\n\n水库今日开闸，请勿靠近。",
        "下游各村注意安全。明日恢复。",
    ]
    assert pieces("See it. [Read this. Now](http://a.test/) then.", 40)[1].startswith("[Read this. Now](")


def test_a_record_without_markdown_is_cut_by_its_text():
    assert [chunk["markdown"] for chunk in cut_record(record(text="# one\n<two>"), 50)] == ["\\# one\n\n\\<two>"]
