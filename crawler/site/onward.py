"""Where a site crawl goes on from a page or a redirect, and whether it has got in at all."""

import re
from urllib.parse import unquote

from scrapy.settings import BaseSettings

from mainblock.crawler.frontier.news import News
from mainblock.crawler.frontier.policy import Frontier, Work
from mainblock.crawler.site.asking import Asker
from mainblock.crawler.site.discovery import Discovery
from mainblock.crawler.site.fetching import Failure, Skip
from mainblock.crawler.site.findings import Findings
from mainblock.crawler.site.sitemaps import Listing
from mainblock.crawler.site.urls import path_of, site_of
from mainblock.crawler.site.work import GUESS, LISTING, PAGE, REDIRECTED, START, chain_start, linking_page, redirected

LOGIN = "a login is needed"
FEW_LINKS = 10

_LOGIN_URL = re.compile(r"log[-_]?[io]n|sign[-_]?[io]n|\b(?:sso|o?auth\w*|cas|idp|saml|passport|accounts?)\b", re.I)


class Onward:
    def __init__(self, settings: BaseSettings, frontier: Frontier, discovery: Discovery, asker: Asker) -> None:
        self._frontier = frontier
        self._discovery = discovery
        self._asker = asker
        self._max_redirects = settings.getint("REDIRECT_MAX_TIMES")
        self._follows_redirects = settings.getbool("REDIRECT_ENABLED")
        self._follows_refresh = settings.getbool("METAREFRESH_ENABLED")
        self._longest_refresh = settings.getfloat("METAREFRESH_MAXDELAY")

    async def from_page(self, work: Work, is_topic: bool, findings: Findings, is_stored: bool) -> None:
        follows = self._discovery.reach.follows
        refresh = findings.refresh if self._follows_refresh else None
        is_redirect = refresh is not None and findings.refresh_seconds <= self._longest_refresh
        if work.kind == START and not (is_redirect and not findings.links):
            self._take_in(work)
        if refresh and is_redirect and (follows or work.kind == START):
            self.from_redirect(work._replace(kind=START if work.kind == START else PAGE), refresh)
        elif refresh:
            findings = findings._replace(links=[*findings.links, refresh])
        if follows:
            await self._discovery.follow(work, is_topic, findings, is_stored)

    async def from_listing(self, work: Work, listing: Listing) -> None:
        if work.kind == START:
            self._take_in(work)
        # The sitemaps of an index are as much named by robots.txt as the index is.
        named_by = linking_page(work) if work.linked_from.endswith("/robots.txt") else None
        await self._discovery.add_all(Work(LISTING, "", work.depth, linked_from=named_by or work.url), listing.sitemaps)
        await self._discovery.add_all(Work(PAGE, "", work.depth + 1, linked_from=work.url), listing.pages)

    def from_redirect(self, work: Work, url: str) -> Skip | Failure:
        """Queue the target, and give the end of the URL that has led to it."""
        if work.hops >= self._max_redirects:
            return Failure("too many redirects", url)
        if self._follows_redirects and (work.kind != GUESS or "sitemap" in url.lower()):
            target = redirected(work, url)
            if work.kind != START and not self._discovery.admits(target):
                return Skip("redirected out of scope", url)
            self._discovery.add(target)
        return Skip(REDIRECTED, url)

    def note_start(self, url: str, cause: str | None) -> None:
        """A start URL has led to a page, or has not for this cause."""
        if cause is None:
            self._frontier.announce(News.REACHED)
        elif not self._frontier.knows(News.REACHED):
            self._frontier.announce(News.UNREACHED, f"{url}: {cause}")

    def _take_in(self, work: Work) -> None:
        """The site at which a start URL's redirects end belongs to the scope."""
        if self._discovery.scope.root_of(work.url) is None:
            site, root = site_of(work.url), self._asker.root_of(work)
            self._frontier.announce(News.SITE, f"{site} {root}")
            self._discovery.widen(site, root)


def is_login(work: Work, findings: Findings) -> bool:
    """Whether a start URL has been sent to a login. Many a home page has a password field too."""
    if work.kind != START or not work.hops or not findings.asks_password:
        return False
    start, query = chain_start(work), unquote(work.url.partition("?")[2])
    leads_back = site_of(start) in query or (path_of(start) != "/" and path_of(start) in query) or "=/" in query
    is_bare = site_of(work.url) != site_of(start) and len(findings.links) < FEW_LINKS
    return leads_back or is_bare or bool(_LOGIN_URL.search(work.url))
