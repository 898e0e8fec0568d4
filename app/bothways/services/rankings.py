"""Which experiments a ranking needs: new ones from its cases, and finished ones taken over."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import combinations

from bothways.core.models import self_judged_side
from bothways.core.ranking import require_connected
from bothways.core.wording import listed, quoted
from bothways.errors import Conflict, Erased, Invalid, TooLarge
from bothways.formats.answer_sheet import AnswerSheet
from bothways.formats.records import Placed
from bothways.schemas.cases import RankingCase
from bothways.schemas.experiments import Plan, System
from bothways.schemas.rankings import RankingSpec
from bothways.services import plans, results, suites
from bothways.services.backend import Backend
from bothways.services.callers import Caller
from bothways.services.finished_rankings import layout_from_finished
from bothways.services.staging import MAX_EXPERIMENTS
from bothways.services.suite_layouts import (
    Blueprint,
    Couple,
    Layout,
    Member,
    Planner,
    experiment_spec,
    spec_of,
)
from bothways.store import suites as suite_store

Cases = Iterable[Placed[RankingCase]]
_Judged = dict[frozenset[str], set[str]]
"""For two systems, the ids of the cases on which they have met."""


def submit_ranking(
    *,
    backend: Backend,
    caller: Caller,
    spec: RankingSpec,
    new_cases: Cases | None,
    idempotency_key: str | None,
) -> str:
    """Gives the ranking's id."""
    with blueprint(
        backend=backend,
        team_id=caller.team_id,
        spec=spec,
        new_cases=new_cases,
        planner=lambda each: plans.make_plan(backend=backend, caller=caller, spec=each),
    ) as planned:
        return suites.start(
            backend=backend,
            caller=caller,
            kind="ranking",
            spec=spec,
            blueprint=planned,
            idempotency_key=idempotency_key,
        )


@contextmanager
def blueprint(
    *, backend: Backend, team_id: str, spec: RankingSpec, new_cases: Cases | None, planner: Planner
) -> Iterator[Blueprint]:
    """Its members' cases can be read until the block ends."""
    if (new_cases is None) == (spec.experiments is None):
        raise Invalid('Give either "cases" or "experiments" (ids of finished ones), and not both.')
    if new_cases is None:
        yield Blueprint(
            layout=layout_from_finished(backend, team_id, spec), members=[], content_hash=""
        )
        return
    earlier = _earlier(backend, team_id, spec.extends) if spec.extends else None
    layout, plan = _first_layout(spec, earlier, planner)
    with AnswerSheet(backend.settings) as sheet:
        sheet.extend(new_cases)
        judged = _take_over(backend, team_id, layout, sheet)
        members = _new_members(backend, layout, plan, sheet, judged)
        yield Blueprint(layout=layout, members=members, content_hash=sheet.content_hash)


def _earlier(backend: Backend, team_id: str, ranking_id: str) -> Layout:
    with backend.db.read() as connection:
        row = suite_store.require(connection, team_id, "ranking", ranking_id)
        layout = suites.layout_of(row)
        status = suites.suite_view(connection, row, layout).status
    if status != "completed":
        raise Conflict(f'"extends": {ranking_id} is {status}. Only a completed ranking can grow.')
    if layout.imported:
        raise Invalid(
            f'"extends": the judge of {ranking_id} was imported and can\'t be called. Import the '
            'new verdicts too, and list all the ids in "experiments".'
        )
    return layout


def _first_layout(
    spec: RankingSpec, earlier: Layout | None, planner: Planner
) -> tuple[Layout, Plan]:
    """What the spec leaves out is as in the earlier ranking."""
    if earlier is not None:
        kept = {
            "judge": spec_of(earlier.judges[0]),
            **earlier.model_dump(include={"baseline", "repeats", "seed"}),
        }
        unset = {name: value for name, value in kept.items() if name not in spec.model_fields_set}
        spec = spec.model_copy(update={**unset, "models": earlier.models | spec.models})
    plan = planner(experiment_spec(spec))
    if earlier is not None and plan.judge.fingerprint != earlier.judges[0].fingerprint:
        raise Invalid(
            f'"judge": it is not the judge of {spec.extends}, and one scale needs one judge. Leave '
            '"judge" out to keep the earlier one.'
        )
    layout = Layout(
        judges=[plan.judge],
        baseline=spec.baseline,
        models=spec.models,
        repeats=spec.repeats,
        seed=spec.seed,
        couples=earlier.couples if earlier else [],
    )
    return layout, plan


