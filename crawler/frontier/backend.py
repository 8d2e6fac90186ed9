"""The steps that SQLite and Redis carry out atomically. Times are seconds on the back end's own clock."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from mainblock.pipelines.outages import ServiceError

FORMAT = 2
"""Format 1 has the same tables and keys. Its work has fewer fields, and its news fewer kinds."""
PRIORITIES = 5
LONGEST_WAIT = 60
NO_HOST = ""
"""The host of work that needs no politeness."""


class QueuedWork(NamedTuple):
    """A piece of work as a back end hands it out. The payload also names the lease."""

    payload: str
    host: str
    attempts: int
    deaths: int
    """How many workers fell silent while they held it."""


class HostState(NamedTuple):
    """A host that has work queued."""

    name: str
    wait: float
    """Until its next request may start."""
    busy: int
    """How many requests all workers have in flight."""
    delay: float
    concurrency: int
    """The host's own delay and concurrency, or 0."""


class Claim(NamedTuple):
    """Asks for up to `count` leases of a host. It gets fewer if another worker was first."""

    host: str
    count: int  # type: ignore[assignment]
    concurrency: int = 0
    """With 0, the leases do not occupy the host, and need not wait for it."""
    delay: float = 0
    """Until the host's next request."""


@dataclass(frozen=True)
class Pass:
    """What is fixed when a pass begins."""

    id: str
    spider: str
    signature: str
    terms: dict[str, str]


@dataclass(frozen=True)
class Status:
    current: Pass
    format: int
    now: float
    started: float
    finished: float | None
    queued: int
    leased: int
    done: int
    failed: int
    workers: int
    rate: float


@dataclass(slots=True)
class Changes:
    """What a worker has to tell. Telling it twice does no harm."""

    add: list[tuple[str, str, int, str]] = field(default_factory=list)
    """Fingerprint, host, priority and payload. A fingerprint that the pass has seen is ignored."""
    fetched: list[str] = field(default_factory=list)
    """Leases that no longer occupy their host."""
    vouched: list[str] = field(default_factory=list)
    """Fetched leases that are known to kill no worker. If this worker dies, they come back without blame."""
    done: list[tuple[str, int, int]] = field(default_factory=list)
    """Leases that are acknowledged, with what each adds to the count of work done and to the pass's amount."""
    failed: list[tuple[str, str]] = field(default_factory=list)
    """Leases that are given up, with the cause."""
    again: list[tuple[str, float, int, bool]] = field(default_factory=list)
    """Leases that go back: after how long, with how many more attempts used, and whether behind all other work."""
    paces: list[tuple[str, float, int, float]] = field(default_factory=list)
    """A host's own delay and concurrency (negative to leave as is), and a pause from now (negative to end one)."""
    news: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Ask:
    pass_id: str
    worker: str
    serial: int
    """One more than in this worker's last exchange, unless an exchange was lost on either side."""
    lease_seconds: float
    want: int = 0
    hosts: int = 0
    """How many of the waiting hosts to report."""
    cap: int = 0
    """The amount that ends the pass, where each lease adds one at most."""
    news_read: int = 0
    rate: float = 0
    is_supplying: bool = False
    """The worker may still add work that comes from no lease, so the pass cannot end. A gap implies it."""
    is_capping: bool = False
    is_leaving: bool = False


@dataclass(slots=True)
class Reply:
    news: list[str]
    queued: int
    leased: int
    amount: int
    """What the pass has achieved, in the spider's own unit: pages or bytes."""
    workers: int
    is_capped: bool
    """The pass is over but for recording what was not visited, so leases now ignore politeness."""
    is_finished: bool
    held: list[str] | None = None
    """After a gap in the serial numbers: all that the back end believes this worker held before these leases."""
    hosts: int = 0
    """How many hosts have work queued."""
    waiting: list[HostState] = field(default_factory=list)
    """The first of them, the longest waiting first."""
    has_later: bool = False
    """Whether some work is put off until later."""
    wait: float = LONGEST_WAIT
    """Until more work falls due by itself."""
    leases: list[QueuedWork] = field(default_factory=list)

    def grant(self, leases: list[QueuedWork]) -> None:
        self.leases = leases
        self.queued -= len(leases)
        self.leased += len(leases)


Plan = Callable[[Reply], list[Claim]]


class Backend(Protocol):
    """One crawl's queue. Each method is atomic, and raises ServiceError or, where waiting may help, Unavailable."""

    label: str
    is_shared: bool

    def prepare(self) -> list[str]:
        """Make sure that a worker may work here, and return what the user should be warned of."""

    def status(self) -> Status | None: ...

    def begin(self, new: Pass, replacing: str, worker: str, lease_seconds: float) -> None:
        """Drop the pass with the id `replacing` (empty for none) for a new one, unless another worker was first."""

    def requeue_failed(self) -> int:
        """Queue the failures afresh, and reopen the pass if there were any."""

    def exchange(self, ask: Ask, changes: Changes, plan: Plan) -> Reply | None:
        """One worker's turn, in two steps. None if the pass is gone.

        The report applies the changes, renews this worker's leases and requeues those of silent workers. Then, if
        the worker wants work, the claims that `plan` makes of the report are granted in order, within `want` and `cap`.
        """

    def read_note(self, name: str) -> bytes | None: ...

    def write_note(self, name: str, value: bytes) -> None:
        """Share something for the rest of the pass, such as a robots.txt."""

    def claim_note(self, name: str, value: bytes) -> bytes:
        """Write a note unless there is one, and give the one that stands."""

    def forget(self) -> bool: ...

    def close(self) -> None: ...


def check_format(label: str, found: int) -> None:
    if not 1 <= found <= FORMAT:
        raise ServiceError(f"the queue in {label} has format {found}; this mainblock reads formats up to {FORMAT}")
