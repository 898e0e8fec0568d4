"""Telling a provider's outage from a few bad cases, and holding work back while it lasts."""

import asyncio
from collections.abc import Hashable
from contextlib import suppress

from redis import RedisError
from redis.asyncio import Redis

CASES_IN_A_ROW = 8
PROBE_SECONDS = 1.0
NEWS_LASTS_SECONDS = 3


class Breaker:
    """One for each model. While it is open, one call a second goes out as a probe.

    Times are `time.monotonic()`. Under `key`, workers tell each other of an outage.
    """

    def __init__(self, redis: Redis, key: str) -> None:
        self.cause: str | None = None
        """The last failure's message, while there is an outage."""
        self._redis, self._key = redis, key
        self._worked_at = 0.0
        self._in_a_row: set[Hashable] = set()
        self._in_doubt: dict[Hashable, float] = {}
        self._held: dict[asyncio.Future[None], int] = {}
        self._timer: asyncio.TimerHandle | None = None

    def is_in_doubt(self, failing_since: float) -> bool:
        """Whether the provider may be to blame: it has answered no call that began since."""
        return failing_since > self._worked_at

    def answered(self, *, began: float) -> None:
        # Slow calls are still answered well into an outage, so only their start counts.
        self._worked_at = max(self._worked_at, began)
        self._in_doubt = {case: at for case, at in self._in_doubt.items() if self.is_in_doubt(at)}
        self._in_a_row.clear()
        self.cause = None
        while self._held:
            self._let_go(next(iter(self._held)))

    async def failed(self, case: Hashable, message: str, *, failing_since: float) -> bool:
        """Whether the failure is the case's own, and so spends one of its attempts."""
        if not self.is_in_doubt(failing_since):
            return self.cause is None
        self._in_doubt[case] = failing_since
        self._in_a_row.add(case)
        if len(self._in_a_row) >= CASES_IN_A_ROW:
            self.cause = message
        is_outage = len(self._in_doubt) >= CASES_IN_A_ROW
        # A worker that holds only a few cases could not tell by itself.
        with suppress(RedisError, OSError):
            if is_outage:
                await self._redis.set(self._key, 1, ex=NEWS_LASTS_SECONDS)
            else:
                is_outage = bool(await self._redis.exists(self._key))
        return not is_outage

    async def wait(self, *, failures: int) -> None:
        """Until the outage ends, or this call is picked as its probe."""
        released = asyncio.get_running_loop().create_future()
        self._held[released] = failures
        self._schedule()
        try:
            await released
        finally:
            self._held.pop(released, None)

    def _schedule(self) -> None:
        if self._timer is None and self._held:
            self._timer = asyncio.get_running_loop().call_later(PROBE_SECONDS, self._probe)

    def _probe(self) -> None:
        self._timer = None
        if self._held:
            # The call that has failed least says most about the provider.
            self._let_go(min(self._held, key=self._held.__getitem__))
        self._schedule()

    def _let_go(self, released: asyncio.Future[None]) -> None:
        del self._held[released]
        if not released.done():
            released.set_result(None)
