"""Checks the text of `-a` arguments. Each error names the argument and its value."""

import re

from pipelines.options import OptionError

_TRUTH = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


def flag(name: str, value: object) -> bool:
    if (truth := _TRUTH.get(str(value).strip().lower())) is None:
        raise OptionError(f"{name}: unknown value {value!r}; use true or false")
    return truth


def count(name: str, value: object) -> int:
    if not re.fullmatch(r"\d{1,15}", text := str(value).strip()):
        raise OptionError(f"{name}: {value!r} is not a whole number")
    return int(text)


def pattern(name: str, value: str) -> re.Pattern[str] | None:
    try:
        return re.compile(value) if value else None
    except re.error as error:
        raise OptionError(f"{name}: {value!r} is not a regular expression ({error})") from None
