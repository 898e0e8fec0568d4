"""Lists of experiments for people, without those that they would only scroll past."""

from collections.abc import Collection, Sequence

from sqlalchemy import Connection, exists

from bothways.store.scope import AnyRow, newest_first, owned
from bothways.store.tables import cases, experiments, suites

_IS_EXPERIMENT = experiments.c.kind == "experiment"
_STANDS_ALONE = experiments.c.parent.is_(None)
# An import has the texts of all its cases or of none.
_HAS_TEXTS = ~experiments.c.texts_erased & exists().where(
    cases.c.experiment == experiments.c.number, cases.c.position == 0, cases.c.content != b""
)


def standalone(
    connection: Connection, team_id: str, *, series: str | None, limit: int, cursor: str | None
) -> tuple[Sequence[AnyRow], str | None]:
    """A ranking's or a probe's experiments are reached through it."""
    query = owned(experiments, team_id).where(_IS_EXPERIMENT, _STANDS_ALONE)
    if series is not None:
        query = query.where(experiments.c.series == series)
    return newest_first(connection, experiments, query, limit=limit, cursor=cursor)


def reviewable(
    connection: Connection, team_id: str, *, limit: int, cursor: str | None
) -> tuple[Sequence[AnyRow], str | None]:
    """A probe's pairs need no person: their right result is known."""
    query = owned(experiments, team_id).where(
        _IS_EXPERIMENT,
        _HAS_TEXTS,
        _STANDS_ALONE | ~experiments.c.parent.startswith("prb_", autoescape=True),
    )
    return newest_first(connection, experiments, query, limit=limit, cursor=cursor)


def has_texts(connection: Connection, experiment: AnyRow) -> bool:
    query = owned(experiments, experiment.team_id, experiments.c.id).where(
        experiments.c.number == experiment.number, _HAS_TEXTS
    )
    return connection.execute(query).first() is not None


def rankings(connection: Connection, team_id: str, ids: Collection[str]) -> Sequence[AnyRow]:
    query = owned(suites, team_id).where(suites.c.kind == "ranking", suites.c.id.in_(ids))
    return connection.execute(query).all()
