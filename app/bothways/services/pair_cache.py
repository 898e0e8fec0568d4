"""The pairs of the few experiments that people are looking at.

Reading them is most of what a queue or a filter costs, and a review changes none of them.
"""

import threading
from collections import OrderedDict
from contextlib import suppress

from sqlalchemy import Connection

from bothways.core.pairs import Pairs
from bothways.errors import NotFound
from bothways.services.backend import Backend
from bothways.store import cases, experiments
from bothways.store.scope import AnyRow

EXPERIMENTS_KEPT = 8
PAIRS_KEPT = 1_000_000
"""About 50 MB. The latest experiment is kept whatever its size."""

_kept: OrderedDict[str, tuple[int, Pairs]] = OrderedDict()
"""By experiment, with the number of judgements that it had then."""
_keeping = threading.Lock()
_reading = [threading.Lock() for _ in range(64)]


def pairs_of(*, backend: Backend, experiment: AnyRow) -> Pairs:
    """At least as new as the experiment's row."""
    with backend.db.snapshot() as connection:
        now = experiments.require(connection, experiment.team_id, experiment.id)
        return pairs_in(connection, now)


def read_ahead(*, backend: Backend, team_id: str, experiment_id: str) -> None:
    with suppress(NotFound), backend.db.snapshot() as connection:
        pairs_in(connection, experiments.require(connection, team_id, experiment_id))


def pairs_in(snapshot: Connection, experiment: AnyRow) -> Pairs:
    """Just as this snapshot, which also gave the row, has them. Shared, so never change them."""
    # Whoever asks while they are being read waits, and does not read them again.
    with _reading[experiment.number % len(_reading)]:
        calls_done, pairs = _kept.get(experiment.id, (None, None))
        if pairs is None or calls_done != experiment.calls_done:
            pairs = Pairs.from_rows(cases.pair_rows(snapshot, experiment))
        _keep(experiment, pairs)
    return pairs


def _keep(experiment: AnyRow, pairs: Pairs) -> None:
    with _keeping:
        _kept[experiment.id] = experiment.calls_done, pairs
        _kept.move_to_end(experiment.id)
        while len(_kept) > 1 and (
            len(_kept) > EXPERIMENTS_KEPT or sum(len(p) for _, p in _kept.values()) > PAIRS_KEPT
        ):
            _kept.popitem(last=False)
