"""Single comparisons."""

from typing import Any

from fastapi import Response

from bothways.api.routing import Call, IdempotencyKey, ReadsTexts, Submits, Wait, keyed_router
from bothways.schemas.experiments import CaseEvidence, Comparison, NewComparison
from bothways.services import comparisons, erasure

router = keyed_router("comparisons")

_UNFINISHED: dict[int | str, dict[str, Any]] = {
    202: {"model": Comparison, "description": "The wait ran out"}
}


@router.post("/comparisons", responses=_UNFINISHED)
async def compare(
    call: Submits,
    new: NewComparison,
    response: Response,
    wait: Wait = 30,
    idempotency_key: IdempotencyKey = None,
) -> Comparison:
    """Judge one pair in both orders, ahead of bulk work."""
    comparison_id = await call.comparisons.do(comparisons.Asked(call.caller, new, idempotency_key))
    comparison = await _awaited(call, comparison_id, wait)
    if comparison.status != "completed":
        response.status_code = 202
        response.headers["location"] = f"/v1/comparisons/{comparison_id}"
    return comparison


@router.get("/comparisons/{comparison_id}")
async def get_comparison(call: ReadsTexts, comparison_id: str, wait: Wait = 0) -> Comparison:
    """A comparison's outcome and judgements."""
    return await _awaited(call, comparison_id, wait)


@router.get("/comparisons/{comparison_id}/evidence")
def get_comparison_evidence(call: ReadsTexts, comparison_id: str) -> CaseEvidence:
    """Its texts, with each call's exact request, raw reply and attempts."""
    return comparisons.get_evidence(
        backend=call.backend, team_id=call.team_id, comparison_id=comparison_id
    )


@router.delete("/comparisons/{comparison_id}", status_code=204)
def delete_comparison(call: Submits, comparison_id: str) -> None:
    """Erase it. Its cost stays in the team's usage."""
    erasure.delete_experiment(
        backend=call.backend, team_id=call.team_id, experiment_id=comparison_id, kind="comparison"
    )


async def _awaited(call: Call, comparison_id: str, seconds: float) -> Comparison:
    await call.waiters.until_settled(
        team_id=call.team_id, experiment_id=comparison_id, seconds=seconds, kind="comparison"
    )
    return await comparisons.get_comparison(
        backend=call.backend, team_id=call.team_id, comparison_id=comparison_id
    )
