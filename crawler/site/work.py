"""What the frontier's work means in a site crawl."""

from mainblock.crawler.frontier.policy import Work
from mainblock.crawler.site.urls import origin_of

# The kinds of work. A guess is a sitemap that nobody named; a skip has only to be recorded.
START, PAGE, LISTING, GUESS, SKIP = "s", "p", "l", "g", "x"

RENDER_MODES = AUTO, ALWAYS, NEVER = ("auto", "always", "never")

DENIED = "denied by robots.txt"
NOT_HTML = "not HTML"
REDIRECTED = "redirected"
SITEMAP = "a sitemap or feed"


def chain_start(work: Work) -> str:
    """The URL at which the redirects began that have led to this work."""
    return work.note or work.url


def linking_page(work: Work) -> str | None:
    """The queue keeps only the path of a page on the same origin."""
    if work.linked_from.startswith("/"):
        return origin_of(work.url) + work.linked_from
    return work.linked_from or None


def shorten(linked_from: str | None, url: str) -> str:
    origin = origin_of(url)
    return linked_from[len(origin) :] if linked_from and linked_from.startswith(f"{origin}/") else linked_from or ""


def redirected(work: Work, url: str) -> Work:
    linked_from = shorten(linking_page(work), url)
    return work._replace(url=url, note=chain_start(work), hops=work.hops + 1, linked_from=linked_from)
