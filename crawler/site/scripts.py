"""Decides which pages have their scripts run, and turns those into fetched pages again."""

import asyncio
import logging
import shlex
import sys
import time
from collections import Counter, defaultdict
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from scrapy.crawler import Crawler
from scrapy.http import Response

from mainblock.crawler.frontier.news import News
from mainblock.crawler.frontier.policy import Frontier, Work
from mainblock.crawler.site.asking import Asker
from mainblock.crawler.site.fetching import NoBrowser, Stopped
from mainblock.crawler.site.findings import Findings
from mainblock.crawler.site.links import Survey
from mainblock.crawler.site.urls import route_of, site_of, without_route
from mainblock.crawler.site.work import ALWAYS, NEVER
from mainblock.models.stages.hollow import BARE
from mainblock.pipelines.items import FetchedPage
from mainblock.pipelines.options import number

if TYPE_CHECKING:
    from mainblock.crawler.browser.renderer import Renderer

logger = logging.getLogger("mainblock")

NEEDS_BROWSER = "needs a browser"
RENDERED_TYPE = "text/html; charset=utf-8"
PROOFS = 3
"""How many pages of a layout the browser must leave as they were, before it is spared the others."""
_LEAST_GAIN = 20  # bytes of text
_STOP_WITHIN_SECONDS = 0.1


class Rendered(NamedTuple):
    page: FetchedPage
    plain: Findings
    """Those of the page as it was downloaded."""
    moved_to: str | None
    """Another route of the same page, if that is what was shown."""
    refused: str | None
    unreached: str | None

    def is_unfilled(self, findings: Findings) -> bool:
        """Whether the page is as hollow as it came."""
        before, after = self.plain.hollow, findings.hollow
        if not (before and after) or findings.refresh:
            return False
        return after.size - before.size < _LEAST_GAIN and set(findings.links) <= set(self.plain.links)

    def fault(self, findings: Findings) -> str | None:
        """The failed request that may have cost the page its content. Many a page does without another site's."""
        is_blank = findings.hollow is not None and findings.hollow.size < BARE and not findings.refresh
        return self.refused or (self.unreached if is_blank else None)


class Scripts:
    def __init__(self, crawler: Crawler, frontier: Frontier, asker: Asker, mode: str) -> None:
        self.mode = mode
        self.busy = 0
        """How many pages are in the browser, or wait for it."""
        self._crawler = crawler
        self._frontier = frontier
        self._asker = asker
        self._tabs = int(number(crawler.settings, "BROWSER_TABS", 4, least=1))
        self._seconds = number(crawler.settings, "RENDER_SECONDS", 30, least=1)
        self._renderer: Renderer | None = None
        self.absence: str | None = None
        """Why there is no browser, once one has been wanted."""
        self._unfilled = Counter[str]()
        self._loaded_at: dict[str, float] = {}
        self._slots = defaultdict[str, asyncio.Semaphore](partial(asyncio.Semaphore, frontier.manners.concurrency))

    def are_wanted(self, url: str, findings: Findings, is_notice: bool) -> bool:
        """A check for robots is never given the chance to run."""
        return not is_notice and (self.mode == ALWAYS or self.are_needed(url, findings))

    def are_needed(self, url: str, findings: Findings) -> bool:
        if not findings.hollow or self._is_redirect(findings):
            return False
        layout = _layout_of(url, findings)
        is_static = self._frontier.knows(News.STATIC, layout) and not self._frontier.knows(News.SCRIPTED, layout)
        return bool(route_of(url)) or not is_static

    async def run(self, work: Work, response: Response, page: FetchedPage, findings: Findings) -> Rendered | None:
        """None if the page is to be taken as it came, or has to be for want of a browser."""
        if self.mode == NEVER or self.absence or page.is_document:
            return None
        self.busy += 1
        try:
            async with self._slots[site_of(work.url)]:
                # While it has waited, other pages may have shown what its layout needs.
                is_wanted = self.mode == ALWAYS or self.are_needed(work.url, findings)
                return await self._render(work, response, page, findings) if is_wanted else None
        except NoBrowser as absence:
            if not self.absence:
                self.absence = str(absence)
                logger.warning("Going on without a browser: %s", self.advice())
            return None
        finally:
            self.busy -= 1

    def learn(self, url: str, rendered: Rendered, findings: Findings) -> None:
        """Tell all workers whether a layout needs the browser."""
        if not rendered.plain.hollow:
            return
        layout = _layout_of(url, rendered.plain)
        if not rendered.is_unfilled(findings):
            self._frontier.announce(News.SCRIPTED, layout)
        elif not rendered.fault(findings):
            self._unfilled[layout] += 1
            if self._unfilled[layout] >= PROOFS:
                self._frontier.announce(News.STATIC, layout)

    def advice(self) -> str:
        """How to get the pages that need a browser."""
        if self.mode == NEVER:
            return "-a render=auto opens one for them"
        python = shlex.quote(sys.executable)
        command = f"{python} -m pip install playwright && {python} -m playwright install --with-deps chromium"
        return f"{self.absence or 'a worker had none'}. To get one, run: {command}"

    async def close(self) -> None:
        if self._renderer:
            await self._renderer.close()

    async def _render(self, work: Work, response: Response, page: FetchedPage, findings: Findings) -> Rendered:
        try:
            from mainblock.crawler.browser.loading import Order
            from mainblock.crawler.browser.renderer import Renderer
        except ImportError as error:
            raise NoBrowser(f"the browser extra is not installed ({error})") from None
        assert response.request and isinstance(page.survey, Survey)
        self._renderer = self._renderer or Renderer(self._crawler, self._tabs, self._seconds)
        root = self._asker.root_of(work)
        order = Order(work.url, root, page.content(), page.content_type, response.request, response.headers)
        snapshot = await self._renderer.render(order, partial(self._wait_turn, work.url))
        self._crawler.stats.inc_value("pages/rendered")
        refresh = f"0; url={snapshot.leads_to}" if snapshot.leads_to else page.survey.refresh_header
        survey = replace(page.survey, refresh_header=refresh, is_rendered=True)
        # The shell's validators say nothing of what its scripts show.
        page = replace(page, body=snapshot.html, decode=None, etag=None, last_modified=None)
        page = replace(page, content_type=RENDERED_TYPE, survey=survey)
        moved_to = snapshot.url if snapshot.url and _is_other_route(work.url, snapshot.url) else None
        return Rendered(page, findings, moved_to, snapshot.refused, snapshot.unreached)

    async def _wait_turn(self, url: str) -> None:
        """The downloads have kept the host's delay, but pages that waited for a tab would all start at once."""
        site = site_of(url)
        while True:
            due = self._loaded_at.get(site, -float("inf")) + self._asker.delay_of(url)
            if (wait := max(due - time.monotonic(), self._asker.seconds_left_alone(site))) <= 0:
                break
            if not self._crawler.engine.running:
                raise Stopped
            await asyncio.sleep(min(wait, _STOP_WITHIN_SECONDS))
        self._loaded_at[site] = time.monotonic()

    def _is_redirect(self, findings: Findings) -> bool:
        longest = self._crawler.settings.getfloat("METAREFRESH_MAXDELAY")
        return findings.refresh is not None and findings.refresh_seconds <= longest


def _layout_of(url: str, findings: Findings) -> str:
    assert findings.hollow
    return f"{site_of(url)} {findings.hollow.layout}"


def _is_other_route(url: str, shown: str) -> bool:
    """Parameters that an application adds to its route make no other page."""
    route, other = (route_of(each).partition("?")[0].strip("#!/") for each in (url, shown))
    return without_route(url) == without_route(shown) and route != other
