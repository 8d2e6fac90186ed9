"""One page in a tab: what it may load, and what it shows in the end.

The page itself comes from the plain download. The browser loads no other: a frame or a script's redirect is left to
the crawl, where robots.txt, the scope and the host's delay hold.
"""

import asyncio
import time
from base64 import b64encode
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from importlib.resources import files
from typing import Any, NamedTuple

import scrapy
from playwright.async_api import BrowserContext, CDPSession, Error, Page, Request, Response
from scrapy.http import Headers

from mainblock.crawler.bodies import MAX_BODY_BYTES, too_large
from mainblock.crawler.browser.settling import Progress, Settling
from mainblock.crawler.site.fetching import IN_BROWSER, LONGEST_DETAIL, Failure
from mainblock.crawler.site.headers import all_values
from mainblock.crawler.site.urls import clean_url, origin_of, site_of, without_route

POLL_SECONDS = 0.05
SETTLING_SHARE = 2 / 3
"""Of the page's time. A page that is still growing by then is taken as it is."""

_WATCH, _SNAPSHOT = (files(__package__).joinpath(name).read_text("utf-8") for name in ("watch.js", "snapshot.js"))
# A sandbox that allows no more than this refuses pop-ups, dialogs and downloads.
_POLICY = (
    "sandbox allow-scripts allow-same-origin allow-forms; "
    "img-src 'none'; font-src 'none'; media-src 'none'; object-src 'none'; manifest-src 'none'"
)
_REFUSED_TYPES = ("Document", "Image", "Font", "Media", "TextTrack", "Prefetch", "Ping", "CSPViolationReport")
_AWAITED_TYPES = ("script", "stylesheet", "xhr", "fetch")
_OWN_DOING = ("ERR_ABORTED", "ERR_BLOCKED", "csp")
_BROWSERS_OWN_HEADERS = ("accept", "accept-encoding", "cookie", "referer", "user-agent", "proxy-authorization")


class Order(NamedTuple):
    """A page as it was downloaded."""

    url: str
    root: str
    body: bytes
    content_type: str | None
    request: scrapy.Request
    headers: Headers


@dataclass
class Snapshot:
    html: bytes = b""
    url: str | None = None
    """Its address in the end, which a script may change without loading anything."""
    leads_to: str | None = None
    """The page that a script has tried to go on to."""
    refused: str | None = None
    """A request that met a server's error, or that the page's own site did not answer."""
    unreached: str | None = None
    """A request that another site did not answer."""


