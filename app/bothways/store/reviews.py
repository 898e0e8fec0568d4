"""Reviews and the blind queues' offers. Callers have found the experiment in scope."""

import time
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, select

from bothways.store.among import among
from bothways.store.scope import AnyRow, newest_first
from bothways.store.tables import cases, offers, pairs, reviews

_REVIEWS = (
    select(reviews, cases.c.id.label("case_id"), pairs.c.outcome)
    .join(
        cases,
        (cases.c.experiment == reviews.c.experiment) & (cases.c.position == reviews.c.position),
    )
    .join(pairs, (pairs.c.experiment == cases.c.experiment) & (pairs.c.turn == cases.c.turn))
)


def add(connection: Connection, values: dict[str, Any]) -> None:
    """Nothing changes or removes a review but its experiment's erasure."""
    connection.execute(reviews.insert(), values)


def with_id(connection: Connection, number: int, review_id: str) -> AnyRow | None:
    query = _REVIEWS.where(reviews.c.experiment == number, reviews.c.id == review_id)
    return connection.execute(query).first()


def page(
    connection: Connection, number: int, *, case_id: str | None, limit: int, cursor: str | None
) -> tuple[Sequence[AnyRow], str | None]:
    query = _REVIEWS.where(reviews.c.experiment == number)
    if case_id is not None:
        query = query.where(cases.c.id == case_id)
    return newest_first(connection, reviews, query, limit=limit, cursor=cursor)


def has_blind_answer(connection: Connection, number: int, position: int, reviewer: str) -> bool:
    query = select(reviews.c.id).filter_by(experiment=number, position=position, reviewer=reviewer)
    return connection.execute(query.where(reviews.c.lane.is_not(None))).first() is not None


def case_ids(connection: Connection, number: int, positions: Sequence[int]) -> list[str]:
    query = select(cases.c.position, cases.c.id).where(
        cases.c.experiment == number, among(cases.c.position, "positions")
    )
    rows = connection.execute(query, {"positions": list(positions)})
    found = {row.position: row.id for row in rows}
    return [found[position] for position in positions if position in found]


def live_offers(connection: Connection, number: int) -> Sequence[AnyRow]:
    query = select(offers).where(offers.c.experiment == number, offers.c.held_until > time.time())
    return connection.execute(query.order_by(offers.c.id)).all()


def offers_at(
    connection: Connection, number: int, positions: Sequence[int], *, reviewer: str, lane: str
) -> dict[int, AnyRow]:
    """Lapsed ones too."""
    query = select(offers).filter_by(experiment=number, reviewer=reviewer, lane=lane)
    rows = connection.execute(query.where(offers.c.position.in_(positions)))
    return {row.position: row for row in rows}


def offer_with_id(
    connection: Connection, number: int, offer_id: str, *, reviewer: str
) -> AnyRow | None:
    query = select(offers).filter_by(experiment=number, id=offer_id, reviewer=reviewer)
    return connection.execute(query).first()


def add_offers(connection: Connection, rows: Sequence[dict[str, Any]]) -> None:
    if rows:
        connection.execute(offers.insert(), rows)


def hold(connection: Connection, offer_ids: Sequence[str], *, until: float) -> None:
    connection.execute(offers.update().where(offers.c.id.in_(offer_ids)).values(held_until=until))
