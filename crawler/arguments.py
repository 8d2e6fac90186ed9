"""Checks the text of `-a` arguments and `-s` settings. Each error names one and its value."""

import re

from scrapy.settings import BaseSettings, default_settings

from mainblock.pipelines.options import OptionError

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


def check_scrapys_settings(settings: BaseSettings) -> None:
    """Scrapy reads a number only when it comes to need it, and then fails without saying which setting it was."""
    for name, value in settings.items():
        default = vars(default_settings).get(name)
        if isinstance(value, str) and isinstance(default, int | float):
            is_switch = isinstance(default, bool) or name.endswith("_ENABLED")
            try:
                settings.getbool(name) if is_switch else settings.getfloat(name)
            except ValueError:
                raise OptionError(f"{name}: {value!r} is not {'true or false' if is_switch else 'a number'}") from None
