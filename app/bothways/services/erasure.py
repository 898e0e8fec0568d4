"""Deleting an experiment for good."""

from collections import deque
from collections.abc import Iterable

from bothways.services.backend import Backend
from bothways.store import erasure, experiments
from bothways.store.scope import AnyRow

CASES_A_TRANSACTION = 1000


def delete_experiment(
    *, backend: Backend, team_id: str, experiment_id: str, kind: experiments.Kind = "experiment"
) -> None:
    """Its texts, verdicts and figures go. What it cost stays in the team's usage."""
    with backend.db.write(team_id) as connection:
        experiment = experiments.require(connection, team_id, experiment_id, kind)
        erasure.hide(connection, experiment)
    backend.dispatcher.announce([experiment.id], halted=True)
    purge(backend=backend, experiment=experiment)


def purge(*, backend: Backend, experiment: AnyRow) -> None:
    purge_all(backend=backend, hidden=[experiment])


def purge_all(*, backend: Backend, hidden: Iterable[AnyRow]) -> None:
    """Remove hidden experiments' rows. If this is cut short, the sweeper does it again."""
    step = CASES_A_TRANSACTION
    ranges = deque((row, start) for row in hidden for start in range(0, row.cases, step))
    while ranges:
        with backend.db.write() as connection:
            room = step
            while ranges and room > 0:
                row, start = ranges.popleft()
                erasure.delete_range(connection, row, start, start + step)
                if start + step >= row.cases:
                    erasure.delete_experiment(connection, row.number)
                room -= row.cases
        if not ranges:
            backend.db.scrub()
