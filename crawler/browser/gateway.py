"""The proxy through which all of a tab's traffic goes, be it a script's request, a redirect or a socket.

Chromium resolves no name and opens no connection of its own. So the address that the guard has checked is the one that
is connected to, and the user's proxy is never gone round.
"""

import asyncio
from contextlib import closing, suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.downloadermiddlewares.httpproxy import HttpProxyMiddleware
from scrapy.exceptions import CannotResolveHostError

from mainblock.crawler.site.fetching import MAX_HEADER_LINE
from mainblock.crawler.site.guard import AddressGuard, PrivateAddress

CONNECT_SECONDS = 10
_PIECE_BYTES = 2**16
_HEAD_END = b"\r\n\r\n"
_CLOSE = b"Connection: close"
_PORTS = {"http": 80, "https": 443}
_BROKEN = (OSError, EOFError, ValueError, asyncio.LimitOverrunError)

_Connection = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class _Proxy(NamedTuple):
    url: str
    login: bytes | None


class Gateway:
    """Listens on loopback, for pages that one start URL has led to."""

    url: str

    def __init__(self, root: str, guard: AddressGuard, proxies: HttpProxyMiddleware | None) -> None:
        self.root = root
        self._guard = guard
        self._proxies = proxies
        self._chosen: _Proxy | None = None
        self._tasks: set[asyncio.Task[None]] = set()

    async def open(self) -> None:
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0, limit=MAX_HEADER_LINE)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    def close(self) -> None:
        self._server.close()
        for task in self._tasks:
            task.cancel()

    def follow(self, request: Request) -> None:
        """A proxy that a user's middleware has chosen for a page holds for all that the page loads."""
        self._chosen = None if request.meta.get("_scheme_proxy") else _proxy_of(request)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._tasks.add(task := asyncio.create_task(self._serve(reader, writer)))
        task.add_done_callback(self._tasks.discard)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """One request or one tunnel. A refusal is a closed connection, which a script sees as a network error."""
        with closing(writer), suppress(PrivateAddress, CannotResolveHostError, *_BROKEN):
            first, *headers = (await reader.readuntil(_HEAD_END)).removesuffix(_HEAD_END).split(b"\r\n")
            method, target, version = first.decode("ascii").split(" ")
            is_tunnel = method == "CONNECT"
            parts = urlsplit(f"https://{target}" if is_tunnel else target)
            if not parts.hostname or parts.scheme not in _PORTS:
                return
            # Of tunnels, only a plain socket's goes to the port of HTTP.
            scheme = "http" if parts.port == _PORTS["http"] else parts.scheme
            proxy = self._proxy_for(f"{scheme}://{parts.netloc}/")
            addresses = await self._guard.check(parts.hostname, self.root, has_proxy=proxy is not None)
            answers, requests = await (_reach(proxy) if proxy else _connect(addresses, parts.port or _PORTS[scheme]))
            with closing(requests):
                if is_tunnel and not proxy:
                    writer.write(b"HTTP/1.1 200 OK" + _HEAD_END)
                else:
                    target = target if proxy else "/" + target.split("/", 3)[-1]
                    requests.write(_head(f"{method} {target} {version}", headers, proxy, is_tunnel))
                await _relay((reader, writer), (answers, requests), is_tunnel)

    def _proxy_for(self, url: str) -> _Proxy | None:
        if self._chosen or not self._proxies:
            return self._chosen
        self._proxies.process_request(request := Request(url))
        return _proxy_of(request)


def _proxy_of(request: Request) -> _Proxy | None:
    url = request.meta.get("proxy")
    return _Proxy(url, request.headers.get("Proxy-Authorization")) if url else None


def _head(first: str, headers: list[bytes], proxy: _Proxy | None, is_tunnel: bool) -> bytes:
    lines = [line for line in headers if not line.lower().startswith((b"proxy-", b"connection:"))]
    if proxy and proxy.login:
        lines.append(b"Proxy-Authorization: " + proxy.login)
    if not is_tunnel:
        lines.append(_CLOSE)
    return b"\r\n".join([first.encode(), *lines]) + _HEAD_END


async def _reach(proxy: _Proxy) -> _Connection:
    parts = urlsplit(proxy.url if "//" in proxy.url else f"http://{proxy.url}")
    if parts.scheme not in _PORTS:
        raise ConnectionError(f"no way to use a {parts.scheme} proxy")
    return await _connect([parts.hostname or ""], parts.port or _PORTS[parts.scheme], parts.scheme == "https")


async def _connect(addresses: list[str], port: int, has_tls: bool = False) -> _Connection:
    # IPv4 comes first, as in the plain download.
    for address in sorted(addresses, key=lambda address: ":" in address):
        with suppress(OSError):
            opening = asyncio.open_connection(address, port, ssl=has_tls or None, limit=MAX_HEADER_LINE)
            return await asyncio.wait_for(opening, CONNECT_SECONDS)
    raise ConnectionError("no address answers")


async def _relay(browser: _Connection, server: _Connection, is_tunnel: bool) -> None:
    """Until either side hangs up."""
    up, down = _copy(browser[0], server[1]), (_copy if is_tunnel else _copy_answer)(server[0], browser[1])
    directions = [asyncio.create_task(up), asyncio.create_task(down)]
    try:
        await asyncio.wait(directions, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for direction in directions:
            direction.cancel()


async def _copy_answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """Chromium is told to hang up after it. It would otherwise send other hosts' requests down this connection."""
    with suppress(*_BROKEN):
        head = await reader.readuntil(_HEAD_END)
        while head.partition(b" ")[2].lstrip().startswith(b"1"):  # an interim answer, such as early hints
            head = await reader.readuntil(_HEAD_END)
        writer.write(head.replace(b"\n", b"\n" + _CLOSE + b"\r\n", 1))
        await _copy(reader, writer)


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while piece := await reader.read(_PIECE_BYTES):
            writer.write(piece)
            await writer.drain()
