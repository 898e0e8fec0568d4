"""What a run would take, for the same body that would start it."""

from fastapi.concurrency import run_in_threadpool

from bothways.api.bodies import documented, submitted
from bothways.api.routing import Submits, keyed_router
from bothways.formats.cases import read_cases, read_ranking_cases
from bothways.schemas.cases import Case, RankingCase
from bothways.schemas.estimates import Estimate
from bothways.schemas.experiments import ExperimentSpec, NewExperiment
from bothways.schemas.probes import NewProbe, ProbeSpec
from bothways.schemas.rankings import NewRanking, RankingSpec
from bothways.services import estimates

router = keyed_router("estimates")


@router.post("/estimates", openapi_extra=documented(NewExperiment))
async def estimate_experiment(call: Submits) -> Estimate:
    """An experiment's calls, tokens and cost, and the smallest difference that it can detect."""
    async with submitted(call.request) as body:
        return await run_in_threadpool(
            estimates.estimate_experiment,
            backend=call.backend,
            caller=call.caller,
            spec=body.spec(ExperimentSpec),
            new_cases=body.cases(Case, read_cases, call.backend.settings),
        )


@router.post("/estimates/rankings", openapi_extra=documented(NewRanking))
async def estimate_ranking(call: Submits) -> Estimate:
    """The same for a ranking."""
    async with submitted(call.request) as body:
        return await run_in_threadpool(
            estimates.estimate_ranking,
            backend=call.backend,
            caller=call.caller,
            spec=body.spec(RankingSpec),
            new_cases=body.cases(RankingCase, read_ranking_cases, call.backend.settings),
        )


@router.post("/estimates/probes", openapi_extra=documented(NewProbe))
async def estimate_probe(call: Submits) -> Estimate:
    """The same for a judge's check-up."""
    async with submitted(call.request) as body:
        return await run_in_threadpool(
            estimates.estimate_probe,
            backend=call.backend,
            caller=call.caller,
            spec=body.spec(ProbeSpec),
            new_cases=body.cases(Case, read_cases, call.backend.settings),
        )
