"""The way out: a user's own CSS or XPath selectors for a host, to keep or to drop."""

from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

import numpy as np
from lxml import etree

from mainblock.models.page.document import Document
from mainblock.models.page.tree import Bools
from mainblock.models.page.walk import Page


@dataclass(frozen=True)
class Selectors:
    """XPath expressions."""

    keep: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    exceptions: tuple[str, ...] = ()  # to `keep`: no part of the text, but unlike `drop` still read for the metadata


def read_selectors(host: str, rules: object) -> Selectors:
    """Check one host's rules, and turn CSS into XPath. Raises ValueError with the cause."""
    if not isinstance(rules, Mapping) or not set(rules) <= {"keep", "drop"}:
        raise ValueError(f'{host} must map to {{"keep": …, "drop": …}}')
    keep, drop = (_listed(rules.get(side, ())) for side in ("keep", "drop"))
    return Selectors(
        keep=tuple(_xpath(selector) for selector in keep if not selector.startswith("!")),
        drop=tuple(map(_xpath, drop)),
        exceptions=tuple(_xpath(selector[1:]) for selector in keep if selector.startswith("!")),
    )


def _listed(rule: object) -> list[str]:
    return [str(selector).strip() for selector in (rule if isinstance(rule, list | tuple) else [rule])]


def _xpath(selector: str) -> str:
    from cssselect import SelectorError
    from parsel import css2xpath

    text = selector.strip()
    try:
        xpath = text if text.startswith(("/", "(", "./")) else css2xpath(text)
        selects_nodes = isinstance(etree.Element("html").xpath(xpath), list)
    except (SelectorError, etree.XPathError) as error:
        raise ValueError(f"{text!r} is no CSS or XPath selector: {error}") from None
    if not selects_nodes or xpath.endswith("text()") or xpath.rpartition("/")[2].startswith("@"):
        raise ValueError(f"{text!r} must select elements, not text or attributes")
    return xpath


def selectors_for(url: str | None, by_host: Mapping[str, Selectors]) -> Selectors:
    """The rules of the URL's host, or else of the closest domain above it."""
    names = (urlsplit(url).hostname or "").split(".") if url and by_host else []
    hosts = (".".join(names[skipped:]) for skipped in range(len(names)))
    return next((by_host[host] for host in hosts if host in by_host), Selectors())


def drop_selected(document: Document, selectors: Selectors) -> None:
    # Emptied rather than removed, so that the main block's XPath still fits the page as it was.
    for element in _select(document, selectors.drop):
        element.clear(keep_tail=True)


def keep_selected(page: Page, selectors: Selectors) -> Bools | None:
    """The blocks in the selected elements; None where they hold no text, so that the model decides."""
    if not selectors.keep:
        return None
    kept = _blocks_in(page, selectors.keep) & ~_blocks_in(page, selectors.exceptions)
    return kept if kept.any() else None


def _blocks_in(page: Page, xpaths: tuple[str, ...]) -> Bools:
    selected = set(_select(page.document, xpaths))
    return page.tree.within(np.array([element in selected for element in page.tree.elements]))[page.leaf]


def _select(document: Document, xpaths: tuple[str, ...]) -> list[etree._Element]:
    return [found for xpath in xpaths for found in document.root.xpath(xpath) if etree.iselement(found)]
