"""What a page says of itself for machines: its <title>, meta tags, link relations and JSON-LD."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from html import unescape
from typing import Any

import orjson
from lxml import etree

from mainblock.models.metadata.site import Site, read_site
from mainblock.models.page.characters import one_line
from mainblock.models.page.document import Document
from mainblock.models.page.robots import AGENT, read_marks
from mainblock.models.words import phrases, read_lists

Thing = dict[str, Any]

MAX_VALUE = 500
_CONTROL = re.compile(r"[\x00-\x1f]")
_MOST_AUTHORS = 50
_MOST_SITES = 4
_POSITION_DIGITS = 3
# WeChat and its like fill in the date by script, from a variable.
_SCRIPT_DATE = re.compile(r"""var (?:createTime|create_time|publish_time|ct) ?= ?["'](\d{4}-\d\d-\d\d|\d{10}\b)""")
_DATES_TO_FILL = ("publish_time", "post-date")  # the ids of their elements
_WORK_TYPES = ("article", "posting", "report", "review", "recipe", "question", "howto", "blogpost")
_PAGE_TYPES = ("page", "creativework")


@dataclass(frozen=True)
class Declared:
    """Raw claims, each list best first. They are often wrong, so they are checked against the page before use."""

    url: str
    base_url: str
    titles: list[str]
    bare_titles: list[str]  # without the names of the site and the section
    site: Site
    authors: list[str]
    published: list[str]
    dated: list[str]  # dates that do not say what happened on them
    modified: list[str]
    locales: list[str]
    next_href: str
    og_type: str
    schema_types: frozenset[str]
    description: str
    article_body: str
    robots: list[str]
    breadcrumbs: list[str]


def read_declared(document: Document) -> Declared:
    """Call this before scripts are stripped from the tree."""
    meta: dict[str, list[str]] = {}
    things: list[Thing] = []
    scripts: list[etree._Element] = []
    title = next_href = ""
    for element in document.root.iter("meta", "link", "script", "title"):
        tag, get = element.tag, element.get
        if tag == "meta":
            if content := get(b"content"):
                name = get(b"property") or get(b"name") or get(b"itemprop") or get(b"http-equiv") or ""
                meta.setdefault(name.strip().lower(), []).append(content)
        elif tag == "link":
            if get(b"rel") in ("next", "Next", "NEXT"):
                next_href = next_href or get("href", "")
        elif tag == "script":
            if "ld+json" in get(b"type", ""):
                things += _read_json_ld(element.text or "")
            else:
                scripts.append(element)
        elif not title and next(element.iterancestors("svg"), None) is None:
            title = element.text or ""

    def tags(key: str) -> list[str]:
        return [meta[name][0] for name in _meta_names(key) if name in meta]

    typed = [(thing, kind) for thing in things for kind in _types(thing)]
    works = [thing for thing, kind in typed if kind.endswith(_WORK_TYPES)][:1]
    pages = [thing for thing, kind in typed if kind.endswith(_PAGE_TYPES)][:1]
    sites = [thing for thing, kind in typed if kind.endswith(("website", "organization"))][:_MOST_SITES]
    by_id = {thing["@id"]: thing for thing in things if isinstance(thing.get("@id"), str) and "name" in thing}
    tagged_authors = ["; ".join(meta[name][:_MOST_AUTHORS]) for name in _meta_names("author") if name in meta]
    if meta.get("twitter:label1", [""])[0].lower() in phrases("by"):
        tagged_authors += meta.get("twitter:data1", [])
    titles = _tidy([*_values(works, "headline"), *tags("title"), title])
    site = read_site(
        document.url or "", _tidy([*tags("site"), *_values(sites, "name"), *_names(works, "publisher", by_id)])
    )
    return Declared(
        url=document.url or "",
        base_url=document.base_url or "",
        titles=titles,
        bare_titles=site.bare_titles(titles),
        site=site,
        authors=_tidy([*_names(works + pages, "author", by_id), *tagged_authors]),
        published=_tidy(
            [
                *_values(works, "datePublished"),
                *tags("published"),
                *_values(pages, "datePublished"),
                *_values(works, "dateCreated"),
            ]
            or _script_dates(document, scripts)
        ),
        dated=_tidy(tags("dated")),
        modified=_tidy([*_values(works + pages, "dateModified"), *tags("modified")]),
        locales=_tidy([document.root.get("lang") or document.root.get("xml:lang") or "", *tags("locale")]),
        next_href=next_href,
        og_type=meta.get("og:type", [""])[0].strip().lower(),
        schema_types=frozenset(kind for _, kind in typed),
        description=next(iter(_tidy(tags("description"))), ""),
        article_body=next(_values(works, "articleBody"), ""),
        robots=read_marks([*meta.get("robots", ()), *meta.get(AGENT, ()), *meta.get("x-robots-tag", ())]),
        breadcrumbs=_tidy(_trail([thing for thing, kind in typed if kind == "breadcrumblist"])),
    )


