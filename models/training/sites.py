"""Training variants of whole sites: many templates of each, from other samples, without names, or misjudged."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mainblock.models.features.context import Guess
from mainblock.models.features.sketch import Sketch, find_echoes
from mainblock.models.network import log_odds, sigmoid
from mainblock.models.page.tree import Floats
from mainblock.models.site import FEWEST_PAGES, SAMPLE_PAGES, site_of
from mainblock.models.site.fit import Fit, find_fit, read_shape
from mainblock.models.site.keys import name_keys, path_keys
from mainblock.models.site.learning import learn_layout
from mainblock.models.site.observation import Observation
from mainblock.models.site.opinion import guess_by_layout, is_contested, own_guess
from mainblock.models.training.samples import Sample

_DRAWS, _PAGES_A_DRAW = 10, 36
_SIZES = (SAMPLE_PAGES, SAMPLE_PAGES, SAMPLE_PAGES, 15, 10)
_LISTS_FIRST, _NAMELESS, _MISJUDGED = 0.3, 0.25, 0.6  # how often a draw is of each kind
_LIST_HEAD_START = 0.3  # a crawl meets a site's lists before most of its articles
_ERROR, _KINDS_OF_ERROR = 1.2, 1024  # in log odds


class Judged(NamedTuple):
    """A page as it is judged alone."""

    sample: Sample
    guess: Guess
    topic_score: float
    was_extracted: bool


class Fitted(NamedTuple):
    """A page as the second pass meets it on a known site."""

    sample: Sample
    sketch: Sketch
    fit: Fit
    guess: Guess


def draw_fits(judged: list[Judged]) -> Iterator[Fitted]:
    """Pages of the sites that have enough, each held against some templates of its site."""
    sites = defaultdict(list)
    for page in judged:
        sites[page.sample.collection, site_of(page.sample.url)].append(page)
    random = np.random.default_rng(0)
    for pages in sites.values():
        for _ in range(min(_DRAWS, len(pages) // FEWEST_PAGES)):
            yield from _draw(pages, random)


def _draw(pages: list[Judged], random: np.random.Generator) -> Iterator[Fitted]:
    is_nameless = random.random() < _NAMELESS
    errors = random.normal(0, _ERROR * (random.random() < _MISJUDGED), _KINDS_OF_ERROR)
    is_list = np.array([page.sample.label.get("topic") is False for page in pages])
    head_start = _LIST_HEAD_START * (random.random() < _LISTS_FIRST)
    order = np.argsort(random.random(len(pages)) - head_start * is_list)
    first = [_observe(_misjudged(pages[number], errors), is_nameless) for number in order[: random.choice(_SIZES)]]
    if not (layout := learn_layout(first)):
        return
    for number in random.permutation(len(pages))[:_PAGES_A_DRAW].tolist():
        page = _misjudged(pages[number], errors)
        seen, sketch = _observe(page, is_nameless), page.sample.sketch
        if fit := find_fit((layout,), read_shape(seen.url, seen.structure, seen.texts, seen.length, seen.link_share)):
            headline = next(iter(fit.usual_blocks("headline")), None)
            if headline is None and sketch.headline is not None and fit.is_own[sketch.headline]:
                headline = sketch.headline
            echoes = find_echoes(seen.texts, seen.length, headline)
            sketch = replace(sketch, structure=seen.structure, headline=headline, echoes=echoes)
            guess = guess_by_layout(fit)
            guess = own_guess(guess, page.guess) if is_contested(fit, guess) else guess
            yield Fitted(page.sample, sketch, fit, guess)


def _observe(page: Judged, is_nameless: bool) -> Observation:
    sample, sketch = page.sample, page.sample.sketch
    structure = sketch.structure
    if is_nameless:
        structure = replace(structure, names=[(tag, "", "", "", "") for tag, *_ in structure.names])
    headline, guess = (sketch.headline, page.guess) if page.was_extracted else (None, None)
    said = sample.url, sample.titles, structure, headline, page.topic_score, guess
    return Observation(*said, sample.texts, sketch.length, sketch.link_share)


def _misjudged(page: Judged, errors: Floats) -> Judged:
    """On a new site, the first pass errs alike for all blocks of one look, and the stages for all pages."""
    structure = page.sample.sketch.structure
    names = name_keys(structure)
    error = errors[path_keys(structure, names, np.unique(names))[1] % len(errors)]
    guess = replace(page.guess, chance=sigmoid(log_odds(page.guess.chance) + error[structure.box]))
    return page._replace(guess=guess, topic_score=float(sigmoid(log_odds(np.array(page.topic_score)) + errors[0])))
