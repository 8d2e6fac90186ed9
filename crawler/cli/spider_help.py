"""The spiders and their arguments, for `crawl --help`. The names and defaults are the spiders' own."""

from collections.abc import Iterable

from scrapy.settings import Settings
from scrapy.spiderloader import get_spider_loader

from mainblock.crawler.spiders.base import FrontierSpider

_PURPOSES = {
    "site": "follow the links of a site",
    "warc": "replay WARC, ARC or WACZ archives",
    "files": "read saved pages, such as a wget mirror",
}
_MEANINGS = {
    "url": "the start URL",
    "urls": "a file of start URLs, one a line",
    "follow": "false fetches only the given URLs",
    "subdomains": "true crawls the site's subdomains too",
    "allow": "follow only URLs that match this regular expression",
    "deny": "follow no URL that matches this regular expression",
    "max_pages": "finish after this many pages; 0 for no cap",
    "changed_only": "true emits only pages that are new or changed",
    "record": "a folder to write the crawl to, as WARC",
    "render": "auto, always or never run pages' scripts in a browser",
    "path": "a file, a folder or a glob",
    "base_url": "the URL that the folder stands for",
    "documents": "true reads linked PDF and Office files too",
    "keep": "all extracts and emits non-topic pages too",
    "formats": "any of text, markdown and xhtml",
    "crawl": "the crawl's name; by default it comes from the input",
    "restart": "true starts a new pass instead of resuming",
    "retry_failed": "true tries the last pass's failures again",
}


def describe_spiders(settings: Settings) -> str:
    loader = get_spider_loader(settings)
    shared = FrontierSpider.defaults
    sections = []
    for name in _in_order(loader.list(), _PURPOSES):
        defaults = getattr(loader.load(name), "defaults", {})
        own = {argument: default for argument, default in defaults.items() if argument not in shared}
        sections.append(_section(f"{name}: {_PURPOSES.get(name, 'your own spider')}", own))
    sections.append(_section("every spider", shared))
    heading = "Spiders and their arguments: -a NAME=VALUE"
    return f"{heading}\n{'=' * len(heading)}\n" + "\n\n".join(sections)


def _section(heading: str, defaults: dict[str, str]) -> str:
    lines = [heading]
    for name in _in_order(defaults, _MEANINGS):
        typed = f"{name}={defaults[name]}"
        lines.append(f"  {typed:<22} {_MEANINGS.get(name, '')}")
    return "\n".join(lines)


def _in_order(names: Iterable[str], order: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: [*order, name].index(name))
