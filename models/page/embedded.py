"""Bodies that a page holds only for its scripts to show: in JSON, in a script's strings, or in a template."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from html import escape, unescape
from typing import Any, NamedTuple

from lxml import etree

from mainblock.models.page.characters import WORTH, Character, count_characters
from mainblock.models.page.denoise import Script
from mainblock.models.page.document import parse
from mainblock.models.page.tree import TAG_CODES, Floats

# Lengths are in letters.
_LEAST_BODY = 300  # anything shorter is a summary
_FEWEST_CHARACTERS = _LEAST_BODY / float(WORTH.max())
_LEAST_SENTENCE = 60
# A page that shows more, in sentences or in all, is searched only for a body declared in JSON-LD.
_LITTLE_PROSE, _LITTLE_TEXT = 500, 800
_OUTWEIGHS = 2  # a body is so many times as long as the page's sentences, and as any rival
_PROBES, _PROBE_SIZE = 8, 20

_BODY_KEY = re.compile(r"(?:article|post|story|news|main|full|rich)?_?(?:body|content|text|html|markdown)_?(?:html)?")
_CHILD_KEYS = ("children", "content", "body", "blocks", "json", "data", "text", "value", "html", "rendered")
_INLINE_NODES = ("text", "span", "link", "hyperlink")
_STRING = re.compile(r"""("(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+')""")
_KEY = re.compile(r"""(\w+)["']?\s?[:=]\s?$""")
_KEY_REACH = 30  # characters before a string
_JSON_START = re.compile(r"""\s*(?:[\w$.\[\]"' ]{1,80}=\s*)?(?=[{\[])""")
_FLIGHT_ROW = re.compile(rb"([0-9a-f]*):(?:T([0-9a-f]+),|(.*)\n?)")
_PARAGRAPH = re.compile(r"<(?:p|br|div|section)[\s/>]", re.IGNORECASE)
_TAG = re.compile(r"<(script|style)\b(?:[^<]++|<(?!/\1))*+|</?[a-zA-Z][^<>]*>")  # a script's code goes with its tag
_PLACEHOLDER = re.compile(r"\{\{|<%|\$\{|<(?:form|input)\b")


class _Body(NamedTuple):
    markup: str
    parent: etree._Element | None  # of the template that held it
    text: str  # without spaces
    length: float  # 0 if it has no sentences


def reveal_body(root: etree._Element, scripts: list[Script], texts: list[str], plain: Floats) -> bool:
    """Put such a body into the tree if the page, whose blocks are `texts`, lacks it. Says whether it has."""
    prose = float(plain[plain >= _LEAST_SENTENCE].sum())
    if prose >= _LITTLE_PROSE or plain.sum() >= _LITTLE_TEXT:
        scripts = [script for script in scripts if _may_declare_body(script.element, _OUTWEIGHS * prose)]
    bodies: list[_Body] = []
    with suppress(RecursionError):
        bodies += (_measure(*found) for found in _find_bodies(scripts) if len(found[0]) >= _FEWEST_CHARACTERS)
    if not bodies:
        return False
    best = max(bodies, key=lambda body: body.length)
    # A list's data has the bodies of many pages, and none is its own. The same body in another form is no rival.
    rivals = [body.length for body in bodies if body.text[:_PROBE_SIZE] not in best.text]
    if best.length < max(_LEAST_BODY, _OUTWEIGHS * max([prose, *rivals])) or _is_shown(best.text, "".join(texts)):
        return False
    _insert(root, best)
    return True


def _may_declare_body(script: etree._Element, least: float) -> bool:
    return "ld+json" in script.get(b"type", "") and len(text := script.text or "") > least and "articleBody" in text


def _measure(markup: str, parent: etree._Element | None) -> _Body:
    text = " ".join(unescape(_TAG.sub("", markup)).encode(errors="replace").decode().split())
    [counts] = count_characters([text])
    has_sentences = counts[Character.COMMA] + counts[Character.STOP] + counts[Character.UNPUNCTUATED] > 1
    return _Body(markup, parent, text.replace(" ", ""), float(counts @ WORTH) * has_sentences)


