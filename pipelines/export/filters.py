"""Which records an export wants."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from urllib.parse import urlsplit

from mainblock.pipelines.export.errors import ExportError
from mainblock.pipelines.record import Record

KINDS = ("article", "forum", "table", "list", "document")

Names = str | Sequence[str]
"""One name or several. Each string may be a list with commas."""

_DAY = re.compile(r"([0-9]{4})(?:[-/.年]([0-9]{1,2})(?:[-/.月]([0-9]{1,2})日?|月)?|年)?")


@dataclass(frozen=True)
class Period:
    """Both ends are included, and each is a year, a month or a day."""

    since: str = ""
    until: str = ""

    def holds(self, moment: str | None) -> bool:
        if not moment:
            return not (self.since or self.until)
        return moment >= self.since and moment[: len(self.until)] <= self.until


@dataclass(frozen=True)
class Filter:
    hosts: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    languages: tuple[str, ...] = ()
    published: Period = Period()
    fetched: Period = Period()

    def admits(self, record: Record) -> bool:
        return (
            (not self.hosts or f".{_host_of(record['url'] or '')}".endswith(self.hosts))
            and (not self.kinds or record["kind"] in self.kinds)
            and (not self.languages or f"{record['language']}-".lower().startswith(self.languages))
            and self.published.holds(record["published"])
            and self.fetched.holds(record["fetched_at"])
        )


def read_filter(
    host: Names = (),
    kind: Names = (),
    language: Names = (),
    since: str | None = None,
    until: str | None = None,
    fetched_since: str | None = None,
    fetched_until: str | None = None,
) -> Filter:
    """The options of `export`, checked. A host stands for its subdomains too, and `zh` for `zh-TW`."""
    return Filter(
        hosts=_each(host, _read_host),
        kinds=_each(kind, _read_kind),
        languages=_each(language, _read_language),
        published=_read_period(since, until),
        fetched=_read_period(fetched_since, fetched_until),
    )


def _read_period(since: str | None, until: str | None) -> Period:
    period = Period(_read_day(since), _read_day(until))
    if period.until and period.since[: len(period.until)] > period.until:
        raise ExportError(f"the period from {since} until {until} ends before it starts")
    return period


def _each(names: Names, read: Callable[[str], str]) -> tuple[str, ...]:
    lists = [names] if isinstance(names, str) else names
    return tuple(read(name.strip().lower()) for listed in lists for name in listed.split(","))


def _read_host(value: str) -> str:
    if not (host := _host_of(value if "://" in value else f"//{value}")):
        raise ExportError(f"--host: {value!r} is not a host name")
    return f".{host}"


def _read_kind(value: str) -> str:
    if value not in KINDS:
        raise ExportError(f"--kind: unknown value {value!r}; use {', '.join(KINDS)}")
    return value


def _read_language(value: str) -> str:
    if not re.fullmatch(r"[a-z]{2,3}([-_]\w+)*", value):
        raise ExportError(f"--language: {value!r} is not a language code such as zh or en")
    return f"{value.replace('_', '-')}-"


def _read_day(value: str | None) -> str:
    if value is None:
        return ""
    if match := _DAY.fullmatch(value.strip()):
        with suppress(ValueError):
            day = date(*(int(part or 1) for part in match.groups()))
            return day.isoformat()[: 10 if match[3] else 7 if match[2] else 4]
    raise ExportError(f"{value!r} is not a date such as 2025, 2025-03 or 2025-03-18")


def _host_of(url: str) -> str:
    with suppress(ValueError):
        host = urlsplit(url).hostname or ""
        return host if host.isascii() else host.encode("idna").decode()
    return ""
