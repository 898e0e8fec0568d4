"""A judge against people, and against another judge."""

from dataclasses import dataclass

from bothways.core.figures.audit import Finding, JudgeFacts, Reliability
from bothways.core.figures.rates import Estimated, Rate, Tally


@dataclass(frozen=True, kw_only=True)
class Agreement:
    """On labelled cases that the judge completed. A flip, like `both_bad`, counts as a tie."""

    cases: int
    confusion: dict[str, dict[str, int]]
    """`confusion[people][judge]`, each of `A`, `B` and `tie`."""
    agreement: Rate
    agreement_without_ties: Rate
    kappa: float | None
    """Cohen's; null where both sides only ever gave one and the same label."""


@dataclass(frozen=True, kw_only=True)
class ReviewerAgreement:
    """Between couples of reviewers of one case: the ceiling for any judge."""

    reviewers: int
    cases: int
    agreement: Rate
    agreement_without_ties: Rate
    kappa: float | None


@dataclass(frozen=True, kw_only=True)
class CalibrationFigures(Agreement):
    """How far the judge agrees with people."""

    summary: str
    experiment: str | None
    own_labels: int
    """Of `cases`, those whose label came with the case."""
    sampled_labels: int
    """Of `cases`, those labelled in the `calibration` queue."""
    left_out: int
    """Cases reviewed only in another queue or by choice, which are no fair sample."""
    without_verdict: int
    """Labelled cases whose pair is unknown, identical or pending."""
    both_bad: Rate
    slices: dict[str, Agreement]
    between_reviewers: ReviewerAgreement
    judge_score: Rate
    corrected_score: Estimated
    """The score that people would have given on all cases, by PPI++."""
    corrected_from: int
    """The labels that the corrected score rests on."""


@dataclass(frozen=True, kw_only=True)
class Calibration(CalibrationFigures):
    """With the cases in question by their places in the file, from 0."""

    judge_differs_positions: list[int]
    people_differ_positions: list[int]


@dataclass(frozen=True, kw_only=True)
class Difference:
    """The other judge's figure minus this one's, on the `of` pairs where both have it."""

    value: float | None
    low: float | None
    high: float | None
    of: int
    this: float | None
    other: float | None


@dataclass(frozen=True, kw_only=True)
class VersusSide(Tally):
    experiment: str | None
    name: str | None
    judge: JudgeFacts
    finding: Finding
    reliability: Reliability


@dataclass(frozen=True, kw_only=True)
class Versus:
    """Two judges on the same cases, pair by pair."""

    summary: str
    cases: int
    this: VersusSide
    other: VersusSide
    flip_rate: Difference
    score: Difference
    label_agreement: Difference
    same_outcome: Rate
    """Over pairs that both judges completed."""
    outcomes: dict[str, dict[str, int]]
    """Pairs as `outcomes[this judge's][the other's]`."""
    opposite_winners: int
    opposite_positions: list[int]
    """The first 1,000 cases that one judge gives stably to A and the other to B."""
