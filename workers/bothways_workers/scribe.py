"""The worker's one SQL thread, and the changes that wait for its next write."""

import asyncio
import logging
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from bothways.services import verdicts
from bothways.services.backend import Backend
from bothways.services.claims import Claim
from bothways.services.verdicts import Changes
from bothways.store.database import DATABASE_FAULTS
from bothways.tuning import GATHER_SECONDS

log = logging.getLogger(__name__)

WRITE_SECONDS = 0.05
RETRY_SECONDS = 0.5

Result = TypeVar("Result")


class Scribe:
    """`on_written` gets each write's changes, and the experiments among them that have halted."""

    def __init__(
        self, backend: Backend, worker: str, on_written: Callable[[Changes, set[str]], None]
    ) -> None:
        self.backend, self.worker = backend, worker
        self._on_written = on_written
        self._thread = ThreadPoolExecutor(1, "sql")
        self._changes = Changes()
        self._has_changes = asyncio.Event()
        self._is_urgent = asyncio.Event()

    def changes(self, *, urgent: bool = False) -> Changes:
        """Add to these at once, before any await."""
        self._has_changes.set()
        if urgent:
            self._is_urgent.set()
        return self._changes

    async def attempt(self, service: Callable[..., Result], **arguments: Any) -> Result:
        call = partial(service, backend=self.backend, **arguments)
        return await asyncio.get_running_loop().run_in_executor(self._thread, call)

    async def insist(self, service: Callable[..., Result], **arguments: Any) -> Result:
        """Try until the database is back: what waits here was paid for."""
        has_failed = False
        while True:
            try:
                return await self.attempt(service, **arguments)
            except DATABASE_FAULTS as error:
                if not has_failed:
                    log.error("The database failed (%s); trying again", fault_name(error))
                has_failed = True
            await asyncio.sleep(RETRY_SECONDS)

    async def run(self) -> None:
        while True:
            await self._has_changes.wait()
            with suppress(TimeoutError):
                async with asyncio.timeout(WRITE_SECONDS):
                    await self._is_urgent.wait()
            self._has_changes.clear()
            self._is_urgent.clear()
            changes, self._changes = self._changes, Changes()
            halted = await self.insist(verdicts.record, worker=self.worker, changes=changes)
            self._on_written(changes, halted)
            await gather_after(changes.done)


async def gather_after(claims: Iterable[Claim]) -> None:
    if sum(claim.lane == "single" for claim in claims) > 1:
        await asyncio.sleep(GATHER_SECONDS)


def fault_name(error: Exception) -> str:
    """Its type alone, since a message may quote a text."""
    return type(getattr(error, "orig", None) or error).__name__
