"""Deleting an experiment's rows, a few at a time so that no other write waits long."""

import time
from collections.abc import Sequence

from sqlalchemy import Connection, select

from bothways.store import tables
from bothways.store.experiments import shelve_batches
from bothways.store.scope import AnyRow
from bothways.store.tables import cases, experiments, judgements, pairs

ABANDONED_AFTER_SECONDS = 120


def hide(connection: Connection, experiment: AnyRow) -> None:
    """From this commit on, the experiment is gone for every reader and worker."""
    number = experiment.number
    connection.execute(experiments.update().filter_by(number=number).values(hidden_at=time.time()))
    for table in (tables.runs, tables.summaries, tables.reviews, tables.offers):
        connection.execute(table.delete().filter_by(experiment=number))
    connection.execute(tables.receipts.delete().filter_by(resource_id=experiment.id))
    connection.execute(tables.deliveries.delete().filter_by(experiment_id=experiment.id))
    shelve_batches(connection, number, for_good=True)


def delete_range(connection: Connection, number: int, start: int, stop: int) -> None:
    for key in (cases.c.position, pairs.c.turn, judgements.c.turn):
        table = key.table
        connection.execute(
            table.delete().where(table.c.experiment == number, key >= start, key < stop)
        )


def delete_experiment(connection: Connection, number: int) -> None:
    connection.execute(experiments.delete().filter_by(number=number))


def abandoned(connection: Connection) -> Sequence[AnyRow]:
    """What a process that died was storing or deleting."""
    since = time.time() - ABANDONED_AFTER_SECONDS
    return connection.execute(select(experiments).where(experiments.c.hidden_at < since)).all()