class Loading:
    _session: CDPSession

    def __init__(self, order: Order, seconds: float) -> None:
        self._order = order
        self._seconds = seconds
        self._snapshot = Snapshot()
        self._settling = Settling(time.monotonic())
        self._requests: set[Request] = set()
        self._has_socket = self._is_leaving = False
        self._main_frame: str | None = None

    async def run(self, context: BrowserContext) -> Snapshot:
        page = await context.new_page()
        await self._prepare(page)
        await page.goto(self._order.url, wait_until="commit")
        await self._settle(page)
        html = await page.evaluate(_SNAPSHOT, MAX_BODY_BYTES)
        snapshot = self._snapshot
        snapshot.html, snapshot.url = str(html).encode(errors="replace"), clean_url(page.url)
        if not isinstance(html, str) or len(snapshot.html) > MAX_BODY_BYTES:
            raise Failure(IN_BROWSER + too_large())
        await page.close()
        return snapshot

    async def _prepare(self, page: Page) -> None:
        """No page sees what an earlier one has stored. It has the cookies and the login of its plain download."""
        order, context = self._order, page.context
        origin = origin_of(order.url)
        page.on("request", self._note_request)
        page.on("response", self._note_response)
        page.on("requestfinished", self._note_end)
        page.on("requestfailed", self._note_failure)
        page.on("websocket", self._note_socket)
        # Playwright's own interception would turn off the cache, and each page would load the site's scripts anew.
        self._session = session = await context.new_cdp_session(page)
        session.on("Fetch.requestPaused", self._rule_on)
        await asyncio.gather(
            session.send("Fetch.enable"),
            session.send("Storage.clearDataForOrigin", {"origin": origin, "storageTypes": "local_storage,indexeddb"}),
            page.add_init_script(_WATCH),
            context.clear_cookies(),
        )
        for pair in filter(None, ";".join(all_values(order.request.headers, "Cookie")).split(";")):
            name, _, value = pair.strip().partition("=")
            with suppress(Error):  # one that no browser would take
                await context.add_cookies([{"name": name, "value": value, "url": f"{origin}/"}])

    async def _settle(self, page: Page) -> None:
        deadline = time.monotonic() + self._seconds * SETTLING_SHARE
        while True:
            await asyncio.sleep(POLL_SECONDS)
            is_parsed, size, gain, is_waiting, next_timer = await page.evaluate("mainblockProgress()")
            progress = Progress(size, gain, is_waiting and not self._is_leaving, next_timer)
            now = time.monotonic()
            is_settled = self._settling.is_over(now, progress, bool(self._requests), self._has_socket)
            if (is_parsed or self._is_leaving) and (is_settled or now > deadline):
                break
        for request in self._requests:
            self._snapshot.unreached = f"no answer for {request.url}"[:LONGEST_DETAIL]

    async def _rule_on(self, event: dict[str, Any]) -> None:
        request, kind = event["request"], event["resourceType"]
        method, answer = "Fetch.continueRequest", {}
        if kind == "Document" and self._main_frame is None:
            self._main_frame = event["frameId"]
            method, answer = "Fetch.fulfillRequest", self._downloaded_page()
        elif kind in _REFUSED_TYPES or "prefetch" in request["headers"].get("Sec-Purpose", ""):
            method, answer = "Fetch.failRequest", {"errorReason": "Aborted"}
            if kind == "Document" and event["frameId"] == self._main_frame:
                self._note_departure(request)
        elif request["url"].startswith(origin_of(self._order.url) + "/") and (added := self._users_headers()):
            own = {name.lower(): value for name, value in request["headers"].items()}
            answer = {"headers": [{"name": name, "value": value} for name, value in (added | own).items()]}
        with suppress(Error):  # the page has closed meanwhile
            await self._session.send(method, {"requestId": event["requestId"], **answer})

    def _downloaded_page(self) -> dict[str, Any]:
        order = self._order
        content_type = order.content_type if "html" in (order.content_type or "") else "text/html"
        headers = [("Content-Type", content_type), ("Content-Security-Policy", _POLICY)]
        headers += [("Set-Cookie", cookie) for cookie in all_values(order.headers, "Set-Cookie")]
        return {
            "responseCode": HTTPStatus.OK.value,
            "responseHeaders": [{"name": name, "value": value} for name, value in headers],
            "body": b64encode(order.body).decode(),
        }

    def _users_headers(self) -> dict[str, str]:
        """Such as a login. They go to the page's own origin alone."""
        sent = self._order.request.headers
        names = (name.decode("latin-1").lower() for name in sent)
        ignored = (*_BROWSERS_OWN_HEADERS, "if-none-match", "if-modified-since")
        return {name: ", ".join(all_values(sent, name)) for name in names if name not in ignored}

    def _note_departure(self, request: dict[str, Any]) -> None:
        self._is_leaving = True
        target = clean_url(request["url"] + request.get("urlFragment", ""))
        if target and request["method"] == "GET" and without_route(target) != without_route(self._order.url):
            self._snapshot.leads_to = target

    def _note_request(self, request: Request) -> None:
        if request.resource_type in _AWAITED_TYPES:
            self._requests.add(request)

    def _note_response(self, response: Response) -> None:
        status, request = response.status, response.request
        is_refusal = status >= HTTPStatus.INTERNAL_SERVER_ERROR or status == HTTPStatus.TOO_MANY_REQUESTS
        if is_refusal and request in self._requests:
            self._snapshot.refused = f"status {status} for {request.url}"[:LONGEST_DETAIL]
        if status >= HTTPStatus.BAD_REQUEST:  # its body is seldom read, and then it never ends
            self._note_end(request)

    def _note_failure(self, request: Request) -> None:
        fault, url = request.failure or "", clean_url(request.url)
        if url and request in self._requests and not any(word in fault for word in _OWN_DOING):
            detail = f"{fault} for {url}"[:LONGEST_DETAIL]
            if site_of(url) == site_of(self._order.url):
                self._snapshot.refused = detail
            else:
                self._snapshot.unreached = detail
        self._note_end(request)

    def _note_end(self, request: Request) -> None:
        if request in self._requests:
            self._requests.remove(request)
            self._settling.note_answer(time.monotonic())

    def _note_socket(self, _: object) -> None:
        self._has_socket = True
