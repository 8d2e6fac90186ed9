from collections import Counter

import pytest
from lxml import etree

from mainblock.models.content.fingerprint import fingerprint
from mainblock.pipelines.export.join import join_pages
from tests.pipelines.export.samples import record


def part(number, following=None, title="水库开闸", **fields):
    url, next_page = (page and f"http://example.test/a?id=7&page={page}" for page in (number, following))
    return record(url, **{"text": f"第{number}段", "title": title, "next_page": next_page} | fields)


def joined(*records):
    return list(join_pages(lambda: [("news", page) for page in records], Counter()))


def test_pages_become_one_record_in_reading_order():
    def full(number, following):
        return part(
            number,
            following,
            text=f"摘要\n第{number}段",
            markdown=f"摘要\n\n```\na\n\n{number}\n```",
            xhtml=f'<html xmlns="http://www.w3.org/1999/xhtml"><head/><body><p>摘要</p><p>{number}</p></body></html>',
            posts=[{"text": text, "author": None, "published": None} for text in ("楼主", f"回复{number}")],
            images=["http://example.test/logo.png", f"http://example.test/{number}.png"],
            attachments=[f"http://example.test/{number}.pdf"],
            attachment_names=[f"附件{number}"],
            headings=[{"level": 2, "text": text, "anchor": "top"} for text in ("摘要", f"第{number}节")],
        )

    alone, whole = joined(full(3, None), record(), full(1, 2), full(2, 3))
    assert alone == record()
    assert (whole["url"], whole["next_page"]) == (part(1)["url"], None)
    assert whole["text"] == "摘要\n第1段\n第2段\n第3段"
    assert whole["markdown"] == "\n\n".join(["摘要", *(f"```\na\n\n{number}\n```" for number in (1, 2, 3))])
    assert [paragraph.text for paragraph in etree.fromstring(whole["xhtml"])[1]] == ["摘要", "1", "2", "3"]
    assert [post["text"] for post in whole["posts"]] == ["楼主", "回复1", "回复2", "回复3"]
    assert len(whole["images"]) == 4
    assert whole["attachment_names"] == ["附件1", "附件2", "附件3"]
    assert [heading["anchor"] for heading in whole["headings"]] == ["top", "top", None, None]
    assert whole["fingerprint"] == fingerprint(whole["text"])


@pytest.mark.parametrize(
    ("first", "second", "records"),
    [
        ("水库开闸", "水库开闸（2）", 1),
        ("水库开闸(1)", "水库开闸 第二页", 1),
        ("水库开闸", "水库开闸_2", 1),
        ("Tides, page 1 of 3: Moon", "Tides, page 2 of 3: Sun", 1),
        ("Tides", "Page 2 - Tides", 1),
        ("Tides", None, 1),
        ("水库开闸", "大桥通车", 2),
        ("Chapter 1", "Chapter 2", 2),
        ("Bulletin 1", "Bulletin 12", 2),
        ("第1章 安装", "第2章 配置", 2),
    ],
)
def test_the_titles_must_agree(first, second, records):
    assert len(joined(part(1, 2, first), part(2, None, second))) == records


def test_a_missing_page_ends_the_chain_and_stays_named():
    first, last = joined(part(1, 2), part(2, 3), part(4, 5))
    assert (first["text"], first["next_page"], last["text"]) == ("第1段\n第2段", part(3)["url"], "第4段")


def test_a_loop_loses_nothing():
    assert [page["text"] for page in joined(part(1, 2), part(2, 1), part(3, 3))] == ["第1段\n第2段", "第3段"]


def test_the_next_page_is_found_however_its_url_is_spelt():
    assert len(joined(part(1, next_page="https://EXAMPLE.test/a?page=2&id=7#top"), part(2))) == 1


def test_captures_join_the_nearest_in_time_and_crawls_stay_apart():
    captures = [
        part(number, following, text=f"{year}/{number}", fetched_at=f"{year}-01-01T00:00:0{3 - number}Z")
        for number, following in ((1, 2), (2, None))
        for year in (2020, 2024)
    ]
    assert [page["text"] for page in joined(*captures)] == ["2020/1\n2020/2", "2024/1\n2024/2"]
    assert len(list(join_pages(lambda: [("one", part(1, 2)), ("other", part(2))], Counter()))) == 2
