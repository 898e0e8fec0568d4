"""Batches of pairs: cutting them in fair turns, leasing them, and taking them back."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import orjson
from sqlalchemy import Connection, bindparam, case, exists, func, select

from bothways.ids import new_id
from bothways.store import experiments as experiment_store
from bothways.store.among import among
from bothways.store.database import clock
from bothways.store.scope import AnyRow, owned
from bothways.store.tables import batches, cases, experiments, pairs

WINDOW = 8
"""Batches with calls not yet started that a team may have for one provider."""
LEASE_SECONDS = 10.0
QUEUE_GRACE_SECONDS = 1.5
"""How long a queued batch may be missing from RQ before the sweeper puts it there again."""


class Job(NamedTuple):
    batch_id: str
    lane: str


_IDS = among(batches.c.id, "ids")
_MINE = batches.c.worker == bindparam("holder")
_QUEUED = {"state": "queued", "worker": None, "due_at": clock() + QUEUE_GRACE_SECONDS}
_INSERT = batches.insert().values(_QUEUED)
_REQUEUE = batches.update().where(_IDS).values(_QUEUED)
_WITH_IDS = select(batches).where(_IDS)
_UPDATE = batches.update().where(batches.c.id == bindparam("target"))
_CLAIM = _UPDATE.where(batches.c.state == "queued").values(
    state="claimed",
    due_at=clock() + LEASE_SECONDS,
    # Money stays set aside only for a batch that is open at the provider.
    reserved=case((batches.c.lane == "remote", batches.c.reserved), else_=0),
)
_START = batches.update().where(_IDS, _MINE).values(state="started")
_DELETE = batches.delete().where(_IDS)
_IN_WINDOW = owned(batches, bindparam("team_id"), func.count()).where(
    batches.c.provider == bindparam("provider"),
    batches.c.lane.in_(("bulk", "remote")),
    batches.c.state.in_(("queued", "claimed")),
)
_HAS_WAITING = exists().where(
    batches.c.experiment == experiments.c.number, batches.c.state == "waiting"
)
_HAS_WORK = (
    experiment_store.IS_OPEN,
    experiments.c.status != "paused",
    experiments.c.hidden_at.is_(None),
    (experiments.c.next_turn < experiments.c.horizon) | _HAS_WAITING,
)
_NEXT_IN_TURN = (
    owned(experiments, bindparam("team_id"))
    .where(experiments.c.provider == bindparam("provider"), *_HAS_WORK)
    .order_by(experiments.c.dispatched_at, experiments.c.number)
    .limit(bindparam("room"))
)
_WAITING = (
    select(batches.c.id, batches.c.lane)
    .where(batches.c.experiment == bindparam("number"), batches.c.state == "waiting")
    .order_by(batches.c.start)
)
_PAIRS = (
    select(pairs.c.experiment, pairs.c.turn, pairs.c.position, pairs.c.marks, cases.c.content)
    .join(
        cases, (cases.c.experiment == pairs.c.experiment) & (cases.c.position == pairs.c.position)
    )
    .where(
        among(pairs.c.experiment, "numbers"),
        pairs.c.turn >= bindparam("start"),
        pairs.c.turn < bindparam("stop"),
        pairs.c.marks.like("%.%"),
    )
    .order_by(pairs.c.experiment, pairs.c.turn)
)


def cut(connection: Connection, experiment: AnyRow, start: int, stop: int, *, lane: str) -> Job:
    values = {
        "id": new_id("bat"),
        "experiment": experiment.number,
        "team_id": experiment.team_id,
        "parent": experiment.parent,
        "provider": experiment.provider,
        "lane": lane,
        "start": start,
        "stop": stop,
    }
    connection.execute(_INSERT, values)
    return Job(values["id"], lane)


def fill_window(connection: Connection, team_id: str, provider: str) -> list[Job]:
    """Queue batches from the team's experiments in turn, until its window is full."""
    scope = {"team_id": team_id, "provider": provider}
    room = WINDOW - connection.execute(_IN_WINDOW, scope).scalar_one()
    jobs: list[Job] = []
    while len(jobs) < room:
        in_turn = connection.execute(_NEXT_IN_TURN, {**scope, "room": room - len(jobs)}).all()
        if not in_turn:
            break
        each = (room - len(jobs)) // len(in_turn)
        for experiment in in_turn:
            jobs += _take_turn(connection, experiment, each)
    return jobs


