"""One lease of a site crawl: its page is fetched, its host's answer is weighed, and its links are followed."""

import logging
import time
from dataclasses import dataclass, field, replace
from typing import NoReturn

from scrapy.crawler import Crawler
from scrapy.http import Response

from mainblock.crawler.frontier.policy import Frontier, Lease, Work, backoff
from mainblock.crawler.passes.source import Haul
from mainblock.crawler.site.answers import BLOCK_PAGE, Answer, Ruling
from mainblock.crawler.site.asking import NOT_MODIFIED, Asker, Errand, Redirect
from mainblock.crawler.site.discovery import Discovery
from mainblock.crawler.site.fetching import IN_BROWSER, Failure, Fetcher, Refusal, Skip, Stopped
from mainblock.crawler.site.findings import Findings
from mainblock.crawler.site.headers import content_type, header
from mainblock.crawler.site.history import History
from mainblock.crawler.site.hosts import Host
from mainblock.crawler.site.onward import LOGIN, Onward, is_login
from mainblock.crawler.site.reading import EMPTY, is_as_stored, may_be_listing, read_page
from mainblock.crawler.site.robots import Robots
from mainblock.crawler.site.scripts import NEEDS_BROWSER, Rendered, Scripts
from mainblock.crawler.site.sessions import SESSION_URL, Candidate, are_the_same, candidate_in
from mainblock.crawler.site.sitemaps import read_listing
from mainblock.crawler.site.urls import identity, route_of, without_route
from mainblock.crawler.site.witnesses import GONE, Hosts, is_notice, look_of_redirect
from mainblock.crawler.site.work import ALWAYS, DENIED, GUESS, NOT_HTML, REDIRECTED, SITEMAP, SKIP, START, linking_page
from mainblock.models.errors import PageError
from mainblock.pipelines.analysis_pipeline import AnalysisPipeline
from mainblock.pipelines.items import FetchedPage
from mainblock.pipelines.store import FAILED, NON_TOPIC, SKIPPED, TOPIC, Known, Visit

logger = logging.getLogger("mainblock")

_WITH_CONTENT = (200, 203)
_NO_CONTENT = 204
_LINKS_OF_A_HOME_PAGE = 3


class _PutBack(Exception):
    """The lease has gone back to the frontier."""


@dataclass(slots=True)
class _Attempt:
    lease: Lease
    host: Host
    errand: Errand
    known: Known | None = None
    stored: Findings = field(default_factory=Findings)
    """The known page's."""
    asked_at: float = 0
    download: tuple[Response, FetchedPage] | None = None
    """Kept until the page's first review, for the browser."""
    rendered: Rendered | None = None

    @property
    def work(self) -> Work:
        return self.errand.work

    @property
    def was_alive(self) -> bool:
        return self.known is not None and self.known.outcome in (TOPIC, NON_TOPIC)

    def answer(self) -> Answer:
        return Answer(self.lease.work.url, self.asked_at, was_alive=self.was_alive)


