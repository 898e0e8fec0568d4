"""An experiment's judge beside people, and beside another judge."""

from fastapi import Response

from bothways.services import browsing, calibration, review_queues
from bothways.services.experiments import experiment_view
from bothways.web.cases import links_to_cases
from bothways.web.experiments import MOST_ROWS
from bothways.web.visits import ReadsFigures, page_router

router = page_router("/experiments/{experiment_id}")


@router.get("/calibration")
def calibration_page(visit: ReadsFigures, experiment_id: str, whole: bool = False) -> Response:
    row = visit.experiment(experiment_id)
    return visit.page(
        "calibration.html",
        experiment=experiment_view(row),
        obstacle=review_queues.why_unreviewable(backend=visit.backend, experiment=row),
        report=calibration.calibration_of(visit.backend, row),
        cases_url=links_to_cases(visit, row.id),
        most_rows=None if whole else MOST_ROWS,
    )


@router.get("/versus")
def other_judges_page(visit: ReadsFigures, experiment_id: str) -> Response:
    row = visit.experiment(experiment_id)
    others = browsing.on_same_cases(backend=visit.backend, experiment=row)
    return visit.page("other_judges.html", experiment=experiment_view(row), others=others)


@router.get("/versus/{other_id}")
def versus_page(visit: ReadsFigures, experiment_id: str, other_id: str) -> Response:
    row = visit.experiment(experiment_id)
    return visit.page(
        "versus.html",
        experiment=experiment_view(row),
        versus=browsing.two_judges(visit.backend, row, visit.experiment(other_id)),
        cases_url=links_to_cases(visit, row.id),
        other_cases_url=links_to_cases(visit, other_id),
    )
