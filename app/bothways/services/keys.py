"""A team's keys. Only a secret's hash is kept, so the secret can be shown once."""

import secrets

from bothways.schemas.common import Page
from bothways.schemas.teams import CreatedKey, Key, NewKey
from bothways.services.backend import Backend
from bothways.services.callers import Caller, hash_of
from bothways.services.teams import require_visible
from bothways.store import teams
from bothways.store.receipts import Receipt

PREFIX = "bw_"
"""Lets a secret scanner, or a person, tell a leaked key for what it is."""


def create_key(
    *, backend: Backend, caller: Caller, team_id: str, new: NewKey, idempotency_key: str | None
) -> CreatedKey:
    require_visible(caller, team_id)
    secret = PREFIX + secrets.token_hex(24)
    receipt = Receipt(caller.team_id, idempotency_key, f"keys {team_id} {new.model_dump_json()}")
    with backend.db.write(caller.team_id, team_id) as connection:
        teams.require(connection, team_id)
        if earlier := receipt.earlier_resource(connection):
            return CreatedKey(key=None, **teams.require_key(connection, team_id, earlier)._asdict())
        row = teams.insert_key(
            connection,
            team_id,
            name=new.name,
            role=new.role,
            secret_hash=hash_of(secret),
            hint=secret[-4:],
        )
        receipt.keep(connection, row.id)
    return CreatedKey(key=secret, **row._asdict())


def list_keys(
    *, backend: Backend, caller: Caller, team_id: str, limit: int, cursor: str | None
) -> Page[Key]:
    require_visible(caller, team_id)
    with backend.db.read() as connection:
        teams.require(connection, team_id)
        rows, next_cursor = teams.key_page(connection, team_id, limit=limit, cursor=cursor)
    return Page(data=[Key(**row._asdict()) for row in rows], next_cursor=next_cursor)


def revoke_key(*, backend: Backend, caller: Caller, team_id: str, key_id: str) -> None:
    require_visible(caller, team_id)
    with backend.db.write(team_id) as connection:
        teams.revoke_key(connection, teams.require_key(connection, team_id, key_id))
