"""Features of where a block stands: after the headline, beside the lead, and among its neighbours."""

import numpy as np

from mainblock.models.features import Features, running_sums, shifted, signed_log
from mainblock.models.features.sketch import Sketch
from mainblock.models.page.tree import TAG_CODES, Floats, Ints, tag_set
from mainblock.models.page.walk import Page
from mainblock.models.words.stock import COMMENTS, RELATED

IS_CONTROL = tag_set("input button label")
_BETWEEN = ("images", "rules", "controls", "tags")
_IS_BETWEEN = np.array([tag_set("img"), tag_set("hr"), IS_CONTROL, ~tag_set("")], float)
_MOST_BETWEEN = 20
_WINDOW, _WINDOW_BLOCKS = ("plain", "link_share", "prose"), 5
_TITLE_LINK_SHARE, _TITLE_LINK_LETTERS = 0.8, 24  # a block that is such a link reads like another story's headline
_CARD_BLOCKS, _CARD_OPENING = 9, 3
_PARAGRAPH_LETTERS, _LABEL_LETTERS = 80, 60
_MOST_LEADS, _MOST_SINCE_LINK, _MOST_RIVALS = 10, 30, 2
_TEXT_START = 0.02  # without a headline, the text starts after this share of the page's sentences


def add_gaps(features: Features, page: Page, anchors: dict[str, int]) -> None:
    """What stands between a block and the next: pictures, rules, tags that close and open."""
    tree = page.tree
    # The elements that open in each gap, from the page's start to its end.
    first = np.append(0, tree.opens.searchsorted(page.last_piece + 1))
    stop = np.append(tree.opens.searchsorted(page.first_piece + 1), len(tree.tags))
    between = running_sums(_IS_BETWEEN.take(tree.tags, axis=1))
    gaps = np.log1p(np.minimum(between.take(stop, axis=1) - between.take(first, axis=1), _MOST_BETWEEN))
    features.add_group("gap_before.", _BETWEEN, gaps[:, :-1])
    features.add_group("gap_after.", _BETWEEN, gaps[:, 1:])

    depth = tree.depth[page.box]
    # From each block's first piece to the next one's, the lowest depth is that of their common ancestor.
    common = np.minimum.reduceat(tree.depth[page.owner], page.first_piece)
    common[-1] = 0
    for name, anchor in anchors.items():
        # How far the way from the anchor leads up the tree before it comes down to the block.
        shared = np.empty(len(depth))
        shared[anchor] = depth[anchor]
        shared[anchor + 1 :] = np.minimum.accumulate(common[anchor:-1])
        shared[:anchor] = np.minimum.accumulate(common[:anchor][::-1])[::-1]
        steps = np.log1p(np.maximum([depth[anchor] - shared, depth - shared], 0))
        features.add_group(f"from_{name}.", ("up", "down"), steps)
    rise, fall = np.log1p(np.maximum([depth - common, depth - shifted(common, -1)], 0))
    features.add(
        closed_before=shifted(rise, -1),
        opened_before=fall,
        closed_after=rise,
        opened_after=shifted(fall, 1),
        is_line=page.stop_block[page.box] - page.first_block[page.box] > 1,
    )


def add_kinship(features: Features, page: Page, sketch: Sketch, lead: int) -> None:
    """Whether a block belongs with the lead, or with a headline of its own, as a teaser or the next story does."""
    structure, place = sketch.structure, np.arange(len(page.texts))
    alike, looks = structure.alike, structure.look[structure.box]
    first, stop = structure.first_block[structure.containers[:3]], structure.stop_block[structure.containers[:3]]
    features.add_group("has_lead.container", ("0", "1", "2"), (first <= lead) & (lead < stop))

    # Wherever it is nested, a block of the body often has the lead's tag and class, and more of the body follows it.
    looks_like_lead = looks == looks[lead]
    leads = (looks_like_lead & (page.plain > _PARAGRAPH_LETTERS)).cumsum()
    leads_after = (leads[stop[1, lead] - 1] - leads).clip(0) * (place >= lead)
    features.add(
        is_lead=place == lead,
        like_lead=alike == alike[lead],
        looks_like_lead=looks_like_lead,
        leads_after=np.log1p(np.minimum(leads_after, _MOST_LEADS)),
    )

    is_title_link = (page.link_share > _TITLE_LINK_SHARE) & (page.length > _TITLE_LINK_LETTERS * page.links)
    links_before, last_link = running_sums(is_title_link), np.maximum.accumulate(place * is_title_link)
    # A card is a small container that has such a link near its start.
    opens_with_link = links_before[np.minimum(first + _CARD_OPENING, stop)] > links_before[first]
    in_card = (opens_with_link & (stop - first < _CARD_BLOCKS)).any(axis=0)
    top = sketch.headline or 0
    rivals = ((looks == looks[top]) & (place > top)).cumsum()
    article = page.tree.nearest(page.tree.tags == TAG_CODES["article"])[page.box]
    features.add(
        links_since_lead=signed_log(links_before[1:] - links_before[lead]),
        since_title_link=np.log1p(np.minimum(place - last_link, _MOST_SINCE_LINK)),
        alike_in_cards=np.bincount(alike, in_card)[alike] / np.bincount(alike)[alike],
        rival_headlines=np.minimum(rivals, _MOST_RIVALS) * (sketch.headline is not None),
        # 1 outside the lead's <article>, and 2 inside another.
        other_article=(article != article[lead]) * (1.0 + (article > 0)) * (article[lead] > 0),
    )


def add_position(features: Features, sketch: Sketch) -> None:
    """Where on the page the block stands, and what lies between it and the headline."""
    count, headline = len(sketch.length), sketch.headline
    place = np.arange(count)
    labels = sketch.marks.T[[RELATED, COMMENTS]] * (sketch.length < _LABEL_LETTERS)
    sums = running_sums(np.array([sketch.plain, sketch.length - sketch.plain, sketch.prose, *labels]))
    (plain, linked, prose), prose_before = sums[:3, -1] + 1, sums[2]
    features.add(
        position=place / count,
        prose_before=prose_before[:-1] / prose,
        prose_after=1 - prose_before[1:] / prose,
        page_plain=np.log(plain),
        page_prose=np.log(prose),
        page_blocks=np.log(count),
        page_link_share=linked / (plain + linked),
        has_headline=headline is not None,
        is_headline=place == headline,
    )
    top = int(np.searchsorted(prose_before[1:], _TEXT_START * prose_before[-1])) if headline is None else headline
    features.add(after_headline=place > top, from_headline=signed_log(place - top))
    since = signed_log(sums[:, :-1] - sums[:, top : top + 1])
    features.add_group("since_headline.", ("plain", "linked", "prose", "related", "comments"), since)
    for side, first in (("before.", place - _WINDOW_BLOCKS), ("after.", place + 1)):
        features.add_group(side, _WINDOW, _window(sums[:3], first))


def _window(sums: Floats, first: Ints) -> Floats:
    stop = first + _WINDOW_BLOCKS
    plain, linked, prose = sums.take(stop, axis=1, mode="clip") - sums.take(first, axis=1, mode="clip")
    return np.array([np.log1p(np.abs(plain)), linked / (plain + linked + 1), np.log1p(np.abs(prose))])
