"""Webhook deliveries: what they say, when they are tried again, and their log."""

import random
from datetime import UTC, datetime
from http import HTTPStatus

import orjson

from bothways.schemas.common import Page
from bothways.schemas.teams import Delivery, DeliveryAttempt
from bothways.services import audits, experiments
from bothways.services.backend import Backend
from bothways.store import deliveries
from bothways.store.scope import AnyRow

LEASE_SECONDS = 60
RETRY_SECONDS = (5, 30, 120, 600, 1800, 3600, 3 * 3600, 6 * 3600, 12 * 3600)
ATTEMPTS_KEPT = 50

# A list of what may leave, so that a field added to the audit can't carry a text out.
_FIGURES = (
    "finding",
    "reliability",
    "cases",
    "complete_pairs",
    "unknown_pairs",
    "identical_pairs",
    "pending_pairs",
    "stable_A",
    "stable_B",
    "stable_tie",
    "order_disagreement",
    "unstable_pairs",
    "win_rate",
    "score",
    "flip_rate",
    "unknown_rate",
)


def take_next(*, backend: Backend, team_id: str, url: str) -> AnyRow | None:
    """The oldest delivery due for this receiver, which no other worker will now take."""
    with backend.db.write(team_id) as connection:
        delivery = deliveries.oldest_due(connection, team_id, url)
        if delivery is not None:
            deliveries.change(connection, delivery.id, due_in=LEASE_SECONDS)
    return delivery


def payload_of(*, backend: Backend, delivery: AnyRow) -> bytes:
    """Made for the first attempt and kept, so that one `webhook-id` always has one body."""
    if delivery.payload is not None:
        return bytes(delivery.payload)
    which = {"team_id": delivery.team_id, "experiment_id": delivery.experiment_id}
    audit = orjson.loads(audits.get_reports(backend=backend, **which).audit)
    experiment = experiments.find(backend=backend, **which)
    data = {
        **which,
        "series": experiment.series,
        "status": delivery.event.removeprefix("experiment."),
        "pause_cause": delivery.pause_cause,
        "gate": audit["gate"] and audit["gate"]["status"],
        "warnings": [warning["code"] for warning in audit["warnings"]],
        **{name: audit[name] for name in _FIGURES},
        "cost_usd": experiments.cost_usd(experiment),
    }
    timestamp = datetime.fromtimestamp(delivery.created_at, UTC)
    payload = orjson.dumps({"type": delivery.event, "timestamp": timestamp, "data": data})
    with backend.db.write(delivery.team_id) as connection:
        payload = deliveries.require(connection, delivery.team_id, delivery.id).payload or payload
        deliveries.change(connection, delivery.id, due_in=LEASE_SECONDS, payload=payload)
    return payload


def record_attempt(*, backend: Backend, delivery: AnyRow, attempt: DeliveryAttempt) -> None:
    with backend.db.write(delivery.team_id) as connection:
        row = deliveries.require(connection, delivery.team_id, delivery.id)
        earlier = orjson.loads(row.attempts)
        if attempt.error is None:
            state, due_in = "delivered", None
        elif attempt.http_status == HTTPStatus.GONE or len(earlier) >= len(RETRY_SECONDS):
            state, due_in = "failed", None
        else:
            state, due_in = "pending", RETRY_SECONDS[len(earlier)] * random.uniform(0.9, 1.1)
        attempts = orjson.dumps([*earlier, attempt.model_dump()][-ATTEMPTS_KEPT:])
        deliveries.change(connection, row.id, due_in=due_in, state=state, attempts=attempts)


def resend(*, backend: Backend, team_id: str, delivery_id: str) -> Delivery:
    with backend.db.write(team_id) as connection:
        deliveries.require(connection, team_id, delivery_id)
        deliveries.change(connection, delivery_id, due_in=0, state="pending")
        return _delivery(deliveries.require(connection, team_id, delivery_id))


def list_deliveries(
    *,
    backend: Backend,
    team_id: str,
    experiment_id: str | None,
    state: str | None,
    limit: int,
    cursor: str | None,
) -> Page[Delivery]:
    with backend.db.read() as connection:
        rows, next_cursor = deliveries.page(
            connection,
            team_id,
            limit=limit,
            cursor=cursor,
            experiment_id=experiment_id,
            state=state,
        )
    return Page(data=[_delivery(row) for row in rows], next_cursor=next_cursor)


def _delivery(row: AnyRow) -> Delivery:
    return Delivery(
        **row._asdict() | {"attempts": orjson.loads(row.attempts), "next_attempt_at": row.due_at}
    )
