"""What the figures need to know of one marks string."""

from functools import lru_cache
from typing import NamedTuple, get_args

from bothways.core import marks
from bothways.core.vocabulary import Outcome

OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
STABLE_A = OUTCOMES.index("stable_A")
STABLE_B = OUTCOMES.index("stable_B")
STABLE_TIE = OUTCOMES.index("stable_tie")
FLIPPED = OUTCOMES.index("order_disagreement")
UNSTABLE = OUTCOMES.index("unstable")
UNKNOWN = OUTCOMES.index("unknown")
IDENTICAL = OUTCOMES.index("identical")
PENDING = OUTCOMES.index("pending")
COMPLETE = (STABLE_A, STABLE_B, STABLE_TIE, FLIPPED, UNSTABLE)
DISPUTED = (FLIPPED, UNSTABLE, UNKNOWN)

ORDER_VERDICTS = ("first", "second", "tie", "unstable", "unknown")

_Votes = tuple[int, int, int]
"""An order's judgements for the first place, for the second, and for a tie."""


class PairFacts(NamedTuple):
    outcome: int
    calls: int
    """Scheduled judgements. Like all but the last three facts, it leaves out noise calls."""
    first: int
    decisive: int
    chose_a: bool
    flip_share: float
    """Of a complete pair's (AB, BA) couples, those that chose differently; else 0."""
    has_noise: bool
    noise_share: float
    order_effect: float


@lru_cache(maxsize=4096)
def facts_of(pair_marks: str) -> PairFacts:
    outcome = OUTCOMES.index(marks.outcome_of(pair_marks))
    in_ab, in_ba = _votes(pair_marks[0:-2:2]), _votes(pair_marks[1:-2:2])
    all_ab, all_ba = _votes(pair_marks[0::2]), _votes(pair_marks[1::2])
    has_noise = sum(all_ab) > 1 and sum(all_ba) > 1
    noise = (_noise_share(all_ab) + _noise_share(all_ba)) / 2 if has_noise else 0.0
    return PairFacts(
        outcome,
        len(pair_marks) - 2,
        in_ab[0] + in_ba[0],
        in_ab[0] + in_ab[1] + in_ba[0] + in_ba[1],
        bool(in_ab[0] or in_ba[1]),
        _flip_share(in_ab, in_ba) if outcome in COMPLETE else 0.0,
        has_noise,
        noise,
        _flip_share(all_ab, all_ba) - noise if has_noise else 0.0,
    )


@lru_cache(maxsize=65_536)
def order_verdict(order_marks: str) -> str:
    """One of ORDER_VERDICTS, for an order whose repeats are all judged."""
    return marks.majority(order_marks) or "unstable"


@lru_cache(maxsize=65_536)
def _votes(order_marks: str) -> _Votes:
    count, mark = order_marks.count, marks.WINNER_MARKS
    return count(mark["first"]), count(mark["second"]), count(mark["tie"])


def _flip_share(in_ab: _Votes, in_ba: _Votes) -> float:
    couples = sum(in_ab) * sum(in_ba)
    alike = in_ab[0] * in_ba[1] + in_ab[1] * in_ba[0] + in_ab[2] * in_ba[2]
    return (couples - alike) / couples


def _noise_share(votes: _Votes) -> float:
    first, second, tie = votes
    known = first + second + tie
    return 2 * (first * second + first * tie + second * tie) / (known * (known - 1))
