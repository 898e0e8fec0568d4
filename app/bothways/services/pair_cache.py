"""The pairs of the few experiments that people are looking at.

Reading them is most of what a queue or a filter costs, and a review changes none of them.
"""

from functools import lru_cache

from bothways.core.pairs import Pairs
from bothways.services.backend import Backend
from bothways.store import cases, experiments
from bothways.store.scope import AnyRow

EXPERIMENTS_KEPT = 6


def pairs_of(*, backend: Backend, experiment: AnyRow) -> Pairs:
    """At least as new as the experiment's row."""
    return _pairs(backend, experiment.team_id, experiment.id, experiment.calls_done)


@lru_cache(maxsize=EXPERIMENTS_KEPT)
def _pairs(backend: Backend, team_id: str, experiment_id: str, _calls_done: int) -> Pairs:
    with backend.db.snapshot() as connection:
        experiment = experiments.require(connection, team_id, experiment_id)
        return Pairs.from_rows(cases.pair_rows(connection, experiment))
