"""Which of a lane's cases one reviewer can still be given, while others work on it too."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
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


class Standing(NamedTuple):
    remaining: int
    answered: int


@dataclass(frozen=True)
class Desk:
    """One reviewer, with everyone's reviews (oldest first) and holds. A `queue` is a whole lane."""

    reviewer: str
    seed: int
    reviews: Sequence[Review]
    holds: Sequence[Hold]

    def next_positions(self, lane: Lane, queue: Sequence[int], limit: int) -> list[int]:
        """Held cases first: newly judged ones may sort before the one that is on the screen."""
        closed = self._closed(lane)
        mine = (hold for hold in self.holds if (hold.reviewer, hold.lane) == (self.reviewer, lane))
        held = {hold.position for hold in mine} - closed
        chosen = list(islice((at for at in queue if at in held), min(limit, len(held))))
        closed |= held
        return [*chosen, *islice((at for at in queue if at not in closed), limit - len(chosen))]

    def standing(self, lane: Lane, queue: Sequence[int]) -> Standing:
        answered = sum((each.reviewer, each.lane) == (self.reviewer, lane) for each in self.reviews)
        return Standing(len(queue) - len(self._closed(lane).intersection(queue)), answered)

    def _closed(self, lane: Lane) -> set[int]:
        others = [hold for hold in self.holds if hold.reviewer != self.reviewer]
        if lane == "calibration":
            return self._sampled_enough(others)
        # Where reviewers differ, the case goes to one more.
        return {hold.position for hold in others} | {
            position
            for position, cast in latest_votes(self.reviews).items()
            if self.reviewer in cast or majority(cast.values()) != NO_LABEL
        }

    def _sampled_enough(self, others: Sequence[Hold]) -> set[int]:
        """A label given by choice closes nothing: the sample would lose just the hard cases."""
        sampled: dict[int, set[str]] = defaultdict(set)
        claims: list[Review | Hold] = [*self.reviews, *others]
        for claim in claims:
            if claim.lane == "calibration":
                sampled[claim.position].add(claim.reviewer)
        wants_two = wants_second_reviewer(self.seed, list(sampled))
        full = {at for at, two in zip(sampled, wants_two, strict=True) if len(sampled[at]) > two}
        mine = (each for each in self.reviews if each.reviewer == self.reviewer)
        return full | {review.position for review in mine if review.lane is not None}
