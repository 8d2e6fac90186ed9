"""Tunnels, as for HTTPS and sockets. Names are looked up in a dictionary, and only servers of the test's answer."""

import asyncio

from mainblock.crawler.browser.gateway import Gateway
from mainblock.crawler.site import guard


def test_a_tunnel_leads_to_the_checked_address_and_never_to_a_private_one(serve, monkeypatch):
    site = serve({"/": "welcome"})
    names = {"public.test": ["127.0.0.1"], "mixed.test": ["127.0.0.1", "127.0.0.2"]}

    async def look_up(_, host):
        return names[host]

    async def get(host):
        gateway = Gateway("http://public.test", guard.AddressGuard(), None)
        await gateway.open()
        reader, writer = await asyncio.open_connection(*gateway.url.removeprefix("http://").split(":"))
        writer.write(f"CONNECT {site.host.replace('127.0.0.1', host)} HTTP/1.1\r\n\r\n".encode())
        if answer := await reader.read(100):
            writer.write(b"GET / HTTP/1.1\r\n\r\n")
            answer = await reader.readuntil(b"welcome")
        writer.close()
        gateway.close()
        return answer

    monkeypatch.setattr(guard.AddressGuard, "_look_up", look_up)
    monkeypatch.setattr(guard, "_is_public", "127.0.0.1".__eq__)
    monkeypatch.setattr(guard, "dnscache", {})
    assert asyncio.run(get("public.test")).endswith(b"welcome")
    assert asyncio.run(get("mixed.test")) == b"" and len(site.requests) == 1
