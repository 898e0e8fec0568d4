"""Stopping early: judging runs only a little ahead of what the stop rule has read."""

from bothways.core.stopping import is_decided, judged_prefix
from bothways.core.vocabulary import FINISHED
from bothways.schemas.experiments import Plan
from bothways.services import figures
from bothways.services.backend import Backend
from bothways.services.plans import stored_plan
from bothways.store import batches, cases, experiments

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
    """Finish the experiment if its question is decided, else let it judge further."""
    with backend.db.snapshot() as connection:
        row = experiments.by_number(connection, [number]).get(number)
        if row is None or row.status in FINISHED:
            return
        inputs = figures.inputs_of(connection, row)
        # Not `judged_prefix`, which ends at a whole group: a large one would never be finished.
        reached = cases.first_pending_turn(connection, number)
    decided = is_decided(inputs.pairs, inputs.setting)
    horizon = _horizon(stored_plan(row.plan), row.cases if reached is None else reached, row.cases)
    if not decided and horizon <= row.horizon:
        return
    with backend.db.write(row.team_id) as connection:
        row = experiments.by_number(connection, [number]).get(number)
        if row is None or row.status in FINISHED:
            return
        if decided:
            read = judged_prefix(inputs.pairs)
            reason = f"Stopped early: decided within {read:,} of {row.cases:,} cases."
            experiments.set_status(connection, row, "completed", reason=reason)
        else:
            experiments.note(connection, number, horizon=max(horizon, row.horizon))
        jobs = batches.fill_window(connection, row.team_id, row.provider)
    backend.dispatcher.enqueue(jobs)
    if decided:
        backend.dispatcher.announce([row.id], halted=True)
