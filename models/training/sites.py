"""Training variants of whole sites: many templates of each, from other samples, without names, or misjudged."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mainblock.models.features.context import Guess
from mainblock.models.features.sketch import Sketch, find_echoes
from mainblock.models.network import log_odds, sigmoid
from mainblock.models.site import FEWEST_PAGES, SAMPLE_PAGES, site_of
from mainblock.models.site.fit import Fit, find_fit, read_shape
from mainblock.models.site.keys import name_keys, path_keys
from mainblock.models.site.learning import learn_layout
from mainblock.models.site.observation import Observation
from mainblock.models.training.samples import Sample

_DRAWS, _PAGES_A_DRAW = 10, 36
_SIZES = (SAMPLE_PAGES, SAMPLE_PAGES, SAMPLE_PAGES, 15, 10)
_LISTS_FIRST, _NAMELESS, _MISJUDGED = 0.3, 0.25, 0.6  # how often a draw is of each kind
_LIST_HEAD_START = 0.3  # a crawl meets a site's lists before most of its articles
_ERROR = 1.2  # in log odds


def observe(sample: Sample, guess: Guess | None, topic_score: float) -> Observation:
    sketch = sample.sketch
    said = sample.url, sample.titles, sketch.structure, sketch.headline if guess else None, topic_score, guess
    return Observation(*said, sample.texts, sketch.length, sketch.link_share)


def draw_fits(observed: list[tuple[Sample, Observation]]) -> Iterator[tuple[Sample, Sketch, Fit]]:
    """Pages of the sites that have enough, each held against some templates of its site."""
    sites = defaultdict(list)
    for sample, observation in observed:
        sites[sample.collection, site_of(sample.url)].append((sample, observation))
    random = np.random.default_rng(0)
    for pages in sites.values():
        for _ in range(min(_DRAWS, len(pages) // FEWEST_PAGES)):
            yield from _draw(pages, random)


def _draw(pages: list[tuple[Sample, Observation]], random: np.random.Generator) -> Iterator[tuple[Sample, Sketch, Fit]]:
    if random.random() < _NAMELESS:
        pages = [(sample, _without_names(observation)) for sample, observation in pages]
    is_list = np.array([sample.label.get("topic") is False for sample, _ in pages])
    head_start = _LIST_HEAD_START * (random.random() < _LISTS_FIRST)
    order = np.argsort(random.random(len(pages)) - head_start * is_list)
    observations = [pages[number][1] for number in order[: random.choice(_SIZES)]]
    if random.random() < _MISJUDGED:
        errors = random.normal(0, _ERROR, 1024)
        observations = [_misjudged(observation, errors) for observation in observations]
    if not (layout := learn_layout(observations)):
        return
    for number in random.permutation(len(pages))[:_PAGES_A_DRAW].tolist():
        sample, page = pages[number]
        shape = read_shape(page.url, page.structure, page.texts, page.length, page.link_share)
        if fit := find_fit((layout,), shape):
            if (headline := fit.usual_block("headline")) is None and sample.sketch.headline is not None:
                headline = sample.sketch.headline if fit.is_own[sample.sketch.headline] else None
            echoes = find_echoes(page.texts, page.length, headline)
            yield sample, replace(sample.sketch, structure=page.structure, headline=headline, echoes=echoes), fit


def _without_names(page: Observation) -> Observation:
    names = [(tag, "", "", "", "") for tag, *_ in page.structure.names]
    return replace(page, structure=replace(page.structure, names=names))


def _misjudged(page: Observation, errors: np.typing.NDArray[np.float64]) -> Observation:
    """On a new site, the first pass errs alike for all blocks of one look, and stage 3 for all pages."""
    if page.guess is None:
        return page
    structure, names = page.structure, name_keys(page.structure)
    error = errors[path_keys(structure, names, np.unique(names))[1] % len(errors)]
    chance = sigmoid(log_odds(page.guess.chance) + error[structure.box])
    score = sigmoid(log_odds(np.array(page.topic_score)) + errors[0])
    return replace(page, guess=replace(page.guess, chance=chance), topic_score=float(score))
