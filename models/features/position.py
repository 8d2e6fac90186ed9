"""Features of where a block stands: after the headline, beside the lead, and among its neighbours."""

import numpy as np

from mainblock.models.features import Features, running_sums, shifted, signed_log
from mainblock.models.features.structure import Structure
from mainblock.models.page.tree import TAG_CODES, Floats, tag_set
from mainblock.models.page.walk import Page

IS_CONTROL = tag_set("input button label")
_BETWEEN = ("images", "rules", "controls", "tags")
_IS_BETWEEN = np.array([tag_set("img"), tag_set("hr"), IS_CONTROL, ~tag_set("")], float)
_WINDOW = ("plain", "link_share", "prose")


def add_gaps(features: Features, page: Page, anchors: dict[str, int]) -> None:
    """What stands between a block and the next: pictures, rules, tags that close and open."""
    tree = page.tree
    # The elements that open in each gap, from the page's start to its end.
    first, stop = np.zeros(len(page.texts) + 1, np.intp), np.full(len(page.texts) + 1, len(tree.tags))
    first[1:], stop[:-1] = tree.opens.searchsorted(page.last_piece + 1), tree.opens.searchsorted(page.first_piece + 1)
    between = running_sums(_IS_BETWEEN.take(tree.tags, axis=1))
    depth = tree.depth[page.box]
    # From each block's first piece to the next one's, the lowest depth is that of their common ancestor.
    common = np.minimum.reduceat(tree.depth[page.owner], page.first_piece)
    common[-1] = 0
    rise, fall = np.log1p(np.maximum([depth - common, depth - shifted(common, -1)], 0))
    gaps = np.log1p(np.minimum(between.take(stop, axis=1) - between.take(first, axis=1), 20))
    features.add_group("gap_before.", _BETWEEN, gaps[:, :-1])
    features.add_group("gap_after.", _BETWEEN, gaps[:, 1:])
    for name, anchor in anchors.items():
        # How far the way from the anchor leads up the tree before it comes down to the block.
        shared = np.empty(len(depth))
        shared[anchor] = depth[anchor]
        shared[anchor + 1 :] = np.minimum.accumulate(common[anchor:-1])
        shared[:anchor] = np.minimum.accumulate(common[:anchor][::-1])[::-1]
        steps = np.log1p(np.maximum([depth[anchor] - shared, depth - shared], 0))
        features.add_group(f"from_{name}.", ("up", "down"), steps)
    features.add(
        closed_before=shifted(rise, -1),
        opened_before=fall,
        closed_after=rise,
        opened_after=shifted(fall, 1),
        is_line=page.stop_block[page.box] - page.first_block[page.box] > 1,
    )


def add_kinship(features: Features, page: Page, structure: Structure, lead: int, headline: int | None) -> None:
    """Whether a block belongs with the lead, or with a headline of its own, as a teaser or the next story does."""
    tree, position = page.tree, np.arange(len(page.texts))
    is_title_link = (page.link_share > 0.8) & (page.length > 24 * page.links)
    last_link = np.maximum.accumulate(position * is_title_link)
    top = 0 if headline is None else headline
    tags = tree.tags[page.box]
    rivals = (
        (tags == tags[top]) & (structure.look[structure.box] == structure.look[structure.box[top]]) & (position > top)
    ).cumsum()
    article = tree.nearest(tree.tags == TAG_CODES["article"])[page.box]
    alike = structure.path[structure.box]
    first, stop = structure.first_block[structure.containers[:3]], structure.stop_block[structure.containers[:3]]
    has_lead = (first <= lead) & (lead < stop)
    # A card is a small container that has a link like a headline near its start.
    links_before = running_sums(is_title_link)
    in_card = (links_before[np.minimum(first + 3, stop)] > links_before[first]) & (stop - first < 9)
    # Wherever it is nested, a block of the body often has the lead's tag and class, and more of the body follows it.
    looks_like_lead = structure.look[structure.box] == structure.look[structure.box[lead]]
    leads = (looks_like_lead & (page.plain > 80)).cumsum()
    leads_after = (leads[stop[1, lead] - 1] - leads).clip(0) * (position >= lead)
    features.add_group("has_lead.container", ("0", "1", "2"), has_lead)
    features.add(
        is_lead=position == lead,
        like_lead=alike == alike[lead],
        looks_like_lead=looks_like_lead,
        leads_after=np.log1p(np.minimum(leads_after, 10)),
        links_since_lead=signed_log(links_before[1:] - links_before[lead]),
        since_title_link=np.log1p(np.minimum(position - last_link, 30)),
        alike_in_cards=np.bincount(alike, in_card.any(axis=0))[alike] / np.bincount(alike)[alike],
        rival_headlines=np.minimum(rivals, 2) * (headline is not None),
        other_article=(article != article[lead]) * (1.0 + (article > 0)) * (article[lead] > 0),
    )


def add_position(features: Features, page: Page, prose: Floats, marks: Floats, headline: int | None) -> None:
    count = len(prose)
    position = np.arange(count)
    linked = page.length - page.plain
    sums = running_sums(np.array([page.plain, linked, prose, *(marks.T[2:4] * (page.length < 60))]))
    total = sums[:, -1] + 1
    features.add(
        position=position / count,
        prose_before=sums[2, :-1] / total[2],
        prose_after=1 - sums[2, 1:] / total[2],
        page_plain=np.log(total[0]),
        page_prose=np.log(total[2]),
        page_blocks=np.log(count),
        page_link_share=total[1] / (total[0] + total[1]),
        has_headline=headline is not None,
        is_headline=position == headline,
    )
    anchor = headline if headline is not None else int(np.searchsorted(sums[2, 1:], 0.02 * sums[2, -1]))
    features.add(after_headline=position > anchor, from_headline=signed_log(position - anchor))
    since = signed_log(sums[:, :-1] - sums[:, anchor : anchor + 1])
    features.add_group("since_headline.", ("plain", "linked", "prose", "related", "comments"), since)
    for side, first, stop in (("before.", position - 5, position), ("after.", position + 1, position + 6)):
        plain, links, sentences = sums[:3].take(stop, axis=1, mode="clip") - sums[:3].take(first, axis=1, mode="clip")
        window = np.array([np.log1p(np.abs(plain)), links / (plain + links + 1), np.log1p(np.abs(sentences))])
        features.add_group(side, _WINDOW, window)
