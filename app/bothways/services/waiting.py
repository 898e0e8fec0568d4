"""Requests that wait for work to end: woken through Redis, and polling in case Redis is down."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress

from bothways.core.vocabulary import ACTIVE
from bothways.dispatch import SETTLED, listen
from bothways.services.backend import Backend
from bothways.store import experiments

POLL_SECONDS = 2.0


class Waiters:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._events: dict[str, set[asyncio.Event]] = defaultdict(set)
        self._closing = False

    async def listen(self) -> None:
        """Runs for as long as the API does."""
        async for experiment_id in listen(self._backend.dispatcher.url, SETTLED):
            if experiment_id is None:
                self._wake_all()
            for event in self._events.get(experiment_id or "", ()):
                event.set()

    def close(self) -> None:
        """Let every waiting request answer now, so that a shutdown need not cut it off."""
        self._closing = True
        self._wake_all()

    async def until_settled(
        self,
        *,
        team_id: str,
        experiment_id: str,
        seconds: float,
        kind: experiments.Kind = "experiment",
    ) -> None:
        """Return once it is no longer queued or running, or the time is up."""

        async def is_settled() -> bool:
            db = self._backend.db
            head = await db.glance(experiments.require_head, team_id, experiment_id, kind)
            return head.status not in ACTIVE

        if seconds > 0:
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await self._until(experiment_id, is_settled)

    async def _until(self, experiment_id: str, is_settled: Callable[[], Awaitable[bool]]) -> None:
        event = asyncio.Event()
        self._events[experiment_id].add(event)
        try:
            while not self._closing and not await is_settled():
                with suppress(TimeoutError):
                    async with asyncio.timeout(POLL_SECONDS):
                        await event.wait()
                event.clear()
        finally:
            self._events[experiment_id].discard(event)
            if not self._events[experiment_id]:
                del self._events[experiment_id]

    def _wake_all(self) -> None:
        for events in self._events.values():
            for event in events:
                event.set()
