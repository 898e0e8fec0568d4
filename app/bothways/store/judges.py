"""A team's saved judges."""

import time
from collections.abc import Sequence

from sqlalchemy import Connection

from bothways.ids import new_id
from bothways.store.scope import AnyRow, newest_first, owned
from bothways.store.tables import judges


def find(connection: Connection, team_id: str, name: str, version: int | None) -> AnyRow | None:
    """That version, or the newest."""
    query = owned(judges, team_id).where(judges.c.name == name)
    if version is not None:
        query = query.where(judges.c.version == version)
    return connection.execute(query.order_by(judges.c.version.desc()).limit(1)).first()


def with_id(connection: Connection, team_id: str, judge_id: str) -> AnyRow:
    return connection.execute(owned(judges, team_id).where(judges.c.id == judge_id)).one()


def page(
    connection: Connection, team_id: str, *, name: str | None, limit: int, cursor: str | None
) -> tuple[Sequence[AnyRow], str | None]:
    query = owned(judges, team_id)
    if name is not None:
        query = query.where(judges.c.name == name)
    return newest_first(connection, judges, query, limit=limit, cursor=cursor)


def insert(connection: Connection, team_id: str, name: str, version: int, judge: bytes) -> AnyRow:
    values = {"team_id": team_id, "name": name, "version": version, "judge": judge}
    statement = judges.insert().values(id=new_id("jdg"), created_at=time.time(), **values)
    return connection.execute(statement.returning(*judges.c)).one()
