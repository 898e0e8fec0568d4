"""Which of a lane's cases one reviewer can still be given, while others work on it too."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bothways.core.inputs import Review
from bothways.core.lanes import wants_second_reviewer
from bothways.core.pairs import NO_LABEL
from bothways.core.vocabulary import Lane
from bothways.core.votes import latest_votes, majority


class Hold(NamedTuple):
    """A case that a reviewer has been shown and may still answer."""

    position: int
    reviewer: str
    lane: Lane


def closed_positions(
    lane: Lane, *, seed: int, reviewer: str, reviews: Sequence[Review], holds: Iterable[Hold]
) -> set[int]:
    """The cases that this reviewer is not to be offered. `reviews` come oldest first."""
    others = [hold for hold in holds if hold.reviewer != reviewer]
    if lane == "calibration":
        return _sampled_enough(seed, reviewer, reviews, others)
    # Where reviewers differ, the case goes to one more.
    return {hold.position for hold in others} | {
        position
        for position, cast in latest_votes(reviews).items()
        if reviewer in cast or majority(cast.values()) != NO_LABEL
    }


def _sampled_enough(
    seed: int, reviewer: str, reviews: Sequence[Review], others: Sequence[Hold]
) -> set[int]:
    """A label given by choice closes nothing: the sample would lose just the hard cases."""
    sampled: dict[int, set[str]] = defaultdict(set)
    claims: list[Review | Hold] = [*reviews, *others]
    for claim in claims:
        if claim.lane == "calibration":
            sampled[claim.position].add(claim.reviewer)
    wants_two = wants_second_reviewer(seed, list(sampled))
    full = {at for at, two in zip(sampled, wants_two, strict=True) if len(sampled[at]) > two}
    return full | {each.position for each in reviews if each.reviewer == reviewer and each.lane}
