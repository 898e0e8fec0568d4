"""Stopping early: judging runs only a little ahead of what the stop rule has read."""

from sqlalchemy import Connection

from bothways.core.stopping import is_decided
from bothways.core.vocabulary import FINISHED
from bothways.schemas.experiments import Plan
from bothways.services import figures
from bothways.services.backend import Backend
from bothways.services.plans import stored_plan
from bothways.store import batches, cases, experiments
from bothways.store.experiments import DECIDED
from bothways.store.scope import AnyRow

# Enough to keep the default 64 slots busy; later a share of what is read, so waste stays small.
_REALTIME_LEAD = (64, 0.25)
# A provider's batch can take hours, so each round doubles what was read.
_ROUND_LEAD = (128, 1.0)


def first_horizon(plan: Plan, *, cases: int) -> int:
    return _horizon(plan, 0, cases) if plan.stop_early else cases


def _horizon(plan: Plan, judged: int, total: int) -> int:
    least, share = _ROUND_LEAD if plan.delivery == "batch" else _REALTIME_LEAD
    return min(total, judged + max(least, int(share * judged)))


def look(*, backend: Backend, number: int) -> None:
    """Let the experiment judge further, or end it if its question is decided.

    It completes only once its calls in flight are stored, so that its audit and cost are final.
    """
    with backend.db.snapshot() as connection:
        row = experiments.by_number(connection, [number]).get(number)
        if row is None or row.status in FINISHED:
            return
        horizon = DECIDED if row.horizon == DECIDED else _next_horizon(connection, row)
    if horizon != DECIDED and horizon <= row.horizon:
        return
    with backend.db.write(row.team_id) as connection:
        row = experiments.by_number(connection, [number]).get(number)
        if row is None or row.status in FINISHED:
            return
        horizon = DECIDED if DECIDED in (horizon, row.horizon) else max(horizon, row.horizon)
        experiments.note(connection, number, horizon=horizon)
        if horizon == DECIDED:
            experiments.shelve_batches(connection, number, for_good=True)
            if not batches.any_left(connection, number):
                reason = f"Stopped early, with {row.cases_done:,} of {row.cases:,} cases judged."
                experiments.set_status(connection, row, "completed", reason=reason)
        jobs = batches.fill_window(connection, row.team_id, row.provider)
    backend.dispatcher.enqueue(jobs)
    if horizon == DECIDED:
        backend.dispatcher.announce([row.id], halted=True)


def _next_horizon(connection: Connection, row: AnyRow) -> int:
    inputs = figures.inputs_of(connection, row)
    if is_decided(inputs.pairs, inputs.setting):
        return DECIDED
    # Not the judged prefix, which ends at a whole group: a large one would never be finished.
    reached = cases.first_pending_turn(connection, row.number)
    return _horizon(stored_plan(row.plan), row.cases if reached is None else reached, row.cases)
