"""What a ranking or a probe is made of, before it is stored and after."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from pydantic import Field

from bothways.core import prompt
from bothways.core.criteria import PRESETS
from bothways.core.figures import Probe
from bothways.formats.records import Placed
from bothways.ids import new_id
from bothways.schemas.cases import Case
from bothways.schemas.common import Response
from bothways.schemas.experiments import ExperimentSpec, Plan, RunOptions
from bothways.schemas.judges import Judge, JudgeSpec

Planner = Callable[[ExperimentSpec], Plan]
"""Freezes a spec: to run it, or only to estimate it."""


class Couple(Response):
    experiment: str
    baseline: str
    candidate: str


class Layout(Response):
    """Stored with the suite, so later releases must go on reading it."""

    judges: list[Judge]
    imported: bool = False
    baseline: str | None = None
    models: dict[str, str] = Field(default_factory=dict)
    repeats: int = 1
    seed: int = 0
    couples: list[Couple] = Field(default_factory=list)
    """A ranking's experiments, those that it took over included."""
    probes: list[dict[Probe, str]] = Field(default_factory=list)
    """Each judge's experiments."""


@dataclass(frozen=True, kw_only=True)
class Member:
    name: str
    plan: Plan
    cases: Iterable[Placed[Case]]
    judge_identical: bool = False
    id: str = field(default_factory=lambda: new_id("exp"))


@dataclass(frozen=True, kw_only=True)
class Blueprint:
    layout: Layout
    members: list[Member]
    """The experiments to start."""
    content_hash: str
    """Of the cases that were sent."""


def experiment_spec(options: RunOptions, **changes: object) -> ExperimentSpec:
    shared = {name: getattr(options, name) for name in RunOptions.model_fields}
    return ExperimentSpec.model_validate(shared | changes)


def spec_of(judge: Judge) -> JudgeSpec:
    """The spec that freezes to this judge."""
    criterion = judge.criterion
    is_preset = PRESETS.get(criterion.name) == criterion.description
    return JudgeSpec(
        model=judge.model,
        criterion=criterion.name if is_preset else criterion,
        ties=judge.ties,
        temperature=judge.temperature,
        max_tokens=judge.max_tokens,
        template=None if judge.template == prompt.DEFAULT_TEMPLATE else judge.template,
        equalize_length=judge.equalize_length,
    )
