"""Pages that fit no layout wait here, until there are enough of them to learn one from.

Each page has a turn, and pages are seated in that order, however the pool's answers arrive. All that happens here
follows from the seated pages alone. So if turns are given in the input's order, the records do not depend on timing.
"""

import asyncio
import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import Enum, auto

from mainblock.models.site import FEWEST_PAGES, SAMPLE_PAGES
from mainblock.pipelines.templates.keeper import TemplateKeeper

# A site's pages leave early when one of these bounds is passed.
MOST_SITES = 200
MOST_HELD_BYTES = 96 * 2**20
"""What the seated pages take of this process's memory."""
MOST_SPAN_BYTES = 256 * 2**20
"""How much input may pass a seated page. Its source has to keep much of that."""
LEAST_SPAN_PER_PAGE = 2**16


class Call(Enum):
    """What ends a page's wait."""

    AGAIN = auto()
    """The template has changed. The page is analysed again, and may wait again."""
    LAST_TRY = auto()
    """A layout was learned from it. The page is analysed again, and that is final."""
    ALONE = auto()
    """The result that it has is final."""


@dataclass(slots=True, eq=False)
class Guest:
    """A page, from before its first analysis until its result is final."""

    site: str
    size: int
    on_seat: Callable[[bool], None]
    """Told when it is seated, and when that ends."""
    turn: int | None = None
    call: asyncio.Future[Call] | None = None
    observation: bytes = b""
    held_bytes: int = 0


@dataclass(slots=True)
class _Door:
    """Lets in no more than a site's first sample. Pages behind that would only have to be analysed twice."""

    places: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(SAMPLE_PAGES))
    guests: set[Guest] = field(default_factory=set)
    is_open: bool = False


@dataclass(slots=True)
class _Sample:
    guests: list[Guest] = field(default_factory=list)
    timer: asyncio.TimerHandle | None = None


class WaitingRoom:
    def __init__(self, keeper: TemplateKeeper, patience: float | None) -> None:
        """`patience` is how many seconds a site's next page may take. With None, the input's order counts instead."""
        self.keeper = keeper
        self._patience = patience
        self._turns = itertools.count()
        self._next_turn = 0
        self._line: dict[int, Guest] = {}
        self._doors: dict[str, _Door] = {}
        self._samples: dict[str, _Sample] = {}
        """The site that has waited longest for a new page comes first."""
        self._seated: dict[Guest, int] = {}
        """The oldest first, each with how much input had passed by then."""
        self._due: dict[str, None] = {}
        self._passed_bytes = 0
        self._held_bytes = 0
        self._learning: asyncio.Task[None] | None = None
        keeper.on_change = self._call_again

    async def enter(self, guest: Guest) -> None:
        """Whoever calls this calls `leave` in the end."""
        if self._patience is not None:
            return  # A live crawl's review may hold a page until it has seen later ones, so none must be kept out.
        guest.turn = next(self._turns)
        if not self.keeper.revision(guest.site):
            door = self._doors.get(guest.site) or self._doors.setdefault(guest.site, _Door())
            door.guests.add(guest)
            if not door.is_open:
                await door.places.acquire()

    async def wait(self, guest: Guest, observation: bytes, held_bytes: int) -> Call:
        """For a page that has just been found to fit no layout of its site's current template."""
        guest.observation, guest.held_bytes = observation, held_bytes + len(observation)
        guest.call = asyncio.get_running_loop().create_future()
        self._line[next(self._turns) if guest.turn is None else guest.turn] = guest
        self._advance()
        return await guest.call

    def leave(self, guest: Guest) -> None:
        if (door := self._doors.get(guest.site)) and guest in door.guests:
            door.guests.remove(guest)
            door.places.release()
            if not door.guests:
                del self._doors[guest.site]
        if guest.turn is not None:
            guest.call = None
            self._line[guest.turn] = guest
            self._advance()

    def flush(self) -> None:
        """No more pages will come soon."""
        self._dismiss_soon(*self._samples)

    def _advance(self) -> None:
        while not self._learning:
            if (site := self._site_to_dismiss()) is not None:
                self._dismiss(site)
            elif guest := self._line.pop(self._next_turn, None):
                self._next_turn += 1
                self._passed_bytes += max(guest.size, LEAST_SPAN_PER_PAGE)
                guest.turn = None
                if guest.call and not guest.call.done():
                    self._seat(guest)
            else:
                return

    def _seat(self, guest: Guest) -> None:
        loop = asyncio.get_running_loop()
        sample = self._samples.pop(guest.site, None) or _Sample()
        self._samples[guest.site] = sample
        sample.guests.append(guest)
        self._seated[guest] = self._passed_bytes
        self._held_bytes += guest.held_bytes
        guest.on_seat(True)
        if len(sample.guests) >= SAMPLE_PAGES:
            self._due[guest.site] = None
        elif self._patience is not None:
            if sample.timer:
                sample.timer.cancel()
            sample.timer = loop.call_later(self._patience, self._dismiss_soon, guest.site)

    def _dismiss_soon(self, *sites: str) -> None:
        self._due.update(dict.fromkeys(sites))
        self._advance()

    def _site_to_dismiss(self) -> str | None:
        if self._due:
            return next(iter(self._due))
        if len(self._samples) > MOST_SITES:
            return next(iter(self._samples))
        oldest, passed_then = next(iter(self._seated.items()), (None, 0))
        is_crowded = self._held_bytes > MOST_HELD_BYTES or self._passed_bytes - passed_then > MOST_SPAN_BYTES
        return oldest.site if oldest and is_crowded else None

    def _dismiss(self, site: str) -> None:
        guests = self._unseat(site)
        if len(guests) >= FEWEST_PAGES:
            self._learning = asyncio.create_task(self._learn(site, guests))
        else:
            _call(guests, Call.ALONE)

    def _unseat(self, site: str) -> list[Guest]:
        self._due.pop(site, None)
        if (sample := self._samples.pop(site, None)) is None:
            return []
        if sample.timer:
            sample.timer.cancel()
        for guest in sample.guests:
            del self._seated[guest]
            self._held_bytes -= guest.held_bytes
            guest.on_seat(False)
        return sample.guests

    async def _learn(self, site: str, guests: list[Guest]) -> None:
        try:
            has_changed = await self.keeper.learn(site, [guest.observation for guest in guests])
            _call(guests, Call.LAST_TRY if has_changed else Call.ALONE)
        except Exception as error:
            _call(guests, error)
        self._open_door(site)
        self._learning = None
        self._advance()

    def _call_again(self, site: str) -> None:
        """The pages in line keep their turns."""
        in_line = {turn: guest for turn, guest in self._line.items() if guest.site == site and guest.call}
        for turn, guest in in_line.items():
            del self._line[turn]
            guest.turn = turn
        _call([*self._unseat(site), *in_line.values()], Call.AGAIN)
        self._open_door(site)

    def _open_door(self, site: str) -> None:
        if door := self._doors.get(site):
            door.is_open = True
            for _ in door.guests:
                door.places.release()


def _call(guests: Iterable[Guest], call: Call | Exception) -> None:
    for guest in guests:
        if guest.call and not guest.call.done():
            guest.call.set_exception(call) if isinstance(call, Exception) else guest.call.set_result(call)
