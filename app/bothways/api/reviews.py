"""People's reviews: the blind queues, the labels, and the judge's agreement with them."""

from bothways.api.routing import (
    Cursor,
    IdempotencyKey,
    Limit,
    ReadsFigures,
    ReadsTexts,
    Reviews,
    keyed_router,
)
from bothways.core.vocabulary import Lane
from bothways.schemas.common import Page
from bothways.schemas.reviews import CalibrationReport, NewReview, Review, Reviewable, ReviewQueue
from bothways.services import calibration, review_queues, reviews

router = keyed_router("reviews")


@router.get("/review-queues")
def list_review_queues(
    call: Reviews, limit: Limit = 100, cursor: Cursor = None
) -> Page[Reviewable]:
    """The experiments that this key may review, newest first."""
    return review_queues.list_reviewable(
        backend=call.backend, team_id=call.team_id, limit=limit, cursor=cursor
    )


@router.get("/experiments/{experiment_id}/review-queue")
def get_review_queue(
    call: Reviews, experiment_id: str, lane: Lane = "adjudication", limit: Limit = 10
) -> ReviewQueue:
    """The next pairs for this key, blind. They are kept from other reviewers for 15 minutes."""
    return review_queues.next_items(
        backend=call.backend,
        caller=call.caller,
        experiment_id=experiment_id,
        lane=lane,
        limit=limit,
    )


@router.post("/experiments/{experiment_id}/reviews", status_code=201)
def add_review(
    call: Reviews, experiment_id: str, review: NewReview, idempotency_key: IdempotencyKey = None
) -> Review:
    """Label a case, or answer an item of the queue. A key's latest label on a case is its vote."""
    return reviews.add_review(
        backend=call.backend,
        caller=call.caller,
        experiment_id=experiment_id,
        review=review,
        idempotency_key=idempotency_key,
    )


@router.get("/experiments/{experiment_id}/reviews")
def list_reviews(
    call: ReadsTexts,
    experiment_id: str,
    case: str | None = None,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Page[Review]:
    """Every review, newest first."""
    return reviews.list_reviews(
        backend=call.backend,
        team_id=call.team_id,
        experiment_id=experiment_id,
        case_id=case,
        limit=limit,
        cursor=cursor,
    )


@router.get("/experiments/{experiment_id}/calibration")
def get_calibration(call: ReadsFigures, experiment_id: str) -> CalibrationReport:
    """How far the judge agrees with the cases' labels and with the calibration queue's."""
    return calibration.get_calibration(
        backend=call.backend, team_id=call.team_id, experiment_id=experiment_id
    )
