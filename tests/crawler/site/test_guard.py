"""The guard is asked about requests that are never sent, and its name server is a dictionary."""

import asyncio

import pytest
from scrapy import Request

from mainblock.crawler.site import guard
from mainblock.crawler.site.guard import ROOT, AddressGuard, PrivateAddress

NAMES = {
    "public.test": ["93.184.216.34"],
    "inner.public.test": ["10.0.0.5"],
    "mixed.public.test": ["93.184.216.34", "fd00::1"],
    "intranet.test": ["192.168.1.2"],
}


@pytest.fixture
def is_allowed(monkeypatch):
    async def look_up(_, host):
        return NAMES[host]

    def ask(url, root, proxy=None):
        try:
            asyncio.run(AddressGuard().process_request(Request(url, meta={ROOT: root, "proxy": proxy})))
        except PrivateAddress:
            return False
        return True

    monkeypatch.setattr(AddressGuard, "_look_up", look_up)
    monkeypatch.setattr(guard, "dnscache", {})
    return ask


@pytest.mark.parametrize(
    "host", ["127.0.0.1", "127.1", "2130706433", "0x7f.1", "0.0.0.0", "[::1]", "[::ffff:10.0.0.1]", "169.254.1.1"]
)
@pytest.mark.parametrize("proxy", [None, "http://127.0.0.1:3128"])
def test_a_public_start_never_leads_to_a_private_address(is_allowed, host, proxy):
    assert not is_allowed(f"http://{host}/", "http://public.test", proxy)


@pytest.mark.parametrize("host", ["inner.public.test", "mixed.public.test", "intranet.test"])
def test_nor_to_a_name_for_one(is_allowed, host):
    assert not is_allowed(f"http://{host}/", "http://public.test")


def test_a_private_start_may_lead_anywhere(is_allowed):
    assert all(is_allowed(f"http://{host}/", "http://intranet.test") for host in ("10.0.0.1", *NAMES))


def test_with_a_proxy_no_name_is_looked_up(is_allowed):
    assert is_allowed("http://unknown.test/", "http://unknown.test", "http://127.0.0.1:3128")
    assert not is_allowed("http://localhost/", "http://unknown.test", "http://127.0.0.1:3128")


def test_the_download_goes_to_the_address_that_was_checked(is_allowed):
    assert is_allowed("http://public.test/", "http://public.test")
    assert guard.dnscache == {"public.test": "93.184.216.34"}
