"""Tells a host that is down, or blocking us, from pages that have really failed, gone or changed.

An answer is odd if it is an error, looks like another URL's, or has little left of the page's stored content. It is
held until the host has given a good answer to a later request. So is a short page, which may be the first of many
alike. If no good answer comes, a witness is fetched: a page that is known to be good. If that is odd too, the host is
down. It is then paused for ever longer, and its pages go back to the queue unspent.
"""

import asyncio
import logging
import time
from collections import deque
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from mainblock.crawler.frontier.news import News
from mainblock.crawler.frontier.policy import Frontier, Lease, backoff
from mainblock.crawler.site.answers import BLOCK_PAGE, Answer, Ruling, Sign, Witness

logger = logging.getLogger("mainblock")

FIRST_STREAK, LONGEST_STREAK = 3, 24
"""After how many odd answers in a row a witness is asked. Each false alarm doubles it."""
DEAD_LINKS_IN_A_ROW = 12
"""Dead links are common, and only so many are odd."""
MANY_TWINS = 5
"""On a site with so many groups of pages that are really alike, more of them need no second look."""
MOST_GONE_WITNESSES = 3
"""A witness may have been removed itself, and then the next one is heard."""
SIGNS_KEPT = 64
MOST_SENT_BACK = 100_000
LONGEST_HOLD_SECONDS = 30
TICK_SECONDS = 0.01
FIRST_WAIT_SHARE = 1 / 60
"""Of OUTAGE_SECONDS, within the next two bounds."""
SHORTEST_FIRST_WAIT, LONGEST_FIRST_WAIT = 0.02, 1


class Court(Protocol):
    """What a host's state needs of the crawl."""

    frontier: Frontier
    patience: float

    def witnesses(self, host: Host, url: str, wants_article: bool) -> AsyncIterator[Witness]:
        """Candidates from the site of this URL, the best first."""

    async def ask(self, witness: Witness) -> Answer: ...

    def turn_seconds(self, url: str) -> float:
        """How long it may be until this worker's next request to the host, or 0 if there is nothing left to do."""


class _Held(NamedTuple):
    answer: Answer
    sign: Sign
    is_second_look: bool
    since: float
    ruling: asyncio.Future[Ruling]

    @property
    def is_doubtful(self) -> bool:
        """Unlike a short page that is merely the last one to come."""
        answer = self.answer
        return bool(answer.error or answer.is_loss or answer.is_notice or self.sign.is_shared or self.sign.is_wall)


class _Case(NamedTuple):
    """What a witness is called for."""

    last: Answer
    signs: list[Sign]
    is_serious: bool
    """Whether the host counts as down if there is no witness."""
    wants_article: bool
    needs_article: bool


@dataclass
class Outage:
    cause: str
    since: float
    needs_article: bool
    """It has hit articles and may have spared the start page, so only an article can show that it is over."""
    probes: int = 0
    paused_at: float = 0


