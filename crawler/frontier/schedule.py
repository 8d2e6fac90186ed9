"""Decides which hosts a worker takes work from, and how much. Both back ends only carry out its claims."""

import random
from collections import Counter
from dataclasses import dataclass

from mainblock.crawler.frontier.backend import NO_HOST, Claim, HostState, Reply

LEAST_LOOK_AHEAD = 4
MOST_LOOK_AHEAD = 1024
SHARE_FOR_UNPROVEN = 0.75
"""The part of a worker's requests that hosts which are not answering may hold."""


@dataclass(frozen=True)
class Manners:
    """How hard all workers together may press one host."""

    delay: float = 0
    jitter: float = 0
    concurrency: int = 1
    slots: int = 0
    """How many requests one worker has in flight at most. With 0, hosts need not prove that they answer."""


class Schedule:
    def __init__(self, manners: Manners) -> None:
        self._manners = manners
        self.answering: set[str] = set()
        """Any other host is unproven, and gets one request at a time."""
        self.look_ahead = LEAST_LOOK_AHEAD
        """How many more hosts to look at than there is room for, since some of them will be busy."""

    def plan(self, reply: Reply, want: int, fetching: Counter[str]) -> list[Claim]:
        """Hosts take turns, the longest waiting first. `fetching` counts this worker's requests to each host."""
        if reply.is_capped:
            return [Claim(host.name, want) for host in reply.waiting]
        unproven = sum(count for host, count in fetching.items() if host not in self.answering)
        unproven_left = max(1, int(self._manners.slots * SHARE_FOR_UNPROVEN)) - unproven
        claims = []
        for host in reply.waiting:
            claim = self._claim(host, want)
            if host.wait > 0 or claim.count <= 0:
                continue
            if self._manners.slots and host.name != NO_HOST and host.name not in self.answering:
                if fetching[host.name] or unproven_left <= 0:
                    continue
                unproven_left -= 1
                claim = claim._replace(count=1)
            claims.append(claim)
        self._adapt(reply, is_short=sum(claim.count for claim in claims) < want)

        # Each host gets an equal share. What some of them leave unused goes to the others in a second round.
        share = max(1, want // max(1, len(claims)))
        first_round = [claim._replace(count=min(claim.count, share)) for claim in claims]
        second_round = [claim._replace(count=claim.count - share) for claim in claims if claim.count > share]
        waits = [host.wait for host in reply.waiting] + [claim.delay for claim in claims]
        reply.wait = min([reply.wait, *(wait for wait in waits if wait > 0)])
        return first_round + second_round

    def _claim(self, host: HostState, want: int) -> Claim:
        """The most that politeness allows."""
        if host.name == NO_HOST:
            return Claim(host.name, want)
        manners = self._manners
        delay = max(host.delay, manners.delay * (1 + random.uniform(-manners.jitter, manners.jitter)))
        concurrency = host.concurrency or manners.concurrency
        return Claim(host.name, min(1 if delay else want, concurrency - host.busy), concurrency, delay)

    def _adapt(self, reply: Reply, is_short: bool) -> None:
        """Look further next time if hosts that are due may be hidden behind busy ones."""
        may_be_hidden = reply.hosts > len(reply.waiting) and reply.waiting[-1].wait <= 0
        if is_short and may_be_hidden:
            self.look_ahead = min(self.look_ahead * 2, MOST_LOOK_AHEAD)
        elif not is_short:
            self.look_ahead = max(self.look_ahead // 2, LEAST_LOOK_AHEAD)
