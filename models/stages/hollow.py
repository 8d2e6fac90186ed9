"""Tells a hollow page: a script's shell, or a frame whose list or body a script fills in.

Such a page has a script that may write content, little content of its own, and a slot: an element that is named for
content and has none. This changes no verdict. It tells a crawl which pages are worth a browser.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple
from zlib import crc32

from lxml import etree

# Sizes of text are in bytes of UTF-8, so that a Han character counts for more than a letter.
BARE = 60
"""A page that shows less is nothing but a shell."""
_SHORT_TEXT, _FULL_TEXT = 400, 1500
_FEW_ENTRIES = 5
_LONGEST_PLACEHOLDER = 80
_MOST_INSIDE_SLOT = 60  # elements, as of a spinner or a skeleton
_SEARCHED_CODE = 200_000  # characters
_LONGEST_SNIPPET = 2000

MOUNT_POINTS = frozenset(("app", "root", "__next", "__nuxt", "app-root", "react-root", "___gatsby", "q-app"))
_MOUNT_ATTRIBUTES = frozenset(("ng-view", "ui-view", "data-ng-view", "v-cloak", "data-reactroot"))
_LOOP_ATTRIBUTES = frozenset(("v-for", "v-html", "x-for", "ng-repeat", "ng-bind-html", "hx-get"))
_BOXES = ("div", "main", "article", "section", "ul", "ol", "dl", "table", "tbody", "td", "p")
_CONTENT_TAGS = ("main", "article", "tbody")
_EMBEDS = ("iframe", "frame", "video", "audio", "canvas", "textarea", "select")
_NOT_EMPTY = frozenset(("img", "input", "button", "object", "embed"))
_FURNITURE_TAGS = frozenset(("nav", "header", "footer", "aside", "dialog", "a", "button", "pre", "code", "noscript"))

_CONTENT = re.compile(
    r"(?:content|article|post|stor(?:y|ies)|list|news|body|detail|result|items|entr(?:y|ies)|main|feed|zoom|notice"
    r"|products|(?<![a-z])(?:app|root|view|outlet|data|docs?|text|cards))s?"
    r"(?:[-_ ]?(?:box|wrap|wrapper|container|area|con|\d+))?(?: |$)"
)
_FURNITURE = re.compile(
    r"comment|disqus|repl(?:y|ies)|share|social|relat|recommend|search|suggest|modal|dialog|popup|overlay|toast|tooltip"
    r"|cookie|consent|banner|advert|sponsor|menu|navbar|sidebar|widget|foot(?:er)?\b|header|breadcrumb|pagin|pager"
    r"|slide|carousel|swiper|player|video|chart|captcha|login|subscri|newsletter|clear|spacer|divider|separator|icon"
    r"|dropdown|progress|footnote|analytics|ranking|privacy"
    r"|(?<![a-z])(?:ads?|fb|hot|nav|toc|side|map|top|bottom|count(?:er)?|tags?|cart|error|bg|line)(?![a-z])"
)
_UNSHOWN = re.compile(r"display:\s*none")
_PLACEHOLDER = re.compile(
    r"\W*(?:(?:now |still )?loading|please wait|wird geladen|chargement|cargando|carregando|caricamento|загрузка)\b"
    r"|.{0,8}(?:加载中|正在加载|載入中|请稍[候后等]|読み込み中|로딩)|\{\{.*\}\}$",
    re.IGNORECASE,
)
_ASKS_FOR_SCRIPTS = re.compile("javascript|脚本", re.IGNORECASE)
_PROGRAM_TYPE = re.compile(r"$|module|.*(?:java|ecma)script|text/babel", re.IGNORECASE)
_TRACKER = re.compile(
    r"google-analytics|googletag|gtag|googlesyndication|adsbygoogle|hm\.baidu|cnzz|51\.la|matomo|piwik|plausible|disqus"
    r"|analytics|statcounter|cloudflareinsights|fbevents|yandex\.ru/metrika"
)
_WRITES = re.compile(
    r"innerHTML|outerHTML|innerText|textContent|document\.write|append|insertAdjacent|replaceChildren|attachShadow"
    r"|\.(?:html|text|load)\(|render|mount|createApp|new Vue|import\b|location|eval\("
)
_LOADS = re.compile(r"fetch\(|XMLHttpRequest|\.ajax\(|\$\.(?:get|post)|\.load\(|axios|WebSocket")
_SELECTED = re.compile(r"""(?:ById\(\s*["'`]|["'`][#.])([\w-]+)""")


class Hollow(NamedTuple):
    layout: int
    """The same for pages that have the same slots."""
    size: int
    """Of all the text that the page shows."""


class Scripted(NamedTuple):
    """What the walk is about to cut out of a page."""

    scripts: list[etree._Element]
    embedders: set[etree._Element | None]
    """The elements that hold a frame, a film or the like, and so are not empty."""


def note_scripts(root: etree._Element) -> Scripted:
    """Call this before the walk. It is all that a page with a full text costs."""
    found = list(root.iter("script", *_EMBEDS))
    scripts = [element for element in found if element.tag == "script"]
    return Scripted(scripts, {element.getparent() for element in found if element.tag != "script"})


def find_hollow(root: etree._Element, scripted: Scripted, main_text: str, entries: int) -> Hollow | None:
    """Call this after the analysis, with a topic page's text and the number of a list's entries."""
    main_size = len(main_text[:_FULL_TEXT].encode(errors="replace"))
    if main_size >= _FULL_TEXT or not (programs := list(filter(_may_write, scripted.scripts))):
        return None
    code = "\n".join(script.text or "" for script in programs)[:_SEARCHED_CODE]
    is_thin = main_size < _SHORT_TEXT and entries < _FEW_ENTRIES
    slots = sorted(set(_find_slots(root, scripted, code, is_thin)))
    if not slots and not (is_thin and _is_bare(root, scripted)):
        return None
    layout = " ".join(slots) or code + " ".join(script.get("src", "") for script in programs)
    return Hollow(crc32(layout.encode(errors="replace")), sum(map(len, _shown_texts(root))))


def _may_write(script: etree._Element) -> bool:
    if not _PROGRAM_TYPE.match(script.get("type", "").strip()):
        return False
    if source := script.get("src"):
        return not _TRACKER.search(source)
    code = (script.text or "")[:_SEARCHED_CODE]
    return bool(_WRITES.search(code)) and not (len(code) < _LONGEST_SNIPPET and _TRACKER.search(code))


def _is_bare(root: etree._Element, scripted: Scripted) -> bool:
    if scripted.embedders or next(root.iter("img", "input"), None) is not None:
        return any(_PLACEHOLDER.match(text.decode()) for text in islice(_shown_texts(root), 1))
    size = 0
    for text in _shown_texts(root):
        is_plea = len(text) < _SHORT_TEXT and _ASKS_FOR_SCRIPTS.search(text.decode())
        size += 0 if is_plea else len(text)
        if size >= BARE:
            return False
    return True


def _shown_texts(root: etree._Element) -> Iterator[bytes]:
    walker = etree.iterwalk(root, events=("start", "end"))
    for event, element in walker:
        if event == "start" and element.tag == "noscript":
            walker.skip_subtree()
        elif text := ((element.text if event == "start" else element.tail) or "").strip():
            yield text.encode(errors="replace")


def _find_slots(root: etree._Element, scripted: Scripted, code: str, is_thin: bool) -> Iterator[str]:
    """One sign makes a slot on a thin page. Beside a text or a list it takes two, or an application's own mark."""
    selected, loads = set(_SELECTED.findall(code)), bool(_LOADS.search(code))
    for element in root.iter() if is_thin else root.iter(*_BOXES):
        tag, own_id, classes = str(element.tag), element.get("id", ""), element.get("class", "")
        is_mount = (own_id or tag) in MOUNT_POINTS or not _MOUNT_ATTRIBUTES.isdisjoint(element.keys())
        is_loop = not _LOOP_ATTRIBUTES.isdisjoint(element.keys())
        is_custom = "-" in tag
        if not (is_mount or is_loop or is_custom or tag in _BOXES):
            continue
        # Empty paragraphs and cells are everywhere, so there a class says nothing.
        is_named = tag in _CONTENT_TAGS or _names_content(own_id if tag in ("p", "td") else f"{own_id} {classes}")
        is_selected = own_id in selected or (is_named and not selected.isdisjoint(classes.split()))
        is_sure = is_mount or is_loop or (is_named and is_selected and loads)
        is_likely = is_named or is_selected or is_custom
        if not (is_sure or is_likely or is_thin):
            continue
        if (text := "" if is_loop else _text_of_slot(element, scripted)) is None:
            continue
        is_waiting = bool(text.strip(".…"))
        is_slot = is_sure or (is_thin and (is_likely or is_waiting)) or (is_named and is_waiting)
        if is_slot and not _is_furniture(element):
            yield f"{tag}#{own_id}.{classes}"


def _text_of_slot(element: etree._Element, scripted: Scripted) -> str | None:
    """Nothing, or a placeholder such as "Loading". None if the element has content."""
    text = ""
    for count, inner in enumerate(element.iter()):
        if count > _MOST_INSIDE_SLOT or inner in scripted.embedders:
            return None
        if inner.tag in _NOT_EMPTY and element.get("id") not in MOUNT_POINTS:
            return None
        text += (inner.text or "").strip() + ((inner.tail or "").strip() if count else "")
        if len(text) > _LONGEST_PLACEHOLDER:
            return None
    is_plea = element.get("id") in MOUNT_POINTS and _ASKS_FOR_SCRIPTS.search(text)
    return text if not text.strip(".…") or is_plea or _PLACEHOLDER.match(text) else None


def _is_furniture(element: etree._Element) -> bool:
    """The names of far ancestors are left out: they say what the page has, as `with-sidebar` does."""
    line = [element, *element.iterancestors()]
    if any(each.tag in _FURNITURE_TAGS for each in line):
        return True
    near = [each for each in line[:3] if each.tag not in ("body", "html")]
    if any(_UNSHOWN.search(each.get("style", "")) for each in near[1:]):
        return True
    return any(_FURNITURE.search(_words(f"{each.tag!s} {each.get('id', '')} {each.get('class', '')}")) for each in near)


@lru_cache(maxsize=4096)
def _names_content(names: str) -> bool:
    return bool(_CONTENT.search(_words(names)))


def _words(names: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "-", names).lower()
