"""A worker takes batches: by one conditional update each, and only as far as the money goes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import orjson
from sqlalchemy import Connection

from bothways.core import marks
from bothways.core.vocabulary import ACTIVE
from bothways.schemas.experiments import Plan
from bothways.services import budgets, pricing
from bothways.services.backend import Backend
from bothways.services.plans import stored_plan
from bothways.store import batches, experiments
from bothways.store.scope import AnyRow


@dataclass(kw_only=True, eq=False)
class Claim:
    id: str
    lane: str
    start: int
    stop: int
    experiment: AnyRow
    plan: Plan
    pairs: Sequence[AnyRow]
    """Those with a call still to make: `turn`, `position`, `marks` and `content`."""
    carried: dict[str, Any]
    """What an earlier holder left: `attempts` by call, and for a provider's batch `sent`."""

    @cached_property
    def experiment_id(self) -> str:
        """A worker asks this of every claim after every write, and a row is slow to read."""
        return str(self.experiment.id)


def claim_batches(
    *, backend: Backend, worker: str, batch_ids: Collection[str], providers: Collection[str]
) -> list[Claim]:
    """A batch for a provider that this worker can't call stays queued, for another."""
    with backend.db.read() as connection:
        # Read ahead of the transaction, so that large cases hold up nobody's writes.
        offered = batches.with_ids(connection, batch_ids)
        free = [each for each in offered if each.state == "queued" and each.provider in providers]
        ahead = batches.unjudged_pairs(connection, free)
    if not ahead:
        return []
    claims: list[Claim] = []
    paused: set[str] = set()
    with backend.db.write(*{batch.team_id for batch in ahead}) as connection:
        owners = experiments.by_number(connection, {batch.experiment for batch in ahead})
        purse = budgets.Purse(connection)
        current = batches.with_ids(connection, [batch.id for batch in ahead])
        for batch in sorted(current, key=lambda batch: batch.start):
            experiment = owners.get(batch.experiment)
            if experiment is None:
                batches.delete(connection, [batch.id])
            elif experiment.id not in paused and batches.claim(connection, batch.id, worker):
                # If its row has changed since, another worker may have judged part of it.
                pairs = ahead.get(batch) or batches.unjudged_pairs(connection, [batch])[batch]
                claim = _claim_of(batch, experiment, pairs)
                if "sent" in claim.carried or _may_start(connection, backend, claim, purse, paused):
                    claims.append(claim)
        starting = {claim.experiment.number for claim in claims if claim.lane != "single"}
        for number in starting:
            if owners[number].status == "queued" and owners[number].id not in paused:
                experiments.set_status(connection, owners[number], "running")
    backend.dispatcher.announce(paused, halted=True)
    return claims


def _claim_of(batch: AnyRow, experiment: AnyRow, pairs: Sequence[AnyRow]) -> Claim:
    return Claim(
        id=batch.id,
        lane=batch.lane,
        start=batch.start,
        stop=batch.stop,
        experiment=experiment,
        plan=stored_plan(experiment.plan),
        pairs=pairs,
        carried=orjson.loads(batch.carried or b"{}"),
    )


def _may_start(
    connection: Connection, backend: Backend, claim: Claim, purse: budgets.Purse, paused: set[str]
) -> bool:
    """Reserve for as many of the claim's pairs as fit, and leave the rest for later."""
    experiment = claim.experiment
    if experiments.needs_no_calls(experiment):
        batches.delete(connection, [claim.id])
        return False
    if experiment.status not in ACTIVE:
        batches.shelve(connection, claim.id)
        return False
    limits = purse.limits(experiment)
    if not limits or not claim.pairs:
        return True
    room, reserved, fitting = min(limit.free for limit in limits), 0, 0
    is_remote = claim.lane == "remote"
    polite_room = min(limit.free_for_a_day for limit in limits) if is_remote else room
    if any(limit.reserved for limit in limits):
        room = polite_room
    for pair in claim.pairs:
        each = pricing.most_a_call_costs(backend.settings, claim.plan, len(pair.content))
        needed = None if each is None else each * pair.marks.count(marks.PENDING)
        if needed is None or (needed and reserved + needed > room):
            break
        # Only a first pair that runs alone may use it all, so that a run never stalls.
        room, reserved, fitting = polite_room, reserved + needed, fitting + 1
    if not fitting:
        batches.shelve(connection, claim.id)
        if purse.pause_if_spent(experiment, limits, needed):
            paused.add(experiment.id)
        return False
    if fitting < len(claim.pairs):
        rest = claim.pairs[fitting].turn
        batches.shelve(
            connection,
            batches.cut(connection, experiment, rest, claim.stop, lane=claim.lane).batch_id,
        )
        claim.pairs, claim.stop = claim.pairs[:fitting], rest
    batches.reserve(connection, claim.id, stop=claim.stop, reserved=reserved)
    return True


def carry(*, backend: Backend, worker: str, claim: Claim) -> bool:
    """Store what the claim carries. False if the worker no longer holds it."""
    with backend.db.write(claim.experiment.team_id) as connection:
        return batches.carry(connection, claim.id, worker, orjson.dumps(claim.carried))


def is_over(*, backend: Backend, claim: Claim) -> bool:
    """Whether the claim's experiment has finished, is decided or was deleted."""
    number = claim.experiment.number
    with backend.db.read() as connection:
        row = experiments.by_number(connection, [number]).get(number)
    return row is None or experiments.needs_no_calls(row)
