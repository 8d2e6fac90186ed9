"""Runs in the pool: the marks of a page's text by which traps, block pages and session parameters are told."""

import hashlib
import re
from binascii import crc32, crc_hqx
from collections import Counter
from collections.abc import Iterable, Sequence
from copy import deepcopy
from urllib.parse import parse_qsl, quote, unquote

from lxml import etree

from mainblock.crawler.site.findings import Findings, PageLook
from mainblock.crawler.site.urls import path_of
from mainblock.models.page.document import Document
from mainblock.pipelines.record import Record

SHORT = 1500
"""Characters of main text. A block page says less."""
SHORT_WITH_FURNITURE = 3000
SAMPLED = 600  # characters
SAMPLE_SIZE = 16
NUMBER_HASHES = 8
MOST_PARAMETERS = 20
READ_FOR_NUMBERS = 3000  # characters
MOST_NUMBERS = 64
MOST_ROWS = 100
SHARED_ANCHOR_WORDS = 0.8

# Numbers, dates and hexadecimal tokens are what an endless site varies.
_COUNTING = b"0123456789abcdefABCDEF"
_NUMBER = re.compile(r"\d[\d.,:]*")
_YEAR = re.compile(r"[12]\d{3}")
_TIME = re.compile(r"\d+(?::\d\d)+|0\.\d{3,}|\d[\d.]* ?(?:ms|s|sec|seconds|queries)\b")
_FIGURE = re.compile(r"\d(?:[.,:]?\w)*(?: (?:ms|s|sec|seconds|queries)\b)?", re.ASCII)
_WITH_YEAR = re.compile(r"(?<!\S)(?:\d\d? ){0,2}(?:\d\d?\.){0,2}(?:19|20)\d\d(?:[ .]\d\d?){0,2}(?!\S)")
_LONGEST_FIGURE = 9
_END_OF_MONTH = ("26", "27", "28")
_LAST_DAY = 31
# Text in Chinese has no spaces, so there a word is all that stands between two marks of punctuation.
_WORD = re.compile(r"[0-9A-Za-z]+(?:[-_.:][0-9A-Za-z]+)*|[^\W\x00-\x7f]+")
_SHORTEST_ID = 7
_ID_IN_LINK = re.compile(r"[/=](?:(?=[A-Za-z]*\d)[\dA-Za-z]{12,}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})", re.ASCII)


def mark(findings: Findings, document: Document, record: Record, title: str) -> Findings:
    """Add the marks. The tree is as the analysis has left it, which has taken its `<title>`."""
    url = document.url or ""
    main_text = (record["is_topic"] and record["text"]) or ""
    is_long = len(main_text) > SHORT
    own_text = main_text if is_long else _own_text(document.root)
    text = main_text or own_text
    words = _hash(_without(_parameters(url), text).encode().translate(None, _COUNTING))
    numbers = _numbers(text[:READ_FOR_NUMBERS], url)
    if is_long or len(own_text) > SHORT_WITH_FURNITURE:
        look = PageLook(words, numbers, is_short=False)
    else:
        look = _short_look(own_text, title, findings.links, url)
    return findings._replace(
        text=_hash(main_text.encode() or etree.tostring(document.root, method="text", encoding="utf-8")),
        words=words,
        figures=_figures(record),
        numbers=numbers,
        sample=sample_of(text),
        look=look,
    )


def sample_of(text: str) -> list[int]:
    return sorted(_hashes(_WORD.findall(text[:SAMPLED])))[:SAMPLE_SIZE]


