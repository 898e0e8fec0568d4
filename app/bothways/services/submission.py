"""Storing an experiment: hidden while its cases go in, then published by one last commit."""

import hashlib
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

import orjson
from sqlalchemy import Connection

from bothways.core import marks
from bothways.errors import Conflict, Invalid, Refusal, Throttled
from bothways.formats.inventory import Inventory
from bothways.formats.records import Placed
from bothways.ids import new_id
from bothways.schemas.cases import Case
from bothways.schemas.experiments import Experiment, ExperimentSpec, Plan
from bothways.services import erasure, plans, pricing, results, webhook_urls
from bothways.services.backend import Backend
from bothways.services.callers import Caller
from bothways.services.experiments import experiment_view
from bothways.services.stopping import first_horizon
from bothways.store import batches, cases, experiments
from bothways.store.batches import Job
from bothways.store.database import DATABASE_FAULTS
from bothways.store.receipts import Receipt
from bothways.store.scope import AnyRow

ROWS_A_TRANSACTION = 500
BYTES_A_TRANSACTION = 4 * 2**20
RETRY_AFTER_SECONDS = 10

# Pairs in a batch, and the most text in one. A rule takes no time, so its batches are larger.
_REALTIME_BATCH = (16, 8 * 2**20)
_RULE_BATCH = (256, 8 * 2**20)
_PROVIDER_BATCH_CALLS = 10_000
_PROVIDER_BATCH_BYTES = 32 * 2**20

_DROPPED = "The upload stalled for minutes and was dropped. Send it again."

Item = TypeVar("Item")


@dataclass(kw_only=True)
class Draft:
    """An experiment that is checked and not yet stored."""

    team_id: str
    spec: ExperimentSpec
    plan: Plan
    inventory: Inventory
    kind: experiments.Kind = "experiment"
    parent: str | None = None
    id: str = field(default_factory=lambda: new_id("exp"))


def submit_experiment(
    *,
    backend: Backend,
    caller: Caller,
    spec: ExperimentSpec,
    new_cases: Iterable[Placed[Case]] | None,
    idempotency_key: str | None,
) -> Experiment:
    team_id = caller.team_id
    if spec.webhook is not None:
        webhook_urls.check_url(spec.webhook, backend.settings.webhook_networks)
    plan = plans.make_plan(backend=backend, caller=caller, spec=spec)
    with Inventory(backend.settings) as inventory:
        inventory.extend(cases_of(backend=backend, team_id=team_id, spec=spec, given=new_cases))
        check_cases(plan, inventory)
        receipt = Receipt(
            team_id, idempotency_key, f"experiments {spec.model_dump_json()} {inventory.cases_hash}"
        )
        with backend.db.read() as connection:
            if earlier := receipt.earlier_resource(connection):
                return experiment_view(experiments.require(connection, team_id, earlier))
            admit(connection, caller, calls=inventory.calls(plan.repeats))
        draft = Draft(team_id=team_id, spec=spec, plan=plan, inventory=inventory)
        staged = stage(backend=backend, draft=draft)
    stored_id = publish_all(
        backend=backend, staged=[staged], receipt=receipt, resource_id=staged.id
    )
    with backend.db.read() as connection:
        return experiment_view(experiments.require(connection, team_id, stored_id))


def cases_of(
    *, backend: Backend, team_id: str, spec: ExperimentSpec, given: Iterable[Placed[Case]] | None
) -> Iterable[Placed[Case]]:
    if given is not None and spec.cases_from is None:
        return given
    if given is None and spec.cases_from is not None:
        return results.frozen_cases(backend=backend, team_id=team_id, experiment_id=spec.cases_from)
    raise Invalid(
        'Give either "cases" or "cases_from" (an earlier experiment\'s id), and not both.'
    )


def check_cases(plan: Plan, inventory: Inventory) -> None:
    if plan.gate is not None:
        plan.gate.require_slices(inventory.facts.slice_names)


def admit(connection: Connection, caller: Caller, *, calls: int) -> None:
    """Refuse work for which the team has no room."""
    if (most := caller.max_waiting_calls) is not None:
        if calls > most:
            raise Throttled(
                f"This needs {calls:,} calls, and the team may have {most:,} waiting. Split it, "
                "or ask the operator to raise max_waiting_calls.",
                retry_after_seconds=3600,
            )
        if (waiting := experiments.waiting_calls(connection, caller.team_id)) + calls > most:
            raise Throttled(
                f"The team has {waiting:,} calls waiting, and {calls:,} more would pass its limit "
                f"of {most:,} (max_waiting_calls). Paused work counts. Try again later.",
                retry_after_seconds=RETRY_AFTER_SECONDS,
            )


def stage(*, backend: Backend, draft: Draft) -> AnyRow:
    """Store all of a draft, hidden. If that fails, nothing of it stays."""
    with backend.db.write() as connection:
        row = experiments.insert(connection, {**new_row(draft), "hidden_at": time.time()})
    try:
        for insert, rows in content_rows(draft, row.number):
            with backend.db.write() as connection:
                if not experiments.note(connection, row.number, hidden_at=time.time()):
                    raise Conflict(_DROPPED)
                insert(connection, rows)
    except BaseException:
        discard(backend=backend, staged=[row])
        raise
    return row


