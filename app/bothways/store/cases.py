"""An experiment's cases, pairs and judgements. Callers have found the experiment in scope."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, select

from bothways.core.inputs import PairRow
from bothways.core.vocabulary import Outcome
from bothways.errors import NotFound
from bothways.ids import case_key
from bothways.store.bulk import insert_all
from bothways.store.scope import AnyRow
from bothways.store.tables import case_keys, cases, judgements, pairs

ROWS_AT_ONCE = 5_000

_PAIR_ROWS = (
    select(*(pairs.c[name] for name in PairRow._fields))
    .where(
        pairs.c.experiment == bindparam("number"),
        pairs.c.turn >= bindparam("start"),
        pairs.c.turn < bindparam("stop"),
    )
    .order_by(pairs.c.turn)
)
_FACTS = (pairs.c.marks, pairs.c.outcome, pairs.c.label, pairs.c.slices, pairs.c.checks)
_CASES = (
    select(cases, *_FACTS)
    .join(pairs, (pairs.c.experiment == cases.c.experiment) & (pairs.c.turn == cases.c.turn))
    .where(cases.c.experiment == bindparam("number"))
)
_AT_POSITIONS = _CASES.where(cases.c.position.in_(bindparam("positions", expanding=True)))
_WITH_KEY = select(case_keys.c.position).where(
    case_keys.c.experiment == bindparam("number"), case_keys.c.key == bindparam("key")
)
_WITH_ID = _CASES.where(cases.c.position.in_(_WITH_KEY), cases.c.id == bindparam("id"))
_AT_TURNS = (
    judgements.c.experiment == bindparam("number"),
    judgements.c.turn.in_(bindparam("turns", expanding=True)),
)
_EVIDENCE = select(judgements).where(*_AT_TURNS)
_REASONS = select(judgements.c.turn, judgements.c.slot, judgements.c.reason).where(*_AT_TURNS)


def insert_cases(connection: Connection, rows: Sequence[dict[str, Any]]) -> None:
    insert_all(connection, cases, rows)


def insert_keys(connection: Connection, rows: Sequence[dict[str, Any]]) -> None:
    insert_all(connection, case_keys, rows)


def insert_pairs(connection: Connection, rows: Sequence[dict[str, Any]]) -> None:
    insert_all(connection, pairs, rows)


def insert_judgements(connection: Connection, rows: Sequence[dict[str, Any]]) -> None:
    insert_all(connection, judgements, rows)


def pair_rows(connection: Connection, experiment: AnyRow) -> Iterator[Any]:
    """Tuples shaped like PairRow, in run order. Use a snapshot if the experiment may be running."""
    for start in range(0, experiment.cases, ROWS_AT_ONCE):
        bounds = {"number": experiment.number, "start": start, "stop": start + ROWS_AT_ONCE}
        with connection.execute(_PAIR_ROWS, bounds) as result:
            # The driver's own tuples take half the time of SQLAlchemy's rows.
            rows = result.cursor.fetchall()
        yield from rows


def marks_by_turn(connection: Connection, experiment: AnyRow) -> list[str]:
    at = PairRow._fields.index("marks")
    return [sys.intern(row[at]) for row in pair_rows(connection, experiment)]


def identified_pairs(connection: Connection, number: int, start: int) -> Sequence[AnyRow]:
    """From that position on: the case's id, its turn, and the fields of its PairRow."""
    query = (
        _CASES.with_only_columns(cases.c.id, cases.c.turn, *_PAIR_ROWS.selected_columns)
        .where(cases.c.position >= start, cases.c.position < start + ROWS_AT_ONCE)
        .order_by(cases.c.position)
    )
    return connection.execute(query, {"number": number}).all()


def matching_positions(
    connection: Connection,
    number: int,
    *,
    start: int,
    limit: int | None,
    outcomes: Sequence[Outcome] = (),
    slice_index: int | None = None,
) -> Sequence[int]:
    query = select(pairs.c.position).where(pairs.c.experiment == number, pairs.c.position >= start)
    if outcomes:
        query = query.where(pairs.c.outcome.in_(outcomes))
    if slice_index is not None:
        query = query.where(pairs.c.slices.like(f"%,{slice_index},%"))
    return connection.scalars(query.order_by(pairs.c.position).limit(limit)).all()


def at_positions(connection: Connection, number: int, positions: Sequence[int]) -> list[AnyRow]:
    """Cases with their pair's marks, in the order asked for."""
    rows = connection.execute(_AT_POSITIONS, {"number": number, "positions": list(positions)})
    found = {row.position: row for row in rows}
    return [found[position] for position in positions if position in found]


def only(connection: Connection, comparison: AnyRow) -> AnyRow:
    row = connection.execute(_CASES, {"number": comparison.number}).first()
    if row is None:
        raise NotFound(f"{comparison.id} was deleted.")
    return row


def with_id(connection: Connection, number: int, case_id: str) -> AnyRow | None:
    wanted = {"number": number, "key": case_key(case_id), "id": case_id}
    return connection.execute(_WITH_ID, wanted).first()


def judgements_by_turn(
    connection: Connection, number: int, turns: Sequence[int], *, whole: bool
) -> dict[int, dict[int, AnyRow]]:
    """By turn, then slot; only the reasons unless `whole`."""
    found: dict[int, dict[int, AnyRow]] = defaultdict(dict)
    query = _EVIDENCE if whole else _REASONS
    for row in connection.execute(query, {"number": number, "turns": list(turns)}):
        found[row.turn][row.slot] = row
    return found


def first_pending_turn(connection: Connection, number: int) -> int | None:
    query = select(pairs.c.turn).filter_by(experiment=number, outcome="pending")
    return connection.execute(query.order_by(pairs.c.turn).limit(1)).scalar()
