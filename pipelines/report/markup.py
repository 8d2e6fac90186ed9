"""The Jinja environment of all HTML views. Every value is escaped, so a page's text stays text."""

import base64
import hashlib
import re
from importlib.resources import files

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup

from mainblock.pipelines.report.addresses import readable_url

STAGES = {
    1: ("Thresholds", "counts of text, links and URL settle the clear cases"),
    2: ("Classifier", "a trained model decides the rest"),
    3: ("Feedback", "what extraction yields overturns a verdict"),
}

_LONGEST_LINK = 2000
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff]")
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"


def render(template: str, script: str | None = None, **values: object) -> str:
    """Fill a template that extends `base.html`. The page's policy lets nothing run or load but the named script."""
    code, policy = "", _POLICY
    if script:
        code = _read_template(script)
        digest = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
        policy += f"; script-src 'sha256-{digest}'"
    page = _ENVIRONMENT.get_template(template).render(values, policy=policy, script=Markup(code))
    return _UNPRINTABLE.sub("\ufffd", page)


def shorten(text: str, size: int) -> str:
    return text if len(text) <= size else f"{text[: size - 1]}…"


def is_linkable(url: str) -> bool:
    """Only the web is linked: an archive can hold any URL, `javascript:` too."""
    return len(url) <= _LONGEST_LINK and url.lower().startswith(("http://", "https://"))


def _share(count: int, total: int) -> str:
    return "<1%" if 0 < count < total / 100 else f"{count / max(total, 1):.0%}"


def _read_template(name: str) -> str:
    return files("mainblock.pipelines.report").joinpath("templates", name).read_text("utf-8")


_ENVIRONMENT = Environment(
    loader=FunctionLoader(_read_template),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.filters.update(shorten=shorten, number="{:,}".format, score="{:.2f}".format, share=_share)
_ENVIRONMENT.filters.update(readable=readable_url)
_ENVIRONMENT.tests.update(linkable=is_linkable)
_ENVIRONMENT.globals.update(STAGES=STAGES)