def publish_all(
    *,
    backend: Backend,
    staged: list[AnyRow],
    receipt: Receipt,
    resource_id: str,
    also: Callable[[Connection], None] | None = None,
) -> str:
    """Publish staged experiments in one commit, with whatever `also` writes, and start them.

    Gives `resource_id`, or what an equal request made in the meantime.
    """
    jobs: list[Job] = []
    try:
        with backend.db.write(receipt.team_id) as connection:
            earlier = receipt.earlier_resource(connection)
            if earlier is None:
                receipt.keep(connection, resource_id)
                if also is not None:
                    also(connection)
                for row in staged:
                    _publish(connection, row)
                for provider in {row.provider for row in staged}:
                    jobs += batches.fill_window(connection, receipt.team_id, provider)
    except Refusal:
        discard(backend=backend, staged=staged)
        raise
    if earlier is not None:
        discard(backend=backend, staged=staged)
    backend.dispatcher.enqueue(jobs)
    return earlier or resource_id


def discard(*, backend: Backend, staged: Iterable[AnyRow]) -> None:
    # If the database is the trouble, the sweeper removes the hidden rows later.
    with suppress(*DATABASE_FAULTS):
        erasure.purge_all(backend=backend, hidden=staged)


def _publish(connection: Connection, row: AnyRow) -> None:
    earlier_runs = experiments.count_runs(
        connection, row.team_id, texts_hash=row.texts_hash, fingerprint=row.fingerprint
    )
    if not experiments.note(connection, row.number, hidden_at=None, earlier_runs=earlier_runs):
        raise Conflict(_DROPPED)
    if row.calls_done == row.calls:
        experiments.set_status(connection, row, "completed")


def new_row(draft: Draft) -> dict[str, Any]:
    plan, inventory = draft.plan, draft.inventory
    frozen_plan = plan.model_dump_json().encode()
    names = {"slices": inventory.facts.slice_names, "checks": inventory.facts.check_names}
    return {
        "id": draft.id,
        "team_id": draft.team_id,
        "kind": draft.kind,
        "parent": draft.parent,
        "name": draft.spec.name,
        "series": draft.spec.series,
        "status": "queued",
        "provider": plan.judge.provider,
        "fingerprint": plan.judge.fingerprint,
        "content_hash": hashlib.sha256(frozen_plan + inventory.cases_hash.encode()).hexdigest(),
        "cases_hash": inventory.cases_hash,
        "texts_hash": inventory.texts_hash,
        "budget": pricing.nano(draft.spec.budget_usd),
        "webhook": draft.spec.webhook,
        "cases": len(inventory),
        "cases_done": len(inventory) - inventory.to_judge,
        "calls": inventory.calls(plan.repeats, plan.noise_sample),
        "lane": "remote" if plan.delivery == "batch" else "bulk",
        "batch_size": _batch_size(plan, inventory),
        "horizon": first_horizon(plan, cases=len(inventory)),
        "created_at": time.time(),
        "names": orjson.dumps(names),
        "plan": frozen_plan,
    }


def _batch_size(plan: Plan, inventory: Inventory) -> int:
    case_bytes = max(1, inventory.content_bytes // len(inventory))
    if plan.delivery == "batch":
        judge, calls = plan.judge, 2 * (plan.repeats + 1)
        wording = len(judge.instructions + judge.template + judge.criterion.description)
        fitting = _PROVIDER_BATCH_BYTES // (calls * (case_bytes + wording))
        return max(1, min(_PROVIDER_BATCH_CALLS // calls, fitting))
    pairs, most_bytes = _RULE_BATCH if plan.api == "rule" else _REALTIME_BATCH
    return max(1, min(pairs, most_bytes // case_bytes))


Insert = Callable[[Connection, list[dict[str, Any]]], None]


def content_rows(draft: Draft, number: int) -> Iterator[tuple[Insert, list[dict[str, Any]]]]:
    """The draft's pairs, cases and keys, a transaction's worth at a time."""
    plan, inventory = draft.plan, draft.inventory
    turn_of = inventory.turns(plan.seed)
    rows = inventory.rows(seed=plan.seed, repeats=plan.repeats, noise_sample=plan.noise_sample)
    pair_rows = (
        {"experiment": number, "turn": turn, "outcome": marks.outcome_of(row.marks)} | row._asdict()
        for turn, row in enumerate(rows)
    )
    for chunk in in_chunks(pair_rows, rows=4 * ROWS_A_TRANSACTION):
        yield cases.insert_pairs, chunk
    case_rows = (
        {"experiment": number, "position": at, "turn": turn_of[at], "id": name, "content": content}
        for at, (name, content) in enumerate(inventory.cases())
    )
    for chunk in in_chunks(case_rows, size=lambda row: len(row["content"])):
        yield cases.insert_cases, chunk
    if draft.kind == "experiment":
        key_rows = (
            {"experiment": number, "key": key, "position": at}
            for key, at in inventory.sorted_keys()
        )
        for keys in in_chunks(key_rows, rows=10 * ROWS_A_TRANSACTION):
            yield cases.insert_keys, keys


def in_chunks(
    items: Iterable[Item], *, rows: int = ROWS_A_TRANSACTION, size: Callable[[Any], int] = len
) -> Iterator[list[Item]]:
    chunk: list[Item] = []
    filled = 0
    for item in items:
        chunk.append(item)
        filled += size(item)
        if len(chunk) >= rows or filled >= BYTES_A_TRANSACTION:
            yield chunk
            chunk, filled = [], 0
    if chunk:
        yield chunk