def say_the_same(one: Document, other: Document) -> bool:
    """Whether two answers are the same page, though a counter or some links in a sidebar may differ."""
    own = [Counter(_WORD.findall(_TIME.sub("", _own_text(each.root)))) for each in (one, other)]
    odd = [word for word in (own[0] - own[1]) + (own[1] - own[0]) if word not in f"{one.url} {other.url}"]
    if len(odd) > 2 or not all(word[0].isdigit() for word in odd):  # a counter's old and new value
        return False
    anchors = [{"".join(map(str, anchor.itertext())) for anchor in each.root.iter("a")} for each in (one, other)]
    paths = [{(anchor.get("href") or "").partition("?")[0] for anchor in each.root.iter("a")} for each in (one, other)]
    return all(len(a & b) >= SHARED_ANCHOR_WORDS * max(len(a), len(b)) for a, b in (anchors, paths))


def _own_text(root: etree._Element) -> str:
    root = deepcopy(root)
    etree.strip_elements(root, "a", "script", "style", with_tail=False)
    return " ".join(" ".join(map(str, root.itertext())).split())


def _short_look(own_text: str, title: str, links: Sequence[str], url: str) -> PageLook:
    addresses = {url, path_of(url), path_of(url).partition("?")[0]}
    echoes = {echo for each in addresses for echo in (each, unquote(each), quote(each, safe=""))}
    # A link that carries the page's address, as to try again or to log in, leads to one place from every page.
    carried = [f"={echo}&" for echo in echoes]
    targets = [
        link.partition("?")[0] if "?" in link and any(each in f"{link}&" for each in carried) else link
        for link in links
        if not (link == url or link.startswith((f"{url}?", f"{url}&")))
    ]
    frame = " ".join([*_plain_words(_without(echoes, title)), _ID_IN_LINK.sub("", " ".join(targets))])
    return PageLook(_hash(frame.encode()), list(_hashes(_plain_words(_without(echoes, own_text)))))


def _plain_words(text: str) -> list[str]:
    return [word for word in dict.fromkeys(_WORD.findall(text)) if word.isalpha() or len(word) < _SHORTEST_ID]


def _parameters(url: str) -> set[str]:
    path, _, query = path_of(url).partition("?")
    pairs = parse_qsl(query)[:MOST_PARAMETERS] if query else ()
    return {path, query, *(part for pair in pairs for part in pair)}


def _without(echoes: Iterable[str], text: str) -> str:
    for echo in sorted(echoes, key=lambda echo: (-len(echo), echo)):
        text = text.replace(echo, "") if len(echo) > 1 else text
    return text


def _numbers(text: str, url: str) -> list[int]:
    """Only the figures are searched for dates and times, which is far quicker than searching the text."""
    if not (found := _FIGURE.findall(text)):
        return []
    in_url = {*re.findall(r"\d+", path_of(url)), *_FIGURE.findall(path_of(url))}
    figures = _WITH_YEAR.sub("", _TIME.sub("", " ".join(found[:MOST_NUMBERS]))).split()
    numbers = [figure for figure in figures if len(figure) <= _LONGEST_FIGURE]
    if all(day in numbers for day in _END_OF_MONTH):  # a calendar's grid
        numbers = [number for number in numbers if not (number.isdigit() and int(number) <= _LAST_DAY)]
    numbers = ["" if number in in_url else number for number in numbers]
    return _shared_out(numbers, min(len(numbers), NUMBER_HASHES)) if any(numbers) else []


def _figures(record: Record) -> list[int]:
    """Without its year, a calendar's grid soon repeats itself, but a price table does not."""
    cells = " ".join([" ".join(row) for table in record["tables"] for row in table["rows"][:MOST_ROWS]])
    numbers = _NUMBER.findall(_YEAR.sub("", cells))
    return _shared_out(numbers, 2) if numbers else []


def _shared_out(numbers: list[str], count: int) -> list[int]:
    return [crc32(" ".join(numbers[start::count]).encode(), start) for start in range(count)]


def _hashes(words: list[str]) -> set[int]:
    return {crc_hqx(word.encode(), 0) for word in set(words)}


def _hash(text: bytes) -> int:
    return int.from_bytes(hashlib.sha1(text, usedforsecurity=False).digest()[:7])