def _take_over(backend: Backend, team_id: str, layout: Layout, sheet: AnswerSheet) -> _Judged:
    """Keep the earlier experiments that still exist, and learn their answers."""
    judged: _Judged = defaultdict(set)
    with backend.db.read() as connection:
        ids = [couple.experiment for couple in layout.couples]
        rows = suite_store.experiments_by_id(connection, team_id, ids)
    layout.couples = [couple for couple in layout.couples if couple.experiment in rows]
    for couple in layout.couples:
        with backend.db.read() as connection:
            pairs = suite_store.identified_pairs(connection, rows[couple.experiment])
        judged[frozenset((couple.baseline, couple.candidate))].update(pair.id for pair in pairs)
    for couple in layout.couples:
        names = (couple.baseline, couple.candidate)
        earlier = results.frozen_cases(
            backend=backend, team_id=team_id, experiment_id=couple.experiment
        )
        # Once texts are erased, the file has to bring the earlier answers, and is believed.
        with suppress(Erased):
            sheet.take_over((case for _, case in earlier), *names, ids=judged[frozenset(names)])
    return judged


def _new_members(
    backend: Backend, layout: Layout, plan: Plan, sheet: AnswerSheet, judged: _Judged
) -> list[Member]:
    """Also adds them to the layout."""
    known = {*sheet.systems, *(name for couple in judged for name in couple)}
    _check_names(layout, known)
    members, pairs = [], 0
    for baseline, candidate in _couples(layout, sheet.systems):
        ids = sheet.shared(baseline, candidate, without=judged[frozenset((baseline, candidate))])
        if not ids:
            continue
        member = Member(
            name=f"{baseline} vs {candidate}",
            plan=_seated(plan, layout, baseline, candidate),
            cases=sheet.cases(baseline, candidate, ids),
        )
        members.append(member)
        layout.couples.append(Couple(experiment=member.id, baseline=baseline, candidate=candidate))
        pairs += len(ids)
        _check_size(backend, experiments=len(layout.couples), pairs=pairs)
    require_connected(((couple.baseline, couple.candidate) for couple in layout.couples), known)
    return members


def _check_names(layout: Layout, known: set[str]) -> None:
    if len(known) < 2:
        raise Invalid(f'"answers": a ranking needs two systems or more, and has {listed(known)}.')
    for field, names in (("baseline", [layout.baseline]), ("models", layout.models)):
        for name in names:
            if name is not None and name not in known:
                raise Invalid(
                    f'"{field}": no case has an answer of {quoted(name)}. The systems: '
                    f"{listed(sorted(known))}."
                )


def _couples(layout: Layout, systems: list[str]) -> Iterable[tuple[str, str]]:
    if (baseline := layout.baseline) is None:
        return combinations(systems, 2)
    return [(baseline, name) for name in systems if name != baseline and baseline in systems]


def _seated(plan: Plan, layout: Layout, *names: str) -> Plan:
    baseline, candidate = (System(name=name, model=layout.models.get(name)) for name in names)
    side = self_judged_side(plan.judge.model, baseline.model, candidate.model)
    if side is not None and not plan.allow_self_judging:
        raise Invalid(
            f'"judge.model": {plan.judge.model} is the own model of '
            f"{quoted(names[side == 'candidate'])}, and models favour their own answers. Pick "
            'another judge, or set "allow_self_judging".'
        )
    return plan.model_copy(update={"baseline": baseline, "candidate": candidate})


def _check_size(backend: Backend, *, experiments: int, pairs: int) -> None:
    advice = 'Name a "baseline", which each of the others then meets alone.'
    if experiments > MAX_EXPERIMENTS:
        raise TooLarge(f"It is past the limit of {MAX_EXPERIMENTS:,} pairs of systems. {advice}")
    if pairs > backend.settings.max_cases:
        raise TooLarge(
            f"It is past the limit of {backend.settings.max_cases:,} pairs of answers "
            f"(BOTHWAYS_MAX_CASES). {advice}"
        )
