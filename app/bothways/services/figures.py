"""What the figures of a stored experiment are computed from."""

from typing import Any, NamedTuple

import orjson
from sqlalchemy import Connection

from bothways.core.history import COLUMNS, RunMoments
from bothways.core.inputs import Review, Setting
from bothways.core.pairs import Pairs
from bothways.services import pair_cache
from bothways.services.plans import stored_plan
from bothways.store import summaries
from bothways.store.scope import AnyRow


class Inputs(NamedTuple):
    experiment: AnyRow
    pairs: Pairs
    setting: Setting
    reviews: list[Review]


def inputs_of(connection: Connection, experiment: AnyRow) -> Inputs:
    """Give it a snapshot, so that all is from one moment however fast verdicts come in."""
    pairs = pair_cache.pairs_in(connection, experiment)
    reviews = summaries.review_rows(connection, experiment.number)
    return Inputs(experiment, pairs, setting_of(experiment), reviews)


def setting_of(experiment: AnyRow) -> Setting:
    plan, names = stored_plan(experiment.plan), orjson.loads(experiment.names)
    return Setting(
        status=experiment.status,
        repeats=plan.repeats,
        seed=plan.seed,
        gate=plan.gate,
        stop_early=plan.stop_early,
        slice_names=names["slices"],
        check_names=names["checks"],
        experiment=experiment.id,
        name=experiment.name,
        baseline_name=plan.baseline.name,
        baseline_model=plan.baseline.model,
        candidate_name=plan.candidate.name,
        candidate_model=plan.candidate.model,
        judge_model=plan.judge.model,
        judge_fingerprint=plan.judge.fingerprint,
        criterion=plan.judge.criterion.name,
        equalize_length=plan.judge.equalize_length,
        imported=plan.api == "imported",
        served_models=orjson.loads(experiment.served_models),
        earlier_runs=experiment.earlier_runs,
        reused_judgements=experiment.calls_reused,
    )


def history_row(
    experiment: AnyRow, moments: RunMoments, *, served_models: dict[str, int], finished_at: float
) -> dict[str, Any]:
    judge = stored_plan(experiment.plan).judge
    return {
        "experiment": experiment.number,
        "id": experiment.id,
        "team_id": experiment.team_id,
        "kind": experiment.kind,
        "series": experiment.series,
        "judge_model": judge.model,
        "judge_name": judge.name,
        "fingerprint": experiment.fingerprint,
        "served_model": ", ".join(sorted(served_models)) or None,
        "texts_hash": experiment.texts_hash if experiment.kind == "experiment" else None,
        "cases": experiment.cases,
        "finished_at": finished_at,
        **dict(zip(COLUMNS, moments.values(), strict=True)),
    }
