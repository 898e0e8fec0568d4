"""All that the worker has for one provider."""

import asyncio
import time
from typing import Any

from redis.asyncio import Redis

from bothways_workers.limiter import Limiter
from bothways_workers.outage import Breaker
from bothways_workers.providers.base import Provider

# Anthropic keeps a cached prefix for five minutes after its last use.
CACHE_LASTS_SECONDS = 270.0
LONGEST_WARMING_SECONDS = 30.0


class Line:
    def __init__(self, name: str, provider: Provider, limiter: Limiter, redis: Redis) -> None:
        self.provider, self.limiter = provider, limiter
        self._name, self._redis = name, redis
        self._breakers: dict[str, Breaker] = {}
        self._rubrics: dict[str, tuple[asyncio.Task[Any], float]] = {}

    def breaker(self, model_id: str) -> Breaker:
        if model_id not in self._breakers:
            key = f"bothways:{{{self._name}}}:outage:{model_id}"
            self._breakers[model_id] = Breaker(self._redis, key)
        return self._breakers[model_id]

    async def until_rubric_is_cached(self, fingerprint: str) -> None:
        """A judge's first call goes alone: each one beside it would pay for a cache write."""
        now, own = time.monotonic(), asyncio.current_task()
        assert own is not None
        self._rubrics = {
            judge: entry
            for judge, entry in self._rubrics.items()
            if now - entry[1] < CACHE_LASTS_SECONDS
        }
        first_call, _ = self._rubrics.get(fingerprint, (own, now))
        self._rubrics[fingerprint] = (first_call, now)
        if first_call is not own and not first_call.done():
            await asyncio.wait([first_call], timeout=LONGEST_WARMING_SECONDS)
