"""The cases behind a count, and one case with its evidence."""

import secrets
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

import orjson
from fastapi import Path, Query, Response
from fastapi.responses import StreamingResponse

from bothways.core.figures import Audit
from bothways.core.selection import ReviewedCount, Selection
from bothways.core.vocabulary import Outcome, Side
from bothways.formats.case_export import cases_as_csv
from bothways.schemas.common import Request, validated
from bothways.schemas.reviews import NewReview
from bothways.services import audits, browsing, bundles, calibration, results, reviews
from bothways.services.experiments import experiment_view
from bothways.services.figures import setting_of
from bothways.store.scope import AnyRow
from bothways.web.rendering import HEADERS, url
from bothways.web.reports import parsed
from bothways.web.visits import ReadsTexts, Visit, page_router

PAGE = 25
MOST_REVIEWS = 50

router = page_router("/experiments/{experiment_id}")

Number = Annotated[int, Path(ge=1, lt=2**31)]
"""A case's place in its file, from 1: an id may be any text, which no path can hold."""
Verdict = Literal["first", "second", "tie", "unstable", "unknown"]


class Filters(Request):
    outcome: Outcome | None = None
    slice: str | None = None
    ab: Verdict | None = None
    ba: Verdict | None = None
    gap: int | None = None
    check: str | None = None
    result: Literal["passes_A", "passes_B", "regressions", "fixes", "winner_failed"] | None = None
    among: Literal["judge_differs", "people_differ", "open"] | None = None
    reviewed: ReviewedCount | None = None
    label: Side | None = None
    winner: Side | None = None
    """With `label`, a cell of calibration's confusion table."""
    against: str | None = None
    """Another experiment on the same cases, whose judge chose the opposite winner."""

    @property
    def query(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)


def links_to_cases(visit: Visit, experiment_id: str) -> Callable[..., str | None]:
    """A key that may read no texts gets no links."""
    path, may = f"/experiments/{experiment_id}/cases", visit.caller.may("texts")
    return lambda **filters: url(path, **filters) if may else None


@router.get("/cases")
def cases_page(
    visit: ReadsTexts,
    experiment_id: str,
    page: Annotated[int, Query(ge=1, lt=2**31)] = 1,
    id: str = "",
) -> Response:
    row, filters = visit.experiment(experiment_id), _filters(visit)
    if id:
        position = browsing.position_of(backend=visit.backend, experiment=row, case_id=id)
        return visit.redirect(f"/experiments/{row.id}/cases/{position + 1}")
    found = browsing.find_cases(
        backend=visit.backend,
        experiment=row,
        selection=_selection(visit, row, filters),
        start=PAGE * (page - 1),
        limit=PAGE,
    )
    return visit.page(
        "cases.html",
        experiment=experiment_view(row),
        found=found,
        filters=filters,
        slice_names=sorted(setting_of(row).slice_names),
        page=page,
        pages=-(-found.total // PAGE),
    )


@router.get("/cases/{number}")
def case_page(visit: ReadsTexts, experiment_id: str, number: Number) -> Response:
    backend, row, filters = visit.backend, visit.experiment(experiment_id), _filters(visit)
    case = browsing.case_at(backend=backend, experiment=row, position=number - 1)
    given = reviews.list_reviews(
        backend=backend,
        team_id=visit.team_id,
        experiment_id=row.id,
        case_id=case.id,
        limit=MOST_REVIEWS,
    )
    return visit.page(
        "case.html",
        experiment=experiment_view(row),
        case=case,
        number=number,
        reviews=given.data,
        filters=filters,
        neighbours=browsing.neighbours(
            backend=backend,
            experiment=row,
            selection=_selection(visit, row, filters),
            position=number - 1,
        ),
        as_json=lambda value: orjson.dumps(value, option=orjson.OPT_INDENT_2).decode(),
        once=secrets.token_hex(16),
    )


@router.post("/cases/{number}")
def label_case(visit: ReadsTexts, experiment_id: str, number: Number) -> Response:
    visit.caller.require("review")
    row = visit.experiment(experiment_id)
    case = browsing.case_at(backend=visit.backend, experiment=row, position=number - 1)
    fields = {"case": case.id, "label": visit.field("label"), "note": visit.field("note") or None}
    reviews.add_review(
        backend=visit.backend,
        caller=visit.caller,
        experiment_id=row.id,
        review=validated(NewReview, fields),
        idempotency_key=visit.field("once") or None,
    )
    here = url(f"/experiments/{row.id}/cases/{number}", **_filters(visit).query)
    return visit.redirect(f"{here}#reviews")


@router.get("/cases.csv")
def download_cases(visit: ReadsTexts, experiment_id: str) -> Response:
    row = visit.experiment(experiment_id)
    chunks = cases_as_csv(results.every_case(backend=visit.backend, experiment=row))
    return StreamingResponse(chunks, headers=_saved_as(f"{row.id}.csv"), media_type="text/csv")


@router.get("/bundle.jsonl")
def download_bundle(visit: ReadsTexts, experiment_id: str) -> Response:
    row = visit.experiment(experiment_id)
    chunks = bundles.export(backend=visit.backend, team_id=visit.team_id, experiment_id=row.id)
    headers = _saved_as(f"{row.id}.bundle.jsonl")
    return StreamingResponse(chunks, headers=headers, media_type="application/x-ndjson")


def _saved_as(name: str) -> dict[str, str]:
    return HEADERS | {"content-disposition": f'attachment; filename="{name}"'}


def _filters(visit: Visit) -> Filters:
    """A form sends "any" as an empty value."""
    query = visit.request.query_params
    return validated(
        Filters, {name: query[name] for name in Filters.model_fields if query.get(name)}
    )


def _selection(visit: Visit, experiment: AnyRow, filters: Filters) -> Selection:
    return Selection(
        outcomes=[filters.outcome] if filters.outcome else (),
        slice_name=filters.slice,
        cell=(filters.ab, filters.ba) if filters.ab and filters.ba else None,
        gap_bin=filters.gap,
        check=(filters.check, filters.result) if filters.check and filters.result else None,
        positions=_listed_positions(visit, experiment, filters),
    )


def _listed_positions(visit: Visit, experiment: AnyRow, filters: Filters) -> Sequence[int] | None:
    backend, team_id = visit.backend, visit.team_id
    if filters.against:
        other = visit.experiment(filters.against)
        return browsing.two_judges(backend, experiment, other).opposite_positions
    if filters.reviewed:
        return browsing.after_review(backend=backend, experiment=experiment, count=filters.reviewed)
    if filters.label and filters.winner:
        return browsing.in_confusion_cell(
            backend=backend, experiment=experiment, label=filters.label, winner=filters.winner
        )
    if filters.among == "open":
        served = audits.get_reports(backend=backend, team_id=team_id, experiment_id=experiment.id)
        reviewed = parsed(Audit, served.audit).reviewed
        return reviewed.open_positions if reviewed else []
    if filters.among == "judge_differs":
        return calibration.calibration_of(backend, experiment).judge_differs_positions
    if filters.among == "people_differ":
        return calibration.calibration_of(backend, experiment).people_differ_positions
    return None
