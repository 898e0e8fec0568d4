"""Recorded runs together with what a spec and a case file say about them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from bothways.core import marks
from bothways.core.criteria import PRESETS
from bothways.core.models import is_rule
from bothways.core.vocabulary import Status
from bothways.core.wording import listed, quoted
from bothways.errors import Invalid
from bothways.formats.recorded import with_cases
from bothways.formats.records import Placed, RecordedRun
from bothways.schemas.cases import Case
from bothways.schemas.experiments import ExperimentSpec, System
from bothways.schemas.imports import RecordSpec
from bothways.schemas.judges import Criterion, JudgeSpec

Spec = RecordSpec | ExperimentSpec


@dataclass(frozen=True, kw_only=True)
class DescribedRun:
    run: RecordedRun
    baseline: System
    candidate: System
    judge_model: str | None
    criterion: Criterion | None

    @property
    def status(self) -> Status:
        """A manifest of an unfinished run must not pass a gate on the pairs that it has."""
        if self.run.early_stop_seed is not None:
            return "completed"  # Its rules are read by tests that allow for the pairs left out.
        pending = any(marks.outcome_of(pair.marks) == "pending" for pair in self.run.pairs)
        return "cancelled" if pending else "completed"


def describe(
    runs: list[RecordedRun], *, spec: Spec, cases: Iterable[Placed[Case]] | None
) -> list[DescribedRun]:
    """The names of systems in a spec pick runs from a log, and say which side is the baseline."""
    chosen = [seated for run in runs if (seated := _seated(run, spec))]
    if not chosen:
        named = listed(name for name in (spec.baseline.name, spec.candidate.name) if name)
        raise Invalid(f"The spec names {named}, and the log has only {couples(runs)}.")
    if cases is not None:
        if len({(run.baseline, run.candidate) for run in chosen}) > 1:
            raise Invalid(
                f"A case file holds one pair of systems, and the log has {couples(chosen)}. "
                'Name the "baseline" and the "candidate" in a spec.'
            )
        reusable = list(cases) if len(chosen) > 1 else cases
        chosen = [with_cases(run, reusable) for run in chosen]
    judge_model, criterion = _stated_judge(spec)
    return [
        DescribedRun(
            run=run,
            baseline=_system(run.baseline, spec.baseline),
            candidate=_system(run.candidate, spec.candidate),
            judge_model=run.judge_model or judge_model,
            criterion=criterion,
        )
        for run in chosen
    ]


def couples(runs: list[RecordedRun]) -> str:
    shown = [f"{quoted(run.baseline)} against {quoted(run.candidate)}" for run in runs[:10]]
    return ", ".join(shown) + (f" and {len(runs) - 10:,} more" if len(runs) > 10 else "")


def _seated(run: RecordedRun, spec: Spec) -> RecordedRun | None:
    def fits(baseline: str | None, candidate: str | None) -> bool:
        sides = ((baseline, spec.baseline.name), (candidate, spec.candidate.name))
        return all(None in (logged, wanted) or logged == wanted for logged, wanted in sides)

    if fits(run.baseline, run.candidate):
        return run
    if run.baseline is None or not fits(run.candidate, run.baseline):
        return None
    pairs = [
        replace(
            pair,
            marks="".join(pair.marks[slot ^ 1] for slot in range(len(pair.marks))),
            calls={slot ^ 1: call for slot, call in pair.calls.items()},
        )
        for pair in run.pairs
    ]
    return replace(run, baseline=run.candidate, candidate=run.baseline, pairs=pairs)


def _system(logged: str | None, stated: System) -> System:
    # Other judges' logs call a system by its model.
    return System(name=logged or stated.name, model=stated.model or logged)


def _stated_judge(spec: Spec) -> tuple[str | None, Criterion | None]:
    """Only what was said: the defaults are those of our own judge."""
    judge = spec.judge
    if not isinstance(judge, JudgeSpec):
        return judge, None
    model = judge.model if "model" in judge.model_fields_set else None
    if is_rule(model):
        # A spec that was written for `run`; a log's verdicts must not be credited to a rule.
        return None, None
    if "criterion" not in judge.model_fields_set:
        return model, None
    criterion = judge.criterion
    if isinstance(criterion, str):
        name = criterion if criterion in PRESETS else "custom"
        criterion = Criterion(name=name, description=PRESETS.get(criterion, criterion))
    return model, criterion
