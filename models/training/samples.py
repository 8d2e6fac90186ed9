"""Samples: what training keeps of each labelled page, and how they fall into folds."""

import zlib
from collections import Counter
from dataclasses import dataclass, replace
from random import Random

import numpy as np

from mainblock.models.errors import PageError
from mainblock.models.features.evidence import Evidence, gather_evidence
from mainblock.models.features.grams import Grams
from mainblock.models.features.lists import list_signs
from mainblock.models.features.pages import Counts, count_page, page_features, telling_words
from mainblock.models.features.sketch import Sketch, sketch_page
from mainblock.models.features.structure import read_structure
from mainblock.models.metadata import Declared, find_headline, read_declared
from mainblock.models.page.document import Document, parse
from mainblock.models.page.tree import Bools, Floats
from mainblock.models.page.walk import Page, walk
from mainblock.models.site.keys import LINE_LETTERS
from mainblock.models.training.labels import Label, LabelledPage, find_lines, is_forum, label_blocks, reference_of
from mainblock.models.training.layouts import Composer
from mainblock.models.training.variants import tabulate_list, vary

FOLDS = 5
MADE = "made sites"  # the collection of those that training makes up
VARIANT_WEIGHT = 0.35
_MADE_WEIGHT = 0.4
_SITE_WEIGHT = 1.7  # users judge whole sites, and their labels are exact
_CROWDING = 0.4  # a collection or a site of n pages counts like n ** (1 - this) lone ones
_VARIED_SHARE = 0.2  # of a whole site's pages, which are much alike
_AS_THREAD, _AS_TOPIC = 0.15, 0.25
_PART_LETTERS = 100  # a heading or a term that a reader would miss counts like a block of this length
_BLOCK_LETTERS, _LENGTH_POWER = 10, 0.8
_LEAST_CONTENT, _LEAST_FOUND = 1 / 6, 0.4
_SNIPPETS_WEIGHT, _FEW_SNIPPETS = 0.4, 8


@dataclass
class Sample:
    collection: str
    url: str
    site: str
    label: Label
    evidence: Evidence
    counts: Counts
    of_page: dict[str, float]
    signs: dict[str, float]
    telling: Grams
    titles: list[str]
    texts: list[str]  # their openings, for learning a template; a variant has none
    targets: Floats  # for each block, the share that is content
    weights: Floats  # for each block; 0 where the label says nothing
    fold: int = 0

    @property
    def sketch(self) -> Sketch:
        return self.evidence.sketch

    @property
    def is_variant(self) -> bool:
        return not self.texts

    @property
    def is_real(self) -> bool:
        """Only real pages teach what names and words mean."""
        return not self.is_variant and self.collection != MADE

    @property
    def is_whole(self) -> bool:
        """Whether the label speaks of every block."""
        return bool(reference_of(self.label)) and bool(self.weights.any())


def make_samples(labelled: LabelledPage) -> list[Sample]:
    """The page, and variants if it lends itself. A page without text, or past a limit, teaches nothing."""
    try:
        document = parse(labelled.body, labelled.url, labelled.content_type)
    except PageError:
        return []
    declared, page = read_declared(document), walk(document)
    if not page.texts:
        return []
    samples = [sample := _measure(labelled, declared, page, label_blocks(page, labelled.label))]
    seed = zlib.crc32(labelled.url.encode())
    if "site" in labelled.label and Random(seed + 1).random() > _VARIED_SHARE:
        return samples
    samples += _compose(labelled, page, sample, Random(seed))
    random = np.random.default_rng(seed)
    if sample.is_whole:
        varied = vary(page, sample.targets > 0.5, sample.label, random)
        samples += _measure_variant(labelled, varied, declared, document)
    elif sample.label.get("topic") is False and sample.label.get("kind") in ("list", "section"):
        # The rest of a list page has no labels, so this one teaches the stages alone.
        tables = _measure_variant(labelled, tabulate_list(page, sample.label, random), declared, document)
        samples += [replace(table, weights=0 * table.weights) for table in tables]
    return samples


def measure_page(labelled: LabelledPage, targets: Floats) -> Sample | None:
    """A page whose blocks' labels are known already. None if it has other blocks than those."""
    document = parse(labelled.body, labelled.url, labelled.content_type)
    declared, page = read_declared(document), walk(document)
    return _measure(labelled, declared, page, targets) if len(page.texts) == len(targets) else None


