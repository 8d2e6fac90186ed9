"""Labelled pages, and what their labels say about each block."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from html import unescape
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from tldextract import TLDExtract
from w3lib.encoding import html_to_unicode

from mainblock.models.errors import ModelError
from mainblock.models.page.characters import CJK
from mainblock.models.page.tree import Bools, Floats
from mainblock.models.page.walk import Page

Label = dict[str, Any]

_TOKEN = re.compile(rf"[{CJK}]|[^\W{CJK}]+")
_ARCHIVED = re.compile(r"^https?://web\.archive\.org/web/[^/]+/")
_FIELD_TYPES = {
    **dict.fromkeys(("url", "kind", "text", "title", "author", "date"), (str, "a string")),
    **dict.fromkeys(("topic", "text_has_title"), (bool, "true or false")),
    **dict.fromkeys(("with", "without", "once", "posts", "table", "parts", "optional", "entries"), (list, "a list")),
    "ngram": (int, "a whole number"),
}
_GRAM = 4
_split_host = TLDExtract(cache_dir=None, suffix_list_urls=(), include_psl_private_domains=True)


@dataclass(frozen=True)
class LabelledPage:
    collection: str
    url: str
    content_type: str | None
    body: bytes
    label: Label
    subset: str = ""  # its folder, in a collection that has one for each site

    @property
    def site(self) -> str:
        """The registered domain: all of a site's subdomains share templates."""
        parts = _split_host(_ARCHIVED.sub("", self.url))
        return parts.top_domain_under_public_suffix or f"{parts.subdomain.rpartition('.')[2]}.{parts.domain}"


def read_labels(path: Path) -> dict[str, Label]:
    """The labels of a labels.jsonl, by unquoted URL."""
    try:
        _, text = html_to_unicode("text/plain; charset=utf-8", path.read_bytes())
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}") from None
    labels = {}
    for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1):
        if line.strip():
            try:
                label = _checked(json.loads(line))
            except ValueError as error:
                cause = (
                    f"no JSON at column {error.colno}: {error.msg}"
                    if isinstance(error, json.JSONDecodeError)
                    else error
                )
                raise ModelError(f"{path}, line {number}: not a label ({cause}); write one object a line") from None
            labels[unquote(label["url"].strip())] = label
    return labels


def _checked(value: object) -> Label:
    if not isinstance(value, dict):
        raise ValueError("each line must be one JSON object")
    label = {name.strip().lower(): field for name, field in value.items() if field is not None}
    if "url" not in label:
        raise ValueError("it has no url")
    if isinstance(label.get("author"), list):
        label["author"] = "; ".join(map(str, label["author"]))
    for name, (kind, wanted) in _FIELD_TYPES.items():
        if not isinstance(field := label.get(name, kind()), kind):
            raise ValueError(f"{name} must be {wanted}")
        if (
            isinstance(field, list)
            and name not in ("table", "entries")
            and not all(isinstance(part, str) for part in field)
        ):
            raise ValueError(f"{name} must be a list of strings")
    if not all(isinstance(entry, dict) and isinstance(entry.get("url"), str) for entry in label.get("entries", [])):
        raise ValueError("entries must be a list of objects, each with a url")
    for name in {"with", "without", "once"} & set(label):
        label[name] = [part.replace("\xa0", " ").strip(" ") for part in label[name]]
    if "kind" in label:
        label["kind"] = label["kind"].strip().lower()
    return label


def tokens(text: str | None) -> list[str]:
    """Words in lower case; each Han or kana character is a word."""
    return _TOKEN.findall((text or "").lower())


def letters(text: str | None) -> str:
    return "".join(tokens(text))


def convention_of(label: Label) -> Floats:
    """The label's place among the block model's CONVENTIONS. References scored by single words keep the most."""
    return np.array([label.get("ngram") == 1, bool(label.get("text_has_title")), not reference_of(label)], np.float32)


def is_forum(label: Label) -> bool:
    return label.get("kind") in ("forum", "forum-thread") or "posts" in label


