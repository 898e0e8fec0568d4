"""Keeping work alive: leases, and putting back whatever a crash or a lost Redis dropped."""

import time
from collections.abc import Collection
from datetime import UTC, datetime

from bothways.services import erasure
from bothways.services.backend import Backend
from bothways.services.experiments import resume_paused
from bothways.store import batches, experiments, workers
from bothways.store import erasure as erasure_store
from bothways.store.batches import LEASE_SECONDS, Job
from bothways.store.experiments import PauseCause


def renew(
    *, backend: Backend, worker: str, providers: dict[str, str], held: dict[str, str]
) -> set[str]:
    """`held` maps batch ids to their teams. Gives those that the worker still holds."""
    with backend.db.write(*held.values()) as connection:
        workers.announce(connection, worker, providers, seconds=LEASE_SECONDS)
        return batches.renew(connection, held, worker) if held else set()


def retire(*, backend: Backend, worker: str, providers: dict[str, str]) -> None:
    with backend.db.write() as connection:
        workers.announce(connection, worker, providers, seconds=0)


def sweep(*, backend: Backend, providers: Collection[str], take_leases: bool) -> None:
    """Queue again the batches whose lease ended or whose job is missing, and fill idle windows."""
    with backend.db.read() as connection:
        overdue = [batch for batch in batches.overdue(connection) if batch.provider in providers]
        windows = batches.windows_with_work(connection)
    teams = {row.team_id for row in (*overdue, *windows)}
    if not teams:
        return
    on_rq = backend.dispatcher.queued_ids() if overdue else set()
    suspects = {
        batch.id
        for batch in overdue
        if (batch.id not in on_rq if batch.state == "queued" else take_leases)
    }
    for team_id in teams:
        with backend.db.write(team_id) as connection:
            still = batches.overdue(connection, team_id) if suspects else ()
            jobs = [Job(batch.id, batch.lane) for batch in still if batch.id in suspects]
            if jobs:
                batches.requeue(connection, [job.batch_id for job in jobs])
            for window in windows:
                if window.team_id == team_id:
                    jobs += batches.fill_window(connection, *window)
        backend.dispatcher.enqueue(jobs)


def waiting_for_a_look(*, backend: Backend) -> list[int]:
    """Experiments that have judged up to their horizon, whose worker may have died before it."""
    with backend.db.read() as connection:
        return batches.at_horizon(connection)


def remove_abandoned(backend: Backend) -> None:
    with backend.db.read() as connection:
        rows = erasure_store.abandoned(connection)
    for row in rows:
        erasure.purge(backend=backend, experiment=row)


def resume_in_new_month(backend: Backend) -> None:
    with backend.db.read() as connection:
        teams = experiments.teams_paused_before(connection, "monthly_budget", _month_start())
    for team_id in teams:
        _resume(backend, team_id, "monthly_budget")


def pause_leftovers(*, backend: Backend, cause: PauseCause) -> None:
    """For a stack that one command starts: it must spend nothing on other work."""
    reason = "The command that was running it ended. Resume it to go on."
    with backend.db.write() as connection:
        for row in experiments.unfinished(connection):
            if row.status != "paused":
                experiments.set_status(connection, row, "paused", cause=cause, reason=reason)


def resume_unattended(*, backend: Backend) -> None:
    """Go on with a server's work that a passing command paused while no server ran."""
    with backend.db.read() as connection:
        teams = experiments.teams_paused_before(connection, "unattended", time.time())
    for team_id in teams:
        _resume(backend, team_id, "unattended")


def _resume(backend: Backend, team_id: str, cause: PauseCause) -> None:
    with backend.db.write(team_id) as connection:
        jobs = resume_paused(connection, experiments.unfinished(connection, team_id), cause=cause)
    backend.dispatcher.enqueue(jobs)


def _month_start() -> float:
    return datetime.now(UTC).replace(day=1, hour=0, minute=0, second=0, microsecond=0).timestamp()
