"""A ranking of experiments that have been judged already, here or elsewhere."""

from bothways.core.ranking import require_connected
from bothways.core.wording import quoted
from bothways.errors import Conflict, Invalid, NotFound, TooLarge
from bothways.schemas.experiments import Plan
from bothways.schemas.rankings import RankingSpec
from bothways.services import plans
from bothways.services.backend import Backend
from bothways.services.staging import MAX_EXPERIMENTS
from bothways.services.suite_layouts import Couple, Layout
from bothways.store import suites
from bothways.store.scope import AnyRow

_APPLICABLE = ("experiments", "name", "seed", "models")


def layout_from_finished(backend: Backend, team_id: str, spec: RankingSpec) -> Layout:
    for name, value in spec.model_dump(exclude_defaults=True).items():
        if name not in _APPLICABLE and value is not None:
            raise Invalid(f'"{name}" is for new calls, and "experiments" makes none. Remove it.')
    rows = _completed(backend, team_id, spec.experiments or [])
    first = plans.stored_plan(rows[0].plan)
    layout = Layout(
        judges=[first.judge],
        imported=first.api == "imported",
        repeats=first.repeats,
        seed=spec.seed,
    )
    seen: dict[tuple[frozenset[str], str], str] = {}
    for row in rows:
        plan = plans.stored_plan(row.plan)
        if row.fingerprint != rows[0].fingerprint:
            raise Invalid(
                f'"experiments": {rows[0].id} was judged by {_judge(first)} and {row.id} by '
                f'{_judge(plan)}. One scale needs one judge; an import can name its "judge".'
            )
        couple = _couple(row, plan)
        key = (frozenset((couple.baseline, couple.candidate)), row.texts_hash)
        if key in seen:
            raise Invalid(
                f'"experiments": {seen[key]} and {row.id} judge the same answers, which would '
                "count twice. Keep one."
            )
        seen[key] = row.id
        layout.couples.append(couple)
        for system in (plan.baseline, plan.candidate):
            if system.name and system.model:
                layout.models[system.name] = system.model
    layout.models.update(spec.models)
    require_connected((couple.baseline, couple.candidate) for couple in layout.couples)
    return layout


def _completed(backend: Backend, team_id: str, ids: list[str]) -> list[AnyRow]:
    if not ids:
        raise Invalid('"experiments" is empty. Give the ids of completed experiments.')
    if len(ids) > MAX_EXPERIMENTS:
        raise TooLarge(f'"experiments" is past the limit of {MAX_EXPERIMENTS:,}.')
    with backend.db.read() as connection:
        rows = suites.experiments_by_id(connection, team_id, ids)
    for id_ in ids:
        if id_ not in rows:
            raise NotFound(f'"experiments": this team has no experiment {quoted(id_)}.')
        if rows[id_].status != "completed":
            raise Conflict(f'"experiments": {id_} is {rows[id_].status}, and should be completed.')
    if sum(row.cases for row in rows.values()) > backend.settings.max_cases:
        raise TooLarge(
            f'"experiments": together they are past the limit of {backend.settings.max_cases:,} '
            "cases (BOTHWAYS_MAX_CASES)."
        )
    return [rows[id_] for id_ in ids]


def _couple(row: AnyRow, plan: Plan) -> Couple:
    baseline, candidate = (side.name or side.model for side in (plan.baseline, plan.candidate))
    if not baseline or not candidate or baseline == candidate:
        raise Invalid(
            f'"experiments": {row.id} does not name two different systems. Submit or import it '
            'with "baseline": {"name": …} and "candidate": {"name": …}.'
        )
    return Couple(experiment=row.id, baseline=baseline, candidate=candidate)


def _judge(plan: Plan) -> str:
    return f"{plan.judge.model} ({plan.judge.fingerprint})"
