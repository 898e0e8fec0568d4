"""A team's request rate, counted in Redis so that all API processes share it."""

import asyncio
from contextlib import suppress

from redis import RedisError

from bothways.errors import Throttled
from bothways.services.backend import Backend
from bothways.services.callers import Caller


async def count_request(*, backend: Backend, caller: Caller) -> None:
    # The operator must always be able to lift a limit.
    if caller.max_requests_per_minute is not None and caller.role != "operator":
        await asyncio.to_thread(_count, backend, caller.team_id, caller.max_requests_per_minute)


def _count(backend: Backend, team_id: str, per_minute: int) -> None:
    """While Redis is down nothing is counted: a limit is no reason to refuse everyone."""
    key = f"bothways:requests:{team_id}"
    with suppress(RedisError):
        window = backend.dispatcher.redis.pipeline()
        window.set(key, 0, ex=60, nx=True)
        window.incr(key)
        window.ttl(key)
        _, count, seconds_left = window.execute()
        if count > per_minute:
            raise Throttled(
                f"The team is past its limit of {per_minute:,} requests a minute "
                "(max_requests_per_minute).",
                retry_after_seconds=max(1, seconds_left),
            )
