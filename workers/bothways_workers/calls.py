"""The calls that a claimed batch still needs, and each one's row once it has a verdict."""

import hashlib
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import orjson

from bothways.core import marks
from bothways.core.shuffle import draws
from bothways.formats.requests import CallRequest, requests_for
from bothways.services import pricing
from bothways.services.claims import Claim
from bothways.services.reuse import reuse_key
from bothways.services.verdicts import Judgement
from bothways.settings import Settings
from bothways.store.ledger import TOKEN_COLUMNS
from bothways.store.scope import AnyRow
from bothways_workers.providers.base import Reply
from bothways_workers.providers.faults import Fault


@dataclass(slots=True, eq=False)
class Call:
    turn: int
    slot: int
    request: CallRequest
    request_hash: bytes
    reuse_key: int | None
    attempts: list[dict[str, Any]]

    @property
    def name(self) -> str:
        return f"{self.turn}-{self.slot}"

    def log_attempt(self, started_at: float, outcome: Reply | Fault) -> None:
        attempt = {"started_at": started_at, "seconds": round(time.time() - started_at, 4)}
        details: dict[str, Any] = {"http_status": 200, "request_id": outcome.request_id}
        if isinstance(outcome, Fault):
            details.update(
                http_status=outcome.http_status, fault=outcome.kind, message=outcome.message
            )
        self.attempts.append(attempt | details)


def calls_of(claim: Claim, pairs: Iterable[AnyRow]) -> list[Call]:
    """Pair by pair, with a seeded choice of which order goes first."""
    plan, experiment, pairs = claim.plan, claim.experiment, list(pairs)
    # Every comparison has position 0, so its own number stands in.
    keys = [experiment.number] if claim.lane == "single" else [pair.position for pair in pairs]
    starts_with_ba = (draws(plan.seed, "orders", keys) < 0.5).tolist()
    earlier = claim.carried.get("attempts", {})
    calls = []
    for pair, swap in zip(pairs, starts_with_ba, strict=False):
        requests = requests_for(plan, pair.content)
        hashes = {order: hashlib.sha256(sent.body).digest() for order, sent in requests.items()}
        for slot in sorted(marks.pending_slots(pair.marks), key=lambda slot: slot ^ swap):
            order, repeat = marks.order_of(slot), marks.repeat_of(slot)
            key = None
            # A noise call has to be fresh, and a rule costs nothing.
            if repeat < plan.repeats and plan.api != "rule":
                draw = -1 - slot if hashes["AB"] == hashes["BA"] else repeat
                key = reuse_key(experiment, hashes[order], draw)
            attempts = list(earlier.get(f"{pair.turn}-{slot}", ()))
            calls.append(Call(pair.turn, slot, requests[order], hashes[order], key, attempts))
    return calls


def judgement_of(settings: Settings, claim: Claim, call: Call, reply: Reply) -> Judgement:
    verdict, tokens = reply.verdict, reply.tokens
    is_billed = any(tokens) or verdict.winner != "unknown"
    return {
        "experiment": claim.experiment.number,
        "turn": call.turn,
        "slot": call.slot,
        "mark": marks.mark_of(verdict.winner, verdict.unknown_reason),
        "request_hash": call.request_hash,
        "reuse_key": None if verdict.winner == "unknown" else call.reuse_key,
        "reused_from": None,
        "served_model": reply.served_model,
        "request_id": reply.request_id,
        **dict(zip(TOKEN_COLUMNS, tokens, strict=True)),
        "cost": pricing.cost_of(settings, claim.plan, tokens) if is_billed else 0,
        "finished_at": time.time(),
        "attempts": orjson.dumps(call.attempts),
        "reason": None if verdict.reason is None else verdict.reason.encode(errors="replace"),
        "raw_reply": reply.raw,
        "imported_prompt": None,
        "seconds": call.attempts[-1]["seconds"] if call.attempts else 0,
    }


def reused_judgement(claim: Claim, call: Call, earlier: AnyRow) -> Judgement:
    """A copy with all its evidence, so that it stands when its source is deleted."""
    return {
        **earlier._asdict(),
        **dict.fromkeys((*TOKEN_COLUMNS, "cost", "seconds"), 0),
        "experiment": claim.experiment.number,
        "turn": call.turn,
        "slot": call.slot,
        "reuse_key": None,
        "reused_from": earlier.source,
        "finished_at": time.time(),
    }
