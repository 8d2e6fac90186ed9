"""mainblock's public names and its console script."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

# Installing moves crawler/, pipelines/ and models/ into this package. In a checkout they lie beside it.
if not os.path.isdir(os.path.join(__path__[0], "models")):
    __path__.append(os.path.dirname(__path__[0]))

from mainblock.pipelines.record import Record

if TYPE_CHECKING:
    from mainblock.pipelines.analysis_pipeline import AnalysisPipeline
    from mainblock.pipelines.items import AnalysedPage, FetchedPage
    from mainblock.pipelines.single_page import extract
    from mainblock.pipelines.store_pipeline import StorePipeline

__all__ = ["AnalysedPage", "AnalysisPipeline", "FetchedPage", "Record", "StorePipeline", "extract", "main"]

# A name is imported when it is first used, since no job needs them all.
_HOMES = {
    "AnalysedPage": "pipelines.items",
    "AnalysisPipeline": "pipelines.analysis_pipeline",
    "FetchedPage": "pipelines.items",
    "StorePipeline": "pipelines.store_pipeline",
    "extract": "pipelines.single_page",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mainblock' has no attribute {name!r}")
    return getattr(import_module(f"mainblock.{_HOMES[name]}"), name)


def main() -> None:
    """The `mainblock` command."""
    from mainblock.crawler.cli.console import run

    run()
