"""Teams and their keys."""

import time
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, select

from bothways.errors import NotFound
from bothways.ids import new_id
from bothways.store.scope import AnyRow, newest_first, owned
from bothways.store.tables import keys, teams

NAMES_LOCK = "team names"
"""Take it in `db.write` to give a team a name, since no one team's lock covers that."""


def no_such_team(team_id: str) -> NotFound:
    return NotFound(f'This key can see no team "{team_id}". Give a team\'s id, not its name.')


def require(connection: Connection, team_id: str) -> AnyRow:
    row = connection.execute(select(teams).filter_by(id=team_id)).first()
    if row is None:
        raise no_such_team(team_id)
    return row


def id_of(connection: Connection, name: str) -> str | None:
    return connection.execute(select(teams.c.id).filter_by(name=name)).scalar()


def page(
    connection: Connection, *, only: str | None, limit: int, cursor: str | None
) -> tuple[Sequence[AnyRow], str | None]:
    query = select(teams) if only is None else select(teams).filter_by(id=only)
    return newest_first(connection, teams, query, limit=limit, cursor=cursor)


def insert(connection: Connection, values: dict[str, Any]) -> AnyRow:
    statement = teams.insert().values(id=new_id("team"), created_at=time.time(), **values)
    return connection.execute(statement.returning(*teams.c)).one()


def change(connection: Connection, team_id: str, **values: Any) -> None:
    if values:
        connection.execute(teams.update().filter_by(id=team_id).values(values))


def require_key(connection: Connection, team_id: str, key_id: str) -> AnyRow:
    row = connection.execute(owned(keys, team_id).where(keys.c.id == key_id)).first()
    if row is None:
        raise NotFound(f'This team has no key "{key_id}".')
    return row


def key_page(
    connection: Connection, team_id: str, *, limit: int, cursor: str | None
) -> tuple[Sequence[AnyRow], str | None]:
    return newest_first(connection, keys, owned(keys, team_id), limit=limit, cursor=cursor)


def insert_key(connection: Connection, team_id: str, **values: str) -> AnyRow:
    statement = keys.insert().values(
        id=new_id("key"), team_id=team_id, created_at=time.time(), **values
    )
    return connection.execute(statement.returning(*keys.c)).one()


def revoke_key(connection: Connection, key: AnyRow) -> None:
    if key.revoked_at is None:
        connection.execute(keys.update().filter_by(id=key.id).values(revoked_at=time.time()))
