import pytest

from mainblock.crawler.site.sitemaps import read_listing
from mainblock.models.errors import PageError
from tests.support.sites import Reply, article, listing, story


def pages(body):
    return read_listing(body, None, "http://a/feed").pages


def test_images_and_translations_in_a_sitemap_are_not_pages():
    entry = '<x:link rel="alternate" href="/fr"/><i:image><i:loc>/a.jpg</i:loc></i:image><loc>/a?b=1&amp;c=2</loc>'
    assert pages(f'<urlset xmlns:i="i" xmlns:x="x"><url>{entry}</url></urlset>'.encode()) == ["http://a/a?b=1&c=2"]


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-8"])
def test_a_feed_is_read_in_its_own_encoding(encoding):
    items = "<item><link><![CDATA[/新?a&b]]></link></item><item><guid>http://a/2</guid></item>"
    feed = f'<?xml version="1.0" encoding="{encoding}"?><rss><channel>{items}</channel></rss>'
    assert pages(feed.encode(encoding)) == ["http://a/%E6%96%B0?a&b", "http://a/2"]


@pytest.mark.parametrize("title", ["朱镕基", "a\x0bb", "a < b", "a<b", "a<br>b", "a &nbsp; b & c", "a</i>b"])
def test_a_faulty_title_costs_no_link_and_changes_none(title):
    items = "".join(f"<item><title>{title}</title><link>/p?a={n}&amp;b=2</link></item>" for n in range(3))
    feed = f'<?xml version="1.0" encoding="gb2312"?><rss><channel>{items}</channel></rss>'
    assert sorted(pages(feed.encode("gbk"))) == [f"http://a/p?a={n}&b=2" for n in range(3)]


def test_an_atom_link_is_resolved_against_xml_base():
    entries = '<entry><link href="a.html?b&amp;c"/></entry><entry xml:base="x/"><link href="b.html"/></entry>'
    feed = f'<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/blog/2025/">{entries}</feed>'
    assert pages(feed.encode()) == ["http://a/blog/2025/a.html?b&c", "http://a/blog/2025/x/b.html"]


def test_a_feed_that_gives_nothing_for_its_faults_names_them():
    with pytest.raises(PageError, match="broken XML in line 1"):
        pages(b"<rss><channel><!-- <item><link>/a</link></item></channel></rss>")


def test_a_sitemap_that_breaks_off_gives_its_whole_entries_only():
    assert pages(b"<urlset><url><loc>/one</loc></url><url><loc>/tw") == ["http://a/one"]


def test_entities_are_not_expanded(tmp_path):
    (tmp_path / "secret").write_text("secret")
    doctype = f'<!DOCTYPE urlset [<!ENTITY e SYSTEM "{(tmp_path / "secret").as_uri()}">]>'
    assert "secret" not in str(pages(f"{doctype}<urlset><url><loc>/a&e;</loc></url></urlset>".encode()))


@pytest.mark.parametrize("body", [b"", b"Not found", b"<html><body><p>Not found", b"<data><item/></data>"])
def test_other_bodies_are_no_listing(body):
    assert read_listing(body, None, "http://a/") is None


def test_a_sitemap_may_have_the_50_mb_that_the_protocol_allows(user, serve):
    entries = f"<url><loc>{story(0)}</loc><note>{'x' * 2**20}</note></url>" * 49 + f"<url><loc>{story(1)}</loc></url>"
    sitemap = Reply(f"<urlset>{entries}</urlset>", content_type="application/xml")
    site = serve({"/": listing(["/large"]), "/large": sitemap.body, "/sitemap.xml": sitemap}, article(0))
    user.crawl(url=site.url)
    assert story(1) in site.hits and user.stored()["/large"].cause == "body larger than 32 MB"
