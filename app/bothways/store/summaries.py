"""The stored reports of experiments at rest, their rows in the history, and their reviews."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Connection, select

from bothways.core.inputs import Review
from bothways.store.database import upsert
from bothways.store.scope import AnyRow
from bothways.store.tables import experiments, reviews, runs, summaries

_RUN_COLUMNS = tuple(column.name for column in runs.c if not column.primary_key)


def current(connection: Connection, numbers: Collection[int]) -> dict[int, AnyRow]:
    """The summaries that are as new as their experiments."""
    query = (
        select(summaries)
        .join(experiments, experiments.c.number == summaries.c.experiment)
        .where(summaries.c.experiment.in_(numbers), summaries.c.revision == experiments.c.revision)
    )
    return {row.experiment: row for row in connection.execute(query)}


def keep(connection: Connection, values: dict[str, Any]) -> None:
    connection.execute(
        upsert(connection, summaries, replace=("revision", "audit", "flips")), values
    )


def keep_runs(connection: Connection, rows: Sequence[dict[str, Any]]) -> None:
    connection.execute(upsert(connection, runs, replace=_RUN_COLUMNS), rows)


def unsummarised(connection: Connection, *, team_id: str | None) -> Sequence[AnyRow]:
    """Finished experiments that still lack their summary and their row in the history."""
    query = select(experiments).where(experiments.c.summary_due.is_not(None))
    if team_id is not None:
        query = query.where(experiments.c.team_id == team_id)
    return connection.execute(query.where(experiments.c.hidden_at.is_(None))).all()


def review_rows(connection: Connection, number: int) -> list[Review]:
    """Oldest first."""
    query = select(*(reviews.c[name] for name in Review._fields)).filter_by(experiment=number)
    return [Review(*row) for row in connection.execute(query.order_by(reviews.c.id))]
