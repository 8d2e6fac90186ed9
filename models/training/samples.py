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
from mainblock.models.page.tree import Floats
from mainblock.models.page.walk import Page, walk
from mainblock.models.site.keys import LINE_LETTERS
from mainblock.models.training.labels import Label, LabelledPage, find_lines, is_forum, label_blocks, reference_of
from mainblock.models.training.layouts import Composer
from mainblock.models.training.variants import tabulate_list, vary

FOLDS = 5
VARIANT_WEIGHT = 0.35
_PART_LETTERS = 100  # a heading or a term that a reader would miss counts like a block of this length
_VARIED_SHARE = 0.2  # of a whole site's pages, which are much alike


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
    is_variant: bool
    fold: int = 0

    @property
    def sketch(self) -> Sketch:
        return self.evidence.sketch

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
    samples = [sample := _measure(labelled, declared, page, is_variant=False)]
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


def _compose(labelled: LabelledPage, page: Page, sample: Sample, random: Random) -> list[Sample]:
    if not labelled.label.get("topic") or (headline := sample.sketch.headline) is None:
        return []
    composer = Composer(page, sample.targets > 0.5, sample.is_whole, headline, random)
    as_thread = is_forum(labelled.label) or random.random() < 0.15  # most labelled threads are in English
    if not (composed := composer.thread() if as_thread else composer.article()):
        return []
    label: Label = {"url": labelled.url, "kind": "forum" if as_thread else "article", "text": composed[1]}
    if as_thread or random.random() < 0.25:  # all articles would outweigh the real topic pages
        label["topic"] = True
    document = parse(composed[0], labelled.url)
    return _measure_variant(labelled, label, read_declared(document), document)


def _measure_variant(
    labelled: LabelledPage, label: Label | None, declared: Declared, document: Document
) -> list[Sample]:
    if not label or not (page := walk(document)).texts:
        return []
    return [_measure(replace(labelled, label=label), declared, page, is_variant=True)]


def _measure(labelled: LabelledPage, declared: Declared, page: Page, is_variant: bool) -> Sample:
    sketch = sketch_page(page, read_structure(page), find_headline(declared, page))
    evidence, targets = gather_evidence(page, declared, sketch), label_blocks(page, labelled.label)
    known = ~np.isnan(targets)
    targets = np.nan_to_num(targets)
    if sketch.headline is not None:
        targets[sketch.headline] = 0
    if reference := reference_of(labelled.label):
        # An error costs a page in proportion to the length of its content, so each page counts about alike.
        is_part = find_lines(page, labelled.label.get("parts", []))
        weights = known * (np.maximum(page.length, _PART_LETTERS * is_part) + 10) ** 0.8
        weights /= max((weights * targets).sum(), weights.sum() / 6, 1)
        found = page.length @ targets
        weights *= found > 0.4 * min(len(reference), page.length.sum())  # else the reference is of another page
    else:
        weights = known * 0.4 / max(known.sum(), 8)
    counts = count_page(page)
    of_page, telling = page_features(page, declared, sketch, counts), telling_words(page, declared)
    signs, texts = list_signs(page, declared, sketch), [text[:LINE_LETTERS] for text in page.texts if not is_variant]
    named = labelled.collection, labelled.url, labelled.site, labelled.label
    evidence = replace(evidence, features=evidence.features.packed())
    return Sample(
        *named, evidence, counts, of_page | signs, signs, telling, declared.titles, texts, targets, weights, is_variant
    )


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
    weights = np.array([(max(collections[s.collection] * sites[s.site], 1)) ** -0.4 for s in samples])
    weights[[sample.is_variant for sample in samples]] *= VARIANT_WEIGHT
    return weights / weights.mean()  # type: ignore[no-any-return]
