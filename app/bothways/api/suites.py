"""Rankings and probes. Once submitted, the two are read and steered alike."""

from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool

from bothways.api.bodies import documented, submitted
from bothways.api.routing import (
    Call,
    Cursor,
    IdempotencyKey,
    Limit,
    ReadsFigures,
    Submits,
    Wait,
    keyed_router,
)
from bothways.formats.cases import read_cases, read_ranking_cases
from bothways.schemas.cases import Case, RankingCase
from bothways.schemas.common import Page
from bothways.schemas.experiments import ExperimentChange
from bothways.schemas.probes import NewProbe, ProbeReport, ProbeSpec
from bothways.schemas.rankings import NewRanking, Ranking, RankingSpec
from bothways.schemas.suites import Suite
from bothways.services import probes, rankings, ratings, suites

rankings_router = keyed_router("rankings", "/v1/rankings")
probes_router = keyed_router("probes", "/v1/probes")


@rankings_router.post("", status_code=202, openapi_extra=documented(NewRanking))
async def submit_ranking(
    call: Submits, response: Response, idempotency_key: IdempotencyKey = None
) -> Ranking:
    """Let several systems meet under one budget, or rank experiments that have finished."""
    async with submitted(call.request) as body:
        ranking_id = await run_in_threadpool(
            rankings.submit_ranking,
            backend=call.backend,
            caller=call.caller,
            spec=body.spec(RankingSpec),
            new_cases=body.cases(RankingCase, read_ranking_cases, call.backend.settings),
            idempotency_key=idempotency_key,
        )
    response.headers["location"] = f"/v1/rankings/{ranking_id}"
    return await run_in_threadpool(_ranking, call, ranking_id)


@probes_router.post("", status_code=202, openapi_extra=documented(NewProbe))
async def submit_probe(
    call: Submits, response: Response, idempotency_key: IdempotencyKey = None
) -> ProbeReport:
    """Check one judge, or several, on pairs made from your cases whose right result is known."""
    async with submitted(call.request) as body:
        probe_id = await run_in_threadpool(
            probes.submit_probe,
            backend=call.backend,
            caller=call.caller,
            spec=body.spec(ProbeSpec),
            new_cases=body.cases(Case, read_cases, call.backend.settings),
            idempotency_key=idempotency_key,
        )
    response.headers["location"] = f"/v1/probes/{probe_id}"
    return await run_in_threadpool(_probe, call, probe_id)


def _ranking(call: Call, suite_id: str) -> Ranking:
    return ratings.get_ranking(backend=call.backend, team_id=call.team_id, ranking_id=suite_id)


def _probe(call: Call, suite_id: str) -> ProbeReport:
    return probes.get_probe(backend=call.backend, team_id=call.team_id, probe_id=suite_id)


def _add_routes(
    router: APIRouter, kind: suites.Kind, model: type[Suite], read: Callable[[Call, str], Suite]
) -> None:
    def of(call: Call) -> dict[str, Any]:
        return {"backend": call.backend, "team_id": call.team_id, "kind": kind}

    @router.get("", name=f"list_{kind}s")
    def list_all(call: ReadsFigures, limit: Limit = 100, cursor: Cursor = None) -> Page[Suite]:
        """Newest first, without their figures."""
        page = suites.list_suites(**of(call), limit=limit, cursor=cursor)
        page.data = list(map(call.caller.screened, page.data))
        return page

    @router.get("/{suite_id}", name=f"get_{kind}", response_model=model)
    async def get(call: ReadsFigures, suite_id: str, wait: Wait = 0) -> Suite:
        """Its status, progress and cost, and its figures so far."""
        await suites.until_settled(
            backend=call.backend,
            waiters=call.waiters,
            team_id=call.team_id,
            suite_id=suite_id,
            seconds=wait,
        )
        return call.caller.screened(await run_in_threadpool(read, call, suite_id))

    @router.patch("/{suite_id}", name=f"change_{kind}_budget", response_model=model)
    def change_budget(call: Submits, suite_id: str, change: ExperimentChange) -> Suite:
        """Change the budget over all its experiments. Raising it resumes what it paused."""
        suites.set_budget(**of(call), suite_id=suite_id, budget_usd=change.budget_usd)
        return read(call, suite_id)

    @router.post("/{suite_id}/pause", name=f"pause_{kind}", response_model=model)
    def pause(call: Submits, suite_id: str) -> Suite:
        """Start no more calls. Those in flight are still stored."""
        suites.pause(**of(call), suite_id=suite_id)
        return read(call, suite_id)

    @router.post("/{suite_id}/resume", name=f"resume_{kind}", response_model=model)
    def resume(call: Submits, suite_id: str) -> Suite:
        """Go on with its paused experiments."""
        suites.resume(**of(call), suite_id=suite_id)
        return read(call, suite_id)

    @router.post("/{suite_id}/cancel", name=f"cancel_{kind}", response_model=model)
    def cancel(call: Submits, suite_id: str) -> Suite:
        """End it for good, keeping what was judged."""
        suites.cancel(**of(call), suite_id=suite_id)
        return read(call, suite_id)

    @router.delete("/{suite_id}", name=f"delete_{kind}", status_code=204)
    def delete(call: Submits, suite_id: str) -> None:
        """Erase it with the experiments that it started. Its cost stays in the team's usage."""
        suites.delete(**of(call), suite_id=suite_id)


_add_routes(rankings_router, "ranking", Ranking, _ranking)
_add_routes(probes_router, "probe", ProbeReport, _probe)
