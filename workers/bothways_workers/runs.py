"""A claimed batch on its way through the worker. Each kind of judge has its own way to run it."""

import asyncio
from abc import ABC, abstractmethod

from bothways.core import provider_reasons, rule_judges
from bothways.core.verdict import unknown
from bothways.services import reuse
from bothways.services.claims import Claim
from bothways_workers.calls import Call, calls_of, judgement_of, reused_judgement
from bothways_workers.providers.base import Reply
from bothways_workers.providers.faults import Fault
from bothways_workers.scribe import Scribe

MAX_ATTEMPTS = 4
RULE_CALLS_AT_ONCE = 64


class Run(ABC):
    def __init__(self, claim: Claim, scribe: Scribe) -> None:
        self.claim, self.scribe = claim, scribe
        self.unanswered: dict[Call, None] = {}
        self.is_halted = False
        self.must_leave = False

    def halt(self, *, leave: bool = False) -> None:
        """Start no more calls. `leave` says that the worker is ending, or has lost the batch."""
        self.is_halted = True
        self.must_leave |= leave

    async def run(self) -> bool:
        """Whether every call now has its verdict."""
        claim = self.claim
        self.unanswered = dict.fromkeys(await self.prepare())
        if claim.plan.reuse and "sent" not in claim.carried:
            await self._reuse()
        await self.judge()
        attempts = {call.name: call.attempts for call in self.unanswered if call.attempts}
        if attempts:
            claim.carried["attempts"] = attempts
        return not self.unanswered

    async def prepare(self) -> list[Call]:
        return calls_of(self.claim, self.claim.pairs)

    @abstractmethod
    async def judge(self) -> None: ...

    def store(self, call: Call, reply: Reply) -> None:
        del self.unanswered[call]
        judgement = judgement_of(self.scribe.backend.settings, self.claim, call, reply)
        self.scribe.changes().judgements[self.claim].append(judgement)

    def settle(self, call: Call, fault: Fault, *, failures: int) -> bool:
        """Act on a fault that no further attempt would mend. False if it is worth another."""
        if fault.kind == "rate_limit":
            return False
        if fault.kind == "rejected":
            if self.claim.lane == "single":
                # Nobody could resume a comparison, and its caller is waiting for an answer.
                self.scribe.changes().holds[self.claim] = self.rejection(fault)
                self.store(call, Reply(unknown("provider_error"), fault.body))
            elif self._is_rejected_alone(call, fault):
                self.store(call, Reply(unknown("provider_error"), fault.body))
            elif not self.is_halted:
                # Once halted, a late rejection must not undo a resume.
                self.pause_on_rejection(fault)
            return True
        if fault.kind in ("timeout", "provider_error") and failures < MAX_ATTEMPTS:
            return False
        self.store(call, Reply(unknown(fault.kind), fault.body, request_id=fault.request_id))
        return True

    def _is_rejected_alone(self, call: Call, fault: Fault) -> bool:
        """Again after a resume, by a judge that answers others. Else it would block for good."""
        experiment = self.claim.experiment
        rejections = sum(attempt.get("fault") == "rejected" for attempt in call.attempts)
        return rejections > 1 and fault.may_be_the_cases_own and experiment.served_models != b"{}"

    def pause_on_rejection(self, fault: Fault) -> None:
        self.pause(f"{self.rejection(fault)} Mend that, then resume.")

    def pause(self, reason: str) -> None:
        self.scribe.changes(urgent=True).pauses[self.claim] = reason
        self.halt()

    def rejection(self, fault: Fault) -> str:
        return provider_reasons.rejection(self.claim.plan.judge.provider, fault.message)

    async def _reuse(self) -> None:
        wanted = {c.reuse_key: c.request_hash for c in self.unanswered if c.reuse_key is not None}
        found = await self.scribe.insist(
            reuse.earlier_verdicts, experiment=self.claim.experiment, request_hashes=wanted
        )
        for call in list(self.unanswered):
            if call.reuse_key in found:
                del self.unanswered[call]
                judgement = reused_judgement(self.claim, call, found[call.reuse_key])
                self.scribe.changes().judgements[self.claim].append(judgement)


class RuleRun(Run):
    async def judge(self) -> None:
        judge = self.claim.plan.judge
        rule = rule_judges.RULES[judge.model_id]
        for index, call in enumerate(list(self.unanswered), 1):
            if self.is_halted:
                return
            self.store(call, Reply(rule(call.request.shown, judge.ties), served_model=judge.model))
            if index % RULE_CALLS_AT_ONCE == 0:
                await asyncio.sleep(0)
