"""Sending a batch to Anthropic's Message Batches, and collecting it, across restarts.

The claim carries `sent` from just before the batch is created until its results are stored, so
whoever holds the claim next picks that batch up and does not pay for it again.
"""

import asyncio
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from bothways.core import provider_reasons
from bothways.core.prompt import Shown
from bothways.formats.requests import CallRequest
from bothways.services import claims
from bothways.services.claims import Claim
from bothways_workers.calls import Call, calls_of
from bothways_workers.providers.base import Reply
from bothways_workers.providers.faults import Fault
from bothways_workers.runs import Run
from bothways_workers.scribe import Scribe

if TYPE_CHECKING:
    from bothways_workers.providers.anthropic_api import Client

FIRST_POLL_SECONDS = 1.0
CLOCK_SKEW_SECONDS = 300
RESULTS_KEPT_SECONDS = 29 * 86_400
DENIALS_TO_BELIEVE = 5
_DROPPED = CallRequest(Shown("", "", "", ""), b"", 0)


class RemoteRun(Run):
    def __init__(self, claim: Claim, scribe: Scribe, provider: "Client") -> None:
        super().__init__(claim, scribe)
        self._provider = provider
        self._news = asyncio.Event()
        self._pause_seconds = FIRST_POLL_SECONDS
        self._denials = 0

    def halt(self, *, leave: bool = False) -> None:
        super().halt(leave=leave)
        self._news.set()

    async def prepare(self) -> list[Call]:
        return await asyncio.to_thread(calls_of, self.claim, self.claim.pairs)

    async def judge(self) -> None:
        carried = self.claim.carried
        self.claim.pairs = ()
        while self.unanswered and not self.must_leave:
            try:
                if "sent" not in carried:
                    if self.is_halted:
                        return
                    await self._send()
                elif "id" not in carried["sent"]:
                    await self._look_for_lost_batch(carried["sent"])
                elif await self._collect(carried["sent"]):
                    return
            except Fault as fault:
                await self._on_fault(fault)

    async def _send(self) -> None:
        sent: dict[str, Any] = {"at": time.time(), "size": len(self.unanswered), "others": []}
        sent["tag"] = f"{self.claim.id}-{int(time.time() * 1000) % 10**9}"
        self.claim.carried["sent"] = sent
        if not await self._carry():
            return
        bodies = {f"{sent['tag']}-{call.name}": call.request.body for call in self.unanswered}
        try:
            sent["id"] = await self._provider.create_batch(bodies)
        except Fault as fault:
            if fault.kind not in ("timeout", "provider_error"):
                del self.claim.carried["sent"]
                await self._carry()
            raise
        await self._carry()

    async def _look_for_lost_batch(self, sent: dict[str, Any]) -> None:
        """The batch may have been created although its id never came back, or was never stored."""
        since = sent["at"] - CLOCK_SKEW_SECONDS
        for batch_id in await self._provider.batches_since(since, size=sent["size"]):
            if batch_id not in sent["others"]:
                sent.update(id=batch_id, is_guess=True)
                return
        del self.claim.carried["sent"]

    async def _collect(self, sent: dict[str, Any]) -> bool:
        """Whether the batch has ended and its results are taken."""
        self.scribe.changes().started.append(self.claim)
        if not sent.get("is_guess"):
            self._drop_bodies()
        is_cancelled = False
        while not await self._provider.batch_has_ended(sent["id"]):
            self._denials = 0
            # A guess may be someone else's batch, so it is never cancelled.
            may_cancel = not is_cancelled and not sent.get("is_guess")
            if may_cancel and await self.scribe.insist(claims.is_over, claim=self.claim):
                await self._provider.cancel_batch(sent["id"])
                is_cancelled, self._pause_seconds = True, FIRST_POLL_SECONDS
            await self._rest()
            if self.must_leave:
                return False
        results = await self._provider.batch_results(sent["id"], ties=self.claim.plan.judge.ties)
        if len(results) < sent["size"]:
            # The missing items were billed too, so they are fetched again and not bought again.
            raise Fault("provider_error", f"It gave {len(results)} of {sent['size']} results.")
        if sent.get("is_guess") and not any(key.startswith(sent["tag"]) for key in results):
            sent["others"].append(sent.pop("id"))
            return False
        is_over = await self.scribe.insist(claims.is_over, claim=self.claim)
        missing = Fault(
            "provider_error", "The batch's results lack this item.", request_id=sent["id"]
        )
        for call in list(self.unanswered):
            outcome = results.get(f"{sent['tag']}-{call.name}", missing)
            call.log_attempt(sent["at"], outcome)
            if isinstance(outcome, Reply):
                self.store(call, outcome)
            elif not is_over:
                failures = sum(
                    a.get("fault") in ("timeout", "provider_error") for a in call.attempts
                )
                self.settle(call, outcome, failures=failures)
        # Not stored until the claim ends, which is written with or after these verdicts.
        del self.claim.carried["sent"]
        return True

    async def _on_fault(self, fault: Fault) -> None:
        provider, sent = self.claim.plan.judge.provider, self.claim.carried.get("sent", {})
        # A gateway's 404 says nothing about a batch that was paid for.
        may_pass = "id" in sent and fault.http_status == 404
        if "id" in sent and self._is_gone(sent, fault):
            del self.claim.carried["sent"]
            self.pause(provider_reasons.lost_batch(provider, fault.message))
        elif fault.kind in ("rejected", "too_long", "refused") and not (may_pass or self.is_halted):
            self.pause_on_rejection(fault)
        elif not self.is_halted:
            reason = provider_reasons.held_batch(provider, fault.message)
            self.scribe.changes().holds[self.claim] = reason
        await self._rest(fault.retry_after_seconds or 0)

    def _is_gone(self, sent: dict[str, Any], fault: Fault) -> bool:
        is_denied = fault.http_status == 404 and b"not_found_error" in (fault.body or b"")
        self._denials = self._denials + 1 if is_denied else 0
        is_expired: bool = time.time() - sent["at"] > RESULTS_KEPT_SECONDS
        return is_expired or self._denials >= DENIALS_TO_BELIEVE

    def _drop_bodies(self) -> None:
        """An open batch may wait for hours, and only its requests' hashes are still needed."""
        for call in self.unanswered:
            call.request = _DROPPED

    async def _carry(self) -> bool:
        if not await self.scribe.insist(claims.carry, worker=self.scribe.worker, claim=self.claim):
            self.halt(leave=True)
            return False
        return True

    async def _rest(self, at_least: float = 0) -> None:
        longest = self.scribe.backend.settings.batch_poll_seconds
        seconds = max(at_least, min(self._pause_seconds, longest))
        self._pause_seconds = min(2 * self._pause_seconds, longest)
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._news.wait()
        self._news.clear()
