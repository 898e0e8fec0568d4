"""What a gate decided, rule by rule."""

from dataclasses import dataclass
from typing import Literal

GateStatus = Literal["pending", "pass", "fail", "inconclusive"]
RuleStatus = Literal["holds", "fails", "undecided"]
RuleName = Literal[
    "min_win_rate",
    "min_score",
    "no_regression",
    "max_losses",
    "max_check_regressions",
    "max_flip_rate",
    "max_unknown_rate",
    "min_label_agreement",
    "require_review",
]


@dataclass(frozen=True, kw_only=True)
class GateRow:
    """One rule, overall or in one slice. A rule about the evidence is never `fails`."""

    rule: RuleName
    slice: str | None
    about: Literal["candidate", "evidence"]
    declared: bool
    """False for the two limits that apply by default."""
    threshold: bool | int | float
    status: RuleStatus
    value: int | float | None
    """The observed rate or count."""
    low: int | float | None = None
    """With `high`, the bounds that the rule read: each counts unknown pairs against itself."""
    high: int | float | None = None
    reason: str
    more_cases: int | None = None
    """About how many more cases like these would settle an undecided rule."""


@dataclass(frozen=True, kw_only=True)
class GateResult:
    status: GateStatus
    reason: str
    rows: list[GateRow]
