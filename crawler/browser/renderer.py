"""One worker's browser: a few tabs, each with a gateway of its own, and the limits of a page."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NamedTuple

from playwright.async_api import Browser, BrowserContext, Error, Playwright, async_playwright
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.httpproxy import HttpProxyMiddleware

from mainblock.crawler.browser.chromium import launch, watch_memory
from mainblock.crawler.browser.gateway import Gateway
from mainblock.crawler.browser.loading import Loading, Order, Snapshot
from mainblock.crawler.site.fetching import IN_BROWSER, LONGEST_DETAIL, Failure, NoBrowser, Stopped
from mainblock.crawler.site.guard import AddressGuard
from mainblock.crawler.site.headers import header
from mainblock.pipelines.options import read_limits

logger = logging.getLogger("mainblock")

CLOSE_SECONDS = 10
RETRIES = 2
"""For a page that was open when the whole browser died, which may have been another page's doing."""
_WINDOW_WIDTH, _WINDOW_HEIGHT = 1280, 3000  # tall, for what is loaded only when it comes into view


class _Tab(NamedTuple):
    """It shows one page at a time, and keeps its cache of a site's scripts from one to the next."""

    context: BrowserContext
    gateway: Gateway


class Renderer:
    def __init__(self, crawler: Crawler, tabs: int, seconds: float) -> None:
        self._crawler = crawler
        self._seconds = seconds
        self._megabytes = read_limits(crawler.settings).megabytes
        self._guard = crawler.get_downloader_middleware(AddressGuard) or AddressGuard()
        self._proxies = crawler.get_downloader_middleware(HttpProxyMiddleware)
        self._most_tabs = tabs
        self._room = asyncio.Semaphore(tabs)
        self._idle: list[_Tab] = []
        self._starting = asyncio.Lock()
        self._playwright: Playwright | None = None
        self._browser: Browser | None = None
        self._watching: asyncio.Task[None] | None = None
        self._absence: NoBrowser | None = None

    async def render(self, order: Order, wait_turn: Callable[[], Awaitable[None]]) -> Snapshot:
        async with self._room:
            if not self._crawler.engine.running:
                raise Stopped
            browser = await self._start()
            await wait_turn()
            try:
                async with asyncio.timeout(self._seconds):
                    return await self._show(browser, order)
            except TimeoutError:
                retries = 0 if browser.is_connected() else RETRIES
                failure = Failure(f"{IN_BROWSER}the page took more than {self._seconds:g} s", retries=retries)
            except Error as error:
                failure = self._explain(browser, error)
            if not self._crawler.engine.running:
                raise Stopped
            raise failure

    async def close(self) -> None:
        browser, self._browser = self._browser, None
        playwright, self._playwright = self._playwright, None
        if self._watching:
            self._watching.cancel()
        while self._idle:
            self._idle.pop().gateway.close()
        if browser:
            await _briefly(browser.close())
        if playwright:
            await _briefly(playwright.stop())

    async def _start(self) -> Browser:
        async with self._starting:
            if self._absence:
                raise NoBrowser(*self._absence.args)
            if self._browser and self._browser.is_connected():
                return self._browser
            await self.close()
            try:
                self._playwright = await async_playwright().start()
                self._browser = await launch(self._playwright, self._crawler.settings.get("BROWSER_PATH"))
            except (NoBrowser, Error, OSError) as error:
                self._absence = NoBrowser(str(error))
                await self.close()
                raise NoBrowser(str(error)) from None
            logger.info("Started Chromium %s for pages that need their scripts", self._browser.version)
            if self._megabytes:
                self._watching = asyncio.create_task(watch_memory(self._browser, self._megabytes))
            return self._browser

    async def _show(self, browser: Browser, order: Order) -> Snapshot:
        tab = await self._take_tab(browser, order)
        tab.gateway.follow(order.request)
        try:
            snapshot = await Loading(order, self._seconds).run(tab.context)
        except BaseException:
            await _close_tab(tab)  # and with it whatever still runs there
            raise
        self._idle.append(tab)
        return snapshot

    async def _take_tab(self, browser: Browser, order: Order) -> _Tab:
        for tab in self._idle:
            if tab.gateway.root == order.root and tab.context.browser is browser:
                self._idle.remove(tab)
                return tab
        if len(self._idle) >= self._most_tabs:
            await _close_tab(self._idle.pop(0))
        gateway = Gateway(order.root, self._guard, self._proxies)
        await gateway.open()
        language = header(order.request.headers, "Accept-Language") or ""
        try:
            context = await browser.new_context(
                proxy={"server": gateway.url, "bypass": "<-loopback>"},
                user_agent=header(order.request.headers, "User-Agent"),
                locale=language.partition(",")[0].partition(";")[0].strip(" *") or None,
                ignore_https_errors=not self._crawler.settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"),
                viewport={"width": _WINDOW_WIDTH, "height": _WINDOW_HEIGHT},
                accept_downloads=False,
                service_workers="block",
            )
        except BaseException:
            gateway.close()
            raise
        context.set_default_timeout(0)
        return _Tab(context, gateway)

    def _explain(self, browser: Browser, error: Error) -> Failure:
        detail = error.message.partition("\n")[0][:LONGEST_DETAIL]
        if "crashed" in detail and browser.is_connected():
            limit = f", or took more than {self._megabytes:g} MB of memory" if self._megabytes else ""
            return Failure(f"{IN_BROWSER}the page crashed{limit}")
        return Failure(f"{IN_BROWSER}the page could not be read", detail, RETRIES)


async def _close_tab(tab: _Tab) -> None:
    tab.gateway.close()
    await _briefly(tab.context.close())


async def _briefly(closing: Awaitable[None]) -> None:
    with suppress(Error, OSError):
        await asyncio.wait_for(closing, CLOSE_SECONDS)
