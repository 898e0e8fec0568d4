"""A new experiment from an uploaded file, with a look at it first."""

import secrets
import unicodedata
from collections.abc import Iterator
from itertools import chain, islice

from fastapi import Response
from starlette.datastructures import UploadFile

from bothways.core import rule_judges
from bothways.core.criteria import PRESETS
from bothways.errors import Invalid
from bothways.formats.cases import read_cases
from bothways.formats.records import Placed
from bothways.schemas.cases import Case
from bothways.schemas.common import LONGEST_NAME
from bothways.schemas.judges import DEFAULT_MODEL
from bothways.services import estimates, experiments, judges, submission
from bothways.web import forms
from bothways.web.visits import UPLOADS, Submits, Visit, page_router

PREVIEWED_CASES = 3
MOST_JUDGES = 50

router = page_router(UPLOADS)


@router.get("")
def upload_form(visit: Submits, cases_from: str | None = None) -> Response:
    saved = judges.list_judges(
        backend=visit.backend, team_id=visit.team_id, name=None, limit=MOST_JUDGES, cursor=None
    )
    names = dict.fromkeys(judge.name for judge in saved.data)
    return visit.page(
        "upload.html",
        earlier=experiments.experiment_view(visit.experiment(cases_from)) if cases_from else None,
        judges=[DEFAULT_MODEL, *names, *rule_judges.MODELS],
        presets=PRESETS,
        gates=forms.GATES,
        mapped_fields=forms.MAPPED_FIELDS,
        once=secrets.token_hex(16),
    )


@router.post("/preview")
def preview(visit: Submits) -> Response:
    """The first cases as they were read, and what judging all of them would take."""
    spec, cases = forms.spec_in(visit), _uploaded_cases(visit)
    if cases is None and spec.cases_from is None:
        return Response(status_code=204)
    first = list(islice(cases or (), PREVIEWED_CASES))
    estimate = estimates.estimate_experiment(
        backend=visit.backend,
        caller=visit.caller,
        spec=spec,
        new_cases=None if cases is None else chain(first, cases),
    )
    return visit.page("preview.html", cases=[case.value for case in first], estimate=estimate)


@router.post("")
def submit(visit: Submits) -> Response:
    spec, cases = forms.spec_in(visit), _uploaded_cases(visit)
    if cases is None and spec.cases_from is None:
        raise Invalid("Choose a file of cases first.")
    if spec.name is None and (file := _uploaded_file(visit)):
        spec = spec.model_copy(update={"name": _as_name(file.filename or "")})
    experiment = submission.submit_experiment(
        backend=visit.backend,
        caller=visit.caller,
        spec=spec,
        new_cases=cases,
        idempotency_key=visit.field("once") or None,
    )
    return visit.redirect(f"/experiments/{experiment.id}")


def _as_name(filename: str) -> str | None:
    """A name that nobody typed must not be the cause of a refusal."""
    printable = "".join(c for c in filename if unicodedata.category(c) != "Cc")
    return printable[:LONGEST_NAME] or None


def _uploaded_file(visit: Visit) -> UploadFile | None:
    file = visit.request.state.form.get("file")
    return file if isinstance(file, UploadFile) and file.filename else None


def _uploaded_cases(visit: Visit) -> Iterator[Placed[Case]] | None:
    if (file := _uploaded_file(visit)) is None:
        return None
    limits, mapping = visit.backend.settings, forms.mapping_in(visit)
    return read_cases(file.file, name=file.filename or "", limits=limits, mapping=mapping)
