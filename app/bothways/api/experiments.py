"""Submitting, reading and steering experiments."""

from fastapi import Response
from fastapi.concurrency import run_in_threadpool

from bothways.api.bodies import documented, submitted
from bothways.api.routing import (
    Cursor,
    IdempotencyKey,
    Limit,
    ReadsFigures,
    Submits,
    Wait,
    keyed_router,
)
from bothways.core.vocabulary import Status
from bothways.formats.cases import read_cases
from bothways.schemas.cases import Case
from bothways.schemas.common import Page
from bothways.schemas.experiments import (
    Experiment,
    ExperimentChange,
    ExperimentSpec,
    NewExperiment,
)
from bothways.services import erasure, experiments, submission

router = keyed_router("experiments")


@router.post("/experiments", status_code=202, openapi_extra=documented(NewExperiment))
async def submit_experiment(
    call: Submits, response: Response, idempotency_key: IdempotencyKey = None
) -> Experiment:
    """Freeze the cases, the judge and the gate, and start judging."""
    async with submitted(call.request) as body:
        experiment = await run_in_threadpool(
            submission.submit_experiment,
            backend=call.backend,
            caller=call.caller,
            spec=body.spec(ExperimentSpec),
            new_cases=body.cases(Case, read_cases, call.backend.settings),
            idempotency_key=idempotency_key,
        )
    response.headers["location"] = f"/v1/experiments/{experiment.id}"
    return experiment


@router.get("/experiments")
def list_experiments(
    call: ReadsFigures,
    series: str | None = None,
    status: Status | None = None,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Page[Experiment]:
    """The team's experiments, newest first."""
    page = experiments.list_experiments(
        backend=call.backend,
        team_id=call.team_id,
        series=series,
        status=status,
        limit=limit,
        cursor=cursor,
    )
    page.data = list(map(call.caller.screened, page.data))
    return page


@router.get("/experiments/{experiment_id}")
async def get_experiment(call: ReadsFigures, experiment_id: str, wait: Wait = 0) -> Experiment:
    """An experiment's status, progress, tokens and cost."""
    await call.waiters.until_settled(
        team_id=call.team_id, experiment_id=experiment_id, seconds=wait
    )
    experiment = await experiments.get_experiment(
        backend=call.backend, team_id=call.team_id, experiment_id=experiment_id
    )
    return call.caller.screened(experiment)


@router.patch("/experiments/{experiment_id}")
def change_budget(call: Submits, experiment_id: str, change: ExperimentChange) -> Experiment:
    """Change the budget, which is all that can change. Raising it resumes what it paused."""
    return experiments.set_budget(
        backend=call.backend,
        team_id=call.team_id,
        experiment_id=experiment_id,
        budget_usd=change.budget_usd,
    )


@router.post("/experiments/{experiment_id}/pause")
def pause_experiment(call: Submits, experiment_id: str) -> Experiment:
    """Start no more calls. Those in flight are still stored."""
    return experiments.pause(
        backend=call.backend, team_id=call.team_id, experiment_id=experiment_id
    )


@router.post("/experiments/{experiment_id}/resume")
def resume_experiment(call: Submits, experiment_id: str) -> Experiment:
    """Go on with a paused experiment."""
    return experiments.resume(
        backend=call.backend, team_id=call.team_id, experiment_id=experiment_id
    )


@router.post("/experiments/{experiment_id}/cancel")
def cancel_experiment(call: Submits, experiment_id: str) -> Experiment:
    """End it for good, keeping what was judged."""
    return experiments.cancel(
        backend=call.backend, team_id=call.team_id, experiment_id=experiment_id
    )


@router.delete("/experiments/{experiment_id}", status_code=204)
def delete_experiment(call: Submits, experiment_id: str) -> None:
    """Erase it with all its texts and verdicts. Its cost stays in the team's usage."""
    erasure.delete_experiment(
        backend=call.backend, team_id=call.team_id, experiment_id=experiment_id
    )
