"""A judge's check-up: ordinary experiments on pairs whose right result is known."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import replace

from sqlalchemy import Connection

from bothways.core import probes, texts
from bothways.core.checkup import check_up
from bothways.core.figures import JudgeFacts, Probe
from bothways.core.models import is_rule
from bothways.core.pairs import Pairs
from bothways.core.wording import quoted
from bothways.errors import Invalid
from bothways.formats.inventory import plain
from bothways.formats.records import Placed
from bothways.schemas.cases import Case
from bothways.schemas.experiments import Plan, System
from bothways.schemas.judges import Judge
from bothways.schemas.probes import JudgeCheckup, ProbeReport, ProbeSpec
from bothways.services import plans, suites
from bothways.services.backend import Backend
from bothways.services.callers import Caller
from bothways.services.suite_layouts import (
    Blueprint,
    Layout,
    Member,
    Planner,
    experiment_spec,
    spec_of,
)
from bothways.store import cases as case_store
from bothways.store import suites as suite_store

Cases = Iterable[Placed[Case]]


def submit_probe(
    *,
    backend: Backend,
    caller: Caller,
    spec: ProbeSpec,
    new_cases: Cases | None,
    idempotency_key: str | None,
) -> str:
    """Gives the probe's id."""
    planned = blueprint(
        spec=spec,
        new_cases=new_cases,
        planner=lambda each: plans.make_plan(backend=backend, caller=caller, spec=each),
    )
    return suites.start(
        backend=backend,
        caller=caller,
        kind="probe",
        spec=spec,
        blueprint=planned,
        idempotency_key=idempotency_key,
    )


def blueprint(*, spec: ProbeSpec, new_cases: Cases | None, planner: Planner) -> Blueprint:
    if new_cases is None:
        raise Invalid('"cases" is missing. Give some of your own, with "task", "a" and "b".')
    if spec.judges and spec.judge != ProbeSpec().judge:
        raise Invalid('Give either "judge" or "judges", and not both.')
    judges = [planner(experiment_spec(spec, judge=each)) for each in spec.judges or [spec.judge]]
    sources = probes.sample(_sources(new_cases), size=spec.sample, seed=spec.seed)
    if not sources:
        raise Invalid("No case has an answer to build on. Give at least one that is not empty.")
    made = probes.build(sources)
    layout = Layout(judges=[plan.judge for plan in judges], repeats=spec.repeats, seed=spec.seed)
    members: list[Member] = []
    for plan in judges:
        forced = spec_of(plan.judge).model_copy(update={"ties": False})
        plan_for: dict[Probe, Plan] = {"itself": planner(experiment_spec(spec, judge=forced))}
        own = {probe: _member(probe, plan_for.get(probe, plan), made[probe]) for probe in made}
        layout.probes.append({probe: member.id for probe, member in own.items()})
        members += own.values()
    content_hash = hashlib.sha256(repr(sources).encode()).hexdigest()
    return Blueprint(layout=layout, members=members, content_hash=content_hash)


def _sources(cases: Cases) -> Iterator[probes.Source]:
    for position, (place, case) in enumerate(cases, 1):
        case_id, paraphrase = case.id or str(position), case.metadata.get("paraphrase")
        if not isinstance(paraphrase, str | None):
            raise Invalid(
                f'{place}: case {quoted(case_id)}: "metadata.paraphrase" should be text: an '
                'equally good rewording of "a".'
            )
        answer = texts.visible_text(plain(case.a))
        if not answer.strip():
            answer, paraphrase = texts.visible_text(plain(case.b)), None
        if answer.strip():
            task, paraphrase = plain(case.task), paraphrase if (paraphrase or "").strip() else None
            yield probes.Source(case_id, task, case.reference, case.group, answer, paraphrase)


def _member(probe: Probe, plan: Plan, made: list[probes.Made]) -> Member:
    def case(source: probes.Source, b: str) -> Placed[Case]:
        question = {name: getattr(source, name) for name in ("id", "task", "reference", "group")}
        return Placed(f'The probe "{probe}"', Case(**question, a=source.answer, b=b))

    sides = {"baseline": System(name="original"), "candidate": System(name=probe)}
    return Member(
        name=f"Probe of {plan.judge.name or plan.judge.model}: {probe}",
        plan=plan.model_copy(update=sides),
        cases=(case(*pair) for pair in made),
        judge_identical=True,
    )


def get_probe(*, backend: Backend, team_id: str, probe_id: str) -> ProbeReport:
    with backend.db.snapshot() as connection:
        suite = suite_store.require(connection, team_id, "probe", probe_id)
        layout = suites.layout_of(suite)
        judges = [
            _checkup(connection, team_id, judge, ids)
            for judge, ids in zip(layout.judges, layout.probes, strict=True)
        ]
        view = suites.suite_view(connection, suite, layout)
    judges = [replace(each, summary=suites.so_far(view, each.summary)) for each in judges]
    return ProbeReport(**dict(view), judges=judges)


def _checkup(
    connection: Connection, team_id: str, judge: Judge, ids: dict[Probe, str]
) -> JudgeCheckup:
    """A probe whose experiment was deleted has no pairs, so that it can't clear the judge."""
    rows = suite_store.experiments_by_id(connection, team_id, list(ids.values()))
    pairs = {
        probe: Pairs.from_rows(case_store.pair_rows(connection, rows[id_]) if id_ in rows else ())
        for probe, id_ in ids.items()
    }
    facts = JudgeFacts(
        model=judge.model,
        fingerprint=judge.fingerprint,
        criterion=judge.criterion.name,
        is_rule=is_rule(judge.model),
    )
    kept: dict[str, str] = {probe: id_ for probe, id_ in ids.items() if id_ in rows}
    return JudgeCheckup(**vars(check_up(pairs)), judge=facts, experiments=kept)
