"""Which workers are alive, and which providers they can call."""

import orjson
from sqlalchemy import Connection, select

from bothways.store.database import clock
from bothways.store.tables import workers

FORGET_AFTER_SECONDS = 3600


def announce(
    connection: Connection, worker_id: str, providers: dict[str, str], *, seconds: float
) -> None:
    """`providers` maps each name to its kind of API. Zero seconds says that the worker ended."""
    stale = workers.c.alive_until < clock() - FORGET_AFTER_SECONDS
    values = {"providers": orjson.dumps(providers), "alive_until": clock() + seconds}
    if not connection.execute(
        workers.update().where(workers.c.id == worker_id).values(values)
    ).rowcount:
        connection.execute(workers.delete().where(stale))
        connection.execute(workers.insert().values(id=worker_id, **values))


def alive(connection: Connection) -> list[dict[str, str]]:
    """Each living worker's providers."""
    query = select(workers.c.providers).where(workers.c.alive_until > clock())
    return [orjson.loads(providers) for providers in connection.scalars(query)]


def usable_providers(connection: Connection) -> dict[str, str]:
    """What the living workers can call; with none alive, what the last one could."""
    known = alive(connection)
    if not known:
        last = select(workers.c.providers).order_by(workers.c.alive_until.desc()).limit(1)
        known = [orjson.loads(providers) for providers in connection.scalars(last)]
    return {name: api for providers in known for name, api in providers.items()}
