"""Reading experiments, and pausing, resuming and cancelling them."""

import time
from collections.abc import Callable, Iterable

from sqlalchemy import Connection

from bothways.core.vocabulary import ACTIVE, FINISHED, Status
from bothways.errors import Conflict
from bothways.schemas.common import Page
from bothways.schemas.experiments import Experiment, Progress, Tokens
from bothways.services import plans, pricing
from bothways.services.backend import Backend
from bothways.store import batches, experiments, workers
from bothways.store.batches import Job
from bothways.store.experiments import PauseCause
from bothways.store.scope import AnyRow

WORKER_START_SECONDS = 5


def tokens_of(row: AnyRow) -> Tokens:
    return Tokens(
        input=row.input_tokens,
        output=row.output_tokens,
        cache_read=row.cache_read_tokens,
        cache_write=row.cache_write_tokens,
    )


def cost_usd(experiment: AnyRow) -> float | None:
    return None if experiment.unpriced_calls else pricing.dollars(experiment.cost)


def experiment_view(row: AnyRow) -> Experiment:
    plan = plans.stored_plan(row.plan)
    return Experiment(
        **dict(plan),
        id=row.id,
        name=row.name,
        series=row.series,
        status=row.status,
        reason=row.reason,
        imported=plan.api == "imported",
        parent=row.parent,
        progress=Progress(
            cases=row.cases,
            cases_done=row.cases_done,
            calls=row.calls,
            calls_done=row.calls_done,
            calls_reused=row.calls_reused,
        ),
        tokens=tokens_of(row),
        cost_usd=cost_usd(row),
        budget_usd=pricing.dollars(row.budget),
        content_hash=row.content_hash,
        cases_hash=row.cases_hash,
        texts_erased=row.texts_erased,
        revision=row.revision,
        created_at=row.created_at,
        finished_at=row.finished_at,
    )


def find(*, backend: Backend, team_id: str, experiment_id: str) -> AnyRow:
    with backend.db.read() as connection:
        return experiments.require(connection, team_id, experiment_id)


async def get_experiment(*, backend: Backend, team_id: str, experiment_id: str) -> Experiment:
    return await backend.db.glance(_explained, team_id, experiment_id)


def _explained(connection: Connection, team_id: str, experiment_id: str) -> Experiment:
    """No worker is there to say that none is there, so the reader has to notice."""
    row = experiments.require(connection, team_id, experiment_id)
    view = experiment_view(row)
    if row.status in ACTIVE and time.time() - row.created_at > WORKER_START_SECONDS:
        alive = workers.alive(connection)
        if not alive:
            view.reason = "No worker is running. Start one with `bothways worker`."
        elif view.api != "rule" and not any(row.provider in providers for providers in alive):
            view.reason = f"No running worker has the key for {row.provider}. Restart one with it."
    return view


def list_experiments(
    *,
    backend: Backend,
    team_id: str,
    limit: int,
    cursor: str | None,
    series: str | None = None,
    status: Status | None = None,
) -> Page[Experiment]:
    with backend.db.read() as connection:
        rows, next_cursor = experiments.page(
            connection,
            team_id,
            kind="experiment",
            limit=limit,
            cursor=cursor,
            series=series,
            status=status,
        )
    return Page(data=[experiment_view(row) for row in rows], next_cursor=next_cursor)


def pause(*, backend: Backend, team_id: str, experiment_id: str) -> Experiment:
    """Calls in flight still end and are stored."""

    def act(connection: Connection, row: AnyRow) -> None:
        _refuse_finished(row, "paused")
        if row.status in ACTIVE:
            experiments.set_status(
                connection, row, "paused", cause="user", reason="Paused on request."
            )

    return _steer(backend, team_id, experiment_id, act)


def resume(*, backend: Backend, team_id: str, experiment_id: str) -> Experiment:
    def act(connection: Connection, row: AnyRow) -> None:
        _refuse_finished(row, "resumed")
        if row.status == "paused":
            experiments.set_status(connection, row, "queued")

    return _steer(backend, team_id, experiment_id, act)


def cancel(*, backend: Backend, team_id: str, experiment_id: str) -> Experiment:
    def act(connection: Connection, row: AnyRow) -> None:
        if row.status != "cancelled":
            _refuse_finished(row, "cancelled")
            experiments.set_status(connection, row, "cancelled", reason="Cancelled on request.")

    return _steer(backend, team_id, experiment_id, act)


def set_budget(
    *, backend: Backend, team_id: str, experiment_id: str, budget_usd: float | None
) -> Experiment:
    """An experiment that its budget paused goes on if the budget is raised."""
    budget = pricing.nano(budget_usd)

    def act(connection: Connection, row: AnyRow) -> None:
        _refuse_finished(row, "given a budget")
        if budget is not None:
            plans.require_price(backend=backend, plan=plans.stored_plan(row.plan))
        experiments.change(connection, row.number, budget=budget)
        if row.pause_cause == "budget" and (budget is None or budget > (row.budget or 0)):
            experiments.set_status(connection, row, "queued")

    experiment = _steer(backend, team_id, experiment_id, act)
    # Workers hand back what they claimed under the old budget, and claim it again under this one.
    backend.dispatcher.announce([experiment.id], halted=True)
    return experiment


def resume_paused(
    connection: Connection, paused: Iterable[AnyRow], *, cause: PauseCause
) -> list[Job]:
    """Go on with those that `cause` paused. Enqueue the jobs after the commit."""
    windows = set()
    for row in paused:
        if row.pause_cause == cause:
            experiments.set_status(connection, row, "queued")
            windows.add((row.team_id, row.provider))
    return [job for window in windows for job in batches.fill_window(connection, *window)]


def _refuse_finished(row: AnyRow, verb: str) -> None:
    if row.status in FINISHED:
        raise Conflict(f"{row.id} is {row.status}, so it can't be {verb}.")


def _steer(
    backend: Backend, team_id: str, experiment_id: str, act: Callable[[Connection, AnyRow], None]
) -> Experiment:
    with backend.db.write(team_id) as connection:
        act(connection, experiments.require(connection, team_id, experiment_id))
        row = experiments.require(connection, team_id, experiment_id)
        jobs = batches.fill_window(connection, team_id, row.provider)
    backend.dispatcher.enqueue(jobs)
    if row.status not in ACTIVE:
        backend.dispatcher.announce([row.id], halted=True)
    return experiment_view(row)
