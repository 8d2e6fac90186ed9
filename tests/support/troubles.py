"""What a host answers with when it is down or blocking a crawler. No word list knows the notices' language."""

import math
import secrets
import time

from tests.support.sites import Reply, article, redirect

_NOTICE = (
    "<p>Huduma yetu imesitishwa kwa muda, kwa sababu ya matengenezo ya mtambo. Tunaomba radhi kwa usumbufu wowote, "
    "na tunakushukuru kwa uvumilivu wako. Tafadhali rudi baadaye, au wasiliana na ofisi yetu.</p>"
    "<p>Ukiendelea kuona ujumbe huu, tutumie namba ya ombi lako, pamoja na anwani ya ukurasa uliotaka kuusoma.</p>"
)


def notice(extra="", title="Tutarudi hivi punde"):
    html = f"<html><head><title>{title}</title></head><body><article><h1>{title}</h1>{_NOTICE}{extra}</article></body>"
    return Reply(html, headers={"Last-Modified": "Fri, 01 Jan 2100 00:00:00 GMT", "ETag": '"notice"'})


def _with_request_id(request):
    marks = f"<p>Ombi {secrets.token_hex(8)}, saa {time.strftime('%H:%M:%S')}, namba {secrets.randbelow(999)}</p>"
    return notice(f'{marks}<p>Anwani: {request.path}</p><a href="/tena?rudi={request.path}">Tena</a>')


TROUBLES = {
    "bad gateway": lambda _: Reply("Bad gateway", 502),
    "forbidden": lambda _: Reply("Forbidden", 403),
    "notice": lambda _: notice(),
    "notice with ids": _with_request_id,
    "denied": lambda _: Reply("<h1>Access denied</h1>"),
    "redirect": lambda request: notice() if request.path == "/subiri" else redirect("/subiri"),
}


def with_etag(html):
    etag = f'"{hash(html)}"'
    return lambda request: (
        Reply(status=304) if request.headers["If-None-Match"] == etag else Reply(html, headers={"ETag": etag})
    )


def short_article(seed):
    """A topic page that says as little as a block page."""
    html = article(seed)
    return html[: html.index("<p>", html.index("</p>") + 9)] + "</article></body></html>"


class Spell:
    """Serves pages, but for a trouble that begins after some requests, and lasts for some requests or seconds."""

    def __init__(self, pages):
        self.pages = pages
        self.cast(None)

    def cast(self, trouble, after=0, requests=math.inf, seconds=math.inf, spares=()):
        self._trouble, self._spares, self._seconds = trouble, spares, seconds
        self._count, self._requests, self._end = -after, requests, None

    def __call__(self, request):
        self._count += 1
        if self._trouble and 0 < self._count <= self._requests and request.path not in self._spares:
            self._end = self._end or time.monotonic() + self._seconds
            if time.monotonic() < self._end:
                return self._trouble(request)
        page = self.pages.get(request.path)
        return page(request) if callable(page) else page
