"""What each team has spent, and what it has set aside for calls under way."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, func

from bothways.store.database import upsert
from bothways.store.scope import owned
from bothways.store.tables import batches, suites, usage

TOKEN_COLUMNS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
SUMMED = ("calls", "unknown_calls", "unpriced_calls", "call_seconds", *TOKEN_COLUMNS, "cost")


def today() -> str:
    return datetime.now(UTC).date().isoformat()


def add(connection: Connection, entries: Sequence[dict[str, Any]]) -> None:
    connection.execute(upsert(connection, usage, add=SUMMED), entries)


def spent_this_month(connection: Connection, team_id: str) -> int:
    return _sum(connection, team_id, usage.c.cost, usage.c.day >= month_so_far()[0])


def spent_on_suite(connection: Connection, team_id: str, suite_id: str) -> int:
    return _sum(connection, team_id, usage.c.cost, usage.c.parent == suite_id)


def suite_budget(connection: Connection, team_id: str, suite_id: str) -> int | None:
    query = owned(suites, team_id, suites.c.budget).where(suites.c.id == suite_id)
    return connection.execute(query).scalar()


def reserved(connection: Connection, team_id: str, **equal: str | int) -> int:
    conditions = (batches.c[name] == value for name, value in equal.items())
    return _sum(connection, team_id, batches.c.reserved, *conditions)


def _sum(connection: Connection, team_id: str, column: Any, *conditions: Any) -> int:
    query = owned(column.table, team_id, func.sum(column)).where(*conditions)
    return int(connection.execute(query).scalar() or 0)


def month_so_far() -> tuple[str, str]:
    day = today()
    return day[:8] + "01", day
