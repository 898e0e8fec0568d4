"""People's labels. They are only ever added, and change no judgement."""

import time
from typing import Any

from sqlalchemy import Connection

from bothways.core.marks import side_at
from bothways.errors import Conflict, Erased, Forbidden, NotFound
from bothways.ids import new_id
from bothways.schemas.common import Page
from bothways.schemas.reviews import GivenLabel, NewReview, Review
from bothways.services.backend import Backend
from bothways.services.callers import Caller
from bothways.store import cases, experiments, reviews
from bothways.store.receipts import Receipt
from bothways.store.scope import AnyRow


def add_review(
    *,
    backend: Backend,
    caller: Caller,
    experiment_id: str,
    review: NewReview,
    idempotency_key: str | None = None,
) -> Review:
    if review.item is None and not caller.may("texts"):
        raise Forbidden(
            f'This key\'s role is {caller.role}, which answers the review queue only. Send "item".'
        )
    request = f"reviews {experiment_id} {caller.key_id} {review.model_dump_json()}"
    receipt = Receipt(caller.team_id, idempotency_key, request)
    with backend.db.write(caller.team_id) as connection:
        experiment = experiments.require(connection, caller.team_id, experiment_id)
        review_id = receipt.earlier_resource(connection)
        if review_id is None:
            review_id = _add(connection, experiment, caller, review)
            receipt.keep(connection, review_id)
        return _view(_require(connection, experiment, review_id))


def get_own_review(
    *, backend: Backend, caller: Caller, experiment_id: str, review_id: str
) -> Review:
    with backend.db.read() as connection:
        experiment = experiments.require(connection, caller.team_id, experiment_id)
        row = _require(connection, experiment, review_id)
    if row.reviewer != caller.key_id:
        raise NotFound(f'This key gave no review "{review_id}".')
    return _view(row)


def list_reviews(
    *,
    backend: Backend,
    team_id: str,
    experiment_id: str,
    limit: int,
    cursor: str | None = None,
    case_id: str | None = None,
) -> Page[Review]:
    with backend.db.read() as connection:
        number = experiments.require_head(connection, team_id, experiment_id).number
        rows, next_cursor = reviews.page(
            connection, number, case_id=case_id, limit=limit, cursor=cursor
        )
    return Page(data=[_view(row) for row in rows], next_cursor=next_cursor)


def _add(connection: Connection, experiment: AnyRow, caller: Caller, review: NewReview) -> str:
    if review.note and experiment.texts_erased:
        raise Erased(f'"note": the texts of {experiment.id} were erased, so it takes no new ones.')
    if review.item is not None:
        answer = _blind_answer(connection, experiment, caller, review.item, review.label)
    elif case := cases.with_id(connection, experiment.number, review.case or ""):
        answer = {"position": case.position, "label": review.label, "lane": None}
    else:
        raise NotFound(f'{experiment.id} has no case "{review.case}".')
    review_id = new_id("rev")
    given = {
        "id": review_id,
        "experiment": experiment.number,
        "reviewer": caller.key_id,
        "reviewer_name": caller.name,
        "note": review.note.encode() if review.note else None,
        "created_at": time.time(),
    }
    reviews.add(connection, given | answer)
    experiments.change(connection, experiment.number)
    return review_id


def _blind_answer(
    connection: Connection, experiment: AnyRow, caller: Caller, item: str, label: GivenLabel
) -> dict[str, Any]:
    """A lapsed offer is still taken: the reviewer has done the work."""
    offer = reviews.offer_with_id(connection, experiment.number, item, reviewer=caller.key_id)
    if offer is None:
        raise NotFound(f'The review queue of {experiment.id} gave this key no item "{item}".')
    if reviews.has_blind_answer(connection, experiment.number, offer.position, caller.key_id):
        raise Conflict(
            "This pair has your answer already, and a second one would not be blind. "
            "Ask the queue for the next."
        )
    reviews.hold(connection, [offer.id], until=0)
    match label:
        case "first" | "second":
            label = side_at("AB" if offer.first == "A" else "BA", label)
    return {"position": offer.position, "label": label, "lane": offer.lane}


def _require(connection: Connection, experiment: AnyRow, review_id: str) -> AnyRow:
    row = reviews.with_id(connection, experiment.number, review_id)
    if row is None:
        raise NotFound(f'{experiment.id} has no review "{review_id}".')
    return row


def _view(row: AnyRow) -> Review:
    return Review(
        id=row.id,
        case=row.case_id,
        label=row.label,
        note=row.note.decode() if row.note else None,
        lane=row.lane,
        reviewer=row.reviewer,
        reviewer_name=row.reviewer_name,
        outcome=row.outcome,
        created_at=row.created_at,
    )
