"""The worker's event loop: it claims the batches that RQ hands over, and runs them all at once."""

import asyncio
import logging
from collections.abc import Coroutine, Iterable
from contextlib import suppress
from itertools import islice
from typing import Any, cast

from redis import RedisError
from redis.asyncio import Redis

from bothways.core import rule_judges
from bothways.dispatch import HALTED, SOCKET_TIMEOUT_SECONDS, listen
from bothways.ids import new_id
from bothways.services import claims, stopping, sweeping
from bothways.services.backend import Backend
from bothways.services.claims import Claim
from bothways.services.verdicts import Changes
from bothways.store.database import DATABASE_FAULTS
from bothways_workers import providers
from bothways_workers.limiter import Limiter
from bothways_workers.line import Line
from bothways_workers.realtime import RealtimeRun
from bothways_workers.remote import RemoteRun
from bothways_workers.runs import RuleRun, Run
from bothways_workers.scribe import Scribe, fault_name, gather_after

log = logging.getLogger(__name__)

BEAT_SECONDS = 2.0
LOOK_REST_FACTOR = 3
MOST_A_CLAIM = 500
"""A backlog is claimed in parts, so that writes and renewals get their turn in between."""
_OWN_FAILURE = "A worker failed on this experiment; its log has the cause. Resume to try again."


