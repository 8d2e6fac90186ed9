"""Features that rest on other models: the linear scores of names and words, and the first pass over the blocks."""

from dataclasses import dataclass

import numpy as np

from models.features import Features, running_sums, shifted
from models.features.blocks import Evidence
from models.features.layout import LEVELS
from models.tree import Floats

# What each row of the name weights estimates for a node with that name.
NAME_SCORES = ("content", "main", "lift", "post")
# What the page's names together, and its address, estimate for the page.
PAGE_SCORES = ("forum", "commercial")


@dataclass(frozen=True)
class WordWeights:
    names: Floats  # rows for NAME_SCORES, then for PAGE_SCORES
    openings: Floats
    address: Floats


@dataclass(frozen=True)
class WordScores:
    nodes: Floats  # a row for each of NAME_SCORES
    blocks: Floats
    page: Floats  # PAGE_SCORES, from the names
    url: Floats  # PAGE_SCORES, from the URL
    declared: Floats  # PAGE_SCORES, from what the page says it is


def score_words(evidence: Evidence, weights: WordWeights) -> WordScores:
    layout, own = evidence.layout, len(NAME_SCORES)
    names = layout.names.score(weights.names)
    intercept = weights.names[own:, -1]
    page = (names[own:] - intercept[:, None]).sum(axis=1) / np.sqrt(names.shape[1]) + intercept
    url, declared = evidence.address.score(weights.address).T
    return WordScores(names[:own, layout.name], layout.openings.score(weights.openings)[0], page, url, declared)


def word_features(evidence: Evidence, scores: WordScores) -> Features:
    layout, length = evidence.layout, evidence.length
    features = Features(len(length))
    # The lowest and highest score along the ancestry; each round doubles the reach.
    extremes, above = np.vstack((scores.nodes, -scores.nodes)), layout.parent
    extremes[:, above == 0] = -1
    while above.any():
        extremes, above = np.maximum(extremes, extremes.take(above, axis=1)), above[above]
    features.add_group("highest_name.", NAME_SCORES, extremes[: len(NAME_SCORES), layout.leaf])
    features.add_group("lowest_name.", NAME_SCORES, -extremes[len(NAME_SCORES) :, layout.leaf])
    holders = {"leaf": layout.leaf, "box": layout.box, "parent": layout.parent[layout.box]}
    for holder, nodes in (holders | {f"container{n}": layout.containers[n] for n in range(3)}).items():
        features.add_group(f"{holder}_name.", NAME_SCORES, scores.nodes.take(nodes, axis=1))
    words = scores.blocks
    sums = running_sums(np.array([words * length, length]))
    inside = sums[:, layout.stop_block] - sums[:, layout.first_block]
    means = (inside[0] / (inside[1] + 1))[layout.containers]
    features.add_group("words.container", [str(level) for level in range(LEVELS)], means)
    alike = layout.path[layout.box]
    features.add(
        words=words,
        words_previous=shifted(words, -1),
        words_next=shifted(words, 1),
        words_first=words[layout.first_block[layout.containers[0]].clip(max=len(words) - 1)],
        words_alike=np.bincount(alike, words)[alike] / np.bincount(alike)[alike],
    )
    page = np.array([*scores.page, *scores.declared]).clip(0, 1)
    features.add_group("page.", [*PAGE_SCORES, "says_forum", "says_commercial"], page[:, None])
    return features


def context_features(evidence: Evidence, chance: Floats) -> Features:
    """What the second pass sees of the first: its chances around each block."""
    layout, length, count = evidence.layout, evidence.length, len(chance)
    features, position = Features(count), np.arange(count)
    sums = running_sums(np.array([chance * length, length, chance]))
    total = sums[0, -1] + 1
    features.add(
        chance=chance,
        odds=np.log((chance + 0.003) / (1.003 - chance)),
        kept_before=sums[0, :-1] / total,
        kept_after=1 - sums[0, 1:] / total,
        kept_length=np.log(total),
        kept_certainty=(chance * chance * length).sum() / total,
    )
    for by in (-2, -1, 1, 2):
        features.add_group("chance", [f"{by:+}"], shifted(chance, by))
    for reach in (4, 15):
        for side, first, stop in (
            ("before", position - reach, position),
            ("after", position + 1, position + 1 + reach),
        ):
            kept, size, blocks = sums.take(stop, axis=1, mode="clip") - sums.take(first, axis=1, mode="clip")
            features.add_group(f"{side}{reach}.", ("text", "blocks"), np.array([kept / (size + 1), blocks / reach]))

    kept, size, blocks = sums[:, layout.stop_block] - sums[:, layout.first_block]
    fit = 2 * kept / (size + total)
    for level, container in enumerate(layout.containers):
        others = (kept[container] - chance * length) / (size[container] - length + 1).clip(1)
        spread = blocks[container] / (layout.stop_block - layout.first_block)[container].clip(1)
        rows = np.array([others, kept[container] / total, spread])
        features.add_group(f"chance{level}.", ("others", "share", "blocks"), rows)
    best = int(fit.argmax())
    sure = (chance > 0.6) & (length > 40)
    last_sure = np.maximum.accumulate(np.where(sure, position, -1000))
    next_sure = np.minimum.accumulate(np.where(sure, position, count + 1000)[::-1])[::-1]
    alike, parent_alike = layout.path[layout.box], layout.path[layout.containers[0]]
    features.add(
        in_fittest=(layout.first_block[best] <= position) & (position < layout.stop_block[best]),
        fittest=fit[best],
        since_sure=np.log1p((position - last_sure).clip(0, 200)),
        until_sure=np.log1p((next_sure - position).clip(0, 200)),
        same_text=np.bincount(layout.wording, chance)[layout.wording].clip(0, 3) - chance,
    )
    for name, group in (("alike.", alike), ("container_alike.", parent_alike)):
        group_kept = np.bincount(group, chance * length)[group]
        rows = np.array([group_kept / np.bincount(group, length)[group], group_kept / total])
        features.add_group(name, ("chance", "share"), rows)
    return features
