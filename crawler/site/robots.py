"""Each host's robots.txt, fetched by one worker and shared with the others through the frontier."""

import asyncio
import time

from mainblock.crawler.bodies import decode_body
from mainblock.crawler.frontier.policy import Frontier
from mainblock.crawler.site.fetching import Failure, Fetcher, Skip
from mainblock.crawler.site.headers import header, location
from mainblock.crawler.site.rules import Rules, product_token, read_rules
from mainblock.crawler.site.urls import clean_url, origin_of, site_of
from mainblock.models.errors import PageError

MAX_BYTES = 512 * 1024  # RFC 9309 asks for at least 500 KiB
MAX_REDIRECTS = 5
MAX_AGE_SECONDS = 24 * 3600
MAX_KEPT = 2000  # parsed in memory; the others are read from the frontier again

_NO_RULES = Rules(None, 0, [])


class Robots:
    """Without a user agent, robots.txt is not obeyed."""

    def __init__(self, fetcher: Fetcher, frontier: Frontier, user_agent: str | None) -> None:
        self._fetcher = fetcher
        self._frontier = frontier
        self._token = None if user_agent is None else product_token(user_agent)
        self._known: dict[str, tuple[Rules, float]] = {}
        """By origin, with the time at which they expire."""
        self._loading: dict[str, asyncio.Task[tuple[Rules, bool]]] = {}

    def at_hand(self, url: str) -> Rules:
        """The rules that are known without asking anybody."""
        return self._known.get(origin_of(url), (_NO_RULES, 0))[0]

    async def load(self, url: str, root: str) -> tuple[Rules, bool]:
        """The rules for a URL, and whether its host had to be asked. While it cannot answer, nothing is allowed."""
        origin = origin_of(url)
        rules, expiry = self._known.get(origin, (_NO_RULES, 0))
        if self._token is None or time.time() < expiry:
            return rules, False
        if origin not in self._loading:
            self._loading[origin] = asyncio.create_task(self._load(origin, root, self._token))
            self._loading[origin].add_done_callback(lambda _: self._loading.pop(origin))
        return await self._loading[origin]

    async def doubt(self, url: str) -> None:
        """A host that blocks us has perhaps answered for robots.txt with its block page, so ask for it again."""
        rules, _ = self._known.get(origin := origin_of(url), (None, 0))
        if rules == _NO_RULES:
            del self._known[origin]
            await self._frontier.call(lambda: self._frontier.backend.write_note(f"robots {origin}", b"0"))

    async def _load(self, origin: str, root: str, token: str) -> tuple[Rules, bool]:
        backend, name = self._frontier.backend, f"robots {origin}"
        when, _, body = (await self._frontier.call(lambda: backend.read_note(name)) or b"0").partition(b" ")
        if must_ask := time.time() - int(when) >= MAX_AGE_SECONDS:
            when, body = b"%d" % time.time(), await self._fetch(f"{origin}/robots.txt", root)
            await self._frontier.call(lambda: backend.write_note(name, when + b" " + body))
        rules = read_rules(body, token)
        if rules.delay:
            self._frontier.pace(site_of(f"{origin}/"), delay=rules.delay, pause=rules.delay if must_ask else 0)
        if len(self._known) >= MAX_KEPT:
            del self._known[next(iter(self._known))]
        self._known[origin] = rules, int(when) + MAX_AGE_SECONDS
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
            refusal = self._fetcher.refusal(response)
            refusal.cause = f"robots.txt has {refusal.cause}"
            raise refusal
        if not 200 <= response.status < 300:
            return b""
        try:
            body = decode_body(response.body, header(response.headers, "Content-Encoding"))
        except PageError as error:
            raise Failure(f"robots.txt: {error}") from None
        return body if len(body) <= MAX_BYTES else body[: body.rfind(b"\n", 0, MAX_BYTES) + 1]
