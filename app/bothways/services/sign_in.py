"""Signing a browser in. A session stands for a key, and is worth no more than that key is now."""

import asyncio
import secrets

from bothways.errors import Unauthenticated
from bothways.services import callers
from bothways.services.backend import Backend
from bothways.services.callers import Caller, hash_of
from bothways.store import sign_ins

SESSION_SECONDS = 14 * 24 * 3600
LINK_SECONDS = 3600


def one_time_path(*, backend: Backend, key: str) -> str:
    """The path of a link that signs one browser in as this key's holder."""
    return f"/sign-in/{_new_token(backend, hash_of(key), one_time=True)}"


async def with_key(*, backend: Backend, key: str) -> str:
    """A new session's token."""
    return await _start(backend, hash_of(key.strip()))


async def with_link(*, backend: Backend, token: str) -> str:
    """A new session's token, in exchange for a one-time link's."""

    def spend() -> str | None:
        with backend.db.write() as connection:
            return sign_ins.spend_link(connection, hash_of(token))

    if (key_hash := await asyncio.to_thread(spend)) is None:
        raise Unauthenticated("This link was used already, or has expired. Sign in with a key.")
    return await _start(backend, key_hash)


async def holder(*, backend: Backend, token: str) -> Caller:
    key_hash = await backend.db.glance(sign_ins.session_key_hash, hash_of(token))
    if key_hash is None:
        raise Unauthenticated("Sign in to go on.")
    return await callers.identify(backend=backend, key_hash=key_hash)


def sign_out(*, backend: Backend, token: str) -> None:
    with backend.db.write() as connection:
        sign_ins.remove(connection, hash_of(token))


async def _start(backend: Backend, key_hash: str) -> str:
    await callers.identify(backend=backend, key_hash=key_hash)
    return await asyncio.to_thread(_new_token, backend, key_hash, one_time=False)


def _new_token(backend: Backend, key_hash: str, *, one_time: bool) -> str:
    token = secrets.token_urlsafe(32)
    with backend.db.write() as connection:
        sign_ins.add(
            connection,
            token_hash=hash_of(token),
            key_hash=key_hash,
            one_time=one_time,
            seconds=LINK_SECONDS if one_time else SESSION_SECONDS,
        )
    return token
