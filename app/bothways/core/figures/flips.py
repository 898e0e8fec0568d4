"""The flip-rate report, and the rates that the history plots."""

from dataclasses import dataclass

from bothways.core.figures.audit import JudgeFacts
from bothways.core.figures.rates import Rate
from bothways.core.vocabulary import Status


@dataclass(frozen=True, kw_only=True)
class LengthGapBin:
    """Pairs whose gap, (B's characters − A's) / the longer's, lies between two bounds."""

    label: str
    gap_from: float
    gap_to: float
    cases: int
    stable_A: int
    stable_B: int
    stable_tie: int
    order_disagreement: int
    win_rate: Rate
    flip_rate: Rate
    unknown_rate: Rate


@dataclass(frozen=True, kw_only=True)
class FlipRateReport:
    """How often the verdict changes with the order, and why."""

    summary: str
    experiment: str | None
    status: Status
    judge: JudgeFacts
    cases: int
    complete_pairs: int
    unknown_pairs: int
    order_disagreement: int
    unstable_pairs: int
    flip_rate: Rate
    first_twice: int
    second_twice: int
    tie_vs_win: int
    first_position_rate: Rate
    unknown_rate: Rate
    noise_rate: Rate | None
    order_effect: Rate | None
    grid: dict[str, dict[str, int]]
    """Judged pairs as `grid[AB's verdict][BA's verdict]`.

    A verdict is `first`, `second`, `tie`, `unknown` or, with repeats, `unstable`.
    """
    by_slice: dict[str, Rate]
    by_length_gap: list[LengthGapBin]
    """Seven bins from B much shorter to B much longer; none where lengths are not known."""


@dataclass(frozen=True, kw_only=True)
class RunRates:
    flip_rate: Rate
    win_rate: Rate
    unknown_rate: Rate