def _script_dates(document: Document, scripts: list[etree._Element]) -> list[str]:
    """Scripts are long, so they are searched only beside an empty element for the date. A written day comes first."""
    if not scripts or not any(map(_is_date_to_fill, document.root.iter("em"))):
        return []
    dates = [date for script in scripts for date in _SCRIPT_DATE.findall(script.text or "")]
    return sorted(dates, key=str.isdecimal)


def _is_date_to_fill(element: etree._Element) -> bool:
    return element.get(b"id") in _DATES_TO_FILL and not element.xpath("text()")


@cache
def _meta_names(key: str) -> list[str]:
    return read_lists("meta")[key].split(", ")


def _read_json_ld(source: str) -> list[Thing]:
    """The things at the top of one script. Those nested deeper are other pages' teasers, comments and the like."""
    source = source[min(source.find(mark) % (len(source) + 1) for mark in "{[") :]
    try:
        data = orjson.loads(source)
    except orjson.JSONDecodeError:
        # Templates leave raw line breaks in strings, and wrap the whole in CDATA or a comment.
        source = _CONTROL.sub(" ", source[source.find("{") : source.rfind("}") + 1])
        try:
            data = orjson.loads(f"[{source}]")
        except orjson.JSONDecodeError:
            return []
    things = _things(data)
    for key in ("@graph", "mainEntity"):
        things += [inner for thing in things for inner in _things(thing.get(key))]
    return things


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _things(value: object) -> list[Thing]:
    return [thing for thing in _listed(value) if isinstance(thing, dict)]


def _types(thing: Thing) -> list[str]:
    return [kind.rpartition("/")[2].lower() for kind in _listed(thing.get("@type")) if isinstance(kind, str)]


def _values(things: list[Thing], key: str) -> Iterator[str]:
    return (value for thing in things for value in _listed(thing.get(key)) if isinstance(value, str))


def _names(things: list[Thing], key: str, by_id: dict[str, Thing]) -> Iterator[str]:
    """For each thing, those whom it names under `key`: in place, or by reference to another thing."""
    for thing in things:
        named = [one if "name" in one else by_id.get(str(one.get("@id")), {}) for one in _things(thing.get(key))]
        yield "; ".join([*_values([thing], key), *_values(named, "name")])


def _trail(lists: list[Thing]) -> Iterator[str]:
    """The names in the first BreadcrumbList, by their positions."""
    steps = _things(lists[0].get("itemListElement")) if lists else []
    for step in sorted(steps, key=lambda step: str(step.get("position", "")).zfill(_POSITION_DIGITS)):
        yield next(_values([step, *_things(step.get("item"))], "name"), "")


def _tidy(values: Iterable[str]) -> list[str]:
    # Sites escape these values once more than they should, and JSON-LD is not unescaped by the parser at all.
    tidied = [one_line(unescape(value.strip()[:MAX_VALUE])) for value in values if value]
    return list(dict.fromkeys(filter(None, tidied)))
