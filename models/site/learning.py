"""Learning a layout: what the sample's pages, each judged alone, say of each path and line, pooled."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mainblock.models.features import running_sums
from mainblock.models.features.context import sure_letters
from mainblock.models.page.tree import Bools, Floats, Ints
from mainblock.models.site import FEWEST_PAGES
from mainblock.models.site.fit import REPEATED, Shape, hold_against, read_shape
from mainblock.models.site.keys import Lookup, path_keys
from mainblock.models.site.landmarks import find_site_names, vote_for_byline, vote_for_headline
from mainblock.models.site.observation import Observation
from mainblock.models.site.selectors import describe_layout
from mainblock.models.site.template import MOST_LAYOUTS, PATH_FIGURES, Layout, read_template, write_template

_RECURS = 3  # pages that must have a name, a path or a line for it to count as the site's
_NAME_SHARE = 0.12
_DOUBTFUL = 0.2, 0.8  # a page's weight in the means grows between these topic scores
_LEAST_WEIGHT, _UNEXTRACTED_WEIGHT = 0.03, 0.003


def learn_template(observations: Sequence[bytes], known: bytes | None = None) -> bytes | None:
    """The known template with one more layout, or None if these pages are too few or too unlike to show one."""
    layout = learn_layout([Observation.from_bytes(observation) for observation in observations if observation])
    if layout is None:
        return None
    return write_template((*(read_template(known) if known else ()), layout)[-MOST_LAYOUTS:])


def learn_layout(sample: list[Observation]) -> Layout | None:
    if len(sample) < FEWEST_PAGES:
        return None
    shapes = [read_shape(page.url, page.structure, page.texts, page.length, page.link_share) for page in sample]
    weights = np.array(list(map(_weight, sample)))
    names, counts = np.unique(np.concatenate([np.unique(shape.names) for shape in shapes]), return_counts=True)
    shared = names[counts >= max(_RECURS, _NAME_SHARE * len(sample))]
    lines = _pool_shares([shape.lines for shape in shapes], weights)
    site_names = find_site_names(sample)

    figures = [
        _measure_nodes(page, lines.read(shape.lines) < REPEATED, site_names)
        for page, shape in zip(sample, shapes, strict=True)
    ]
    paths, steps = zip(*(path_keys(shape.structure, shape.names, shared) for shape in shapes), strict=True)
    of_paths, presence = _pool_figures(paths, figures, weights)
    layout = Layout(
        shared_names=shared,
        paths=of_paths,
        steps=_pool_figures(steps, figures, weights)[0],
        lines=lines,
        openings=_pool_shares([shape.openings for shape in shapes], weights),
        addresses=_pool_addresses(shapes, weights),
        presence=presence,
        pages=np.array([weights, *zip(*map(_page_figures, sample), strict=True)], np.float32),
        site_names=site_names,
        keep=[],
        drop=[],
    )
    fits = [fit for shape in shapes if (fit := hold_against(layout, shape)).explains_page()]
    if len(fits) < FEWEST_PAGES:
        return None
    keep, drop = describe_layout(fits)
    return replace(layout, keep=keep, drop=drop)


def _weight(page: Observation) -> float:
    """Topic pages speak for a path. Others do only where no topic page has it."""
    if page.guess is None:
        return _UNEXTRACTED_WEIGHT
    return float(np.interp(page.topic_score, _DOUBTFUL, (_LEAST_WEIGHT, 1)))


def _page_figures(page: Observation) -> tuple[float, float, float]:
    if page.guess is None:
        return 0, 0, 0
    return page.guess.forum, page.guess.commercial, float(np.log1p(page.length @ page.guess.chance))


def _pool_shares(keys: list[Ints], weights: Floats) -> Lookup:
    """For each key that recurs, the weighted share of the pages that have it."""
    distinct = [np.unique(one) for one in keys]
    pooled, group, pages = np.unique(np.concatenate(distinct), return_inverse=True, return_counts=True)
    found = np.bincount(group, np.repeat(weights, list(map(len, distinct))))
    # One page is left out of the count: with few topic pages, each one's own lines would seem to be the site's.
    shares = np.maximum(found - weights.max(), 0) / max(weights.sum() - weights.max(), weights.max())
    recurs = (pages >= _RECURS) & (shares > 0)
    return Lookup(pooled[recurs], np.pad(shares[recurs], (0, 1)).astype(np.float32))


def _pool_addresses(shapes: list[Shape], weights: Floats) -> Lookup:
    keys = np.array([shape.addresses for shape in shapes])
    pooled, group = np.unique(keys.ravel(), return_inverse=True)
    sums = [np.bincount(group, row, len(pooled) + 1) for row in (None, weights.repeat(keys.shape[1]))]
    return Lookup(pooled, np.array(sums, np.float32))


def _measure_nodes(page: Observation, is_own: Bools, site_names: list[str]) -> dict[str, Floats]:
    """Sums for each node of one page, from which `_by_key` makes PATH_FIGURES."""
    structure, length = page.structure, page.length
    nodes = len(structure.parent)
    chance = page.guess.chance if page.guess else np.zeros(len(length))
    sure = sure_letters(length, chance) * is_own
    own_plain = length * is_own * (1 - page.link_share)
    per_block = {
        "letters": length,
        "likely": length * chance,
        "own": length * is_own,
        "linked": length * page.link_share,
        "sure": sure / (sure.sum() + 1),
        "own_plain": own_plain / (own_plain.sum() + 1),
    }
    sums = running_sums(np.array([np.bincount(structure.leaf, row, nodes) for row in per_block.values()]))
    measured = dict(zip(per_block, np.abs(sums[:, structure.end] - sums[:, :-1]), strict=True))

    holders = np.concatenate((structure.box, structure.leaf))
    worth = np.sqrt(length)
    for name, row in {
        "direct": worth,
        "direct_likely": worth * chance,
        "direct_own": worth * is_own,
        "direct_squares": worth * chance**2,
    }.items():
        measured[name] = np.bincount(holders, np.tile(row, 2), nodes)
    before = running_sums(sure > 0)
    measured["before_body"] = before[structure.stop_block] == 0
    measured["after_body"] = before[structure.first_block] == before[-1]

    headline = vote_for_headline(page, is_own, sure, site_names) if page.guess else None
    for role, block in {"headline": headline, "byline": vote_for_byline(page, is_own, sure, headline)}.items():
        measured[role] = np.zeros(nodes)
        if block is not None:
            measured[role][_holder_of(page, block)] = 1
    return measured


def _holder_of(page: Observation, block: int) -> int:
    """The block's box if it has that to itself, or else its leaf."""
    structure = page.structure
    box = structure.box[block]
    is_first = block == np.argmax(structure.path[structure.box] == structure.path[box])
    return int(box if is_first else structure.leaf[block])


