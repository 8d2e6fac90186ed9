"""Why a URL gave no record, in plain words, and what to do about it."""

import re
import tomllib
from functools import cache, lru_cache
from importlib.resources import files

from mainblock.pipelines.report.addresses import readable_url

NOT_STORED = "Its text was not stored, since it is no topic page. To store every page, crawl with -a keep=all."

# What Twisted and OpenSSL wrap around their messages: class names, brackets, quotes and empty parts.
_WRAPPING = re.compile(
    r"<twisted\.[\w.]*Failure |\b(?:twisted|OpenSSL|builtins|service_identity)\.[\w.]+:? ?|'SSL routines', '\w*', "
    r"|<class |[\[\]<>()']"
)
_BARE_ERROR = re.compile(r"\w+Error")  # a class's name, which adds nothing to the cause


@lru_cache(1000)
def advice_for(cause: str) -> str:
    return next(advice for pattern, advice in _read_advice().items() if re.search(pattern, cause))


def plain_detail(detail: str) -> str:
    if "twisted." in detail or "SSL routines" in detail:
        return " ".join(_WRAPPING.sub("", detail).split())
    return "" if _BARE_ERROR.fullmatch(detail) else readable_url(detail)


@cache
def _read_advice() -> dict[str, str]:
    return tomllib.loads(files("mainblock.pipelines.report").joinpath("causes.toml").read_text("utf-8"))
