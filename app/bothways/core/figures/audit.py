"""The audit summary of one experiment."""

from dataclasses import dataclass
from typing import Literal

from bothways.core.figures.gate import GateResult
from bothways.core.figures.rates import Estimated, Rate, Tally
from bothways.core.vocabulary import Status

Finding = Literal[
    "pending", "no_evidence", "candidate_better", "baseline_better", "no_clear_difference"
]
Reliability = Literal["ok", "low"]
WarningCode = Literal[
    "high_flip_rate",
    "high_unknown_rate",
    "low_label_agreement",
    "lead_within_flips",
    "length_explains_lead",
    "self_judging",
    "same_family",
    "empty_answers",
    "slice_regression",
    "earlier_runs",
    "served_model_changed",
    "few_groups",
]


@dataclass(frozen=True, kw_only=True)
class AuditWarning:
    code: WarningCode
    message: str


@dataclass(frozen=True, kw_only=True)
class SystemFacts:
    name: str | None
    model: str | None


@dataclass(frozen=True, kw_only=True)
class JudgeFacts:
    model: str | None
    fingerprint: str | None
    criterion: str | None
    is_rule: bool
    """True for the `builtin/` judges, which are not models."""


@dataclass(frozen=True, kw_only=True)
class CheckFigures:
    """One code check, over the cases that carry it."""

    cases: int
    passes_A: int
    passes_B: int
    regressions: int
    """A passed and B failed."""
    fixes: int
    winner_failed: int
    """Stable wins whose winner failed this check while the loser passed."""
    winner_failed_positions: list[int]
    """The first 100 of them, by place in the file, from 0."""


@dataclass(frozen=True, kw_only=True)
class LengthFigures:
    longer_wins: Rate
    controlled_win_rate: Estimated
    equalized: bool
    equalized_pairs: int
    """Pairs whose longer answer was cut before the judge saw it."""


@dataclass(frozen=True, kw_only=True)
class Reviewed(Tally):
    """The counts and rates with people's majority label in place of the judge's outcome."""

    finding: Finding
    reviewed_pairs: int
    """Pairs that a majority of their reviewers settled."""
    changed_pairs: int
    both_bad: int
    awaiting_review: int
    """Flipped, unstable and unknown pairs that are not settled yet."""
    open_positions: list[int]
    """Cases whose reviewers have no majority, by place in the file, from 0."""


@dataclass(frozen=True, kw_only=True)
class EarlyStop:
    stopped: bool
    """Whether the stop rule was met before the last case."""
    decided_at: int | None
    """How many cases it had read by then."""
    cases_read: int
    """The longest fully judged prefix of the run order: all that the counts read."""
    note: str


@dataclass(frozen=True, kw_only=True)
class Headline:
    summary: str
    finding: Finding
    reliability: Reliability
    experiment: str | None
    name: str | None
    status: Status
    baseline: SystemFacts
    candidate: SystemFacts
    judge: JudgeFacts


@dataclass(frozen=True, kw_only=True)
class Audit(Tally, Headline):
    """Is the candidate (B) better than the baseline (A), and can this judge be trusted on it?"""

    warnings: list[AuditWarning]
    gate: GateResult | None
    unknown_reasons: dict[str, int]
    """Unknown judgements by reason; `unrecorded` where an imported one has none."""
    slices: dict[str, Tally]
    checks: dict[str, CheckFigures]
    length: LengthFigures
    reviewed: Reviewed | None
    early_stop: EarlyStop | None
    served_models: dict[str, int]
    imported: bool
    repeats: int
    groups: int
    reused_judgements: int
