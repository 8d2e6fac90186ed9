"""Reads a robots.txt by RFC 9309. We choose the groups that apply to us, and Protego matches their paths."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import quote_from_bytes

from protego import Protego

MAX_CRAWL_DELAY = 3600

_ASCII = bytes(range(128)).decode()
_LINE = re.compile(r"\s*(user[- ]?agent|allow|dis+al+[oa]w|crawl[- ]delay|site-?maps?)\b\s*:?\s*([^#]*)", re.IGNORECASE)
_PRODUCT = re.compile(r"[\w-]+|\*")
_HIGH_OCTET = re.compile(r"%([89a-f][\da-f])", re.IGNORECASE)


@dataclass(frozen=True)
class Rules:
    paths: Protego | None
    delay: float
    sitemaps: list[str]

    def allows(self, url: str) -> bool:
        return self.paths is None or self.paths.can_fetch(_keep_octets(url.partition("#")[0]), "*")


def product_token(user_agent: str) -> str:
    """The name that a robots.txt knows us by. A crawler that begins with `Mozilla` gives its own name later."""
    text = re.sub(r"\S*(?:://|@)\S*", "", user_agent.lower())
    if text.startswith("mozilla/"):
        return str((re.findall(r"compatible;\s*([\w-]+)", text) or re.findall(r"([\w-]+)/\d", text) or ["*"])[-1])
    return _name_in(text)


def read_rules(body: bytes, token: str) -> Rules:
    paths: dict[str, list[str]] = {}
    delays: dict[str, float] = {}
    sitemaps: list[str] = []
    agents: list[str] = []
    has_rules = has_delay = False
    for line in body.removeprefix(b"\xef\xbb\xbf").splitlines():
        if (record := _LINE.match(quote_from_bytes(line, _ASCII))) is None:
            # To the RFC, only a rule ends a list of agents. But nobody who writes a delay, then a blank line and
            # then the ban of another robot means the ban for both.
            has_rules = has_rules or (has_delay and not line.strip())
            continue
        field, value = record[1].lower(), record[2].strip()
        if field.startswith("site"):
            sitemaps.append(value)
        elif field.startswith("user"):
            if has_rules:
                agents, has_rules, has_delay = [], False, False
            if (name := _name_in(value.lower())) in (token, "*") and name not in agents:
                agents.append(name)
                paths.setdefault(name, [])
        elif field.startswith("crawl"):
            has_delay = True
            delays = dict.fromkeys(agents, _seconds(value)) | delays
        else:
            has_rules = True
            for agent in agents if value else ():
                paths[agent].append(f"{'allow' if field == 'allow' else 'disallow'}: {_keep_octets(value)}")
    ours = token if token in paths else "*"
    parsed = Protego.parse("\n".join(["user-agent: *", *paths[ours]])) if paths.get(ours) else None
    return Rules(parsed, delays.get(ours, 0), sitemaps)


def _name_in(text: str) -> str:
    return name[0] if (name := _PRODUCT.match(text.strip())) else ""


def _keep_octets(path: str) -> str:
    """Protego would decode these escapes as UTF-8, which makes all GBK paths the same. It leaves `%25` alone."""
    return _HIGH_OCTET.sub(lambda match: f"%25{match[1].upper()}", path) if "%" in path else path


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if math.isfinite(seconds := float(text)) and seconds > 0:
            return min(seconds, MAX_CRAWL_DELAY)
    return 0
