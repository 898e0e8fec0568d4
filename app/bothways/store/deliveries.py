"""The webhook outbox. A delivery is taken by moving its due time, which is its lease."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, func, select

from bothways.errors import NotFound
from bothways.store.database import clock
from bothways.store.scope import AnyRow, newest_first, owned
from bothways.store.tables import deliveries

# As a subquery the time is read once, so PostgreSQL can use the index on `due_at`.
_IS_DUE = deliveries.c.due_at <= select(clock()).scalar_subquery()


def due_receivers(connection: Connection) -> Sequence[AnyRow]:
    """Each team and URL that a delivery is due for, the longest waiting first."""
    receiver = (deliveries.c.team_id, deliveries.c.url)
    query = select(*receiver).where(_IS_DUE).group_by(*receiver)
    return connection.execute(query.order_by(func.min(deliveries.c.due_at))).all()


def oldest_due(connection: Connection, team_id: str, url: str) -> AnyRow | None:
    query = owned(deliveries, team_id).where(deliveries.c.url == url, _IS_DUE)
    return connection.execute(query.order_by(deliveries.c.id).limit(1)).first()


def change(
    connection: Connection, delivery_id: str, *, due_in: float | None, **values: Any
) -> None:
    values["due_at"] = None if due_in is None else clock() + due_in
    connection.execute(deliveries.update().filter_by(id=delivery_id).values(values))


def require(connection: Connection, team_id: str, delivery_id: str) -> AnyRow:
    query = owned(deliveries, team_id).where(deliveries.c.id == delivery_id)
    row = connection.execute(query).first()
    if row is None:
        raise NotFound(f'This team has no webhook delivery "{delivery_id}".')
    return row


def page(
    connection: Connection, team_id: str, *, limit: int, cursor: str | None, **equal: str | None
) -> tuple[Sequence[AnyRow], str | None]:
    wanted = (deliveries.c[name] == value for name, value in equal.items() if value is not None)
    query = owned(deliveries, team_id).where(*wanted)
    return newest_first(connection, deliveries, query, limit=limit, cursor=cursor)