def _is_shown(text: str, shown: str) -> bool:
    """Only the second half is looked for, since a page may show the opening as a teaser."""
    shown = shown.replace(" ", "")
    starts = range(len(text) // 2, len(text) - _PROBE_SIZE, len(text) // (2 * _PROBES) + 1)
    return any(text[start : start + _PROBE_SIZE] in shown for start in starts)


def _insert(root: etree._Element, body: _Body) -> None:
    """The body goes where its template stood, or else under the headline."""
    article, parent = parse(f"<body>{body.markup}", None).root[0], body.parent
    article.tag = "article"
    headline = next(root.iter("h1"), None)
    if parent is not None and parent.tag not in ("head", "body") and root in parent.iterancestors():
        parent.append(article)
    elif headline is not None and next(headline.iterancestors("a", "header", "nav"), None) is None:
        headline.addnext(article)
    else:
        next(root.iter("main"), next(root.iter("body"), root)).append(article)


def _find_bodies(scripts: list[Script]) -> Iterator[tuple[str, etree._Element | None]]:
    """The HTML of each thing that may be a body, with its place in the page if it has one."""
    flight = []
    for element, parent in scripts:
        source = element.text or ""
        if element.tag == "template":
            source = "".join(etree.tostring(child, encoding="unicode", method="html") for child in element)
        if element.tag != "script" or _TAG.match(source.lstrip()):
            if _PARAGRAPH.search(source) and not _PLACEHOLDER.search(source):
                yield source, parent
        elif source.lstrip().startswith("self.__next_f.push("):
            flight += [_decode(string) for string in _STRING.findall(source)]
        elif len(source) >= _FEWEST_CHARACTERS:
            yield from ((markup, None) for markup in _search_script(source))
    if flight:
        yield _read_flight("".join(flight)), None


def _search_script(source: str) -> Iterator[str]:
    try:
        start = _JSON_START.match(source)
        data = json.JSONDecoder(strict=False).raw_decode(source, start.end() if start else 0)[0]
    except ValueError:  # a program, of which only the strings can be read
        strings = [match for match in _STRING.finditer(source) if match.end() - match.start() > _FEWEST_CHARACTERS]
        keys = [_KEY.search(source, max(0, match.start() - _KEY_REACH), match.start()) for match in strings]
        data = [{key[1] if key else "": _decode(match[0])} for key, match in zip(keys, strings, strict=True)]
    return _search_data(data, "")


def _search_data(value: Any, key: str) -> Iterator[str]:
    is_html = isinstance(value, str) and value.count("</p>") > 1 and not _PLACEHOLDER.search(value)
    if isinstance(value, str) and value.startswith('{"'):
        yield from _search_script(value)
    elif (is_html or _BODY_KEY.fullmatch(key.lower())) and (markup := _write_rich_text(value)):
        yield markup
    elif isinstance(value, dict):
        for name, inner in value.items():
            yield from _search_data(inner, name)
    elif isinstance(value, list):
        for inner in value:
            yield from _search_data(inner, "")


def _write_rich_text(value: Any, is_inline: bool = False) -> str:
    """HTML for a string of HTML or of lines, or for the tree of nodes in which editors keep a text."""
    if isinstance(value, list):
        return "".join(_write_rich_text(inner, is_inline) for inner in value)
    if isinstance(value, str):
        if is_inline or _PARAGRAPH.search(value := unescape(value) if "&lt;p" in value else value):
            return value if _TAG.search(value) else escape(value)
        return "".join(f"<p>{_write_rich_text(line, True)}</p>" for line in value.splitlines() if line.strip())
    if not isinstance(value, dict):
        return ""
    kind = str(value.get("type") or value.get("_type") or value.get("nodeType") or "").lower()
    inner = next(filter(None, (_write_rich_text(value.get(key), is_inline or bool(kind)) for key in _CHILD_KEYS)), "")
    if not inner or (is_inline and (not kind or kind in _INLINE_NODES)):
        return inner
    tag = "h2" if kind.startswith("head") else "div" if _PARAGRAPH.search(inner) else "p"
    return f"<{tag}>{inner}</{tag}>"


def _decode(literal: str) -> str:
    """A JavaScript string's value, or nothing if it has escapes that JSON lacks."""
    if literal[0] == "'":
        literal = '"' + literal[1:-1].replace('\\"', '"').replace('"', '\\"') + '"'
    try:
        return str(json.loads(literal.replace("\\'", "'").replace("\\x", "\\u00"), strict=False))
    except ValueError:
        return ""


def _read_flight(payload: str) -> str:
    """HTML for React's server components, as Next.js sends them: numbered rows of JSON, or of text with its size."""
    source, position = payload.encode(errors="replace"), 0
    rows: dict[str, Any] = {}
    while row := _FLIGHT_ROW.match(source, position):
        position = row.end() + int(row[2] or b"0", 16)
        with suppress(ValueError):  # rows of other kinds name scripts to load
            rows[row[1].decode()] = source[row.end() : position].decode() if row[2] else json.loads(row[3])

    def write(node: Any, is_html: bool = False) -> str:
        if isinstance(node, str):
            if node.startswith("$") and not node.startswith("$$"):  # another row, which is written only once
                return write(rows.pop(node.lstrip("$L@"), None), is_html)
            return node if is_html else escape(node.removeprefix("$"))
        if not isinstance(node, list):
            return ""
        match node:
            case ["$", str(tag), _, dict(props), *_]:
                html = props.get("dangerouslySetInnerHTML")
                inner = write(html.get("__html"), True) if isinstance(html, dict) else write(props.get("children"))
                href = f' href="{escape(str(props["href"]))}"' if "href" in props else ""
                tag = "a" if href else tag
                return f"<{tag}{href}>{inner}</{tag}>" if tag in TAG_CODES else inner * tag.startswith("$")
        return "".join(map(write, node))

    return "".join(write(rows.pop(name)) for name in list(rows) if isinstance(rows.get(name), list))
