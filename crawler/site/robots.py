"""robots.txt as RFC 9309 has it, fetched by one worker and shared with the others through the frontier."""

import asyncio
import math
import time
from dataclasses import dataclass

from protego import Protego

from mainblock.crawler.bodies import decode_body
from mainblock.crawler.frontier.policy import Frontier
from mainblock.crawler.site.fetching import Failure, Fetcher, Skip, header, location
from mainblock.crawler.site.urls import clean_url, origin_of, resolve, site_of
from mainblock.models.errors import PageError

MAX_BYTES = 512 * 1024  # the RFC asks for at least 500 KiB
MAX_REDIRECTS = 5
MAX_AGE_SECONDS = 24 * 3600
MAX_CRAWL_DELAY = 3600
MAX_KEPT = 2000  # parsed in memory; the others are read from the frontier again


@dataclass(frozen=True)
class Rules:
    parsed: Protego
    agent: str
    fetched: float

    def allows(self, url: str) -> bool:
        return self.parsed.can_fetch(url, self.agent)

    @property
    def delay(self) -> float:
        delay = self.parsed.crawl_delay(self.agent) or 0
        return min(delay, MAX_CRAWL_DELAY) if math.isfinite(delay) and delay > 0 else 0

    def sitemaps(self, url: str) -> list[str]:
        return [found for line in self.parsed.sitemaps if (found := resolve(f"{origin_of(url)}/robots.txt", line))]


class Robots:
    def __init__(self, fetcher: Fetcher, frontier: Frontier, agent: str) -> None:
        self._fetcher = fetcher
        self._frontier = frontier
        self._agent = agent
        self._known: dict[str, Rules] = {}
        self._loading: dict[str, asyncio.Task[tuple[Rules, bool]]] = {}

    def at_hand(self, url: str) -> Rules | None:
        rules = self._known.get(origin_of(url))
        return rules if rules and time.time() - rules.fetched < MAX_AGE_SECONDS else None

    async def load(self, url: str, root: str) -> tuple[Rules, bool]:
        """The rules for a URL, and whether its host had to be asked. While it cannot answer, nothing is allowed."""
        if rules := self.at_hand(url):
            return rules, False
        origin = origin_of(url)
        if origin not in self._loading:
            self._loading[origin] = asyncio.create_task(self._load(origin, root))
            self._loading[origin].add_done_callback(lambda _: self._loading.pop(origin))
        return await self._loading[origin]

    async def _load(self, origin: str, root: str) -> tuple[Rules, bool]:
        backend, name = self._frontier.backend, f"robots {origin}"
        when, _, body = (await self._frontier.call(lambda: backend.read_note(name)) or b"0").partition(b" ")
        if must_ask := time.time() - int(when) >= MAX_AGE_SECONDS:
            when, body = b"%d" % time.time(), await self._fetch(f"{origin}/robots.txt", root)
            await self._frontier.call(lambda: backend.write_note(name, when + b" " + body))
        rules = Rules(Protego.parse(body.decode("utf-8-sig", errors="replace")), self._agent, int(when))
        if rules.delay:
            self._frontier.pace(site_of(f"{origin}/"), delay=rules.delay, pause=rules.delay if must_ask else 0)
        if len(self._known) >= MAX_KEPT:
            del self._known[next(iter(self._known))]
        self._known[origin] = rules
        return rules, must_ask

    async def _fetch(self, url: str, root: str) -> bytes:
        for redirects in range(MAX_REDIRECTS + 1):
            try:
                response = await self._fetcher.get(url, root)
            except Skip:
                if redirects:
                    return b""
                raise
            if (target := clean_url(location(response) or "")) is None:
                break
            url = target
        if response.status >= 500 or response.status == 429:
            failure = self._fetcher.refusal(response)
            failure.cause = f"robots.txt has {failure.cause}"
            raise failure
        if not 200 <= response.status < 300:
            return b""
        try:
            body = decode_body(response.body, header(response.headers, "Content-Encoding"))
        except PageError as error:
            raise Failure(f"robots.txt: {error}") from None
        return body if len(body) <= MAX_BYTES else body[: body.rfind(b"\n", 0, MAX_BYTES) + 1]
