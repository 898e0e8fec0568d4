"""What only an evidence bundle reads."""

from collections.abc import Sequence

from sqlalchemy import Connection, select

from bothways.store.scope import AnyRow
from bothways.store.tables import cases, pairs, reviews

_FACTS = ("unit", "length_a", "length_b", "label", "slices", "checks")


def whole_cases(connection: Connection, number: int, start: int, stop: int) -> Sequence[AnyRow]:
    """A range of positions, with all of each pair but its marks."""
    query = (
        select(cases, *(pairs.c[name] for name in _FACTS))
        .join(pairs, (pairs.c.experiment == cases.c.experiment) & (pairs.c.turn == cases.c.turn))
        .where(cases.c.experiment == number, cases.c.position >= start, cases.c.position < stop)
    )
    return connection.execute(query.order_by(cases.c.position)).all()


def whole_reviews(connection: Connection, number: int) -> Sequence[AnyRow]:
    """Oldest first, as the audit reads them."""
    query = select(reviews).filter_by(experiment=number).order_by(reviews.c.id)
    return connection.execute(query).all()
