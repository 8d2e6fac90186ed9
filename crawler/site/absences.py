"""What a pass does when all that is left belongs to hosts that stay away."""

import logging

from mainblock.crawler.frontier.backend import Reply
from mainblock.crawler.frontier.news import News
from mainblock.crawler.frontier.policy import Frontier
from mainblock.crawler.site.asking import Asker

logger = logging.getLogger("mainblock")

OLD_PASS_SECONDS = 12 * 3600
HOSTS_NAMED = 3
_END_PAUSE = -1


class Absences:
    """The run stops, and the next one resumes the pass.

    If that one has to give up on the same hosts, it ends the pass with their pages as failures. Otherwise one dead host
    would keep a daily crawl from ever starting anew. A crawl of a single site is in no hurry, and waits half a day.
    """

    def __init__(self, frontier: Frontier, asker: Asker, has_one_site: bool) -> None:
        self._asker = asker
        self._frontier = frontier
        self._has_one_site = has_one_site
        self._may_end_pass = not has_one_site or frontier.status.now - frontier.status.started > OLD_PASS_SECONDS
        self._causes: dict[str, str] = {}
        self._away_before: set[str] = set()
        self.complaint: str | None = None
        """Why the job is not done."""

    def hear(self, news: News, text: str) -> None:
        host, _, *cause = text.split(" ", 2)
        is_from_earlier_run = self._frontier.ask.serial == 1
        hosts = self._away_before if is_from_earlier_run else self._frontier.away
        if news is News.AWAY:
            hosts.add(host)
            self._causes[host] = cause[0]
        else:
            hosts.discard(host)

    def cause_of(self, host: str) -> str | None:
        return f"the host stayed away: {self._causes[host]}" if host in self._frontier.away else None

    def must_stop(self, reply: Reply) -> bool:
        frontier = self._frontier
        is_settled = self.complaint or frontier.ask.is_capping
        may_get_work = frontier.ask.is_supplying or frontier.has_changes.is_set()
        if not (is_settled or may_get_work) and frontier.is_stalled(reply):
            self._give_up([host.name for host in reply.waiting])
        return self.complaint is not None

    def _give_up(self, hosts: list[str]) -> None:
        named = ", ".join(f"{host} ({self._causes[host]})" for host in hosts[:HOSTS_NAMED])
        more = f" and {len(hosts) - HOSTS_NAMED:,} more hosts" if len(hosts) > HOSTS_NAMED else ""
        absence = f"{named}{more} stayed down or kept blocking us"
        if self._may_end_pass and self._away_before.issuperset(hosts):
            logger.warning("%s again, so the pass ends without those pages", absence)
            self._frontier.ask.is_capping = True
            self.complaint = absence if self._has_one_site else None
        else:
            self.complaint = f"{absence}; what is stored stays, and the same command resumes the pass"
            for host in hosts:
                # The next run need not sit out our own pause, but must respect the server's.
                self._frontier.pace(host, pause=_END_PAUSE)
                self._frontier.pace(host, pause=self._asker.seconds_left_alone(host))
