"""From each block's chance to the blocks that are kept."""

import numpy as np

from mainblock.models.features import running_sums
from mainblock.models.features.blocks import Evidence
from mainblock.models.page.tree import TAG_CODES, Bools, Floats
from mainblock.models.page.walk import IS_HEADING, Page

_SURE_BODY = 300  # letters in blocks that the model is sure of


def choose_blocks(evidence: Evidence, chance: Floats) -> Bools:
    """The likeliest blocks, as many as give the best expected F1. So a doubtful page still yields its best part."""
    order = np.argsort(-chance, kind="stable")
    gains = (chance * evidence.length)[order].cumsum()
    expected = gains / (evidence.length[order].cumsum() + gains[-1])
    # Enough unlikely text would add up to more than a sure body, so beside one it does not count.
    floor = (0.15 + 0.25 * evidence.link_share) * (evidence.length @ (chance > 0.9) > _SURE_BODY)
    chosen: Bools = (chance >= min(0.5, chance[order[expected.argmax()]])) & (chance > floor)
    return chosen


def find_next_story(page: Page, evidence: Evidence, chance: Floats) -> int:
    """Where a page that scrolls on starts another <article> with a headline like ours; or else the page's end."""
    if (headline := evidence.headline) is None:
        return len(chance)
    tree, layout = page.tree, evidence.layout
    is_rival = (tree.tags[page.box] == TAG_CODES["h1"]) & (layout.look[layout.box] == layout.look[layout.box[headline]])
    if (is_rival := is_rival & (layout.wording != layout.wording[headline])).any():
        article = tree.nearest(tree.tags == TAG_CODES["article"])[page.box]
        for start in np.flatnonzero(is_rival & (article >= tree.end[article[headline]]))[:1].tolist():
            if page.length[headline:start] @ (chance[headline:start] > 0.8) > 200:
                return int(start)
    return len(chance)


def settle_doubts(page: Page, evidence: Evidence, chance: Floats, kept: Bools) -> Bools:
    """Inside the body, a doubtful paragraph stays. Elsewhere only likely blocks do."""
    return (chance >= 0.5) | (_near_sure_blocks(evidence, chance) & (kept | ((chance > 0.4) & (evidence.prose > 60))))


def find_holes(page: Page, chance: Floats) -> Bools:
    """Doubtful lines under a likely heading or between two likely lines, and code amid or right after the text."""
    likely, is_hole = chance >= 0.5, np.zeros(len(chance), bool)
    is_hole[1:-1] = likely[:-2] & (likely[2:] | IS_HEADING[page.tree.tags[page.box[:-2]]])
    is_code = page.preformatted & (chance > 0.02) & (likely.cumsum() > 0)
    is_code[len(chance) + 1 - likely[::-1].argmax() :] = False
    holes: Bools = is_code | (is_hole & (chance > 0.3) & (page.link_share < 0.5))
    return holes


def find_stray_links(page: Page, evidence: Evidence, chance: Floats, kept: Bools) -> Bools:
    """The few kept links of a list that is left out, and a doubtful index of hundreds beside a sure body."""
    is_item = (page.link_share > 0.9) & (page.tree.tags[page.box] == TAG_CODES["li"])
    group = evidence.layout.parent[evidence.layout.box]
    size = np.bincount(group)[group]
    is_index = (size > 200) & (chance < 0.8) & (page.plain @ (chance > 0.9) > _SURE_BODY)
    strays: Bools = is_item & (is_index | (np.bincount(group, kept)[group] < 0.4 * size))
    return strays


def _near_sure_blocks(evidence: Evidence, chance: Floats) -> Bools:
    """The blocks of the lowest element above the sure ones. Doubtful text elsewhere is teasers, however much it is."""
    layout, sure = evidence.layout, running_sums(evidence.length * (chance > 0.9))
    node = np.flatnonzero(sure[layout.stop_block] - sure[layout.first_block] >= 0.99 * sure[-1])[-1]
    place = np.arange(len(chance))
    near: Bools = ((layout.first_block[node] <= place) & (place < layout.stop_block[node])) | (sure[-1] < _SURE_BODY)
    return near


def keep_once(page: Page, evidence: Evidence, kept: Bools) -> Bools:
    """A passage that the page holds twice, for two screen sizes or as a pull quote, is kept once.

    A manual says the same of several things in earnest. Such repeats are few, stand apart, and look like the first.
    """
    layout, lines = evidence.layout, np.flatnonzero(kept & ~page.preformatted & ~evidence.in_table)
    lines = lines[np.argsort(evidence.hidden[lines], kind="stable")]
    _, firsts, wording = np.unique(layout.wording[lines], return_index=True, return_inverse=True)
    first = firsts[wording]
    distance = np.arange(len(lines)) - first
    # A short line may well recur, as a heading does. So what counts is the length of a run that recurs in its order.
    run = (np.diff(first, prepend=-2) != 1).cumsum()
    length = page.length[lines]
    again = (distance > 0) & (np.bincount(run, length * (distance > 0))[run] > 80)
    box, parent = layout.look[layout.box[lines]], layout.look[layout.parent[layout.box[lines]]]
    is_copy = (distance <= np.bincount(run)[run] + 1) | (box != box[first]) | (parent != parent[first])
    is_much = length @ again > max(1000, 0.15 * length.sum())
    once = kept.copy()
    once[lines[again & (is_copy | evidence.hidden[lines] | is_much)]] = False
    return once


def whole_tables(page: Page, evidence: Evidence, chance: Floats, kept: Bools) -> Bools:
    """A data table is kept or left as a whole."""
    whole = kept.copy()
    for table in evidence.tables.tolist():
        cells = slice(page.first_block[table], page.stop_block[table])
        if page.length[cells] @ np.maximum(chance[cells], kept[cells] * 0.5) > 0.35 * page.length[cells].sum():
            whole[cells] = True
    return whole
