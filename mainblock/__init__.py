"""mainblock's public names and its console script."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

# Installing moves crawler/, pipelines/ and models/ into this package. In a checkout they lie beside it.
if not os.path.isdir(os.path.join(__path__[0], "models")):
    __path__.append(os.path.dirname(__path__[0]))

from mainblock.pipelines.record import Record

if TYPE_CHECKING:
    from mainblock.crawler.api.jobs import crawl, replay
    from mainblock.crawler.api.stored import records
    from mainblock.models.errors import MainblockError
    from mainblock.pipelines.analysis_pipeline import AnalysisPipeline
    from mainblock.pipelines.items import AnalysedPage, FetchedPage
    from mainblock.pipelines.single_page import extract
    from mainblock.pipelines.store_pipeline import StorePipeline

__all__ = [
    "AnalysedPage",
    "AnalysisPipeline",
    "FetchedPage",
    "MainblockError",
    "Record",
    "StorePipeline",
    "crawl",
    "extract",
    "main",
    "records",
    "replay",
]

# A name is imported when it is first used, since no job needs them all.
_HOMES = {
    "AnalysedPage": "pipelines.items",
    "AnalysisPipeline": "pipelines.analysis_pipeline",
    "FetchedPage": "pipelines.items",
    "MainblockError": "models.errors",
    "StorePipeline": "pipelines.store_pipeline",
    "crawl": "crawler.api.jobs",
    "extract": "pipelines.single_page",
    "records": "crawler.api.stored",
    "replay": "crawler.api.jobs",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mainblock' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"mainblock.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__


def main() -> None:
    """The `mainblock` command."""
    from mainblock.crawler.cli.console import run

    run()
