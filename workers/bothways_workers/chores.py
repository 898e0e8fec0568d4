"""Housekeeping that every worker does now and then, each chore in a thread of its own."""

from collections.abc import Callable
from typing import NamedTuple

from bothways.services import audits, retention, sweeping
from bothways.services.backend import Backend
from bothways_workers import webhooks


class Chore(NamedTuple):
    """It must be safe for several workers to do at once."""

    do: Callable[[Backend], None]
    every_seconds: float


def _summarise(backend: Backend) -> None:
    audits.summarise_finished(backend=backend)


CHORES = [
    Chore(_summarise, 2),
    Chore(webhooks.send_due, 0.5),
    Chore(retention.erase_expired, 2),
    Chore(sweeping.remove_abandoned, 30),
    Chore(sweeping.resume_in_new_month, 60),
]
