"""What both pages are made of: HTML in which every string is text unless it was built here."""

import base64
import hashlib
import re
from collections.abc import Iterable
from html import escape
from importlib.resources import files

STAGES = {
    1: ("Thresholds", "counts of text, links and URL settle the clear cases"),
    2: ("Classifier", "a trained model decides the rest"),
    3: ("Feedback", "what extraction yields overturns a verdict"),
}

_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff]")


class Html(str):
    """Markup that is safe to write as it is."""


Child = str | None | Iterable["Child"]


def tag(selector: str, *children: Child, **attributes: object) -> Html:
    """`selector` is the element's name with its classes, as in `p.note`. Attributes that are None are left out."""
    name, *classes = selector.split(".")
    named = {"class": " ".join(classes).strip() or None} | attributes
    written = (f' {key.replace("_", "-")}="{_escape(str(value))}"' for key, value in named.items() if value is not None)
    opening = f"<{name}{''.join(written)}>"
    return Html(opening if name in ("meta", "input", "link") else f"{opening}{_join(children)}</{name}>")


def link(url: str, text: str | None = None) -> Html:
    """Only the web is linked: an archive can hold any URL, `javascript:` too."""
    label = text or shorten(url, 160)
    if len(url) <= 2000 and url.lower().startswith(("http://", "https://")):
        return tag("a", label, href=url, rel="noreferrer")
    return tag("span", label)


def shorten(text: str, size: int) -> str:
    return text if len(text) <= size else f"{text[: size - 1]}…"


def verdict_badge(is_topic: bool) -> Html:
    return tag("span.badge.topic", "topic") if is_topic else tag("span.badge.non-topic", "non-topic")


def render_page(title: str, name: str, *body: Child, has_script: bool = False) -> str:
    """A whole page with the style sheet and script of this `name`. Its policy lets nothing else run or load."""
    script = _asset(f"{name}.js") if has_script else None
    policy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"
    if script:
        policy += f"; script-src 'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", http_equiv="X-DNS-Prefetch-Control", content="off"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("link", rel="icon", href="data:,"),
        tag("style", _asset("base.css"), _asset(f"{name}.css")),
    )
    return f"<!doctype html>\n{tag('html', head, tag('body', body, script and tag('script', script)), lang='en')}\n"


def _asset(name: str) -> Html:
    return Html(files("mainblock.pipelines.report").joinpath(name).read_text("utf-8").replace("\r\n", "\n"))


def _join(child: Child) -> str:
    if child is None or isinstance(child, Html):
        return child or ""
    return _escape(child) if isinstance(child, str) else "".join(map(_join, child))


def _escape(text: str) -> str:
    return escape(_UNPRINTABLE.sub("\ufffd", text))
