"""Erasing the texts of work that finished longer ago than its team keeps them."""

import logging
import time
from collections.abc import Iterator, Sequence

from bothways.services.backend import Backend
from bothways.store import retention
from bothways.store.scope import AnyRow

log = logging.getLogger(__name__)

DAY_SECONDS = 86_400
CASES_A_TRANSACTION = 250
EXPERIMENTS_A_PASS = 5_000
GATHER_SECONDS = 60
"""A stream of comparisons is erased a minute's worth at a time, since a scrub stops all writes."""


def erase_expired(backend: Backend) -> None:
    """A chore. It may be cut short, or run by several workers at once."""
    with backend.db.read() as connection:
        periods = retention.periods(connection)
    for team_id, days in periods:
        before = time.time() - days * DAY_SECONDS
        with backend.db.read() as connection:
            rows = retention.expired(connection, team_id, before=before, limit=EXPERIMENTS_A_PASS)
        if rows and rows[0].finished_at < before - GATHER_SECONDS:
            _erase(backend, team_id, rows)
            log.info("Erased the texts of %d experiments or comparisons of %s", len(rows), team_id)


def _erase(backend: Backend, team_id: str, rows: Sequence[AnyRow]) -> None:
    groups = list(_groups(rows))
    for numbers, cases in groups:
        for start in range(0, cases, CASES_A_TRANSACTION):
            with backend.db.write(team_id) as connection:
                retention.erase_range(connection, numbers, start, start + CASES_A_TRANSACTION)
        with backend.db.write(team_id) as connection:
            retention.erase_remarks(connection, numbers)
    # The mark comes last, so that it is true, and a pass that is cut short is made again.
    backend.db.scrub()
    for numbers, _ in groups:
        with backend.db.write(team_id) as connection:
            retention.erase_remarks(connection, numbers)  # A note may have come in meanwhile.
            retention.mark_erased(connection, numbers)


def _groups(rows: Sequence[AnyRow]) -> Iterator[tuple[list[int], int]]:
    """Small experiments together and large ones alone, with the cases that each group holds."""
    numbers: list[int] = []
    cases = 0
    for row in rows:
        if numbers and cases + row.cases > CASES_A_TRANSACTION:
            yield numbers, cases
            numbers, cases = [], 0
        numbers.append(row.number)
        cases += row.cases
    yield numbers, cases