@dataclass
class Visitor:
    crawler: Crawler
    frontier: Frontier
    analysis: AnalysisPipeline
    fetcher: Fetcher
    robots: Robots
    asker: Asker
    scripts: Scripts
    discovery: Discovery
    onward: Onward
    hosts: Hosts
    history: History

    def __post_init__(self) -> None:
        self.in_review = 0
        """How many analysed pages wait for their host's next answer."""
        self._attempts: dict[Lease, _Attempt] = {}
        settings = self.crawler.settings
        self._allows_all = settings.getbool("HTTPERROR_ALLOW_ALL")
        self._allowed = {*_WITH_CONTENT, *map(int, settings.getlist("HTTPERROR_ALLOWED_CODES"))}

    async def fetch(self, lease: Lease) -> Haul | None:
        if lease.work.kind == SKIP:
            return Haul([replace(visit_of(lease.work, SKIPPED, lease.work.note), is_tentative=True)])
        attempt = self._attempts[lease] = _Attempt(lease, self.hosts[lease.entry.host], Errand(lease.work))
        attempt.host.unweighed.add(lease)
        found: FetchedPage | Visit | None
        try:
            try:
                found = await self._visit(attempt)
            except (Redirect, Skip, Failure) as end:
                found = await self._end_without_page(attempt, end)
        except _PutBack, Stopped:
            return None
        finally:
            if not attempt.download:
                self.asker.record(attempt.errand)
        return Haul([*attempt.errand.gates, *filter(None, [found])])

    async def review(self, lease: Lease, visit: Visit) -> Visit | FetchedPage | None:
        attempt = self._attempts[lease]
        self.in_review += 1
        try:
            try:
                return await self._review(attempt, visit)
            except (Skip, Failure) as end:
                return await self._end_without_page(attempt, end)
        except _PutBack, Stopped:
            return None
        finally:
            self.in_review -= 1

    def let_go(self, lease: Lease) -> None:
        if attempt := self._attempts.pop(lease, None):
            attempt.host.unweighed.discard(lease)
            self.asker.record(attempt.errand)  # if an item pipeline has dropped the page before its review

    async def _visit(self, attempt: _Attempt) -> FetchedPage | Visit:
        await self._recall(attempt)
        known = attempt.known
        if known and known.pass_id == self.frontier.ask.pass_id and attempt.was_alive:
            return await self._unchanged(attempt, known)  # stored by a worker that died before it could acknowledge
        candidate = None if known else candidate_in(attempt.work.url)
        if candidate and self.discovery.sessions.is_idle(candidate):
            raise self._drop_session(attempt.work, candidate)
        await self._get_leave(attempt)

        attempt.asked_at = time.monotonic()
        attempt.errand.tries_gate = attempt.host.may_be_gated(attempt.work.url)
        response = await self.asker.ask(attempt.errand)
        self.frontier.fetched(attempt.lease)
        if not attempt.host.outage:
            self.frontier.schedule.answering.add(attempt.host.name)
        reusable = attempt.errand.known if attempt.work is attempt.lease.work else None
        if response.status == NOT_MODIFIED and reusable:
            return await self._unchanged(attempt, reusable)
        page = await self._read(attempt.work, response)
        if reusable and is_as_stored(page, reusable, attempt.stored):
            return replace(await self._unchanged(attempt, reusable), etag=page.etag, last_modified=page.last_modified)
        if candidate and self.discovery.sessions.is_open(candidate) and not page.is_document:
            await self._try_without_session(attempt.work, candidate, page)
        attempt.download = response, page
        return page

    async def _recall(self, attempt: _Attempt) -> None:
        if self.history.is_empty and not (attempt.lease.entry.deaths or self.frontier.gaps):
            return
        if (known := await self.history.recall(identity(attempt.work.url))) is None:
            return
        attempt.known, attempt.stored = known, Findings.unpack(known.findings)
        if attempt.stored.hollow or attempt.stored.is_rendered or self.scripts.mode == ALWAYS:
            return  # an unchanged shell does not prove that its content is unchanged
        lacks_link_texts = self.discovery.reach.reads_documents and known.findings and attempt.stored.link_texts is None
        if (known.signature, known.url) == (self.analysis.signature, attempt.work.url) and not lacks_link_texts:
            attempt.errand.known = known

    async def _get_leave(self, attempt: _Attempt) -> None:
        """Return only if the page may be asked for now."""
        work = attempt.work
        if cause := self.discovery.traps.cut(work.url, work.source, is_stored=attempt.known is not None):
            raise Skip(cause)
        attempt.asked_at = time.monotonic()
        rules, has_asked = await self.robots.load(work.url, self.asker.root_of(work))
        attempt.asked_at = 0
        if not rules.allows(work.url):
            raise Skip(DENIED)
        if has_asked and (delay := self.asker.delay_of(work.url)):
            # The request for robots.txt has used this lease's turn with the host.
            self.frontier.pace(attempt.host.name, pause=delay)
            self.frontier.release(attempt.lease)
            raise _PutBack

    async def _read(self, work: Work, response: Response) -> FetchedPage:
        """A sitemap or a feed is followed here, and ends in a Skip like any other body that is no page."""
        if response.status == _NO_CONTENT:
            raise Skip(EMPTY)
        if response.status not in self._allowed and not (self._allows_all and work.kind != GUESS):
            raise self.fetcher.refusal(response)
        if may_be_listing(work, self.discovery.reach, kind := content_type(response.headers)):
            encoding = header(response.headers, "Content-Encoding")
            try:
                listing = await self.analysis.pool.run(read_listing, response.body, encoding, work.url)
            except PageError as error:
                raise Failure(str(error)) from None
            if listing is not None:
                await self.onward.from_listing(work, listing)
                raise Skip(SITEMAP, f"{len(listing.pages):,} pages and {len(listing.sitemaps):,} sitemaps")
        page = read_page(work, self.discovery.reach, response)
        is_foreign = work.kind != START and self.discovery.scope.root_of(work.url) is None
        if work.kind == GUESS or (is_foreign and not page.is_document):
            raise Skip(NOT_HTML if work.kind == GUESS else "out of scope", kind)
        return page

    async def _unchanged(self, attempt: _Attempt, known: Known) -> Visit:
        work, is_topic = attempt.work, bool(known.is_topic)
        if attempt.asked_at:
            self._stop_waiting_for(attempt)
            is_article = self._is_article(work, is_topic)
            attempt.host.note_unchanged(attempt.answer()._replace(look=attempt.stored.look, is_article=is_article))
        await self.onward.from_page(work, is_topic, attempt.stored, is_stored=True)
        if work.kind == START:
            self.onward.note_start(work.url, None)
        return visit_of(work, TOPIC if is_topic else NON_TOPIC, None, "not modified")

    async def _try_without_session(self, work: Work, candidate: Candidate, page: FetchedPage) -> None:
        bare = work._replace(url=candidate.bare)
        if not self.robots.at_hand(bare.url).allows(bare.url):
            return
        await self.asker.wait_turn(bare.url)
        try:
            other = await self._read(bare, await self.asker.ask(Errand(bare)))
            is_idle = await self.analysis.pool.run(are_the_same, page, other)
        except (Redirect, Skip, Failure, PageError) as end:
            if isinstance(end, Failure) and end.retries:
                return  # it may pass, so it shows nothing
            is_idle = False
        self.discovery.sessions.learn(candidate, is_idle)
        if is_idle:
            raise self._drop_session(work, candidate)

    def _drop_session(self, work: Work, candidate: Candidate) -> Skip:
        self.discovery.add(work._replace(url=candidate.bare))
        return Skip(SESSION_URL, candidate.bare)

    async def _review(self, attempt: _Attempt, visit: Visit) -> Visit | FetchedPage:
        work, content, known = attempt.work, visit.content, attempt.known
        if content is None:
            self.asker.record(attempt.errand)
            await self._weigh(attempt, attempt.answer())
            if work.kind == START:
                self.onward.note_start(work.url, visit.cause)
            return visit
        findings, is_topic = Findings.unpack(content.findings), bool(content.is_topic)
        if attempt.rendered:
            await self._check_rendered(attempt, attempt.rendered, findings, is_topic)
        elif page := await self._render(attempt, visit, findings):
            return page
        elif self.scripts.are_needed(work.url, findings) and not is_notice(visit):
            visit = replace(visit, cause=NEEDS_BROWSER)
        if is_login(work, findings):
            raise Failure(LOGIN)
        answer = attempt.answer()._replace(
            look=findings.look,
            is_loss=await self._is_loss(attempt, findings, is_topic),
            is_notice=is_notice(visit),
            is_article=self._is_article(work, is_topic),
            is_home=work.kind == START and not known and len(findings.links) >= _LINKS_OF_A_HOME_PAGE,
        )
        if visit.cause == NEEDS_BROWSER and attempt.stored.is_rendered:
            await self._fail(attempt, findings, Failure(NEEDS_BROWSER))
        if visit.cause == NEEDS_BROWSER and not answer.is_loss:
            answer = attempt.answer()  # a site's shells are all alike, and no block page for that
        # A short page waits for the host's next answer, which may have to be for one of its links.
        if is_suspect := attempt.host.suspects(answer):
            await self._weigh(attempt, answer)
        await self.onward.from_page(work, is_topic, findings, is_stored=known is not None)
        if not is_suspect:
            await self._weigh(attempt, answer)
        if work.kind == START:
            self.onward.note_start(work.url, None)
        if not findings.entries:
            return visit
        urls, dates, titles = zip(*findings.entries, strict=True)
        keys = map(identity, self.discovery.sessions.strip(urls))
        return replace(visit, entries=list(zip(keys, dates, titles, strict=True)))

    async def _render(self, attempt: _Attempt, visit: Visit, findings: Findings) -> FetchedPage | None:
        """The page as its scripts make it, if that is to be analysed in place of the download."""
        assert attempt.download
        work, errand, (response, page) = attempt.work, attempt.errand, attempt.download
        attempt.download = None
        if self.scripts.are_wanted(work.url, findings, is_notice(visit)):
            try:
                attempt.rendered = await self.scripts.run(work, response, page, findings)
            except (Failure, Stopped) as end:
                self.asker.record(errand, is_shell=True)
                if isinstance(end, Stopped):
                    raise
                await self._fail(attempt, findings, end)
        elif route_of(work.url) and not is_notice(visit):  # a page that needs no scripts has no routes
            errand.unrecorded.clear()
            raise self.onward.from_redirect(work, without_route(work.url))
        if (rendered := attempt.rendered) is None:
            self.asker.record(errand)
            return None
        self.asker.record(errand, is_shell=True, rendered=None if rendered.moved_to else rendered.page)
        if rendered.moved_to:
            raise self.onward.from_redirect(work, rendered.moved_to)
        return rendered.page

    async def _check_rendered(self, attempt: _Attempt, rendered: Rendered, findings: Findings, is_topic: bool) -> None:
        """Return only if the page is not just what was left when its data failed to come."""
        self.scripts.learn(attempt.work.url, rendered, findings)
        is_unfilled, is_loss = rendered.is_unfilled(findings), await self._is_loss(attempt, findings, is_topic)
        may_retry = attempt.lease.entry.attempts < self.fetcher.retries and not is_topic
        if (fault := rendered.fault(findings)) and (may_retry or is_loss or (is_unfilled and not is_topic)):
            failure = Failure(f"{IN_BROWSER}a request of the page failed", fault, self.fetcher.retries)
            await self._fail(attempt, findings, failure)
        if is_unfilled and is_loss and attempt.stored.is_rendered:
            await self._fail(attempt, findings, Failure(f"{IN_BROWSER}the page stayed empty"))

    async def _fail(self, attempt: _Attempt, findings: Findings, failure: Failure) -> NoReturn:
        """The links of a page's frame are good, whatever has become of its content."""
        await self.onward.from_page(attempt.work, False, findings, is_stored=attempt.known is not None)
        raise failure

    async def _is_loss(self, attempt: _Attempt, findings: Findings, is_topic: bool) -> bool:
        known, stored = attempt.known, attempt.stored
        if known is None or findings.look is None:  # a document is no block page
            return False
        if known.is_topic and not stored.sample:
            stored = await self.history.with_sample(identity(attempt.lease.work.url), stored)
        return findings.replaces(stored, is_topic, bool(known.is_topic))

    async def _end_without_page(self, attempt: _Attempt, end: Redirect | Skip | Failure) -> Visit | None:
        """The row to store. A sitemap that was only guessed at leaves none, unless it exists."""
        self.frontier.fetched(attempt.lease)
        work, status, target = attempt.work, None, None
        try:
            await self._weigh_end(attempt, end)
        except Failure as blocked:
            end = blocked
        if isinstance(end, Redirect):
            status, target = end.status, identity(end.url)
            end = self.onward.from_redirect(work, end.url)
        elif isinstance(end, Refusal):
            status = end.status
        if work.kind == GUESS and end.cause != SITEMAP:
            return None
        if isinstance(end, Failure) and attempt.lease.entry.attempts < end.retries:
            self.frontier.retry(attempt.lease, getattr(end, "wait", None) or 0)
            raise _PutBack
        if work.kind == START and end.cause not in (REDIRECTED, SESSION_URL):
            self.onward.note_start(work.url, None if end.cause == SITEMAP else end.cause)
        visit = visit_of(attempt.lease.work, FAILED if isinstance(end, Failure) else SKIPPED, end.cause, end.detail)
        logger.debug("%s %s: %s", visit.outcome.title(), visit.url, visit.cause)
        return replace(visit, status=status, target=target)

    async def _weigh_end(self, attempt: _Attempt, end: Redirect | Skip | Failure) -> None:
        host, answer = attempt.host, attempt.answer()
        if not attempt.asked_at or attempt.lease not in host.unweighed:
            return
        if isinstance(end, Refusal) and end.wait is not None:
            self.asker.leave_alone(host.name, backoff(attempt.lease.entry.attempts, end.wait))
        if isinstance(end, Refusal) and end.status is None:
            self.frontier.schedule.answering.discard(host.name)
        if attempt.work.kind == GUESS and not host.outage:
            return
        if isinstance(end, Redirect):
            look = look_of_redirect(attempt.work.url, end.url)
            answer = answer._replace(look=look, is_loss=look is not None and attempt.was_alive)
        elif isinstance(end, Refusal):
            is_gone = end.status in GONE
            if is_gone and not attempt.was_alive and not host.is_odd_dead_link():
                return
            has_tries_left = attempt.lease.entry.attempts < end.retries
            answer = answer._replace(error=end.cause, is_gone=is_gone, has_tries_left=has_tries_left)
        elif end.cause == EMPTY and attempt.was_alive:
            answer = answer._replace(error=EMPTY)
        elif attempt.work.kind == GUESS and end.cause != SITEMAP:
            answer = answer._replace(error=end.cause)  # perhaps a block page, where the sitemap should be
        await self._weigh(attempt, answer)

    async def _weigh(self, attempt: _Attempt, answer: Answer) -> None:
        """Return only if the answer is to be believed."""
        self._stop_waiting_for(attempt)
        ruling = await attempt.host.weigh(answer)
        if ruling in (Ruling.RETRY, Ruling.BLOCKED):
            raise Failure(BLOCK_PAGE, retries=self.fetcher.retries if ruling is Ruling.RETRY else 0)
        if ruling is not Ruling.BELIEVE:
            if attempt.host.outage and attempt.host.first_page is None:
                await self.robots.doubt(answer.url)
            self.frontier.release(attempt.lease, is_last=ruling is Ruling.LATER)
            raise _PutBack

    def _stop_waiting_for(self, attempt: _Attempt) -> None:
        attempt.host.unweighed.discard(attempt.lease)

    def _is_article(self, work: Work, is_topic: bool) -> bool:
        return is_topic and (work.depth > 0 or not self.discovery.reach.follows)


def visit_of(work: Work, outcome: str, cause: str | None, detail: str | None = None) -> Visit:
    return Visit(identity(work.url), work.url, outcome, cause, detail, work.depth, linked_from=linking_page(work))
