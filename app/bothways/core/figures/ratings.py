"""A leaderboard of several systems."""

from dataclasses import dataclass

from bothways.core.figures.rates import Rate


@dataclass(frozen=True, kw_only=True)
class RatedSystem:
    """The rating and its interval are null while no judged pair links the system to the rest."""

    name: str
    rating: float | None
    low: float | None
    high: float | None
    wins: int
    losses: int
    ties: int
    """Ties, flips, unstable and identical pairs: half a win each."""
    unknown_pairs: int


@dataclass(frozen=True, kw_only=True)
class HeadToHead:
    """Two systems that met, as baseline (A) and candidate (B)."""

    baseline: str
    candidate: str
    cases: int
    stable_A: int
    stable_B: int
    ties: int
    unknown_pairs: int
    pending_pairs: int
    win_rate: Rate
    score: Rate
    flip_rate: Rate
    unknown_rate: Rate


@dataclass(frozen=True, kw_only=True)
class Cycle:
    """Each system beats the next head to head, and the last beats the first."""

    systems: list[str]
    supported: bool
    """Whether all three win-rate intervals lie clear of ½."""


@dataclass(frozen=True, kw_only=True)
class Ratings:
    summary: str
    systems: list[RatedSystem]
    """Best first."""
    head_to_head: list[HeadToHead]
    cycles: list[Cycle]
    questions: int
    rated_pairs: int
    unknown_pairs: int
    pending_pairs: int
    flip_rate: Rate
    unknown_rate: Rate
    prior_used: bool
    """True where plain maximum likelihood has no finite solution."""
