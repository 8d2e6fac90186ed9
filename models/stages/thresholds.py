"""Stage 1: thresholds on cheap counts settle the clear pages."""

from dataclasses import dataclass
from math import inf
from typing import Any

from mainblock.models.features.pages import Counts
from mainblock.models.stages import Verdict

SURE = 0.99  # the precision that the thresholds are fitted for


@dataclass(frozen=True)
class Thresholds:
    """The defaults are the paper's values. Non-topic wins where rules disagree."""

    topic_punctuation: float = 20
    topic_run: float = -1
    topic_link_share: float = 1
    topic_headline_links: float = inf
    topic_url_levels: float = 0
    reject_punctuation: float = 5
    reject_headline_links: float = 0
    reject_table_cells: float = inf
    reject_url_levels: float = 1
    reject_directory: float = 1
    reject_link_share: float = 0


# The three rules take the Counts of one page, or arrays of many pages' counts when thresholds are fitted.
def has_much_text(counts: Any, limits: Thresholds) -> Any:
    return (
        (counts.punctuation > limits.topic_punctuation)
        & (counts.longest_run > limits.topic_run)
        & (counts.link_share <= limits.topic_link_share)
        & (counts.headline_links <= limits.topic_headline_links)
        & (counts.url_levels >= limits.topic_url_levels)
    )


def has_little_text(counts: Any, limits: Thresholds) -> Any:
    return (
        (counts.punctuation < limits.reject_punctuation)
        & (counts.headline_links >= limits.reject_headline_links)
        & (counts.table_cells < limits.reject_table_cells)
    )


def has_index_url(counts: Any, limits: Thresholds) -> Any:
    is_index = (counts.url_levels <= limits.reject_url_levels) | (
        counts.url_is_directory & (limits.reject_directory > 0)
    )
    return is_index & (counts.link_share >= limits.reject_link_share)


def decide_by_thresholds(counts: Counts, limits: Thresholds) -> Verdict:
    figures = {name: float(value) for name, value in vars(counts).items() if value != inf}
    seen = f"{counts.punctuation:.0f} commas and full stops in its plain text"
    seen += f", {counts.link_share:.0%} of its text in links"
    if has_index_url(counts, limits):
        return Verdict(1, False, 1 - SURE, f"the URL of a home page or directory, with {seen}", figures)
    if has_little_text(counts, limits):
        return Verdict(1, False, 1 - SURE, f"little text of its own: {seen}", figures)
    if has_much_text(counts, limits):
        return Verdict(1, True, SURE, f"much text of its own: {seen}", figures)
    return Verdict(1, None, 0.5, f"not clear from counts alone: {seen}", figures)