def reference_of(label: Label) -> str:
    return str(label.get("text") or "\n".join(label.get("posts", [])))


def label_blocks(page: Page, label: Label) -> Floats:
    """The share of each block that is content; NaN where the label does not say."""
    if reference := reference_of(label):
        targets = _forgive_cut(page, _match_reference(page, unescape(reference)))
        targets[find_lines(page, label.get("optional", [])) & (targets < 1)] = np.nan
        return targets
    targets = np.full(len(page.texts), np.nan)
    for side, value in (("without", 0), ("with", 1)):
        for snippet in label.get(side, []):
            holders = [block for block, text in enumerate(page.texts) if " ".join(snippet.split()) in text]
            targets[holders if not value or len(holders) == 1 else []] = value
    if len(inside := np.flatnonzero(targets == 1)):
        # Blocks between two that are content, and siblings of one, are content too.
        between = np.arange(inside[0], inside[-1])
        kinship = page.tree.parent[page.box] * 256 + page.tree.tags[page.box]
        targets[between[np.isin(kinship[between], kinship[inside]) & np.isnan(targets[between])]] = 1
    return targets


def find_lines(page: Page, lines: list[str]) -> Bools:
    """The blocks that say just what one of these lines says, or that open with it on a line of its own."""
    wanted = set(map(letters, lines))
    return np.array([bool(wanted) and letters(text.partition("\n")[0]) in wanted for text in page.texts], bool)


def _forgive_cut(page: Page, targets: Floats) -> Floats:
    """Some references stop, or skip, in the middle of a long text. They say nothing of what they leave out there."""
    kinship = page.tree.parent[page.box] * 256 + page.tree.tags[page.box]
    sentences = (page.plain > 80) & (page.punctuation > 1)
    left_out = sentences & (targets < 0.1) & np.isin(kinship, kinship[sentences & (targets > 0.9)])
    if left_out.sum() >= 5 and page.length @ left_out > 0.15 * (page.length @ (targets > 0.5)):
        first, last = np.flatnonzero(left_out)[[0, -1]]
        targets[first : last + 1][targets[first : last + 1] < 0.5] = np.nan
    return targets


def _match_reference(page: Page, reference: str) -> Floats:
    wanted, words = tokens(reference), [tokens(text) for text in page.texts]
    stream = [word for block in words for word in block]
    grams = set(zip(*(wanted[i:] for i in range(_GRAM)), strict=False))
    hits = [gram in grams for gram in zip(*(stream[i:] for i in range(_GRAM)), strict=False)]
    covered = np.convolve(hits or [False], np.ones(_GRAM))[: len(stream)] > 0
    sizes = np.array([len(block) for block in words])
    targets: Floats = np.bincount(np.repeat(np.arange(len(words)), sizes), covered, len(words)) / sizes.clip(1)
    phrases = [" ".join(block) for block in words]
    lines = {" ".join(tokens(line)) for line in reference.splitlines()}
    targets[[phrase in lines for phrase in phrases]] = 1
    targets[sizes == 0] = 0

    # Text that the page has more often than the reference counts where it stands among other content.
    counts = Counter(phrase for phrase, target in zip(phrases, targets, strict=True) if target > 0.5)
    single = targets * [counts[phrase] == 1 for phrase in phrases] * np.sqrt(sizes)
    company = np.convolve(single, np.exp(-np.abs(np.arange(-30, 31)) / 4))[30:-30]
    company = company * np.where(page.tree.within(page.hidden)[page.leaf], 0.5, 1)
    joined = f" {'  '.join(wanted)} "
    left = {phrase: joined.count(f" {phrase.replace(' ', '  ')} ") or 1 for phrase, n in counts.items() if n > 1}
    for block in np.argsort(-company, kind="stable").tolist():
        if phrases[block] in left:
            left[phrases[block]] -= 1
            targets[block] *= left[phrases[block]] >= 0
    targets[(sizes < _GRAM) & (company < 0.05)] = 0
    targets[sizes == 0] = np.nan
    return targets
