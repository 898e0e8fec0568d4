"""Inserting many rows of plain values, without SQLAlchemy's work for each row."""

from collections.abc import Sequence
from functools import cache
from itertools import chain
from operator import itemgetter
from typing import Any

from sqlalchemy import Connection, Dialect, Table

# SQLite's driver gives up the interpreter at each statement, and then waits for a busy thread to
# hand it back, all the while holding the write lock.
ROWS_A_STATEMENT = 20


def insert_all(connection: Connection, table: Table, rows: Sequence[dict[str, Any]]) -> None:
    """The rows have the same keys. No column's default or type conversion is applied."""
    if not rows:
        return
    names = tuple(column.name for column in table.c if column.name in rows[0])
    values = list(map(itemgetter(*names), rows))
    grouped = len(values) - len(values) % ROWS_A_STATEMENT
    groups = [
        tuple(chain.from_iterable(values[start : start + ROWS_A_STATEMENT]))
        for start in range(0, grouped, ROWS_A_STATEMENT)
    ]
    for size, parameters in ((ROWS_A_STATEMENT, groups), (1, values[grouped:])):
        if parameters:
            connection.exec_driver_sql(_insert(connection.dialect, table, names, size), parameters)


@cache
def _insert(dialect: Dialect, table: Table, names: tuple[str, ...], rows: int) -> str:
    columns = ", ".join(map(dialect.identifier_preparer.quote, names))
    row = ", ".join(["?" if dialect.name == "sqlite" else "%s"] * len(names))
    return f"INSERT INTO {table.name} ({columns}) VALUES {', '.join([f'({row})'] * rows)}"
