"""How well records agree with their labels. docs/training.md defines each figure."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from statistics import fmean
from typing import Any
from urllib.parse import unquote, urlsplit

from mainblock.models.page.characters import HAN
from mainblock.models.training.labels import Label, letters, tokens

_SAME_POST, _SAME_NAME = 0.8, 0.9
_LEAST_RECALL, _LEAST_PRECISION = 0.98, 0.95  # of the letters of a flawless page
_OPENING = 400  # letters in which a text would have its title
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
        for name, value in judge(label, record).items():
            self._values[name].append(value)
        for is_right in _judge_entry_dates(label, record):
            self._values["entries.date"].append(is_right)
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


def judge(label: Label, record: Mapping[str, Any]) -> dict[str, float]:
    """One page's figures."""
    fields, text = _judge_fields(label, record), _scored_text(label, record)
    figures = fields | _judge_lists(label, record)
    if "text" in label:
        figures["text"] = overlap(text, label["text"], label.get("ngram", 4))
        if "kind" in label:
            figures[f"text.{label['kind']}"] = figures["text"]
        if 3 * len(_HAN.findall(label["text"])) > len(label["text"]):
            figures["text.chinese"] = figures["text"]
    if label.get("parts"):
        written = letters(record.get("text"))
        figures["parts"] = all(letters(part) in written for part in label["parts"])
    if "once" in label:
        figures["exact"] = all(fields.values()) and _has_right_strings(label, record)
    if "site" in label:
        is_close = "text" not in label or _is_close(text, label["text"])
        figures["flawless"] = all(fields.values()) and is_close and figures.get("parts", True)
    return figures


def _scored_text(label: Label, record: Mapping[str, Any]) -> str:
    """The text without the lines that count neither way, and with the title if the reference has it."""
    text, title = record.get("text") or "", record.get("title") or ""
    if optional := set(map(letters, label.get("optional", []))):
        wanted, seen, lines = Counter(map(letters, label.get("text", "").split("\n"))), Counter[str](), []
        for line in text.split("\n"):
            seen[key := letters(line)] += 1
            if key not in optional or seen[key] <= wanted[key]:
                lines.append(line)
        text = "\n".join(lines)
    lacks_title = text and label.get("text_has_title") and _squeezed(title) not in _squeezed(text[:_OPENING])
    return f"{title}\n{text}" if lacks_title else text


def _is_close(text: str, reference: str) -> bool:
    got, wanted = Counter(letters(text)), Counter(letters(reference))
    common = (got & wanted).total()
    return common >= _LEAST_RECALL * wanted.total() and common >= _LEAST_PRECISION * got.total()


def _has_right_strings(label: Label, record: Mapping[str, Any]) -> bool:
    for field, prefix in (("text", ""), ("markdown", "markdown_")):
        written = record.get(field) or ""
        has_all = all(part in written for part in label.get(f"{prefix}with", []))
        if not has_all or any(part in written for part in label.get(f"{prefix}without", [])):
            return False
    return all((record.get("text") or "").count(part) == 1 for part in label["once"])


def _judge_lists(label: Label, record: Mapping[str, Any]) -> dict[str, float]:
    figures: dict[str, float] = {}
    if "table" in label:
        figures["table"] = label["table"] in [table["rows"] for table in record.get("tables", [])]
    if label.get("posts"):
        posts = [post["text"] for post in record.get("posts", [])]
        matched = sum(any(overlap(post, wanted) >= _SAME_POST for post in posts) for wanted in label["posts"])
        figures["posts"] = 2 * min(matched, len(posts)) / (len(posts) + len(label["posts"]))
    if label.get("entries"):
        got = {unquote(entry["url"]) for entry in record.get("entries", [])}
        wanted = {unquote(entry["url"]) for entry in label["entries"]}
        figures["entries"] = 2 * len(got & wanted) / (len(got) + len(wanted))
    return figures


def _judge_entry_dates(label: Label, record: Mapping[str, Any]) -> list[bool]:
    got = {unquote(entry["url"]): entry["published"] for entry in record.get("entries", [])}
    wanted = {unquote(entry["url"]): entry.get("date") for entry in label.get("entries", [])}
    return [got.get(url) == day for url, day in wanted.items() if day]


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
