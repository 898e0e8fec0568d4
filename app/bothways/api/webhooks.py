"""The log of a team's webhook deliveries. A URL may hold a token, so viewers don't see it."""

from bothways.api.routing import Cursor, Limit, Submits, keyed_router
from bothways.schemas.common import Page
from bothways.schemas.teams import Delivery, DeliveryState
from bothways.services import webhooks

router = keyed_router("webhooks", "/v1/webhook-deliveries")


@router.get("")
def list_deliveries(
    call: Submits,
    experiment: str | None = None,
    state: DeliveryState | None = None,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Page[Delivery]:
    """Each delivery with its attempts, newest first."""
    return webhooks.list_deliveries(
        backend=call.backend,
        team_id=call.team_id,
        experiment_id=experiment,
        state=state,
        limit=limit,
        cursor=cursor,
    )


@router.post("/{delivery_id}/resend", status_code=202)
def resend_delivery(call: Submits, delivery_id: str) -> Delivery:
    """Try it again now, with the same `webhook-id` and body."""
    return webhooks.resend(backend=call.backend, team_id=call.team_id, delivery_id=delivery_id)
