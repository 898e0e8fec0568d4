"""Blind review, one pair to a screen."""

from fastapi import Response

from bothways.api.routing import Cursor
from bothways.core.vocabulary import Lane
from bothways.errors import Conflict
from bothways.schemas.common import validated
from bothways.schemas.reviews import NewReview
from bothways.services import review_queues, reviews
from bothways.services.experiments import experiment_view
from bothways.web.visits import Reviews, page_router

PAGE = 25
LANES: dict[Lane, tuple[str, str]] = {
    "adjudication": (
        "Settle disputes",
        "Pairs that flipped, were unstable or got no verdict. Your answers give the reviewed "
        "figures, beside the judge’s own.",
    ),
    "calibration": (
        "Calibrate the judge",
        "A random sample of all pairs. It shows how often the judge agrees with people, and what "
        "score they would have given.",
    ),
    "decisive": (
        "Check clear wins",
        "Pairs with the same winner in both orders, since a judge can be stable and wrong.",
    ),
}

router = page_router()


@router.get("/review")
def queues_page(visit: Reviews, cursor: Cursor = None) -> Response:
    found = review_queues.list_reviewable(
        backend=visit.backend, team_id=visit.team_id, limit=PAGE, cursor=cursor
    )
    return visit.page("queues.html", found=found, cursor=cursor)


@router.get("/experiments/{experiment_id}/review")
def lanes_page(visit: Reviews, experiment_id: str) -> Response:
    backend, caller, row = visit.backend, visit.caller, visit.experiment(experiment_id)
    obstacle = review_queues.why_unreviewable(backend=backend, experiment=row)
    standings = (
        {} if obstacle else review_queues.standings(backend=backend, caller=caller, experiment=row)
    )
    return visit.page(
        "lanes.html",
        experiment=experiment_view(row) if visit.caller.may("figures") else None,
        reviewable=review_queues.reviewable(backend=backend, experiment=row),
        obstacle=obstacle,
        lanes=LANES,
        standings=standings,
    )


@router.get("/experiments/{experiment_id}/review/{lane}")
def pair_page(
    visit: Reviews, experiment_id: str, lane: Lane, last: str | None = None, twice: bool = False
) -> Response:
    backend, caller = visit.backend, visit.caller
    queue = review_queues.next_items(
        backend=backend, caller=caller, experiment_id=experiment_id, lane=lane, limit=1
    )
    answered = last and reviews.get_own_review(
        backend=backend, caller=caller, experiment_id=experiment_id, review_id=last
    )
    return visit.page(
        "review.html",
        experiment_id=experiment_id,
        title=LANES[lane][0],
        queue=queue,
        last=answered,
        twice=twice,
    )


@router.post("/experiments/{experiment_id}/review/{lane}")
def answer(visit: Reviews, experiment_id: str, lane: Lane) -> Response:
    fields = {name: visit.field(name) or None for name in ("item", "label", "note")}
    path = f"/experiments/{experiment_id}/review/{lane}"
    try:
        review = reviews.add_review(
            backend=visit.backend,
            caller=visit.caller,
            experiment_id=experiment_id,
            review=validated(NewReview, fields),
        )
    except Conflict:
        return visit.redirect(path, twice="true")
    return visit.redirect(path, last=review.id)
