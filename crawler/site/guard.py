"""Keeps a crawl of a public site away from private and loopback addresses."""

import asyncio
import ipaddress
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from typing import Self
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import CannotResolveHostError, IgnoreRequest
from scrapy.resolver import CachingHostnameResolver, dnscache
from scrapy.utils.httpobj import urlparse_cached
from scrapy.utils.misc import load_object
from twisted.internet.address import IPv4Address, IPv6Address

MAX_HOSTS_KEPT = 100_000
ROOT = "mainblock_root"
"""The key in `Request.meta` for the origin of the start URL that led to the request."""


class PrivateAddress(IgnoreRequest):
    pass


class AddressGuard:
    """A downloader middleware. It comes after the proxy's, since with a proxy it is not we who resolve the names."""

    def __init__(self, pins_all: bool = False) -> None:
        self._pins_all = pins_all
        """Scrapy's default resolver caches one IPv4 address for a name, and its other resolver a list of all."""
        self._addresses: dict[str, list[str]] = {}
        # The loop's own few threads would let some slow names hold up all the others.
        self._threads = ThreadPoolExecutor(32)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        resolvers = (load_object(crawler.settings[name]) for name in ("TWISTED_DNS_RESOLVER", "DNS_RESOLVER"))
        return cls(any(issubclass(resolver, CachingHostnameResolver) for resolver in resolvers))

    async def process_request(self, request: Request) -> None:
        if ROOT in request.meta:
            host = urlparse_cached(request).hostname or ""
            await self.check(host, request.meta[ROOT], has_proxy=bool(request.meta.get("proxy")))

    async def check(self, host: str, root: str, has_proxy: bool) -> list[str]:
        """The addresses at which a crawl that started at `root` may reach a host. A proxy finds its own."""
        is_private = await self._is_private(host, has_proxy)
        addresses = self._addresses.get(host, [])
        if not is_private:
            return addresses
        start = urlsplit(root).hostname or ""
        with suppress(CannotResolveHostError):
            if start == host or await self._is_private(start, has_proxy):
                return addresses
        raise PrivateAddress(f"{host} is a private address, and {start} is not")

    async def _is_private(self, host: str, has_proxy: bool) -> bool:
        if (addresses := self._addresses.get(host)) is None:
            if len(self._addresses) >= MAX_HOSTS_KEPT:
                self._addresses.clear()
            if literal := _literal(host):
                addresses = self._addresses[host] = [literal]
            elif has_proxy:
                return f".{host}".rstrip(".").endswith(".localhost")
            else:
                addresses = self._addresses[host] = await self._look_up(host)
        # The download connects to the very address that was checked, whatever the name server says next.
        if self._pins_all:
            dnscache[host] = [(IPv6Address if ":" in each else IPv4Address)("TCP", each, 0) for each in addresses]
        elif pinned := next((address for address in addresses if ":" not in address), None):
            dnscache[host] = pinned
        return not all(map(_is_public, addresses))

    async def _look_up(self, host: str) -> list[str]:
        try:
            found = await asyncio.wrap_future(
                self._threads.submit(socket.getaddrinfo, host, None, 0, socket.SOCK_STREAM)
            )
        except (OSError, UnicodeError) as error:
            raise CannotResolveHostError(f"{host}: {error}") from None
        return [str(address[0]) for *_, address in found]


def _literal(host: str) -> str | None:
    """The address that a host spells, in any of the forms that the system takes, such as 127.1 or 0x7f000001."""
    with suppress(OSError):
        return host if ":" in host else socket.inet_ntoa(socket.inet_aton(host.rstrip(".")))
    return None


@lru_cache(maxsize=1024)
def _is_public(text: str) -> bool:
    address = ipaddress.ip_address(text.partition("%")[0])
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_global and not address.is_multicast
