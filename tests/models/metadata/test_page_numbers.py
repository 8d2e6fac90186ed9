import numpy as np
import pytest

from mainblock.models.metadata import Landmarks, find_headline, read_declared, read_metadata
from mainblock.models.page.document import parse
from mainblock.models.page.walk import walk

SITE = "https://www.example.com"


def next_page(path, pager, head=""):
    document = parse(f"<head>{head}</head><h1>Tides</h1><p>The tide came in.</p><div>{pager}</div>", SITE + path)
    declared, page = read_declared(document), walk(document)
    return read_metadata(
        declared, page, np.ones(len(page.texts), bool), Landmarks(find_headline(declared, page))
    ).next_page


@pytest.mark.parametrize(
    ("here", "there", "label"),
    [
        ("/news/8802.html", "/news/8802_2.html", "下一页"),
        ("/news/8802_2.html", "/news/8802_3.html", "下一页"),
        ("/tzgg/t20250318_310.html", "/tzgg/t20250318_310_1.html", "下一页"),
        ("/bbs/thread-8802-1-1.html", "/bbs/thread-8802-2-1.html", "2"),
        ("/bbs/thread-8802-1-1.html", "/bbs/thread-8802-2-1.html", "下一页"),
        ("/story/tides", "/story/tides?page=2", "Next »"),
        ("/story/tides?page=2", "/story/tides?page=3", "Next"),
        ("/story/tides?utm_source=feed", "/story/tides?page=2", "Next page"),
        ("/2025/03/tides/", "/2025/03/tides/2/", "2"),
        ("/2025/03/tides/2/", "/2025/03/tides/3/", "Next page"),
        ("/threads/tides.41/", "/threads/tides.41/page-2", "<span>Weiter</span>"),
        ("/viewtopic.php?t=41&start=15", "/viewtopic.php?t=41&start=30", "3"),
        ("/forum.php?mod=viewthread&tid=41", "/forum.php?mod=viewthread&tid=41&extra=&page=2", "下一页"),
    ],
)
def test_the_next_page_of_the_same_text_is_found(here, there, label):
    assert next_page(here, f'<a href="{there}">{label}</a>') == SITE + there


@pytest.mark.parametrize(
    ("here", "there", "label"),
    [
        ("/news/8802.html", "/news/8803.html", "下一页"),
        ("/news/8802.html", "/news/8803.html", "下一篇：潮汐"),
        ("/blog/tides/", "/blog/waves/", "Next"),
        ("/blog/tides/", "/blog/tides-2/", "Next"),
        ("/?p=123", "/?p=124", "Next"),
        ("/show.asp?id=5", "/show.asp?id=6", "下一页"),
        ("/manual/ch01.html", "/manual/ch02.html", "下一页"),
        ("/manual/ch01.html", "/manual/ch01s02.html", "下一页"),
        ("/manual/chapter-1.html", "/manual/chapter-2.html", "2"),
        ("/manual/guide_5.html", "/manual/guide_6.html", "Next page"),
        ("/2025/03/01/tides/", "/2025/03/02/", "2"),
        ("/blog/tides/", "/blog/tides/comment-page-2/", "2"),
        ("/story/tides?page=3", "/story/tides?page=2", "2"),
        ("/viewtopic.php?t=41", "/viewtopic.php?t=42&start=15", "2"),
        ("/story/tides", "https://example.org/story/tides?page=2", "Next page"),
        ("/story/tides", "javascript:go('tides', 2)", "2"),
        ("/story/tides", "http://[tides/2", "2"),
    ],
)
def test_another_article_or_chapter_is_not_the_next_page(here, there, label):
    assert next_page(here, f'<a rel="next" href="{there}">{label}</a>', f'<link rel="next" href="{there}">') is None


def test_a_link_in_the_head_is_enough():
    assert next_page("/story/tides", "", '<link rel="next" href="?page=2">') == f"{SITE}/story/tides?page=2"


def test_the_nearest_of_a_pagers_links_wins():
    pager = " ".join(f'<a href="viewtopic.php?t=41&start={15 * (n - 1)}">{n}</a>' for n in (9, 1, 2, 4, 5))
    assert next_page("/viewtopic.php?t=41&start=30", pager) == f"{SITE}/viewtopic.php?t=41&start=45"


def test_links_follow_the_base_and_lose_their_fragment():
    found = next_page("/news/52.html", '<a href="news/52_2.html#top">下一页</a>', f'<base href="{SITE}/">')
    assert found == f"{SITE}/news/52_2.html"
