"""The list of experiments, and one experiment's figures."""

import asyncio
from typing import Literal

from fastapi import BackgroundTasks, Response
from fastapi.concurrency import run_in_threadpool

from bothways.api.routing import Cursor
from bothways.core.figures import Audit, FlipRateReport
from bothways.core.vocabulary import ACTIVE
from bothways.formats.reports.html import experiment_page
from bothways.services import browsing, erasure, experiments, pair_cache
from bothways.web import reports
from bothways.web.cases import links_to_cases
from bothways.web.forms import budget_in
from bothways.web.rendering import HEADERS
from bothways.web.visits import ReadsFigures, SignedIn, Submits, page_router

PAGE = 25
MOST_ROWS = 40

router = page_router()

_STEERING = {"pause": experiments.pause, "resume": experiments.resume, "cancel": experiments.cancel}


@router.get("/")
async def experiments_page(
    visit: SignedIn, series: str | None = None, cursor: Cursor = None
) -> Response:
    if not visit.caller.may("figures"):
        return visit.redirect("/review")
    found = await run_in_threadpool(
        browsing.standalone_experiments,
        backend=visit.backend,
        team_id=visit.team_id,
        series=series,
        limit=PAGE,
        cursor=cursor,
    )
    glances = await asyncio.gather(*(reports.glance(visit, each) for each in found.data))
    return visit.page(
        "experiments.html",
        rows=list(zip(found.data, glances, strict=True)),
        live=None in glances or any(each.status in ACTIVE for each in found.data),
        series=series,
        cursor=cursor,
        next_cursor=found.next_cursor,
        address=str(visit.request.base_url).rstrip("/"),
    )


@router.get("/experiments/{experiment_id}")
async def overview(
    visit: ReadsFigures, afterwards: BackgroundTasks, experiment_id: str, whole: bool = False
) -> Response:
    experiment = await experiments.get_experiment(
        backend=visit.backend, team_id=visit.team_id, experiment_id=experiment_id
    )
    served = await reports.latest(visit, experiment)
    if experiment.status not in ACTIVE:
        # Nearly every link on this page needs the pairs.
        afterwards.add_task(
            pair_cache.read_ahead,
            backend=visit.backend,
            team_id=visit.team_id,
            experiment_id=experiment_id,
        )
    return await run_in_threadpool(
        lambda: visit.page(
            "experiment.html",
            experiment=experiment,
            audit=reports.parsed(Audit, served.audit),
            flips=reports.parsed(FlipRateReport, served.flips),
            cases_url=links_to_cases(visit, experiment_id),
            most_rows=None if whole else MOST_ROWS,
            live=experiment.status in ACTIVE,
        )
    )


@router.get("/experiments/{experiment_id}/report.html")
async def download_report(visit: ReadsFigures, experiment_id: str) -> Response:
    """Figures alone, so that it is safe to pass on."""
    served = await visit.reports.get(team_id=visit.team_id, experiment_id=experiment_id)
    experiment = await experiments.get_experiment(
        backend=visit.backend, team_id=visit.team_id, experiment_id=experiment_id
    )
    html = await run_in_threadpool(
        lambda: experiment_page(
            reports.parsed(Audit, served.audit),
            reports.parsed(FlipRateReport, served.flips),
            experiment=experiment,
        )
    )
    headers = HEADERS | {"content-disposition": f'attachment; filename="{experiment_id}.html"'}
    return Response(html, headers=headers, media_type="text/html")


@router.post("/experiments/{experiment_id}/steer/{action}")
def steer(
    visit: Submits,
    experiment_id: str,
    action: Literal["pause", "resume", "cancel", "budget", "delete"],
) -> Response:
    backend, team_id = visit.backend, visit.team_id
    if action == "delete":
        erasure.delete_experiment(backend=backend, team_id=team_id, experiment_id=experiment_id)
        return visit.redirect("/")
    if action == "budget":
        experiments.set_budget(
            backend=backend,
            team_id=team_id,
            experiment_id=experiment_id,
            budget_usd=budget_in(visit),
        )
    else:
        _STEERING[action](backend=backend, team_id=team_id, experiment_id=experiment_id)
    return visit.redirect(f"/experiments/{experiment_id}")