class Host:
    """One worker's account of a host. The pauses that it orders hold for all workers."""

    def __init__(self, name: str, court: Court) -> None:
        self.name = name
        self.outage: Outage | None = None
        self.unweighed: set[Lease] = set()
        """Those being fetched or analysed."""
        self.first_page: Witness | None = None
        self.last_article: Witness | None = None
        self._court = court
        self._held: list[_Held] = []
        self._signs: deque[Sign] = deque(maxlen=SIGNS_KEPT)
        self._sent_back: dict[str, Sign] = {}
        self._streak: set[str] = set()
        self._longest_streak = FIRST_STREAK
        self._dead_links = self._good_articles = self._twins = 0
        self._watching: asyncio.Task[None] | None = None

    def _doubts(self, url: str) -> bool:
        return url in self._sent_back or any(held.answer.url == url for held in self._held)

    def may_be_gated(self, url: str) -> bool:
        """Whether a page was sent back for a redirect that others share. Its target may only set a cookie."""
        sign = self._sent_back.get(url)
        return sign is not None and sign.is_shared and not self.outage

    def suspects(self, answer: Answer) -> bool:
        """Whether a page may well be a block page, even before it is weighed."""
        signs = (*(held.sign for held in self._held), *self._signs)
        has_twin = any(not sign.is_honest and sign.fits(None, answer.look) for sign in signs)
        return has_twin or answer.is_loss or answer.is_notice or self.outage is not None

    def is_odd_dead_link(self) -> bool:
        self._dead_links += 1
        return self.outage is not None or self._dead_links > DEAD_LINKS_IN_A_ROW

    def note_unchanged(self, answer: Answer) -> None:
        """The page is as it was stored, whatever it looks like."""
        if earlier := self._sent_back.pop(answer.url, None):
            earlier.unmask()
        self._note_good(answer)
        self._note_believed(answer, is_distinct=True)

    async def weigh(self, answer: Answer) -> Ruling:
        earlier = self._sent_back.pop(answer.url, None)
        sign = self._sign_of(answer, earlier)
        is_second_look = earlier is not None and (earlier is sign or not sign.is_shared)
        is_short = answer.look is not None and answer.look.is_short
        if self._is_odd(answer, sign, is_second_look, earlier):
            if self.outage and answer.asked_at < self.outage.paused_at:
                return self._send_back(answer, sign, Ruling.LATER)
            self._streak.add(answer.url)
            if answer.has_tries_left and not self._is_alarmed():
                return Ruling.BELIEVE
        else:
            if earlier and earlier is not sign:
                earlier.unmask(sign)
            self._note_good(answer)
            if sign.is_honest or answer.is_home or not is_short:
                self._note_believed(answer, is_distinct=not sign.is_shared)
                return Ruling.BELIEVE
        held = _Held(answer, sign, is_second_look, time.monotonic(), asyncio.get_running_loop().create_future())
        self._held.append(held)
        if self._watching is None:
            self._watching = asyncio.create_task(self._watch())
        return await held.ruling

    def _sign_of(self, answer: Answer, earlier: Sign | None) -> Sign:
        known = (*filter(None, [earlier]), *(held.sign for held in self._held), *reversed(self._signs))
        sign = next((sign for sign in known if sign.fits(answer.error, answer.look, answer.is_loss)), None)
        sign = sign or Sign(answer.error, answer.look)
        if answer.is_loss or not sign.is_honest:
            sign.urls.add(answer.url)
        sign.is_grave |= answer.is_loss or answer.is_notice
        return sign

    def _is_odd(self, answer: Answer, sign: Sign, is_second_look: bool, earlier: Sign | None) -> bool:
        if answer.error or answer.is_notice or sign.is_wall:
            return True
        if answer.is_loss:
            return sign.is_shared or not is_second_look or self.outage is not None
        if self.outage and answer.look and answer.look.is_short:
            # A site of short articles may have no witness yet. A page that now has one of its own shows it is back.
            has_left_wall = earlier is not None and earlier is not sign and earlier.is_shared
            return not (has_left_wall and answer.is_article and not sign.is_shared)
        return sign.is_shared and not sign.is_honest

    def _is_alarmed(self) -> bool:
        return bool(self._streak) and (self.outage is not None or len(self._streak) >= self._longest_streak)

    def _note_good(self, answer: Answer) -> None:
        if not (self.outage and answer.asked_at < self.outage.paused_at):
            self._be_well(answer.asked_at)

    def _note_believed(self, answer: Answer, is_distinct: bool) -> None:
        if answer.look and is_distinct:
            witness = Witness(answer.url, answer.look)
            self.first_page = self.first_page or witness
            self.last_article = witness if answer.is_article else self.last_article
            self._good_articles += answer.is_article

    def _be_well(self, asked_at: float) -> None:
        """The host has given a good answer to a request made at this time."""
        self._streak.clear()
        self._dead_links = 0
        outage, self.outage = self.outage, None
        if outage:
            logger.info("%s is back after %.0f s", self.name, time.monotonic() - outage.since)
        frontier = self._court.frontier
        frontier.schedule.answering.add(self.name)
        if self.name in frontier.away:
            frontier.announce(News.BACK, f"{self.name} {time.time():.3f}")
        while self._held and self._held[0].since <= asked_at:
            held = self._held.pop(0)
            self._settle(held, Ruling.AGAIN if outage else self._rule(held))

    def _rule(self, held: _Held) -> Ruling:
        """What becomes of an answer that was followed by a good one."""
        answer, sign = held.answer, held.sign
        if sign.is_wall:
            return Ruling.RETRY
        if (answer.is_loss or answer.is_notice) and not held.is_second_look:
            return Ruling.LATER
        if answer.is_notice or (answer.is_loss and sign.is_shared and len(sign.urls) > self._good_articles):
            return Ruling.BLOCKED
        if sign.is_shared and self._twins < MANY_TWINS and not (held.is_second_look or sign.is_honest):
            return Ruling.AGAIN
        if held.is_second_look and sign.is_shared and not sign.is_honest:
            sign.is_honest = True
            self._twins += 1
        return Ruling.BELIEVE

    def _settle(self, held: _Held, ruling: Ruling) -> None:
        if ruling in (Ruling.AGAIN, Ruling.LATER):
            self._send_back(held.answer, held.sign, ruling)
        elif ruling is Ruling.BELIEVE:
            self._note_believed(held.answer, is_distinct=not held.sign.is_shared)
        if not held.ruling.done():
            held.ruling.set_result(ruling)

    def _send_back(self, answer: Answer, sign: Sign, ruling: Ruling) -> Ruling:
        if len(self._sent_back) < MOST_SENT_BACK:
            self._sent_back[answer.url] = sign
        if sign in self._signs:
            self._signs.remove(sign)
        self._signs.append(sign)
        return ruling

    async def _watch(self) -> None:
        """Settle the held answers that no good answer settles."""
        try:
            while self._held:
                first = self._held[0]
                turn = self._court.turn_seconds(first.answer.url)
                if not self._is_alarmed():
                    await asyncio.sleep(max(TICK_SECONDS, turn / 4))
                if self._held and (self._is_alarmed() or self._is_quiet()):
                    await self._inquire()
        except Exception as error:  # such as a store that is away, which each waiting lease must meet
            while self._held:
                if not (ruling := self._held.pop().ruling).done():
                    ruling.set_exception(error)
        finally:
            self._watching = None

    def _is_quiet(self) -> bool:
        first, last = self._held[0], self._held[-1]
        if time.monotonic() - first.since > LONGEST_HOLD_SECONDS:
            return True
        turn = self._court.turn_seconds(first.answer.url)
        return not self.unweighed and time.monotonic() - last.since >= turn

    async def _inquire(self) -> None:
        asked_at = time.monotonic()
        doubted = [held for held in self._held if held.is_doubtful or self.outage]
        if not doubted:
            while self._held:
                self._settle(self._held.pop(0), Ruling.BELIEVE)
            return
        was_alarmed = self._is_alarmed() and not self.outage
        case = self._case_of(doubted)
        if await self._hear_witness(case):
            if was_alarmed:
                self._longest_streak = min(2 * self._longest_streak, LONGEST_STREAK)
            self._be_well(asked_at)
        else:
            self._go_down(case)

    def _case_of(self, doubted: list[_Held]) -> _Case:
        signs, last = [held.sign for held in doubted], doubted[-1].answer
        # A site may have many dead links, or remove all its articles. Its start page is then still there.
        are_gone = all(held.answer.is_gone for held in doubted)
        has_errors = not are_gone and any(held.answer.error for held in doubted)
        are_many_errors = has_errors and (len(self._streak) >= FIRST_STREAK or self.outage is not None)
        are_walls = any(sign.is_wall or (sign.is_shared and sign.is_grave) for sign in signs)
        has_hit_articles = are_many_errors and any(held.answer.was_alive for held in doubted)
        is_article_awaited = bool(self.outage and self.outage.needs_article and not (are_gone and last.was_alive))
        return _Case(
            last,
            signs,
            is_serious=are_many_errors or are_walls or is_article_awaited,
            wants_article=not are_gone,
            needs_article=are_walls or has_hit_articles or is_article_awaited,
        )

    async def _hear_witness(self, case: _Case) -> bool:
        """Whether the host is well."""
        signs, is_well, heard = case.signs, not case.is_serious, 0
        async for witness in self._court.witnesses(self, case.last.url, case.wants_article):
            if self._doubts(witness.url) or any(sign.fits(None, witness.look) for sign in signs):
                continue
            is_article = witness.is_proven and (witness is self.last_article or witness is not self.first_page)
            if (is_well and not witness.is_proven) or (case.needs_article and not is_article):
                continue
            answer = await self._court.ask(witness)
            has_changed = bool(witness.look and answer.look and not answer.look.resembles(witness.look))
            walls = [sign for sign in signs if sign.fits(None, answer.look, has_changed)]
            for sign in walls:
                sign.hides_known_page |= witness.is_proven
            if not (answer.error or walls):
                return True
            is_well, heard = False, heard + 1
            if not answer.is_gone or heard == MOST_GONE_WITNESSES:
                break
        return is_well

    def _go_down(self, case: _Case) -> None:
        cause = case.last.error or BLOCK_PAGE
        now, frontier, patience = time.monotonic(), self._court.frontier, self._court.patience
        if self.outage is None:
            self.outage = Outage(cause, now, case.needs_article)
            logger.warning("%s is down or blocking us (%s); waiting for it", self.name, cause)
        first_wait = min(max(patience * FIRST_WAIT_SHARE, SHORTEST_FIRST_WAIT), LONGEST_FIRST_WAIT)
        frontier.pace(self.name, pause=backoff(self.outage.probes, first=first_wait))
        frontier.schedule.answering.discard(self.name)
        self.outage.probes += 1
        self.outage.paused_at = now
        if now - self.outage.since >= patience and self.name not in frontier.away:
            frontier.announce(News.AWAY, f"{self.name} {time.time():.3f} {self.outage.cause}")
        while self._held:
            self._settle(self._held.pop(0), Ruling.LATER)