class Engine:
    def __init__(self, backend: Backend, configured: dict[str, providers.Configured]) -> None:
        self.id = new_id("wrk")
        self._backend, self._configured = backend, configured
        self._apis = {name: str(each.config.api) for name, each in configured.items()}
        self._providers = {rule_judges.PROVIDER, *configured}
        self._scribe = Scribe(backend, self.id, self._on_written)
        self._redis = Redis.from_url(backend.dispatcher.url, socket_timeout=SOCKET_TIMEOUT_SECONDS)
        self._lines: dict[str, asyncio.Task[Line]] = {}
        self._held: dict[Claim, Run | None] = {}
        """Until its end is written. A claim has no run while its provider's SDK loads."""
        self._halted_early: set[Claim] = set()
        self._offered: dict[str, None] = {}
        self._offered_while_held: set[str] = set()
        self._halted_while_claiming: set[str] | None = None
        self._looks: dict[int, bool] = {}
        self._group = asyncio.TaskGroup()
        self._background: set[asyncio.Task[Any]] = set()
        self._changed = asyncio.Event()
        self._is_stopping = False

    async def __aenter__(self) -> "Engine":
        """A task that fails ends the whole worker, whose leases then lapse."""
        await self._group.__aenter__()
        for work in (self._scribe.run(), self._beat(), self._listen()):
            self.spawn(work)
        return self

    async def __aexit__(self, *failure: Any) -> None:
        if failure[0] is None:
            await self._drain()
        # Redis's client can swallow a cancellation that meets a reply, so once is not enough.
        while running := [task for task in self._background if task.cancel()]:
            await asyncio.wait(running, timeout=0.1)
        await self._group.__aexit__(*failure)
        if failure[0] is None:
            await self._retire()

    def spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = self._group.create_task(work)
        self._background.add(task)
        task.add_done_callback(self._background.discard)
        return task

    def offer(self, batch_ids: Iterable[str]) -> None:
        """Take the batches that are still free. Those that come during a claim share the next."""
        if not self._is_stopping:
            self._offered |= dict.fromkeys(batch_ids)
            if self._halted_while_claiming is None:
                self._halted_while_claiming = set()
                self.spawn(self._claim_offered())

    def line(self, name: str) -> asyncio.Task[Line]:
        if name not in self._lines:
            self._lines[name] = self.spawn(self._open_line(name))
        return self._lines[name]

    async def until_idle(self) -> None:
        while self._held or self._halted_while_claiming is not None or self._looks:
            self._changed.clear()
            await self._changed.wait()

    async def _open_line(self, name: str) -> Line:
        configured = self._configured[name]
        provider = await asyncio.to_thread(providers.connect, configured)
        concurrency = self._backend.settings.concurrency
        limiter = Limiter(
            self._redis,
            worker=self.id,
            name=name,
            config=configured.config,
            concurrency=concurrency,
        )
        self.spawn(limiter.run())
        return Line(name, provider, limiter, self._redis)

    async def _claim_offered(self) -> None:
        while self._offered and not self._is_stopping:
            offered = list(islice(self._offered, MOST_A_CLAIM))
            for batch_id in offered:
                del self._offered[batch_id]
            # A lease is known by its worker, so one worker never holds a batch twice at once.
            held = {claim.id for claim in self._held}.intersection(offered)
            batch_ids = set(offered) - held
            self._offered_while_held |= held
            halted = self._halted_while_claiming = set[str]()
            # If this fails they stay queued in the database, and the sweeper offers them again.
            with suppress(*DATABASE_FAULTS):
                claimed = await self._scribe.attempt(
                    claims.claim_batches,
                    worker=self.id,
                    batch_ids=batch_ids,
                    providers=self._providers,
                )
                for claim in claimed:
                    self._held[claim] = None
                    if claim.experiment.id in halted:
                        self._halted_early.add(claim)
                    self.spawn(self._run(claim))
                await gather_after(claimed)
        self._halted_while_claiming = None
        self._changed.set()

    async def _run(self, claim: Claim) -> None:
        run: Run
        if claim.plan.api == "rule":
            run = RuleRun(claim, self._scribe)
        elif claim.lane == "remote":
            provider = (await self.line(claim.experiment.provider)).provider
            run = RemoteRun(claim, self._scribe, cast(Any, provider))
        else:
            run = RealtimeRun(claim, self._scribe, await self.line(claim.experiment.provider))
        self._held[claim] = run
        if claim in self._halted_early or self._is_stopping:
            self._halted_early.discard(claim)
            run.halt(leave=self._is_stopping)
        try:
            is_done = await run.run()
        except Exception:
            # Left to end the worker, the batch would go on to end every other in turn.
            log.exception("Batch %s of %s failed", claim.id, claim.experiment.id)
            self._scribe.changes(urgent=True).pauses[claim] = _OWN_FAILURE
            is_done = False
            await asyncio.sleep(BEAT_SECONDS)  # A provider's open batch comes straight back.
        self._held[claim] = None
        is_last = all(other is None for other in self._held.values())
        changes = self._scribe.changes(urgent=is_last or claim.lane == "single")
        (changes.done if is_done else changes.released).append(claim)

    def _halt(self, experiment_ids: set[str]) -> None:
        if self._halted_while_claiming is not None:
            self._halted_while_claiming |= experiment_ids
        for claim, run in self._held.items():
            if claim.experiment_id not in experiment_ids:
                continue
            if run is None:
                self._halted_early.add(claim)
            else:
                run.halt()

    def _on_written(self, changes: Changes, halted: set[str]) -> None:
        for claim in (*changes.done, *changes.released):
            del self._held[claim]
            self._halted_early.discard(claim)
            if claim.id in self._offered_while_held:
                self._offered_while_held.remove(claim.id)
                self.offer([claim.id])
            if claim.plan.stop_early:
                self._ask_for_look(claim.experiment.number)
        if halted:
            self._halt(halted)
        self._changed.set()

    def _ask_for_look(self, number: int) -> None:
        if number not in self._looks:
            self.spawn(self._look(number))
        self._looks[number] = True

    async def _look(self, number: int) -> None:
        """Apply the stop rule; again if batches ended meanwhile."""
        clock = asyncio.get_running_loop().time
        while self._looks[number]:
            self._looks[number] = False
            started = clock()
            with suppress(*DATABASE_FAULTS):
                await asyncio.to_thread(stopping.look, backend=self._backend, number=number)
            if not self._is_stopping:
                await asyncio.sleep(LOOK_REST_FACTOR * (clock() - started))
        del self._looks[number]
        self._changed.set()

    async def _beat(self) -> None:
        # After the database was away, all leases look lapsed: give their holders one beat's time.
        was_reachable = True
        while True:
            try:
                await self._renew()
                if not self._is_stopping:
                    await self._scribe.attempt(
                        sweeping.sweep, providers=self._providers, take_leases=was_reachable
                    )
                    for number in await self._scribe.attempt(sweeping.waiting_for_a_look):
                        self._ask_for_look(number)
                was_reachable = True
            except (*DATABASE_FAULTS, RedisError) as error:
                if was_reachable:
                    log.warning("The sweep failed: %s", fault_name(error))
                was_reachable = False
            await asyncio.sleep(BEAT_SECONDS)

    async def _renew(self) -> None:
        before = list(self._held)
        held = {claim.id: claim.experiment.team_id for claim in before}
        kept = await self._scribe.attempt(
            sweeping.renew, worker=self.id, providers=self._apis, held=held
        )
        for claim in before:
            if claim.id not in kept and (run := self._held.get(claim)) is not None:
                run.halt(leave=True)

    async def _listen(self) -> None:
        async for experiment_id in listen(self._backend.dispatcher.url, HALTED):
            if experiment_id is not None:
                self._halt({experiment_id})

    async def _drain(self) -> None:
        """End the calls in flight, store them, and hand back the rest."""
        self._is_stopping = True
        for run in self._held.values():
            if run is not None:
                run.halt(leave=True)
        await self.until_idle()

    async def _retire(self) -> None:
        """Only once all tasks have ended, since a later beat would announce the worker again."""
        for opening in self._lines.values():
            if not opening.cancelled():
                await opening.result().limiter.sync()
                await opening.result().provider.close()
        await self._redis.aclose()
        with suppress(*DATABASE_FAULTS):
            await self._scribe.attempt(sweeping.retire, worker=self.id, providers=self._apis)
