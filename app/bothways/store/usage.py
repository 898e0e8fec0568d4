"""Sums over the ledger. A `team_id` of None, which only the operator may ask for, means all."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, func

from bothways.store.ledger import SUMMED
from bothways.store.scope import AnyRow, owned_or_all
from bothways.store.tables import experiments, teams, usage

_SUMS = (
    *(func.coalesce(func.sum(usage.c[name]), 0).label(name) for name in SUMMED),
    func.min(usage.c.day).label("first_day"),
)


def sums(
    connection: Connection,
    team_id: str | None,
    *by: str,
    days: tuple[str, str] | None = None,
    dearest: int | None = None,
) -> Sequence[AnyRow]:
    """One row for each value of the columns `by`, in their order, or else the `dearest` few."""
    groups = [usage.c[name] for name in by]
    query = owned_or_all(usage, team_id, *groups, *_SUMS).group_by(*groups)
    if days is not None:
        query = query.where(usage.c.day.between(*days))
    first: list[Any] = [func.sum(usage.c.cost).desc()] if dearest else []
    return connection.execute(query.order_by(*first, *groups).limit(dearest)).all()


def experiment_names(
    connection: Connection, team_id: str | None, ids: Sequence[str]
) -> dict[str, str | None]:
    query = owned_or_all(experiments, team_id, experiments.c.id, experiments.c.name)
    return {row.id: row.name for row in connection.execute(query.where(experiments.c.id.in_(ids)))}


def teams_by_id(connection: Connection, team_id: str | None) -> dict[str, AnyRow]:
    query = teams.select() if team_id is None else teams.select().filter_by(id=team_id)
    return {row.id: row for row in connection.execute(query)}
