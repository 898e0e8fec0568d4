"""Deleting an experiment's rows, a few at a time so that no other write waits long."""

import time
from collections.abc import Sequence

from sqlalchemy import Connection, select

from bothways.errors import Conflict
from bothways.ids import CASE_KEYS
from bothways.store import tables
from bothways.store.batches import has_unattended_remote
from bothways.store.experiments import shelve_batches
from bothways.store.scope import AnyRow
from bothways.store.tables import case_keys, cases, experiments, judgements, pairs

ABANDONED_AFTER_SECONDS = 120


def hide(connection: Connection, experiment: AnyRow) -> None:
    """From this commit on, the experiment is gone for every reader and worker."""
    number = experiment.number
    if has_unattended_remote(connection, number):
        raise Conflict(
            f"{experiment.id} has a batch open at the provider, which would go on billing with no "
            "worker to cancel it. Start one, as `bothways serve` does, and delete it then."
        )
    connection.execute(experiments.update().filter_by(number=number).values(hidden_at=time.time()))
    for table in (tables.runs, tables.summaries, tables.reviews, tables.offers):
        connection.execute(table.delete().filter_by(experiment=number))
    connection.execute(tables.receipts.delete().filter_by(resource_id=experiment.id))
    connection.execute(tables.deliveries.delete().filter_by(experiment_id=experiment.id))
    shelve_batches(connection, number, for_good=True)


def delete_range(connection: Connection, experiment: AnyRow, start: int, stop: int) -> None:
    """That share of each table's rows, in the table's own order."""
    ranges = dict.fromkeys((cases.c.position, pairs.c.turn, judgements.c.turn), (start, stop))
    count = experiment.cases
    ranges[case_keys.c.key] = (CASE_KEYS * start // count, CASE_KEYS * stop // count)
    for key, (low, high) in ranges.items():
        own = key.table.c.experiment == experiment.number
        connection.execute(key.table.delete().where(own, key >= low, key < high))


def delete_experiment(connection: Connection, number: int) -> None:
    connection.execute(experiments.delete().filter_by(number=number))


def abandoned(connection: Connection) -> Sequence[AnyRow]:
    """What a process that died was storing or deleting."""
    since = time.time() - ABANDONED_AFTER_SECONDS
    return connection.execute(select(experiments).where(experiments.c.hidden_at < since)).all()
