"""Browsers' sessions and one-time links. Only a token's hash is stored."""

import time

from sqlalchemy import Connection, bindparam, select

from bothways.store.tables import sign_ins

_LIVE = (sign_ins.c.token_hash == bindparam("hash"), sign_ins.c.expires_at > bindparam("now"))
_SESSION = select(sign_ins.c.key_hash).where(*_LIVE, ~sign_ins.c.one_time)
_SPEND = sign_ins.delete().where(*_LIVE, sign_ins.c.one_time).returning(sign_ins.c.key_hash)


def add(
    connection: Connection, *, token_hash: str, key_hash: str, one_time: bool, seconds: float
) -> None:
    now = time.time()
    connection.execute(sign_ins.delete().where(sign_ins.c.expires_at <= now))
    connection.execute(
        sign_ins.insert().values(
            token_hash=token_hash, key_hash=key_hash, one_time=one_time, expires_at=now + seconds
        )
    )


def session_key_hash(connection: Connection, token_hash: str) -> str | None:
    return connection.execute(_SESSION, {"hash": token_hash, "now": time.time()}).scalar()


def spend_link(connection: Connection, token_hash: str) -> str | None:
    """The link's key hash, for the first to ask."""
    return connection.execute(_SPEND, {"hash": token_hash, "now": time.time()}).scalar()


def remove(connection: Connection, token_hash: str) -> None:
    connection.execute(sign_ins.delete().filter_by(token_hash=token_hash))
