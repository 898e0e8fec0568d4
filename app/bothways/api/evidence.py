"""Evidence that travels: bundles out, and other tools' verdicts in."""

from collections.abc import Iterator
from typing import Any

from fastapi import Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from bothways.api.bodies import Submitted, documented, submitted
from bothways.api.routing import IdempotencyKey, ReadsFigures, ReadsTexts, Submits, keyed_router
from bothways.core.figures import Audit
from bothways.errors import Invalid
from bothways.formats.cases import read_cases
from bothways.formats.manifest import KEYS as MANIFEST_KEYS
from bothways.formats.offline import audit_file, audit_runs
from bothways.formats.recorded import manifest_run
from bothways.formats.records import Placed
from bothways.schemas.cases import Case
from bothways.schemas.common import Limits, validated
from bothways.schemas.imports import Imported, NewImport, RecordSpec
from bothways.services import bundles, imports

router = keyed_router("evidence")

_FILES = ("file", "cases")
_RECORDED = documented(NewImport, files=_FILES)
_JSON_LINES = "application/x-ndjson"


@router.get(
    "/experiments/{experiment_id}/export",
    response_class=StreamingResponse,
    responses={200: {"content": {_JSON_LINES: {}}}},
)
def export_bundle(call: ReadsTexts, experiment_id: str) -> Response:
    """The evidence bundle, which `bothways audit` checks and audits again offline."""
    chunks = bundles.export(backend=call.backend, team_id=call.team_id, experiment_id=experiment_id)
    headers = {"content-disposition": f'attachment; filename="{experiment_id}.bundle.jsonl"'}
    return StreamingResponse(chunks, media_type=_JSON_LINES, headers=headers)


@router.post("/audits", openapi_extra=_RECORDED)
async def audit_recorded(call: ReadsFigures) -> Audit:
    """Audit a manifest, or an uploaded log or bundle. Nothing is stored."""
    async with submitted(call.request, files=_FILES) as body:
        return await run_in_threadpool(_audit, body, call.backend.settings)


@router.post("/imports", status_code=201, openapi_extra=_RECORDED)
async def import_recorded(
    call: Submits, response: Response, idempotency_key: IdempotencyKey = None
) -> Imported:
    """Store recorded verdicts as completed experiments: one for each judge and pair of systems."""
    limits = call.backend.settings

    def store(body: Submitted) -> Imported:
        common: dict[str, Any] = {
            "backend": call.backend,
            "caller": call.caller,
            "spec": _spec(body),
            "cases": _cases(body, limits),
            "idempotency_key": idempotency_key,
        }
        if "file" not in body.files:
            return imports.import_runs(runs=[manifest_run(body.fields, limits=limits)], **common)
        name, stream = body.files["file"]
        return imports.import_file(stream=stream, name=name, **common)

    async with submitted(call.request, files=_FILES) as body:
        imported = await run_in_threadpool(store, body)
    response.headers["location"] = f"/v1/experiments/{imported.id}"
    return imported


def _audit(body: Submitted, limits: Limits) -> Audit:
    spec, cases = _spec(body), _cases(body, limits)
    if "file" in body.files:
        name, stream = body.files["file"]
        found = audit_file(stream, name=name, limits=limits, cases=cases, spec=spec)
    else:
        runs = [manifest_run(body.fields, limits=limits)]
        found = audit_runs(runs, limits=limits, cases=cases, spec=spec)
    if len(found) > 1:
        raise Invalid(
            f'The log holds {len(found):,} runs, which are never pooled. Name one\'s "baseline" '
            'and "candidate" in "spec", or send it to /v1/imports.'
        )
    return found[0].audit


def _spec(body: Submitted) -> RecordSpec:
    in_manifest = () if "file" in body.files else MANIFEST_KEYS
    fields = {name: value for name, value in body.fields.items() if name not in in_manifest}
    return validated(RecordSpec, fields)


def _cases(body: Submitted, limits: Limits) -> Iterator[Placed[Case]] | None:
    if "cases" not in body.files:
        return None
    name, stream = body.files["cases"]
    return read_cases(stream, name=name, limits=limits, mapping=body.mapping)
