"""Erasing texts and keeping figures. Each statement skips what is erased already."""

from collections.abc import Sequence

import orjson
from sqlalchemy import Connection, bindparam, exists, or_, select

from bothways.store.scope import AnyRow, owned
from bothways.store.tables import batches, cases, experiments, judgements, reviews, teams

_JUDGEMENT_TEXTS = ("reason", "raw_reply", "imported_prompt", "reuse_key")
_SET_ATTEMPTS = judgements.update().where(
    judgements.c.experiment == bindparam("number"),
    judgements.c.turn == bindparam("at"),
    judgements.c.slot == bindparam("in_slot"),
)


def periods(connection: Connection) -> Sequence[AnyRow]:
    """Each team that has set its days, with those days."""
    query = select(teams.c.id, teams.c.retention_days).where(teams.c.retention_days.is_not(None))
    return connection.execute(query).all()


def expired(connection: Connection, team_id: str, *, before: float, limit: int) -> Sequence[AnyRow]:
    columns = (experiments.c.number, experiments.c.cases, experiments.c.finished_at)
    query = owned(experiments, team_id, *columns).where(
        experiments.c.texts_erased == False,  # noqa: E712  # an equality, so that the index is used
        experiments.c.finished_at < before,
        # A provider's batch can still bring replies a day after a cancellation.
        ~exists().where(batches.c.experiment == experiments.c.number),
    )
    return connection.execute(query.order_by(experiments.c.finished_at).limit(limit)).all()


def erase_range(connection: Connection, numbers: Sequence[int], start: int, stop: int) -> None:
    """The cases at these positions, and the judgements at these turns."""
    connection.execute(
        cases.update()
        .where(cases.c.experiment.in_(numbers), cases.c.position.between(start, stop - 1))
        .where(cases.c.content != b"")
        .values(content=b"")
    )
    in_range = (judgements.c.experiment.in_(numbers), judgements.c.turn.between(start, stop - 1))
    has_text = or_(*(judgements.c[name].is_not(None) for name in _JUDGEMENT_TEXTS))
    connection.execute(
        judgements.update().where(*in_range, has_text).values(dict.fromkeys(_JUDGEMENT_TEXTS))
    )
    rows = connection.execute(
        select(*judgements.primary_key, judgements.c.attempts).where(*in_range)
    )
    changes = [
        {
            "number": row.experiment,
            "at": row.turn,
            "in_slot": row.slot,
            "attempts": _without_messages(row.attempts),
        }
        for row in rows.all()
        if any(attempt.get("message") for attempt in orjson.loads(row.attempts))
    ]
    if changes:
        connection.execute(_SET_ATTEMPTS, changes)


def erase_remarks(connection: Connection, numbers: Sequence[int]) -> None:
    """Reviewers' notes, and a comparison's reason, which may quote a provider."""
    noted = (reviews.c.experiment.in_(numbers), reviews.c.note.is_not(None))
    connection.execute(reviews.update().where(*noted).values(note=None))
    singles = (experiments.c.number.in_(numbers), experiments.c.kind == "comparison")
    connection.execute(experiments.update().where(*singles).values(reason=None))


def mark_erased(connection: Connection, numbers: Sequence[int]) -> None:
    """The revision stays, since no figure has changed and the stored reports still hold."""
    chosen = experiments.c.number.in_(numbers)
    connection.execute(experiments.update().where(chosen).values(texts_erased=True))


def _without_messages(attempts: bytes) -> bytes:
    return orjson.dumps([attempt | {"message": None} for attempt in orjson.loads(attempts)])
