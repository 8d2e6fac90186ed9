import codecs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mainblock.crawler.site.scope import LIKELY_TOPIC, ORDINARY, UNLIKELY, Scope, rank
from mainblock.crawler.site.starts import read_starts
from mainblock.crawler.site.urls import clean_url, identity, resolve
from mainblock.pipelines.options import OptionError


@pytest.mark.parametrize(
    ("href", "expected"),
    [
        ("HTTP://Example.COM:80", "http://example.com/"),
        ("//example.com:443/a", "https://example.com/a"),
        ("https://user:secret@example.com/a/../b/.", "https://example.com/b/"),
        ("..\\up.html?x=a\\b", "https://example.com/up.html?x=a\\b"),
        ("a//b/../c", "https://example.com/dir/a//c"),
        ("?utm_medium=x&id=3&gclid=4", "https://example.com/dir/page?id=3"),
        ("t.php?t=5&PHPSESSID=0123456789abcdef0123456789abcdef", "https://example.com/dir/t.php?t=5"),
        (
            "bills?session=2019-2020&sid=12&session_id=88",
            "https://example.com/dir/bills?session=2019-2020&sid=12&session_id=88",
        ),
        ("/(S(lit3py55t21z5v55vlm25s55))/a.aspx", "https://example.com/a.aspx"),
        ("http://例子.cn/新", "http://xn--fsqu00a.cn/%E6%96%B0"),
        ("http://[::1]:81/", "http://[::1]:81/"),
        *((href, None) for href in ("data:text/html,x", "http://", "http://a b/", "http://a:99999/", "http://a..b/")),
    ],
)
def test_a_link_is_cleaned(href, expected):
    assert resolve("https://example.com/dir/page", href) == expected


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"/.?&=#%:@;[] \\\n\0é中a1", "..", "%2e", "%zz", "http://", "utm_a", "\ud800"])))
def test_any_link_gives_a_clean_url_or_none(pieces):
    if url := resolve("http://example.com/a/b", "".join(pieces)):
        assert url.isascii() and url.isprintable() and " " not in url
        assert "#" not in url or url.partition("#")[2].startswith(("/", "!"))
        assert identity(clean_url(url)) == identity(url)


def test_only_the_order_of_different_parameters_is_ignored():
    assert identity("http://a/%7e?b=%e4&a=1") == identity("http://a/~?a=1&b=%E4")
    assert identity("http://a/?x=1&x=2") != identity("http://a/?x=2&x=1")
    assert identity("http://[::1]/a|b?c[]={d}") == "http://[::1]/a%7Cb?c%5B%5D=%7Bd%7D", "as format 1 has it"
    assert identity("http://a/b%2Fc") != identity("http://a/b/c")


@pytest.mark.parametrize(
    ("url", "plain", "with_subdomains"),
    [
        ("https://example.com/", True, True),
        ("http://www.example.com/", True, True),
        ("http://news.example.com/", False, True),
        ("http://example.com:8080/", False, False),
        ("http://notexample.com/", False, False),
        ("http://example.com.evil.org/", False, False),
    ],
)
def test_scope_is_the_start_site(url, plain, with_subdomains):
    scopes = [Scope(["http://www.example.com/start"], subdomains, None, None) for subdomains in (False, True)]
    assert [scope.holds(url) for scope in scopes] == [plain, with_subdomains]


def test_likely_topic_pages_rank_before_lists_and_those_before_forms():
    paths = {
        LIKELY_TOPIC: ["/2025/03/flood", "/art/t20250318_77.html", "/how-to-mend-a-roof/", "/view.php?id=7"],
        ORDINARY: ["/news/", "/list_2025.html", "/news?page=2", "/about"],
        UNLIKELY: ["/login", "/search?q=1234", "/tag/how-to-mend-a-roof"],
    }
    assert all(rank(f"http://a{path}") == expected for expected, some in paths.items() for path in some)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_list_is_read_as_people_save_it(tmp_path, encoding):
    lines = ["example.com", "", "# 注释", ' "HTTPS://a.org/b#c", ', "localhost:8000/新 # mine", "b.org:443\t"]
    (tmp_path / "urls").write_bytes(codecs.encode("\r\n".join(lines), encoding))
    expected = ["http://example.com/", "https://a.org/b", "http://localhost:8000/%E6%96%B0", "https://b.org/"]
    assert read_starts("", str(tmp_path / "urls")).urls == expected


def test_a_list_too_short_to_tell_its_encoding_is_refused(tmp_path):
    (tmp_path / "urls").write_bytes("a.org/新闻.html".encode("gbk"))
    with pytest.raises(OptionError, match="save the list as UTF-8"):
        read_starts("", str(tmp_path / "urls"))
    paths = ["关于调整图书馆开放时间的通知", "学校召开新学期工作会议", "我们的研究成果发表了"]
    (tmp_path / "urls").write_bytes("\n".join(f"a.org/{path}" for path in paths).encode("gbk"))
    assert read_starts("", str(tmp_path / "urls")).urls == [clean_url(f"http://a.org/{path}") for path in paths]


def test_a_public_suffix_is_no_site_with_subdomains():
    scope = Scope(["https://www.gov.uk/"], True, None, None)
    assert scope.holds("https://gov.uk/a") and not scope.holds("https://www.york.gov.uk/")
    assert scope.are_siblings("http://files.a.co.uk/", "http://a.co.uk/")
    assert not scope.are_siblings("http://b.co.uk/", "http://a.co.uk/")


@pytest.mark.parametrize(
    "line",
    ["URL", "not a url", "ftp://a.org/", "http://a.org/ http://b.org/", "http://a.org/ Title", "me@a.org", "3.5"],
)
def test_a_line_that_is_no_url_is_named_with_its_number(tmp_path, line):
    (tmp_path / "urls").write_text(f"a.org\n\n{line}\n")
    with pytest.raises(OptionError, match="line 3"):
        read_starts("", str(tmp_path / "urls"))


@pytest.mark.parametrize("row", ["a.org/b,Title", "a.org/b;Title", '"a.org/b","Title"'])
def test_a_second_column_is_not_taken_for_the_end_of_the_url(tmp_path, row):
    (tmp_path / "urls.csv").write_text(f'"a.org/1,2",\n{row}\n')
    with pytest.raises(OptionError, match="URL: line 2"):
        read_starts("", str(tmp_path / "urls.csv"))
