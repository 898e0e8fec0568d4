"""Telling a provider's outage from a few bad cases, and holding work back while it lasts."""

import asyncio
import time
from collections.abc import Hashable

CASES_IN_A_ROW = 8
PROBE_SECONDS = 1.0


class Breaker:
    """One for each model. While it is open, one call a second goes out as a probe."""

    def __init__(self) -> None:
        self.cause: str | None = None
        """The last failure's message, while there is an outage."""
        self._answered_at = 0.0
        self._failed_cases: set[Hashable] = set()
        self._held: dict[asyncio.Future[None], int] = {}
        self._timer: asyncio.TimerHandle | None = None

    def answered(self) -> None:
        self._answered_at = time.monotonic()
        self._failed_cases.clear()
        self.cause = None
        while self._held:
            self._let_go(next(iter(self._held)))

    def failed(self, case: Hashable, message: str, *, failing_since: float) -> None:
        """A call that has seen others answered since it began to fail is just a bad case."""
        if failing_since > self._answered_at:
            self._failed_cases.add(case)
        if len(self._failed_cases) >= CASES_IN_A_ROW:
            self.cause = message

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
