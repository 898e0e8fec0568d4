"""All that the figures are computed from: one row for each pair, and the setting of the run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from bothways.core.rules import Gate
from bothways.core.vocabulary import Label, Lane, Status

NO_LENGTH = -1
"""The length of an answer whose text is not known, as in a bare manifest."""


class PairRow(NamedTuple):
    """One case without its texts. Rows come in the order in which the cases run."""

    position: int
    """The case's place in its file, from 0."""
    unit: int
    """Cases of one group share a number: the position of the group's first case."""
    marks: str
    length_a: int = NO_LENGTH
    """Characters that the end user would read; 0 for a failed generation."""
    length_b: int = NO_LENGTH
    label: Label | None = None
    slices: str = ""
    """Indexes into `Setting.slice_names`, as in ",0,3,"."""
    checks: str = ""
    """Indexes into `Setting.check_names`, each with A's and B's result, as in "0:10,2:11"."""


class Review(NamedTuple):
    position: int
    reviewer: str
    label: Label
    lane: Lane | None
    """The blind queue that offered the case; None where the reviewer chose it."""


@dataclass(frozen=True, kw_only=True)
class Setting:
    """What the audit needs to know beside the pairs. A bundle carries it whole."""

    status: Status = "completed"
    repeats: int = 1
    seed: int = 0
    gate: Gate | None = None
    stop_early: bool = False
    slice_names: Sequence[str] = ()
    check_names: Sequence[str] = ()
    experiment: str | None = None
    name: str | None = None
    baseline_name: str | None = None
    baseline_model: str | None = None
    candidate_name: str | None = None
    candidate_model: str | None = None
    judge_model: str | None = None
    judge_fingerprint: str | None = None
    criterion: str | None = None
    equalize_length: bool = False
    imported: bool = False
    served_models: Mapping[str, int] = field(default_factory=dict)
    """Answered calls by the model version that the provider named."""
    earlier_runs: int = 0
    """The team's earlier experiments on the same cases under the same judge."""
    reused_judgements: int = 0


def pack_slices(indexes: Sequence[int]) -> str:
    return f",{','.join(map(str, sorted(set(indexes))))}," if indexes else ""


def unpack_slices(packed: str) -> list[int]:
    return [int(index) for index in packed.split(",") if index]


def pack_checks(results: Mapping[int, tuple[bool, bool]]) -> str:
    return ",".join(f"{index}:{a:d}{b:d}" for index, (a, b) in sorted(results.items()))


def unpack_checks(packed: str) -> dict[int, tuple[bool, bool]]:
    entries = (entry.split(":") for entry in packed.split(",") if entry)
    return {int(index): (passed[0] == "1", passed[1] == "1") for index, passed in entries}
