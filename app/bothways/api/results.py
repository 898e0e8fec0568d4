"""What an experiment found: its reports, its cases and its manifest."""

from typing import Annotated, Literal

from fastapi import Query, Response
from fastapi.responses import StreamingResponse

from bothways.api.routing import Cursor, Limit, ReadsFigures, ReadsTexts, json_bytes, keyed_router
from bothways.core.figures import Audit, FlipRateReport
from bothways.core.vocabulary import Outcome
from bothways.formats.case_export import cases_as_csv, cases_as_jsonl
from bothways.schemas.common import Page
from bothways.schemas.experiments import CaseEvidence, CaseResult
from bothways.services import experiments, results

router = keyed_router("results", "/v1/experiments/{experiment_id}")

Outcomes = Annotated[list[Outcome] | None, Query(description="Repeat it for several.")]
SliceName = Annotated[str | None, Query(alias="slice")]

_EXPORTS = {"csv": (cases_as_csv, "text/csv"), "jsonl": (cases_as_jsonl, "application/x-ndjson")}


@router.get("/audit", response_model=Audit)
async def get_audit(call: ReadsFigures, experiment_id: str) -> Response:
    """The audit summary."""
    reports = await call.reports.get(team_id=call.team_id, experiment_id=experiment_id)
    return json_bytes(reports.audit, etag=str(reports.revision))


@router.get("/flip-rate", response_model=FlipRateReport)
async def get_flip_rate(call: ReadsFigures, experiment_id: str) -> Response:
    """How often, and where, the order changed the verdict."""
    reports = await call.reports.get(team_id=call.team_id, experiment_id=experiment_id)
    return json_bytes(reports.flips, etag=str(reports.revision))


@router.get("/cases")
def list_cases(
    call: ReadsTexts,
    experiment_id: str,
    outcome: Outcomes = None,
    slice_name: SliceName = None,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Page[CaseResult]:
    """The cases with their judgements, in the order of their file."""
    return results.list_cases(
        backend=call.backend,
        team_id=call.team_id,
        experiment_id=experiment_id,
        outcomes=outcome or (),
        slice_name=slice_name,
        limit=limit,
        cursor=cursor,
    )


@router.get(
    "/cases.{file_format}",
    response_class=StreamingResponse,
    responses={200: {"content": {media_type: {} for _, media_type in _EXPORTS.values()}}},
)
def export_cases(
    call: ReadsTexts,
    experiment_id: str,
    file_format: Literal["csv", "jsonl"],
    outcome: Outcomes = None,
    slice_name: SliceName = None,
) -> Response:
    """Every case's result as one file."""
    row = experiments.find(backend=call.backend, team_id=call.team_id, experiment_id=experiment_id)
    found = results.every_case(
        backend=call.backend, experiment=row, outcomes=outcome or (), slice_name=slice_name
    )
    write, media_type = _EXPORTS[file_format]
    headers = {"content-disposition": f'attachment; filename="{row.id}.{file_format}"'}
    return StreamingResponse(write(found), media_type=media_type, headers=headers)


@router.get("/cases/{case_id:path}")
def get_case(call: ReadsTexts, experiment_id: str, case_id: str) -> CaseEvidence:
    """One case with each call's exact request, raw reply and attempts."""
    return results.get_case(
        backend=call.backend, team_id=call.team_id, experiment_id=experiment_id, case_id=case_id
    )


@router.get("/manifest", response_model=dict)
def get_manifest(call: ReadsFigures, experiment_id: str) -> Response:
    """The verdicts without any text, which `bothways audit` reads."""
    chunks = results.manifest(
        backend=call.backend, team_id=call.team_id, experiment_id=experiment_id
    )
    return StreamingResponse(chunks, media_type="application/json")
