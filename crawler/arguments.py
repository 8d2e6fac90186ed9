"""Checks the text of `-a` arguments and `-s` settings. Each error names one and its value."""

import logging
import os
import re

from scrapy.settings import BaseSettings, default_settings
from scrapy.utils.conf import closest_scrapy_cfg

from mainblock.pipelines.options import TRUTH, OptionError
from mainblock.pipelines.options import flag as flag

logger = logging.getLogger("mainblock")

_WITHOUT_EFFECT = {
    "SPIDER_MIDDLEWARES": "no response goes through them; use a downloader middleware or an item pipeline",
}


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


def warn_of_idle_settings(settings: BaseSettings) -> None:
    """These few of Scrapy's settings cannot keep their meaning."""
    for name, reason in _WITHOUT_EFFECT.items():
        if settings.get(name) and TRUTH.get(str(settings[name]).lower(), True):
            logger.warning("%s has no effect here: %s", name, reason)


def place_http_cache(settings: BaseSettings) -> None:
    """Scrapy keeps its cache beside scrapy.cfg, and keeps none without that file. The working folder stands in."""
    if flag("HTTPCACHE_ENABLED", settings["HTTPCACHE_ENABLED"]) and not closest_scrapy_cfg():
        folder = os.path.abspath(os.path.join(".scrapy", settings["HTTPCACHE_DIR"]))
        settings.set("HTTPCACHE_DIR", folder, (settings.getpriority("HTTPCACHE_DIR") or 0) + 1)