def _by_key(keys: Ints, measured: dict[str, Floats]) -> tuple[Ints, Floats]:
    """One page's distinct keys, and its PATH_FIGURES for each."""
    distinct, group, nodes = np.unique(keys, return_inverse=True, return_counts=True)
    sums = {name: np.bincount(group, row) for name, row in measured.items()}
    largest = np.zeros(len(distinct))
    np.maximum.at(largest, group, measured["sure"])
    letters, has_direct = sums["letters"] + 1e-6, sums["direct"] > 0
    direct = sums["direct"] + ~has_direct
    figures = {
        "pages": np.ones(len(distinct)),
        "topic_pages": np.ones(len(distinct)),
        "chance": sums["likely"] / letters,
        "own": sums["own"] / letters,
        "link_share": sums["linked"] / letters,
        "covers": sums["sure"].clip(max=1),
        "holds": largest,
        "covers_own": sums["own_plain"].clip(max=1),
        "nodes": np.log(nodes),
        "length": np.log1p(letters / nodes),
        "direct_chance": np.where(has_direct, sums["direct_likely"] / direct, sums["likely"] / letters),
        "direct_own": np.where(has_direct, sums["direct_own"] / direct, sums["own"] / letters),
        "doubt": np.where(has_direct, sums["direct_squares"] / direct, (sums["likely"] / letters) ** 2),
        "before_body": sums["before_body"] / nodes,
        "after_body": sums["after_body"] / nodes,
        "headline": sums["headline"],
        "byline": sums["byline"],
    }
    return distinct, np.array([figures[name] for name in PATH_FIGURES])


def _pool_figures(keys: Sequence[Ints], measured: list[dict[str, Floats]], weights: Floats) -> tuple[Lookup, Floats]:
    """The weighted mean of the pages' figures for each key that recurs, and which pages have each such key."""
    distinct, figures = zip(*map(_by_key, keys, measured, strict=True), strict=True)
    page = np.repeat(np.arange(len(weights)), list(map(len, distinct)))
    pooled, group, pages = np.unique(np.concatenate(distinct), return_inverse=True, return_counts=True)
    weight = np.bincount(group, weights[page])
    means = np.array([np.bincount(group, row * weights[page]) / weight for row in np.concatenate(figures, axis=1)])
    means[:2] = pages / len(weights), weight / weights.sum()
    squares, mean = (means[PATH_FIGURES.index(name)] for name in ("doubt", "direct_chance"))
    squares[:] = np.sqrt(np.abs(squares - mean**2))
    # A path that only a list page has says little of where the headlines are.
    means[-2:] *= np.minimum(weight / _RECURS, 1)

    recurs = pages >= _RECURS
    presence = np.zeros((len(pooled), len(weights)), np.float32)
    presence[group, page] = 1
    values = np.column_stack((means[:, recurs], np.zeros(len(PATH_FIGURES))))
    return Lookup(pooled[recurs], values.astype(np.float32)), presence[recurs]
