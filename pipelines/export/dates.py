"""A record's dates as real dates, for the formats that have types."""

from collections.abc import Callable
from datetime import UTC, date, datetime


def read_day(text: str) -> date | None:
    try:
        return date.fromisoformat(text[:10])
    except ValueError:
        return None


def read_moment(text: str) -> datetime | None:
    """In UTC. An archive may give any text as the time of a capture."""
    try:
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except ValueError, OverflowError:
        return None


DATE_FIELDS: dict[str, Callable[[str], date | None]] = {"published": read_day, "fetched_at": read_moment}