def _take_turn(connection: Connection, experiment: AnyRow, most: int) -> list[Job]:
    waiting = connection.execute(_WAITING, {"number": experiment.number}).all()
    jobs = [Job(*row) for row in waiting[:most]]
    if jobs:
        connection.execute(_REQUEUE, {"ids": [job.batch_id for job in jobs]})
    start = experiment.next_turn
    while len(jobs) < most and start < experiment.horizon:
        stop = min(start + experiment.batch_size, experiment.horizon)
        jobs.append(cut(connection, experiment, start, stop, lane=experiment.lane))
        start = stop
    experiment_store.note(connection, experiment.number, next_turn=start, dispatched_at=time.time())
    return jobs


def windows_with_work(connection: Connection) -> Sequence[AnyRow]:
    query = select(experiments.c.team_id, experiments.c.provider).where(*_HAS_WORK)
    return connection.execute(query.distinct()).all()


def at_horizon(connection: Connection) -> list[int]:
    query = select(experiments.c.number).where(
        experiment_store.IS_OPEN,
        experiments.c.status != "paused",
        experiments.c.next_turn >= experiments.c.horizon,
        experiments.c.horizon < experiments.c.cases,
        ~exists().where(batches.c.experiment == experiments.c.number),
    )
    return list(connection.scalars(query))


def any_left(connection: Connection, number: int) -> bool:
    return bool(connection.scalar(select(exists().where(batches.c.experiment == number))))


def has_unattended_remote(connection: Connection, number: int) -> bool:
    """Whether a batch is open at the provider, and no living worker holds it."""
    query = select(batches.c.carried).where(
        batches.c.experiment == number,
        batches.c.lane == "remote",
        batches.c.worker.is_(None) | (batches.c.due_at < clock()),
    )
    return any("sent" in orjson.loads(carried or b"{}") for carried in connection.scalars(query))


def with_ids(connection: Connection, ids: Collection[str]) -> Sequence[AnyRow]:
    return connection.execute(_WITH_IDS, {"ids": list(ids)}).all()


def unjudged_pairs(connection: Connection, wanted: Iterable[AnyRow]) -> dict[AnyRow, list[AnyRow]]:
    """By batch. Batches with the same turns, as all comparisons have, share a query."""
    found: dict[AnyRow, list[AnyRow]] = {}
    alike: dict[tuple[int, int], dict[int, list[AnyRow]]] = defaultdict(dict)
    for batch in wanted:
        found[batch] = alike[batch.start, batch.stop].setdefault(batch.experiment, [])
    for (start, stop), by_number in alike.items():
        bounds = {"numbers": list(by_number), "start": start, "stop": stop}
        for pair in connection.execute(_PAIRS, bounds).all():
            by_number[pair.experiment].append(pair)
    return found


def claim(connection: Connection, batch_id: str, worker: str) -> bool:
    return connection.execute(_CLAIM, {"target": batch_id, "worker": worker}).rowcount == 1


def reserve(connection: Connection, batch_id: str, *, stop: int, reserved: int) -> None:
    connection.execute(_UPDATE, {"target": batch_id, "stop": stop, "reserved": reserved})


def mark_started(connection: Connection, ids: Collection[str], worker: str) -> None:
    connection.execute(_START, {"ids": list(ids), "holder": worker})


def shelve(connection: Connection, batch_id: str) -> None:
    """Let a batch wait for its experiment's next turn."""
    values = {"target": batch_id, "state": "waiting", "worker": None, "reserved": 0}
    connection.execute(_UPDATE, values)


def carry(connection: Connection, batch_id: str, worker: str, carried: bytes | None) -> bool:
    values = {"target": batch_id, "holder": worker, "carried": carried}
    return connection.execute(_UPDATE.where(_MINE), values).rowcount == 1


def requeue(connection: Connection, ids: Collection[str]) -> None:
    connection.execute(_REQUEUE, {"ids": list(ids)})


def delete(connection: Connection, ids: Collection[str]) -> None:
    connection.execute(_DELETE, {"ids": list(ids)})


def renew(connection: Connection, ids: Collection[str], worker: str) -> set[str]:
    """Extend the leases that the worker still holds, and say which those are."""
    statement = batches.update().where(_IDS, _MINE).values(due_at=clock() + LEASE_SECONDS)
    arguments = {"ids": list(ids), "holder": worker}
    return set(connection.scalars(statement.returning(batches.c.id), arguments))


def overdue(connection: Connection, team_id: str | None = None) -> Sequence[AnyRow]:
    """Batches whose lease has ended, and queued ones that nobody has claimed."""
    query = owned(batches, team_id) if team_id else select(batches)
    return connection.execute(
        query.where(batches.c.state != "waiting", batches.c.due_at < clock())
    ).all()
