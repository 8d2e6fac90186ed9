"""Which of two looks that one page has shown is the block page."""

from mainblock.crawler.site.answers import Sign
from mainblock.crawler.site.findings import PageLook


def test_a_shared_look_is_a_wall_until_what_replaced_it_turns_out_to_be_shared_too():
    first, second = Sign(None, PageLook(1), {"/a", "/b"}), Sign(None, PageLook(2), {"/a"})
    first.unmask(second)
    assert first.is_wall
    second.urls.add("/c")
    assert not first.is_wall
    first.unmask()
    assert first.is_wall
