"""Rankings and probes, and their experiments. An import is kept here for its Idempotency-Key."""

import time
from collections.abc import Collection, Sequence
from typing import Literal

from sqlalchemy import Connection, bindparam, func, select

from bothways.core.inputs import PairRow
from bothways.core.vocabulary import ACTIVE
from bothways.errors import NotFound
from bothways.store.ledger import TOKEN_COLUMNS
from bothways.store.scope import AnyRow, newest_first, owned
from bothways.store.tables import cases, experiments, pairs, receipts, suites

Kind = Literal["ranking", "probe", "import"]

COUNTERS = ("cases", "cases_done", "calls", "calls_done", "calls_reused")
_SUMMED = (*COUNTERS, *TOKEN_COLUMNS, "unpriced_calls", "cost")


def insert(
    connection: Connection,
    team_id: str,
    kind: Kind,
    suite_id: str,
    *,
    layout: bytes,
    name: str | None = None,
    budget: int | None = None,
) -> None:
    values = {"id": suite_id, "team_id": team_id, "kind": kind, "name": name, "budget": budget}
    connection.execute(suites.insert(), {**values, "created_at": time.time(), "layout": layout})


def require(connection: Connection, team_id: str, kind: Kind, suite_id: str) -> AnyRow:
    query = owned(suites, team_id).where(suites.c.kind == kind, suites.c.id == suite_id)
    row = connection.execute(query).first()
    if row is None:
        raise NotFound(f'This team has no {kind} "{suite_id}".')
    return row


def page(
    connection: Connection, team_id: str, kind: Kind, *, limit: int, cursor: str | None
) -> tuple[Sequence[AnyRow], str | None]:
    query = owned(suites, team_id).where(suites.c.kind == kind)
    return newest_first(connection, suites, query, limit=limit, cursor=cursor)


def later_rankings(connection: Connection, suite: AnyRow) -> Sequence[AnyRow]:
    query = owned(suites, suite.team_id).where(suites.c.kind == "ranking", suites.c.id > suite.id)
    return connection.execute(query).all()


def set_budget(connection: Connection, suite: AnyRow, budget: int | None) -> None:
    connection.execute(suites.update().filter_by(id=suite.id).values(budget=budget))


def delete(connection: Connection, suite: AnyRow) -> None:
    connection.execute(suites.delete().filter_by(id=suite.id))
    connection.execute(receipts.delete().filter_by(resource_id=suite.id))


def members(connection: Connection, suite: AnyRow) -> Sequence[AnyRow]:
    """The experiments that it started itself."""
    query = owned(experiments, suite.team_id).where(experiments.c.parent == suite.id)
    return connection.execute(query.order_by(experiments.c.number)).all()


def last_active_member(connection: Connection, team_id: str, suite_id: str) -> str | None:
    query = owned(experiments, team_id, func.max(experiments.c.id)).where(
        experiments.c.parent == suite_id, experiments.c.status.in_(ACTIVE)
    )
    return connection.execute(query).scalar()


def totals(connection: Connection, suite: AnyRow) -> Sequence[AnyRow]:
    """Its own experiments, summed for each status."""
    query = owned(
        experiments,
        suite.team_id,
        experiments.c.status,
        func.max(experiments.c.reason).label("reason"),
        func.max(experiments.c.finished_at).label("finished_at"),
        *(func.sum(experiments.c[name]).label(name) for name in _SUMMED),
    )
    query = query.where(experiments.c.parent == suite.id).group_by(experiments.c.status)
    return connection.execute(query).all()


def experiments_by_id(
    connection: Connection, team_id: str, ids: Collection[str]
) -> dict[str, AnyRow]:
    """Those that were not deleted."""
    query = owned(experiments, team_id).where(experiments.c.id.in_(ids))
    return {row.id: row for row in connection.execute(query) if row.kind == "experiment"}


_IDENTIFIED = (
    select(cases.c.id, *(pairs.c[name] for name in PairRow._fields))
    .join_from(
        pairs,
        cases,
        (cases.c.experiment == pairs.c.experiment) & (cases.c.position == pairs.c.position),
    )
    .where(pairs.c.experiment == bindparam("number"))
    .order_by(pairs.c.turn)
)


def identified_pairs(connection: Connection, experiment: AnyRow) -> Sequence[AnyRow]:
    """In run order: each case's id, and then the fields of its PairRow."""
    return connection.execute(_IDENTIFIED, {"number": experiment.number}).all()
