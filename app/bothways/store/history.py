"""The history of finished runs, read backwards in time so that a page costs only its own rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, func, tuple_

from bothways.store.scope import AnyRow, AnySelect, owned
from bothways.store.tables import experiments, runs
from bothways.store.tables.history import MOMENT_COLUMNS

KINDS = ("experiment", "comparison")
_WHO = ("series", "fingerprint", "judge_model", "judge_name", "served_model")


@dataclass(frozen=True)
class Selection:
    team_id: str
    series: str | None = None
    judge: str | None = None
    """A model, a saved judge's name or a fingerprint."""
    line: tuple[str | None, str] | None = None
    """Exactly this series, which may be none, and this fingerprint."""
    naming_served_model: bool = False

    def query(self, *columns: Any, start: float | None, end: float | None) -> AnySelect:
        query = owned(runs, self.team_id, *columns)
        if self.series is not None:
            query = query.where(runs.c.series == self.series)
        if (judge := self.judge) is not None:
            named = (runs.c.judge_model == judge) | (runs.c.judge_name == judge)
            query = query.where(named | (runs.c.fingerprint == judge))
        if self.line is not None:
            query = query.where(runs.c.series == self.line[0], runs.c.fingerprint == self.line[1])
        if self.naming_served_model:
            query = query.where(runs.c.served_model.is_not(None))
        if start is not None:
            query = query.where(runs.c.finished_at >= start)
        return query if end is None else query.where(runs.c.finished_at < end)


def newest_runs(
    connection: Connection,
    selection: Selection,
    *,
    limit: int,
    start: float | None = None,
    end: float | None = None,
    before: tuple[float, int] | None = None,
) -> Sequence[AnyRow]:
    """Experiments only. `before` is a run's `finished_at` and number."""
    query = (
        selection.query(runs, experiments.c.name, start=start, end=end)
        .join_from(runs, experiments, experiments.c.number == runs.c.experiment)
        .where(runs.c.kind == "experiment")
        .order_by(runs.c.finished_at.desc(), runs.c.experiment.desc())
    )
    if before is not None:
        query = query.where(tuple_(runs.c.finished_at, runs.c.experiment) < before)
    return connection.execute(query.limit(limit)).all()


def last_finish(
    connection: Connection,
    selection: Selection,
    *,
    kind: str,
    start: float | None,
    end: float | None,
) -> float | None:
    query = selection.query(runs.c.finished_at, start=start, end=end).where(runs.c.kind == kind)
    return connection.execute(query.order_by(runs.c.finished_at.desc()).limit(1)).scalar()


def sums(
    connection: Connection, selection: Selection, *, start: float, end: float
) -> Sequence[AnyRow]:
    """Experiments and single comparisons, by series, judge and served model."""
    who = [runs.c[name] for name in _WHO]
    summed = (func.sum(runs.c[name]).label(name) for name in ("cases", *MOMENT_COLUMNS))
    query = selection.query(*who, func.count().label("runs"), *summed, start=start, end=end)
    return connection.execute(query.where(runs.c.kind.in_(KINDS)).group_by(*who)).all()
