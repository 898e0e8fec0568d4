"""The statements that store judgements, and find ones to reuse."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, select

from bothways.store.among import among
from bothways.store.scope import AnyRow, owned
from bothways.store.tables import experiments, judgements, pairs

_MARKS = select(pairs.c.experiment, pairs.c.turn, pairs.c.marks).where(
    among(pairs.c.experiment, "numbers"),
    among(pairs.c.turn, "turns"),
)
_SET_MARKS = pairs.update().where(
    pairs.c.experiment == bindparam("number"), pairs.c.turn == bindparam("at")
)


def marks_at(connection: Connection, turns: dict[int, frozenset[int]]) -> dict[int, dict[int, str]]:
    """By experiment, then turn. Those with the same turns, as comparisons have, share a query."""
    alike: dict[frozenset[int], list[int]] = defaultdict(list)
    for number, wanted in turns.items():
        alike[wanted].append(number)
    found: dict[int, dict[int, str]] = defaultdict(dict)
    for wanted, numbers in alike.items():
        rows = connection.execute(_MARKS, {"numbers": numbers, "turns": list(wanted)}).all()
        for number, turn, marks in rows:
            found[number][turn] = marks
    return found


def set_marks(connection: Connection, changes: Sequence[dict[str, Any]]) -> None:
    """Each change has `number`, `at` (the turn), `marks` and `outcome`."""
    connection.execute(_SET_MARKS, changes)


def finished_at(connection: Connection, number: int, turn: int, slot: int) -> float | None:
    query = select(judgements.c.finished_at).filter_by(experiment=number, turn=turn, slot=slot)
    return connection.execute(query).scalar()


def reusable(connection: Connection, experiment: AnyRow, keys: Collection[int]) -> Sequence[AnyRow]:
    """Verdicts that the team bought in other experiments, oldest first."""
    query = (
        owned(experiments, experiment.team_id, judgements, experiments.c.id.label("source"))
        .join_from(judgements, experiments, experiments.c.number == judgements.c.experiment)
        .where(judgements.c.reuse_key.in_(keys), judgements.c.experiment != experiment.number)
    )
    return sorted(connection.execute(query), key=lambda row: row.finished_at)
