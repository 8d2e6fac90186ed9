"""How well records agree with their labels. docs/training.md defines each figure."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from statistics import fmean
from typing import Any
from urllib.parse import urlsplit

from mainblock.models.page.characters import HAN
from mainblock.models.training.labels import Label, tokens

_SAME_POST, _SAME_NAME = 0.8, 0.9
_HAN = re.compile(f"[{HAN}]")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


class Tally:
    """The figures of one labelled set."""

    def __init__(self) -> None:
        self.pages = 0
        self._values: dict[str, list[float]] = defaultdict(list)
        self._found = self._wrong = 0

    def add(self, label: Label, record: Mapping[str, Any]) -> None:
        """A page that could not be analysed comes with an empty record, and counts as wrong."""
        self.pages += 1
        for name, value in (_judge_text(label, record) | _judge_fields(label, record)).items():
            self._values[name].append(value)
        text = _squeezed(record.get("text"))
        found = sum(_squeezed(part) in text for part in label.get("with", []))
        self._found += found
        self._wrong += len(label.get("with", [])) - found
        self._wrong += sum(_squeezed(part) in text for part in label.get("without", []))

    def figures(self) -> dict[str, float]:
        figures = {name: fmean(values) for name, values in self._values.items()}
        if self._found or self._wrong:
            figures["snippets"] = self._found / (self._found + self._wrong / 2)
        if {"topic.kept", "topic.rejected"} <= set(figures):
            figures["topic"] = fmean((figures["topic.kept"], figures["topic.rejected"]))
        return dict(sorted(figures.items()))


def overlap(one: str | None, other: str | None, size: int = 1) -> float:
    """F1 over runs of so many words."""
    grams = []
    for words in (tokens(one), tokens(other)):
        grams.append(Counter(tuple(words[start : start + size]) for start in range(len(words) - size + 1)))
    total = grams[0].total() + grams[1].total()
    return 2 * (grams[0] & grams[1]).total() / total if total else 1.0


def _judge_text(label: Label, record: Mapping[str, Any]) -> dict[str, float]:
    figures: dict[str, float] = {}
    text, title = record.get("text") or "", record.get("title") or ""
    if "text" in label:
        lacks_title = text and label.get("text_has_title") and _squeezed(title) not in _squeezed(text[:400])
        figures["text"] = overlap(f"{title}\n{text}" if lacks_title else text, label["text"], label.get("ngram", 4))
        if "kind" in label:
            figures[f"text.{label['kind']}"] = figures["text"]
        if 3 * len(_HAN.findall(label["text"])) > len(label["text"]):
            figures["text.chinese"] = figures["text"]
    if "once" in label:
        wrong = [part not in text for part in label.get("with", [])] + [
            part in text for part in label.get("without", [])
        ]
        figures["exact"] = not any(wrong) and all(text.count(part) == 1 for part in label["once"])
    if "table" in label:
        figures["table"] = label["table"] in [table["rows"] for table in record.get("tables", [])]
    if label.get("posts"):
        posts = [post["text"] for post in record.get("posts", [])]
        matched = sum(any(overlap(post, wanted) >= _SAME_POST for post in posts) for wanted in label["posts"])
        figures["posts"] = 2 * min(matched, len(posts)) / (len(posts) + len(label["posts"]))
    return figures


def _judge_fields(label: Label, record: Mapping[str, Any]) -> dict[str, float]:
    figures: dict[str, float] = {}
    if "topic" in label:
        right = record.get("is_topic") is label["topic"]
        figures["topic.kept" if label["topic"] else "topic.rejected"] = right
        if not label["topic"] and urlsplit(label["url"]).path.strip("/"):
            figures["topic.rejected.deep"] = right
    for field in ("title", "author"):
        if label.get(field):
            figures[f"metadata.{field}"] = overlap(record.get(field), label[field]) >= _SAME_NAME
    if day := _DAY.match(label.get("date", "")):
        figures["metadata.date"] = (record.get("published") or "").startswith(day[0])
    return figures


def _squeezed(text: str | None) -> str:
    return " ".join((text or "").split())
