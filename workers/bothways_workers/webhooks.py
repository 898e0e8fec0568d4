"""Emptying the webhook outbox: a thread for each receiver, so that a slow one delays no other."""

import logging
import threading
from contextlib import suppress

from bothways.errors import NotFound
from bothways.services import teams, webhooks
from bothways.services.backend import Backend
from bothways.store import deliveries
from bothways.store.scope import AnyRow

log = logging.getLogger(__name__)

RECEIVERS_A_TEAM = 16

_senders: dict[tuple[str, str], threading.Thread] = {}


def send_due(backend: Backend) -> None:
    """A chore. It starts the senders and does not wait for them."""
    for ended in [receiver for receiver, thread in _senders.items() if not thread.is_alive()]:
        del _senders[ended]
    with backend.db.read() as connection:
        due = deliveries.due_receivers(connection)
    for team_id, url in due:
        busy = sum(team == team_id for team, _ in _senders)
        if (team_id, url) not in _senders and busy < RECEIVERS_A_TEAM:
            thread = threading.Thread(target=send_all, args=(backend, team_id, url), daemon=True)
            _senders[team_id, url] = thread
            thread.start()


def send_all(backend: Backend, team_id: str, url: str) -> None:
    """All that is due for one receiver, oldest first. If this dies, the lease runs out."""
    try:
        while delivery := webhooks.take_next(backend=backend, team_id=team_id, url=url):
            with suppress(NotFound):  # Its experiment was deleted meanwhile.
                _send(backend, delivery)
    except Exception:
        log.exception("A webhook of %s was not sent, and will be tried again", team_id)


def _send(backend: Backend, delivery: AnyRow) -> None:
    from bothways_workers.webhook_post import post  # Most workers never need an HTTP client here.

    attempt = post(
        url=delivery.url,
        message_id=delivery.id,
        payload=webhooks.payload_of(backend=backend, delivery=delivery),
        secret=teams.webhook_secret(backend=backend, team_id=delivery.team_id),
        networks=backend.settings.webhook_networks,
    )
    webhooks.record_attempt(backend=backend, delivery=delivery, attempt=attempt)
    log.info("Webhook %s of %s: %s", delivery.id, delivery.team_id, attempt.error or "delivered")
