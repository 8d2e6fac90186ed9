import pytest

from mainblock.crawler.site.rules import product_token, read_rules


def allows(robots, path, agent="mainblock/0.1 (+https://github.com/acme/bot)"):
    body = robots.encode() if isinstance(robots, str) else robots
    return read_rules(body, product_token(agent)).allows(f"http://a{path}")


@pytest.mark.parametrize("other", ["GitHub", "main", "bot", "mainblocker"])
def test_only_the_group_with_our_own_name_applies(other):
    assert allows(f"User-agent: {other}\nDisallow: /\n\nUser-agent: *\nAllow: /", "/a")
    assert not allows(f"User-agent: {other}\nAllow: /\nUser-agent: *\nDisallow: /", "/a")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_our_groups_are_merged_and_replace_the_general_one(end):
    lines = ["\ufeffuser-agent: MainBlock/2", "Disallow: /a # no", "User-agent: *", "Disallow: /"]
    robots = end.join([*lines, "USER-AGENT: mainblock", "disallow: /b", "Allow: /b/*.html$"])
    assert [allows(robots, path) for path in ("/a", "/b", "/b/1.html", "/c")] == [False, False, True, True]
    assert allows("User-agent: mainblock\nDisallow:\nUser-agent: *\nDisallow: /", "/a")


@pytest.mark.parametrize(
    "agent", ["Acme/1.0", "Mozilla/5.0 (compatible; Acme/1.0; +http://a/b)", "Mozilla/5.0 Gecko/1 Acme/2 (me@a/1)"]
)
def test_a_user_agent_is_known_by_its_own_product(agent):
    assert product_token(agent) == "acme"


@pytest.mark.parametrize("rule", [b"/%D0%C2%CE%C5/", b"/%d0%c2%ce%c5/", "/新闻/".encode("gbk")])
def test_paths_are_compared_by_their_octets(rule):
    robots = b"User-agent: *\nDisallow: " + rule + "\nDisallow: /通知/".encode()
    assert allows(robots, "/%B9%AB%B8%E6/1.html")
    assert not allows(robots, "/%D0%C2%CE%C5/1.html") and not allows(robots, "/%E9%80%9A%E7%9F%A5/1.html")


def test_a_crawl_delay_ends_no_group_unless_a_blank_line_follows():
    robots = "User-agent: mainblock\nCrawl-delay: 1\n{}User-agent: other\nDisallow: /private/"
    assert not allows(robots.format(""), "/private/1.html") and allows(robots.format("\n"), "/private/1.html")
    assert [read_rules(robots.format("").encode(), name).delay for name in ("mainblock", "other")] == [1, 0]
