"""Sites on loopback that note every request, and pages to fill them with."""

import random
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

WORDS = """the council river harbour school winter market bridge library garden railway farmers engineers museum budget
valley village workers students festival weather report station opened repaired measured visited planned described
announced supported finished carried slowly early later again quietly together old new small northern public wooden
local second busy after before beside during without across near with and of in for to that a""".split()  # noqa: SIM905


def prose(seed, paragraphs=4):
    chance = random.Random(str(seed))

    def sentence():
        return f"{' '.join(chance.choices(WORDS, k=8)).capitalize()}, {' '.join(chance.choices(WORDS, k=9))}."

    return [" ".join(sentence() for _ in range(4)) for _ in range(paragraphs)]


def anchors(links):
    return "".join(f'<li><a href="{escape(link)}">Read on here</a></li>' for link in links)


def article(seed, links=(), head="", extra=""):
    """A topic page whose text no other seed gives."""
    title = " ".join(random.Random(f"title {seed}").choices(WORDS, k=6)).capitalize()
    paragraphs = "".join(f"<p>{paragraph}</p>" for paragraph in prose(seed))
    return (
        f'<!doctype html><html><head><meta charset="utf-8"><title>{title}</title>{head}</head><body>'
        f"<nav><ul>{anchors(links)}</ul></nav><article><h1>{title}</h1>{paragraphs}</article>{extra}</body></html>"
    )


def dated_list(paths, menu):
    rows = "".join(
        f'<li><a href="{path}">{prose(path)[0][:50]}</a> <span>2025-03-{day:02}</span></li>'
        for day, path in enumerate(paths, 1)
    )
    return f"<title>Notices</title><nav><ul>{anchors(menu)}</ul></nav><main><h1>Notices</h1><ul>{rows}</ul></main>"


def listing(links, head="", extra=""):
    return f"<!doctype html><html><head><title>Index</title>{head}</head><body><ul>{anchors(links)}</ul>{extra}</body>"


def story(number):
    return f"/news/story-of-the-day-{number}.html"


def tree(pages, fanout=4):
    """Articles with one inbound link each, so that a lost page also loses all that lies behind it."""

    def children(number):
        return [story(child) for child in range(number * fanout + 1, min(pages, (number + 1) * fanout + 1))]

    return {story(number): article(number, children(number)) for number in range(pages)}


@dataclass
class Reply:
    body: str | bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    content_type: str | None = "text/html"


def redirect(target, status=302, **headers):
    return Reply(status=status, headers={"Location": target, **headers})


class Site:
    """`pages` maps a path to HTML, a Reply, or a function of the request that gives one. `rest` serves other paths."""

    def __init__(self, pages, rest=None, latency=0, tls=None):
        self.pages, self.rest, self.latency = pages, rest, latency
        self.requests = []
        self.most_at_once = self._at_once = 0
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.site = self
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}"
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    @property
    def hits(self):
        """Requests by path, without those that every crawl makes."""
        return Counter(path for _, path in list(self.requests) if path not in ("/robots.txt", "/sitemap.xml"))

    def times(self, path=None):
        return [moment for moment, asked in self.requests if path in (None, asked)]

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def answer(self, request):
        with self._lock:
            self.requests.append((time.monotonic(), request.path))
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            time.sleep(self.latency)
            reply = self.pages.get(request.path, self.rest)
            reply = reply(request) if callable(reply) else reply
        finally:
            with self._lock:
                self._at_once -= 1
        return Reply("Not found", 404) if reply is None else reply if isinstance(reply, Reply) else Reply(reply)


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # crawlers get killed, and hang up on bodies that they do not want
            super().handle()

    def do_GET(self):
        reply = self.server.site.answer(self)
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        headers = {"Content-Type": reply.content_type, "Content-Length": len(body), **reply.headers}
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items() if value is not None)
        self.close_connection = headers["Content-Length"] != len(body)
        self.wfile.write(f"HTTP/1.1 {reply.status} -\r\n{head}\r\n".encode("latin-1") + body)
