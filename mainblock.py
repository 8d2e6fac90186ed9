"""mainblock's public names and its console script."""

import os
import sys
from collections.abc import Mapping
from typing import Any

from pipelines.record import Record

__all__ = ["Record", "extract", "main"]


def extract(
    html: bytes | str,
    url: str | None = None,
    *,
    content_type: str | None = None,
    formats: str = "text,markdown",
    settings: Mapping[str, Any] | None = None,
) -> Record:
    """The record of one page, as a crawl with `keep=all` gives it. Without a URL, the page alone decides.

    Bytes are decoded as a browser would, by `content_type` (the HTTP header) if there is one. `settings` may hold
    EXTRACTION, MODEL_DIR, STAGE1_THRESHOLDS and SELECTORS. A page past a limit, or a wrong option, is a ValueError.
    """
    # Imported here, since the console script needs them only for some commands.
    from models.document import parse
    from pipelines.analysis import analyse
    from pipelines.options import read_options

    if not isinstance(html, bytes | str):
        raise TypeError(f"html must be bytes or str, not {type(html).__name__}")
    return analyse(parse(html, url or None, content_type), read_options(settings or {}, "all", formats))


def main() -> None:
    """Run Scrapy's command line with our project, from any folder."""
    os.environ.setdefault("SCRAPY_SETTINGS_MODULE", "crawler.settings")
    if sys.argv[1:2] == ["extract"]:
        from crawler.one_page import exit_if_file

        exit_if_file(sys.argv[2:])
    from scrapy.cmdline import execute

    execute()
