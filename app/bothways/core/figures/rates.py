"""Estimates with their intervals, and the counts and rates of any set of pairs."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Rate:
    """`count` of `of` with its 95% interval. For a mean, `count` is the sum.

    Where `of` is 0, `value`, `low` and `high` are null.
    """

    value: float | None
    count: int | float
    of: int
    low: float | None
    high: float | None


@dataclass(frozen=True, kw_only=True)
class Estimated:
    """A modelled figure with its 95% interval, or nulls and the `reason` for them."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    reason: str | None = None


@dataclass(frozen=True, kw_only=True)
class Tally:
    """The counts and rates of a whole experiment, or of one slice."""

    cases: int
    complete_pairs: int
    unknown_pairs: int
    identical_pairs: int
    pending_pairs: int
    stable_A: int
    stable_B: int
    stable_tie: int
    order_disagreement: int
    unstable_pairs: int
    first_position_wins: int
    decisive_judgements: int
    win_rate: Rate
    score: Rate
    flip_rate: Rate
    unknown_rate: Rate
    first_position_rate: Rate
    label_agreement: Rate
