"""What a source of pages is: a site, archives or a folder."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from mainblock.crawler.frontier.news import News
from mainblock.crawler.frontier.policy import Lease, Work
from mainblock.pipelines.items import FetchedPage
from mainblock.pipelines.store import Visit


class Haul(NamedTuple):
    """All that a source got for one lease."""

    found: Sequence[FetchedPage | Visit]
    """Pages to analyse, and outcomes that need no analysis: skips, failures, and pages known to be unchanged."""
    size: int | None = None
    """How much of the input a lease of many pages stands for. None for a lease of one URL, which counts as a page."""
    is_whole: bool = True
    """If not, what was found is stored, but the lease goes back to the frontier."""


class Source(Protocol):
    """Turns leased work into fetched pages. It neither stores nor acknowledges: `Delivery` does."""

    def room(self) -> int:
        """How many more leases to take now."""

    def linger(self) -> float:
        """How long changes may gather before the frontier is told of them, without anything running idle."""

    def is_stopping(self) -> bool: ...

    async def supply(self) -> None:
        """Add the work that comes from no lease. Called afresh whenever the frontier may have lost some."""

    async def hear(self, news: News, text: str) -> None:
        """Take in what any worker has announced."""

    async def fetch(self, lease: Lease) -> Haul | None:
        """None if the source has put the lease back, with the frontier's `release` or `retry`."""

    async def review(self, lease: Lease, visit: Visit) -> Visit | FetchedPage | None:
        """See a page's analysis before it is stored, as to follow its links, and give the visit to store.

        None stores nothing, and the lease goes back to the frontier unless the source has put it back itself.
        A page, such as a shell's rendered one, goes down the item pipelines in place of the one that was analysed.
        """

    def let_go(self, lease: Lease) -> None:
        """The lease has ended, one way or another."""

    def visit_of(self, work: Work, outcome: str, cause: str) -> Visit | None:
        """The row for work that ends without having been fetched, or None if it deserves none."""
