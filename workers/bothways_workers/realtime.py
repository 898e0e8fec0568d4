"""Calling a provider for each of a batch's judgements, and what to do when a call fails."""

import asyncio
import random
import time

from bothways.core import provider_reasons
from bothways.services.claims import Claim
from bothways_workers.calls import Call
from bothways_workers.line import Line
from bothways_workers.outage import PROBE_SECONDS
from bothways_workers.providers.base import Reply
from bothways_workers.providers.faults import Fault
from bothways_workers.runs import Run
from bothways_workers.scribe import Scribe
from bothways_workers.slots import Ticket

TYPICAL_REPLY_TOKENS = 150
SHORTEST_WAIT_SECONDS = 0.05
LONGEST_WAIT_SECONDS = 600.0
LONGEST_UNTOLD_WAIT_SECONDS = 8.0


class RealtimeRun(Run):
    def __init__(self, claim: Claim, scribe: Scribe, line: Line) -> None:
        super().__init__(claim, scribe)
        self._line = line
        self._breaker = line.breaker(claim.plan.judge.model_id)
        self._tasks: dict[Call, asyncio.Task[None]] = {}
        self._unstarted: set[Call] = set()
        self._caches_rubric = False
        self._in_flight: set[Call] = set()

    def halt(self, *, leave: bool = False) -> None:
        super().halt(leave=leave)
        for call, task in self._tasks.items():
            if call not in self._in_flight and task is not asyncio.current_task():
                task.cancel()

    async def judge(self) -> None:
        if self.is_halted or not self.unanswered:
            return
        self._unstarted = set(self.unanswered)
        sample = next(iter(self.unanswered)).request
        # Within a text the quotes would be escaped, so these are the request's own marks.
        self._caches_rubric = sample.body.count(b'"cache_control":') > sample.caches_case
        leads: dict[int, asyncio.Task[None]] = {}
        async with asyncio.TaskGroup() as group:
            for call in list(self.unanswered):
                waits = call.request.caches_case and self.claim.lane != "single"
                task = group.create_task(self._call(call, leads.get(call.turn) if waits else None))
                self._tasks[call] = task
                leads.setdefault(call.turn, task)

    async def _call(self, call: Call, lead: asyncio.Task[None] | None) -> None:
        if lead is not None:
            # The pair's first call writes the prompt cache that this one reads.
            self._started(call)
            await asyncio.wait([lead])
        elif self.claim.lane != "single" and self._caches_rubric:
            await self._line.until_rubric_is_cached(self.claim.plan.judge.fingerprint)
        breaker, case = self._breaker, (self.claim.experiment.number, call.turn)
        failures, failing_since = 0, None
        ahead = lead is not None or bool(call.attempts)
        while (failed := await self._try(call, ahead=ahead)) is not None:
            fault, began = failed
            counts = True
            if fault.kind in ("timeout", "provider_error"):
                failing_since = failing_since or began
                counts = await breaker.failed(case, fault.message, failing_since=failing_since)
                failures += counts
            if self.settle(call, fault, failures=failures) or self.is_halted:
                return
            if counts:
                total = self.scribe.backend.settings.retry_seconds
                await asyncio.sleep(total * 2 ** (failures - 1) / 7 * random.uniform(0.75, 1.25))
            elif breaker.cause is None:
                await asyncio.sleep(PROBE_SECONDS)
            # While the provider is in doubt, untried cases go first: they can show an outage.
            ahead = not breaker.is_in_doubt(failing_since or began)

    async def _try(self, call: Call, *, ahead: bool) -> tuple[Fault, float] | None:
        """Wait out outages and rate limits, and store the reply. Else the fault and its start."""
        claim, slots, breaker = self.claim, self._line.limiter.slots, self._breaker
        tokens = call.request.input_tokens + TYPICAL_REPLY_TOKENS
        ticket = Ticket(claim.experiment.team_id, claim.lane == "single", tokens)
        while not self.is_halted:
            is_probe = breaker.cause is not None
            if breaker.cause is not None:
                self._tell_of_outage(breaker.cause)
                await breaker.wait(failures=len(call.attempts))
            await slots.acquire(ticket, ahead=ahead or is_probe)
            try:
                if breaker.cause is not None and not is_probe:
                    continue
                began = time.monotonic()
                outcome = await self._attempt(call)
                if isinstance(outcome, Reply):
                    slots.token_credit -= outcome.tokens.input + outcome.tokens.output - tokens
                    breaker.answered(began=began)
                    self.store(call, outcome)
                    return None
                if outcome.kind != "rate_limit":
                    return outcome, began
                await self._wait_as_told(call, outcome)
                ahead = True
            finally:
                slots.release(ticket)
        return None

    async def _attempt(self, call: Call) -> Reply | Fault:
        self._started(call)
        self._in_flight.add(call)
        started_at = time.time()
        outcome: Reply | Fault
        try:
            outcome = await self._line.provider.call(
                call.request.body, ties=self.claim.plan.judge.ties
            )
        except Fault as fault:
            outcome = fault
        finally:
            self._in_flight.discard(call)
        call.log_attempt(started_at, outcome)
        return outcome

    async def _wait_as_told(self, call: Call, fault: Fault) -> None:
        """In its slot, so that no other call takes the place that the provider just refused."""
        self._line.limiter.throttled()
        seconds = fault.retry_after_seconds
        if seconds is None:
            growing = 0.25 * 2 ** min(len(call.attempts), 10)
            seconds = min(growing, LONGEST_UNTOLD_WAIT_SECONDS) * random.uniform(0.5, 1)
        if not self.is_halted:
            await asyncio.sleep(min(max(seconds, SHORTEST_WAIT_SECONDS), LONGEST_WAIT_SECONDS))

    def _started(self, call: Call) -> None:
        if call in self._unstarted:
            self._unstarted.remove(call)
            if not self._unstarted and self.claim.lane != "single":
                self.scribe.changes().started.append(self.claim)

    def _tell_of_outage(self, cause: str) -> None:
        reason = provider_reasons.outage(self.claim.plan.judge.provider, cause)
        self.scribe.changes().holds[self.claim] = reason
