"""Who holds a key, read afresh after every commit so that a revocation counts at once."""

import time

from sqlalchemy import Connection, bindparam, select

from bothways.store.database import upsert
from bothways.store.scope import AnyRow
from bothways.store.tables import keys, teams

DEFAULT_TEAM = "default"

_LIMITS = (
    teams.c.max_waiting_calls,
    teams.c.max_requests_per_minute,
    teams.c.allowed_models,
    teams.c.monthly_budget,
)
_HOLDER = (
    select(keys.c.team_id, keys.c.id, keys.c.name, keys.c.role, *_LIMITS)
    .join(teams, teams.c.id == keys.c.team_id)
    .where(keys.c.secret_hash == bindparam("hash"), keys.c.revoked_at.is_(None))
)
_TEAM_LIMITS = select(*_LIMITS).where(teams.c.id == bindparam("team_id"))


def holder(connection: Connection, secret_hash: str) -> AnyRow | None:
    return connection.execute(_HOLDER, {"hash": secret_hash}).first()


def team_limits(connection: Connection, team_id: str) -> AnyRow:
    return connection.execute(_TEAM_LIMITS, {"team_id": team_id}).one()


def ensure_default_team(connection: Connection) -> None:
    values = {"id": DEFAULT_TEAM, "name": DEFAULT_TEAM, "created_at": time.time()}
    connection.execute(upsert(connection, teams), values)
