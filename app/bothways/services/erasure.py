"""Deleting an experiment for good."""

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
    """Remove a hidden experiment's rows. If this is cut short, the sweeper does it again."""
    for start in range(0, experiment.cases, CASES_A_TRANSACTION):
        with backend.db.write() as connection:
            erasure.delete_range(connection, experiment.number, start, start + CASES_A_TRANSACTION)
    with backend.db.write() as connection:
        erasure.delete_experiment(connection, experiment.number)
    backend.db.scrub()
