"""The statements that store judgements, and find ones to reuse."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, select

from bothways.store.scope import AnyRow, owned
from bothways.store.tables import experiments, judgements, pairs

_MARKS = select(pairs.c.turn, pairs.c.marks).where(
    pairs.c.experiment == bindparam("number"), pairs.c.turn.in_(bindparam("turns", expanding=True))
)
_SET_MARKS = pairs.update().where(
    pairs.c.experiment == bindparam("number"), pairs.c.turn == bindparam("at")
)


def marks_at(connection: Connection, number: int, turns: Collection[int]) -> dict[int, str]:
    rows = connection.execute(_MARKS, {"number": number, "turns": list(turns)}).all()
    return {turn: marks for turn, marks in rows}  # noqa: C416  # rows are not typed as pairs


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
