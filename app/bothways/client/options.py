"""The keyword arguments that stand for a request's fields. The API's reference explains each."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from bothways.core.rules import Gate
from bothways.schemas.experiments import System
from bothways.schemas.judges import Criterion, JudgeSpec

Fields = Mapping[str, Any]
JudgeChoice = str | JudgeSpec | Fields
"""`provider/model`, a saved judge's name, or a judge's fields."""


class _Judging(TypedDict, total=False):
    judge: JudgeChoice
    repeats: int
    reuse: bool
    allow_self_judging: bool


class _Running(_Judging, total=False):
    name: str | None
    seed: int
    budget_usd: float | None
    delivery: Literal["realtime", "batch"]


class _Systems(TypedDict, total=False):
    baseline: System | Fields
    candidate: System | Fields


class HarnessOptions(_Running, total=False):
    series: str | None
    gate: Gate | Fields | None
    noise_sample: float
    stop_early: bool
    webhook: str | None


class ExperimentOptions(HarnessOptions, _Systems, total=False):
    cases_from: str | None


class ComparisonOptions(_Judging, _Systems, total=False):
    reference: str | None
    metadata: Fields
    series: str | None


class RankingOptions(_Running, total=False):
    baseline: str | None
    models: Mapping[str, str]
    extends: str | None
    experiments: Sequence[str] | None


class ProbeOptions(_Running, total=False):
    judges: Sequence[JudgeChoice] | None
    sample: int


class RecordOptions(_Systems, total=False):
    name: str | None
    series: str | None
    judge: JudgeChoice | None
    gate: Gate | Fields | None


class JudgeOptions(TypedDict, total=False):
    model: str
    criterion: str | Criterion | Fields
    ties: bool
    temperature: float | None
    max_tokens: int | None
    template: str | None
    equalize_length: bool


class TeamOptions(TypedDict, total=False):
    max_waiting_calls: int | None
    max_requests_per_minute: int | None
    allowed_models: Sequence[str] | None
    monthly_budget_usd: float | None
    retention_days: int | None


class TeamChanges(TeamOptions, total=False):
    name: str
