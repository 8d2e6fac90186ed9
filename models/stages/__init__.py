"""The three stages that decide whether a page is a topic page."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Verdict:
    stage: int
    is_topic: bool | None  # None: this stage leaves it to the next
    score: float
    reason: str
    figures: dict[str, float]
    wall: str | None = None  # what the page is, if it only stands in for the one that was asked for
