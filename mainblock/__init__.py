"""mainblock's public names and its console script."""

import os
from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

# Installing moves crawler/, pipelines/ and models/ into this package. In a checkout they lie beside it.
if not os.path.isdir(os.path.join(__path__[0], "models")):
    __path__.append(os.path.dirname(__path__[0]))

from mainblock.pipelines.record import Record

if TYPE_CHECKING:
    from mainblock.pipelines.analysis_pipeline import AnalysisPipeline
    from mainblock.pipelines.items import AnalysedPage, FetchedPage
    from mainblock.pipelines.store_pipeline import StorePipeline

__all__ = ["AnalysedPage", "AnalysisPipeline", "FetchedPage", "Record", "StorePipeline", "extract", "main"]

# A name is imported when it is first used, since no job needs them all.
_HOMES = {
    "AnalysedPage": "pipelines.items",
    "AnalysisPipeline": "pipelines.analysis_pipeline",
    "FetchedPage": "pipelines.items",
    "StorePipeline": "pipelines.store_pipeline",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mainblock' has no attribute {name!r}")
    return getattr(import_module(f"mainblock.{_HOMES[name]}"), name)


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
    from mainblock.models.page.document import parse
    from mainblock.pipelines.analysis import analyse
    from mainblock.pipelines.options import read_options

    if not isinstance(html, bytes | str):
        raise TypeError(f"html must be bytes or str, not {type(html).__name__}")
    return analyse(parse(html, url or None, content_type), read_options(settings or {}, "all", formats))


def main() -> None:
    """The `mainblock` command."""
    from mainblock.crawler.cli.console import run

    run()
