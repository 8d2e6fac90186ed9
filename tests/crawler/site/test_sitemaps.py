import pytest

from mainblock.crawler.site.sitemaps import read_listing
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
