"""What the readers give: cases with their place in the file, results, and recorded verdicts."""

from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

from bothways.core.inputs import PairRow
from bothways.schemas.cases import Case

Value = TypeVar("Value")


class Placed(NamedTuple, Generic[Value]):
    place: str
    """Where a message should point, such as "cases.jsonl, line 12" or "cases[3]"."""
    value: Value


class RecordedCall(NamedTuple):
    """What another tool's log kept of one call."""

    prompt: str | None
    reply: str | None


@dataclass(kw_only=True, slots=True)
class RecordedPair:
    id: str
    marks: str
    case: Case | None = None
    """The texts, slices and label, where they are known."""
    group: str | None = None
    """The group, where the log tells it without the texts."""
    row: PairRow | None = None
    """The lengths, label, slices and checks that a manifest of ours gives without the texts."""
    calls: dict[int, RecordedCall] = field(default_factory=dict)
    """By slot."""


@dataclass(kw_only=True)
class RecordedRun:
    """One judge's verdicts on one pair of systems."""

    repeats: int
    pairs: list[RecordedPair]
    baseline: str | None = None
    candidate: str | None = None
    judge_model: str | None = None
    slice_names: list[str] = field(default_factory=list)
    """What the indexes in the pairs' rows stand for."""
    check_names: list[str] = field(default_factory=list)
    early_stop_seed: int | None = None
    """Of a run of ours that completed under `stop_early`: it gives the order that was read."""


@dataclass(kw_only=True, slots=True)
class Result:
    """One system's answer to one task, as JSON values that are checked once they are joined."""

    id: str
    task: Any
    answer: Any
    sample: int = 0
    """Orders the samples of one id; equal ones stay in the file's order."""
    prompt: Any = None
    """What the system was sent, which stands for the task if both systems were sent the same."""
    reference: Any = None
    group: Any = None
    slices: Any = None
    checks: dict[str, Any] = field(default_factory=dict)
    metadata: dict[str, Any] = field(default_factory=dict)
    system: str | None = None
    model: str | None = None
