"""The one place where a query is limited to a team, and where a list is paged."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import BindParameter, Connection, Row, Select, Table, select

AnyRow = Row[*tuple[Any, ...]]
AnySelect = Select[*tuple[Any, ...]]


def owned(table: Table, team_id: str | BindParameter[str], *columns: Any) -> AnySelect:
    """The team's rows of a table. Rows that hang off an experiment are reached through it."""
    query = select(*(columns or table.c)).where(table.c.team_id == team_id)
    return query.where(table.c.hidden_at.is_(None)) if "hidden_at" in table.c else query


def newest_first(
    connection: Connection, table: Table, query: AnySelect, *, limit: int, cursor: str | None
) -> tuple[Sequence[AnyRow], str | None]:
    """One page by id, and the cursor of the next."""
    if cursor is not None:
        query = query.where(table.c.id < cursor)
    rows = connection.execute(query.order_by(table.c.id.desc()).limit(limit + 1)).all()
    return rows[:limit], rows[limit - 1].id if len(rows) > limit else None


def owned_or_all(table: Table, team_id: str | None, *columns: Any) -> AnySelect:
    """With None, every team's rows: for the operator's own figures and for housekeeping."""
    if team_id is not None:
        return owned(table, team_id, *columns)
    query = select(*(columns or table.c)).select_from(table)
    return query.where(table.c.hidden_at.is_(None)) if "hidden_at" in table.c else query
