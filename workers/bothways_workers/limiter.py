"""This worker's share of a provider's limits, agreed with the others through Redis."""

import asyncio
import time
from contextlib import suppress
from pathlib import Path

from redis import RedisError
from redis.asyncio import Redis

from bothways.settings import ProviderConfig
from bothways_workers.slots import Slots

TICK_SECONDS = 0.1
# Under the 3 s after which the others take a silent worker's share.
SHARE_SECONDS = 2.5
_SCRIPT = Path(__file__).with_name("share.lua").read_text()


class Limiter:
    def __init__(
        self, redis: Redis, *, worker: str, name: str, config: ProviderConfig, concurrency: int
    ) -> None:
        self.slots = Slots(self._on_demand)
        if config.requests_per_minute:
            self.slots.request_credit = 0
        if config.tokens_per_minute:
            self.slots.token_credit = 0
        self._script = redis.register_script(_SCRIPT)
        self._keys = (f"bothways:{{{name}}}:shares", f"bothways:{{{name}}}:limit")
        self._worker, self._config = worker, config
        self._ceiling = config.concurrency or concurrency
        self._wake = asyncio.Event()
        self._throttled = False
        self._got_all = True
        self._synced_at: float | None = None

    def throttled(self) -> None:
        """The provider said to slow down, which lowers the limit for every worker."""
        self._throttled = True
        self._wake.set()

    async def run(self) -> None:
        while True:
            await self._wake.wait()
            holds = True
            while holds:
                self._wake.clear()
                holds = await self.sync()
                with suppress(TimeoutError):
                    async with asyncio.timeout(TICK_SECONDS):
                        await self._wake.wait()

    async def sync(self) -> bool:
        """Whether this worker still wants or holds a slot."""
        slots = self.slots
        singles, bulk = slots.single_demand, slots.bulk_demand
        # Calls may start under the old share until the answer comes, so that is what is held.
        slots.share = min(slots.share, singles + bulk)
        held = max(slots.share, slots.in_flight)
        throttled, self._throttled = self._throttled, False
        has_synced = self._synced_at is not None
        arguments = (
            self._worker,
            self._ceiling,
            singles,
            bulk,
            held,
            int(throttled),
            int(has_synced),
        )
        try:
            share, bulk_share, requests, tokens = await self._script(
                self._keys, (*arguments, *self._rates_wanted())
            )
        except (RedisError, OSError):
            if time.monotonic() - (self._synced_at or 0) > SHARE_SECONDS:
                slots.share = 0
            self._got_all = False
            return bool(singles + bulk)
        self._synced_at = time.monotonic()
        self._got_all = share >= singles + bulk
        slots.share, slots.bulk_share = share, bulk_share
        slots.request_credit += requests
        slots.token_credit += tokens
        slots.start_calls()
        return bool(held or singles + bulk)

    def _rates_wanted(self) -> tuple[int, int, int, int]:
        """Each limit a minute, and how much of it the calls that could start next still lack."""
        slots, config = self.slots, self._config
        if not (config.requests_per_minute or config.tokens_per_minute):
            return 0, 0, 0, 0
        sizes = sorted((ticket.tokens for ticket in slots.waiting()), reverse=True)[: self._ceiling]
        # No more than a second's worth is saved up, or one limit's credit would come as a burst
        # when the other lets go.
        per_minute = (config.requests_per_minute or 0, config.tokens_per_minute or 0)
        requests = min(len(sizes), max(1, per_minute[0] // 60))
        tokens = min(sum(sizes), max(*sizes[:1], per_minute[1] // 60, 0))
        return (
            per_minute[0],
            int(max(0, requests - slots.request_credit)),
            per_minute[1],
            int(max(0, tokens - slots.token_credit)),
        )

    def _on_demand(self, is_single: bool) -> None:
        # While it gets less than it asks for, asking again before the next tick gains nothing.
        if is_single or self._got_all or self.slots.single_demand + self.slots.bulk_demand == 1:
            self._wake.set()