def _compose(labelled: LabelledPage, page: Page, sample: Sample, random: Random) -> list[Sample]:
    if not labelled.label.get("topic") or (headline := sample.sketch.headline) is None:
        return []
    composer = Composer(page, sample.targets > 0.5, sample.is_whole, headline, random)
    as_thread = is_forum(labelled.label) or random.random() < _AS_THREAD  # most labelled threads are in English
    if not (composed := composer.thread() if as_thread else composer.article()):
        return []
    label: Label = {"url": labelled.url, "kind": "forum" if as_thread else "article", "text": composed[1]}
    if as_thread or random.random() < _AS_TOPIC:  # all articles would outweigh the real topic pages
        label["topic"] = True
    document = parse(composed[0], labelled.url)
    return _measure_variant(labelled, label, read_declared(document), document)


def _measure_variant(
    labelled: LabelledPage, label: Label | None, declared: Declared, document: Document
) -> list[Sample]:
    if not label or not (page := walk(document)).texts:
        return []
    return [replace(_measure(replace(labelled, label=label), declared, page, label_blocks(page, label)), texts=[])]


def _measure(labelled: LabelledPage, declared: Declared, page: Page, labels: Floats) -> Sample:
    sketch = sketch_page(page, read_structure(page), find_headline(declared, page))
    evidence, counts = gather_evidence(page, declared, sketch), count_page(page)
    signs, targets = list_signs(page, declared, sketch), np.nan_to_num(labels)
    if sketch.headline is not None and "parts" not in labelled.label:
        targets[sketch.headline] = 0  # some references open with it
    return Sample(
        collection=labelled.collection,
        url=labelled.url,
        site=labelled.site,
        label=labelled.label,
        evidence=replace(evidence, features=evidence.features.packed()),
        counts=counts,
        of_page=page_features(page, declared, sketch, counts) | signs,
        signs=signs,
        telling=telling_words(page, declared),
        titles=declared.titles,
        texts=[text[:LINE_LETTERS] for text in page.texts],
        targets=targets,
        weights=_block_weights(page, labelled.label, targets, ~np.isnan(labels)),
    )


def _block_weights(page: Page, label: Label, targets: Floats, known: Bools) -> Floats:
    """An error costs a page in proportion to the length of its content, so each page counts about alike."""
    weights: Floats = known * 1.0
    if not (reference := reference_of(label)):
        return weights * _SNIPPETS_WEIGHT / max(int(known.sum()), _FEW_SNIPPETS)
    is_part = find_lines(page, label.get("parts", []))
    weights *= (np.maximum(page.length, _PART_LETTERS * is_part) + _BLOCK_LETTERS) ** _LENGTH_POWER
    weights /= max(weights @ targets, _LEAST_CONTENT * weights.sum(), 1)
    is_of_this_page = page.length @ targets > _LEAST_FOUND * min(len(reference), float(page.length.sum()))
    return weights * bool(is_of_this_page)


def assign_folds(samples: list[Sample]) -> None:
    """Keep each site in one fold. With too few sites for that, as in training for one site, go by page."""
    by_site = len({sample.site for sample in samples}) >= 4 * FOLDS
    for sample in samples:
        sample.fold = fold_of(sample.site if by_site else sample.url)


def fold_of(site: str) -> int:
    return zlib.crc32(site.encode()) % FOLDS


def page_weights(samples: list[Sample]) -> Floats:
    """Big collections and big sites count for more than small ones, but not in proportion."""
    collections = Counter(sample.collection for sample in samples if not sample.is_variant)
    sites = Counter(sample.site for sample in samples if not sample.is_variant)
    crowds = np.array([max(collections[sample.collection] * sites[sample.site], 1) for sample in samples])
    weights: Floats = crowds**-_CROWDING * list(map(_worth, samples))
    return weights / float(weights.mean())


def _worth(sample: Sample) -> float:
    if not sample.is_real:
        return VARIANT_WEIGHT if sample.is_variant else _MADE_WEIGHT
    return _SITE_WEIGHT if "site" in sample.label else 1
